import type { Evidence, Origin, ToolOutcome } from "../../../processor/model/evidence.js";
import { toId, toName, UNNAMED } from "../../names.js";
import type { Span, SpanHandler } from "../../otlp/span.js";
import { Vocabulary } from "../../otlp/vocabulary.js";
import { GEN_AI, operationOf, toWork } from "../gen-ai.js";
import type { Origins } from "../origins.js";
import { ATTRIBUTE, HOOK_ATTRIBUTE, HOOK_SPAN } from "./names.js";

const VOCABULARY = new Vocabulary([
  ...Object.values(HOOK_SPAN),
  ...Object.values(HOOK_ATTRIBUTE),
  ATTRIBUTE.conversationId,
  ATTRIBUTE.callId,
  ...Object.values(GEN_AI),
]);

const OUTCOMES: readonly ToolOutcome[] = ["succeeded", "failed", "not_run", "unknown"];

/** Turns the spans of deadair's hook into evidence. */
export function hookSpans(origins: Origins, evidence: Evidence[]): SpanHandler {
  return {
    vocabulary: VOCABULARY,
    read(span: Span): boolean {
      const origin = origins.of(span);
      const piece = toPiece(span, origin);
      evidence.push(piece);
      if (
        piece.kind !== "heartbeat" &&
        toId(span.attributes.get(ATTRIBUTE.conversationId)) === null
      ) {
        evidence.push(missing(ATTRIBUTE.conversationId, `${span.spanId}.1`, span, origin));
      }
      return true;
    },
  };
}

function toPiece(span: Span, origin: Origin): Evidence {
  const { spanId: id, startMs: atMs, attributes } = span;
  const tool = attributes.name(HOOK_ATTRIBUTE.tool);
  switch (span.name) {
    case HOOK_SPAN.request:
      return { kind: "question", id, origin, atMs, source: "hook", parentId: span.parentId, tool };
    case HOOK_SPAN.resolve: {
      const confirmed = attributes.flag(HOOK_ATTRIBUTE.confirmed);
      if (confirmed === null) return missing(HOOK_ATTRIBUTE.confirmed, id, span, origin);
      const reported = attributes.get(HOOK_ATTRIBUTE.toolOutcome);
      const toolOutcome =
        OUTCOMES.find((outcome) => outcome === reported) ?? (confirmed ? "unknown" : "not_run");
      return { kind: "reply", id, origin, atMs, source: "hook", confirmed, tool, toolOutcome };
    }
    case HOOK_SPAN.alive:
      return { kind: "heartbeat", id, origin, atMs, source: "hook" };
    default: {
      const operation = operationOf(span);
      if (operation) return toWork(span, origin, operation);
      const name = toName(span.name) ?? UNNAMED;
      return { kind: "drift", id, origin, atMs, problem: "unknown_span", name };
    }
  }
}

function missing(name: string, id: string, span: Span, origin: Origin): Evidence {
  return { kind: "drift", id, origin, atMs: span.startMs, problem: "missing_attribute", name };
}
