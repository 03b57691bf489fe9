import {
  type Drift,
  type Evidence,
  FRAMEWORKS,
  type Framework,
  GUARD_DECISIONS,
  type Origin,
  type Question,
  type Reply,
  type ToolOutcome,
  type Transmission,
  type Work,
} from "../../../processor/model/evidence.js";
import { toId, toName, UNNAMED } from "../../names.js";
import type { Attributes, Span, SpanHandler } from "../../otlp/span.js";
import { Vocabulary } from "../../otlp/vocabulary.js";
import { GEN_AI, operationOf, toWork } from "../gen-ai.js";
import { type OriginKeys, Origins } from "../origins.js";
import { fromPipecatFile } from "../pipecat/file-spans.js";
import { FILE_ATTRIBUTE, ATTRIBUTE as PIPECAT_ATTRIBUTE } from "../pipecat/names.js";
import { PIPECAT_ORIGIN } from "../pipecat/spans.js";
import { ATTRIBUTE, HOOK_FILE, HOOK_VERSION, ORIGIN_KEYS } from "../rasa/names.js";
import type { Loose } from "../trace-join.js";
import { HOOK_ATTRIBUTE, HOOK_SPAN } from "./names.js";

const VOCABULARY = new Vocabulary([
  ...Object.values(HOOK_SPAN),
  ...Object.values(HOOK_ATTRIBUTE),
  ATTRIBUTE.conversationId,
  ATTRIBUTE.callId,
  ...Object.values(GEN_AI),
  ...Object.values(FILE_ATTRIBUTE),
  PIPECAT_ATTRIBUTE.conversationId,
]);

const KEYS: Record<Framework, OriginKeys> = {
  rasa: ORIGIN_KEYS,
  livekit: { conversationId: GEN_AI.conversationId, framework: "livekit" },
  pipecat: PIPECAT_ORIGIN,
};

const OUTCOMES: readonly ToolOutcome[] = ["succeeded", "failed", "not_run", "unknown"];

/** Turns the spans of the files in agents/ into evidence. */
export function hookSpans(
  resource: Attributes,
  evidence: Evidence[],
  loose: Loose[],
  hookWork: Work[],
): SpanHandler {
  const origins: Partial<Record<Framework, Origins>> = {};
  return {
    vocabulary: VOCABULARY,
    read(span: Span): boolean {
      const named = span.attributes.get(HOOK_ATTRIBUTE.framework);
      const framework = FRAMEWORKS.find((one) => one === named) ?? "rasa";
      origins[framework] ??= new Origins(resource, KEYS[framework]);
      const origin = origins[framework].of(span);
      if (framework === "pipecat") {
        evidence.push(...(fromPipecatFile(span, origin) ?? [toPiece(span, origin)]));
        return true;
      }
      const piece = toPiece(span, origin);
      evidence.push(piece);
      if (framework !== "rasa") return true;
      if (piece.kind === "work") hookWork.push(piece);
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

/** The run of a tool, as the guard marked it if the tool ran only to refuse. */
export function withRefusal(work: Work, { attributes }: Span): Work {
  if (attributes.get(HOOK_ATTRIBUTE.guard) !== "refused") return work;
  return { ...work, outcome: "not_run", isRefused: true };
}

function toPiece(span: Span, origin: Origin): Evidence {
  const { spanId: id, startMs: atMs } = span;
  switch (span.name) {
    case HOOK_SPAN.request:
      return toQuestion(span, origin);
    case HOOK_SPAN.resolve:
      return toReply(span, origin);
    case HOOK_SPAN.alive:
      return { kind: "heartbeat", id, origin, atMs, source: "hook" };
    case HOOK_SPAN.send:
      return toTransmission(span, origin);
    default: {
      const operation = operationOf(span);
      if (!operation) return drift("unknown_span", toName(span.name) ?? UNNAMED, id, span, origin);
      const work = toWork(span, origin, operation);
      return withRefusal({ ...work, outcome: reportedOutcome(span) ?? work.outcome }, span);
    }
  }
}

function toQuestion(span: Span, origin: Origin): Question {
  const { spanId: id, startMs: atMs, parentId, attributes } = span;
  const tool = attributes.name(HOOK_ATTRIBUTE.tool);
  let question: Question = { kind: "question", id, origin, atMs, source: "hook", parentId, tool };
  // Rasa runs its hooks in the background. Elsewhere the agent's own code makes the request.
  if (origin.framework) question = { ...question, isExact: true };
  return attributes.flag(HOOK_ATTRIBUTE.guarded) ? { ...question, isGuarded: true } : question;
}

function toReply(span: Span, origin: Origin): Reply | Drift {
  const { spanId: id, startMs: atMs, attributes } = span;
  const confirmed = attributes.flag(HOOK_ATTRIBUTE.confirmed);
  if (confirmed === null) {
    return drift("missing_attribute", HOOK_ATTRIBUTE.confirmed, id, span, origin);
  }
  let reply: Reply = {
    kind: "reply",
    id,
    origin,
    atMs,
    source: "hook",
    confirmed,
    tool: attributes.name(HOOK_ATTRIBUTE.tool),
    toolOutcome: reportedOutcome(span) ?? (confirmed ? "unknown" : "not_run"),
  };
  if (origin.framework) reply = { ...reply, isExact: true };
  const guard = GUARD_DECISIONS.find((one) => one === attributes.get(HOOK_ATTRIBUTE.guard));
  return guard ? { ...reply, guard } : reply;
}

function toTransmission(span: Span, origin: Origin): Transmission | Drift {
  const bytes = bytesOf(span);
  if (bytes === null)
    return drift("missing_attribute", HOOK_ATTRIBUTE.bytes, span.spanId, span, origin);
  const sent: Transmission = {
    kind: "transmission",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    parentId: span.parentId,
    bytes,
    firstSentAtMs: null,
    stopped: span.attributes.flag(HOOK_ATTRIBUTE.complete) === false,
    errorType: null,
  };
  return span.attributes.flag(HOOK_ATTRIBUTE.outputOff) ? { ...sent, isOutputOff: true } : sent;
}

export function bytesOf({ attributes }: Span): number | null {
  const bytes = attributes.number(HOOK_ATTRIBUTE.bytes);
  // `Math.abs` turns -0 into 0.
  return bytes !== null && bytes >= 0 ? Math.abs(bytes) : null;
}

function reportedOutcome({ attributes }: Span): ToolOutcome | undefined {
  return OUTCOMES.find((one) => one === attributes.get(HOOK_ATTRIBUTE.toolOutcome));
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
