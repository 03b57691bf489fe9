import type {
  Drift,
  Evidence,
  Origin,
  ToolOutcome,
  Work,
} from "../../../processor/model/evidence.js";
import { toId, toName, UNNAMED } from "../../names.js";
import type { Span, SpanHandler } from "../../otlp/span.js";
import { Vocabulary } from "../../otlp/vocabulary.js";
import { GEN_AI, operationOf, toWork } from "../gen-ai.js";
import type { Origins } from "../origins.js";
import type { Loose } from "../trace-join.js";
import { ATTRIBUTE, HOOK_ATTRIBUTE, HOOK_FILE, HOOK_SPAN, HOOK_VERSION } from "./names.js";

const VOCABULARY = new Vocabulary([
  ...Object.values(HOOK_SPAN),
  ...Object.values(HOOK_ATTRIBUTE),
  ATTRIBUTE.conversationId,
  ATTRIBUTE.callId,
  ...Object.values(GEN_AI),
]);

const OUTCOMES: readonly ToolOutcome[] = ["succeeded", "failed", "not_run", "unknown"];

/** Turns the spans of deadair's hook into evidence. */
export function hookSpans(
  origins: Origins,
  evidence: Evidence[],
  loose: Loose[],
  work: Work[],
): SpanHandler {
  return {
    vocabulary: VOCABULARY,
    read(span: Span): boolean {
      const origin = origins.of(span);
      const piece = toPiece(span, origin);
      evidence.push(piece);
      if (piece.kind === "work") work.push(piece);
      if (piece.kind === "heartbeat") {
        // Loose, because a text chat has heartbeats too, and drift alone would make it a call.
        if ((span.attributes.number(HOOK_ATTRIBUTE.version) ?? 0) < HOOK_VERSION) {
          loose.push(drift("outdated_hook", HOOK_FILE, `${span.spanId}.1`, span, origin));
        }
      } else if (toId(span.attributes.get(ATTRIBUTE.conversationId)) === null) {
        const id = `${span.spanId}.1`;
        evidence.push(drift("missing_attribute", ATTRIBUTE.conversationId, id, span, origin));
      }
      return true;
    },
  };
}

function toPiece(span: Span, origin: Origin): Evidence {
  const { spanId: id, startMs: atMs, attributes } = span;
  const tool = attributes.name(HOOK_ATTRIBUTE.tool);
  const reported = OUTCOMES.find((one) => one === attributes.get(HOOK_ATTRIBUTE.toolOutcome));
  switch (span.name) {
    case HOOK_SPAN.request:
      return { kind: "question", id, origin, atMs, source: "hook", parentId: span.parentId, tool };
    case HOOK_SPAN.resolve: {
      const confirmed = attributes.flag(HOOK_ATTRIBUTE.confirmed);
      if (confirmed === null) {
        return drift("missing_attribute", HOOK_ATTRIBUTE.confirmed, id, span, origin);
      }
      const toolOutcome = reported ?? (confirmed ? "unknown" : "not_run");
      return { kind: "reply", id, origin, atMs, source: "hook", confirmed, tool, toolOutcome };
    }
    case HOOK_SPAN.alive:
      return { kind: "heartbeat", id, origin, atMs, source: "hook" };
    default: {
      const operation = operationOf(span);
      if (!operation) return drift("unknown_span", toName(span.name) ?? UNNAMED, id, span, origin);
      const work = toWork(span, origin, operation);
      return reported ? { ...work, outcome: reported } : work;
    }
  }
}

function drift(
  problem: Drift["problem"],
  name: string,
  id: string,
  span: Span,
  origin: Origin,
): Drift {
  return { kind: "drift", id, origin, atMs: span.startMs, problem, name };
}
