import type { Origin, Turn, Work } from "../../../processor/model/evidence.js";
import type { Span } from "../../otlp/span.js";
import { toWork } from "../gen-ai.js";
import { BUILT_IN_ACTIONS, CALM_ATTRIBUTE, CALM_SPAN, RESPONSE_PREFIX } from "./names.js";
import { toTurn } from "./span-pieces.js";

/** The turn or the work that a span of the CALM engine stands for, if any. */
export function fromCalm(span: Span, originOf: () => Origin): Turn | Work | null {
  const { name, attributes } = span;
  if (name === CALM_SPAN.turn) return toTurn(span, originOf());
  if (CALM_SPAN.model.test(name)) {
    return { ...toWork(span, originOf(), "model"), name: attributes.name(CALM_ATTRIBUTE.model) };
  }
  const tool = toolOf(span);
  if (tool === null) return null;
  // The engine catches a tool's error inside the span, so a span without one shows no success.
  const outcome = span.failed ? "failed" : "unknown";
  return { ...toWork(span, originOf(), "tool"), name: tool, outcome };
}

function toolOf({ name, attributes }: Span): string | null {
  if (CALM_SPAN.mcpTool.test(name)) return attributes.name(CALM_ATTRIBUTE.mcpTool);
  const action = name === CALM_SPAN.action ? attributes.name(CALM_ATTRIBUTE.action) : null;
  if (action === null || action.startsWith(RESPONSE_PREFIX)) return null;
  return BUILT_IN_ACTIONS.has(action) ? null : action;
}
