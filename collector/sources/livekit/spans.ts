import type { Drift, Evidence, Origin } from "../../../processor/model/evidence.js";
import { toName, UNNAMED } from "../../names.js";
import type { Attributes, Span, SpanHandler } from "../../otlp/span.js";
import { Vocabulary } from "../../otlp/vocabulary.js";
import { GEN_AI, operationOf, toWork } from "../gen-ai.js";
import { HOOK_ATTRIBUTE } from "../hook/names.js";
import { withRefusal } from "../hook/spans.js";
import { Origins } from "../origins.js";
import { ATTRIBUTE, INPUT_ACCEPTED, INPUT_TEXT, OTHER_SPANS, SPAN } from "./names.js";
import {
  toAcceptedInput,
  toRoot,
  toStepWork,
  toSynthesis,
  toTransmission,
  toTurn,
  toVoice,
} from "./span-pieces.js";

/** No event is listed, so none is decoded: an exception quotes what was being said. */
const VOCABULARY = new Vocabulary([
  ...[SPAN, ATTRIBUTE, GEN_AI].flatMap((names) => Object.values(names)),
  INPUT_TEXT,
  HOOK_ATTRIBUTE.guard,
  HOOK_ATTRIBUTE.bytes,
]);

/** Turns the spans of LiveKit Agents into evidence. */
export function liveKitSpans(resource: Attributes, evidence: Evidence[]): SpanHandler {
  const origins = new Origins(resource, {
    conversationId: GEN_AI.conversationId,
    framework: "livekit",
  });
  return {
    vocabulary: VOCABULARY,
    read(span) {
      evidence.push(...piecesOf(span, origins.of(span)));
      return true;
    },
  };
}

function piecesOf(span: Span, origin: Origin): Evidence[] {
  switch (span.name) {
    case SPAN.session:
      return [toRoot(span, origin)];
    case SPAN.close:
      return [toRoot(span, origin), ...missing(span, origin, ATTRIBUTE.closeReason)];
    case SPAN.callerVoice:
      return [toVoice(span, origin)];
    case SPAN.endOfTurnWait:
      return span.attributes.get(ATTRIBUTE.endOfTurnOutcome) === INPUT_ACCEPTED
        ? [toAcceptedInput(span, origin)]
        : missing(span, origin, ATTRIBUTE.endOfTurnOutcome);
    case SPAN.turn:
      return turnPieces(span, origin);
    case SPAN.synthesis:
      return [toSynthesis(span, origin)];
    case SPAN.speaking:
      return [toTransmission(span, origin)];
    case SPAN.model:
      return [toStepWork(span, origin)];
    case SPAN.tool:
      return [
        withRefusal(toStepWork(span, origin), span),
        ...missing(span, origin, GEN_AI.tool, ATTRIBUTE.toolFailed),
      ];
  }
  const operation = operationOf(span);
  if (operation) return [toWork(span, origin, operation)];
  if (OTHER_SPANS.includes(span.name)) return [];
  return [drift(span, origin, 0, "unknown_span", toName(span.name) ?? UNNAMED)];
}

function turnPieces(span: Span, origin: Origin): Evidence[] {
  const turn = toTurn(span, origin);
  if (turn.ending === "unknown") {
    const name = turn.cancelled ? ATTRIBUTE.interruptionSource : ATTRIBUTE.interrupted;
    return [turn, drift(span, origin, 1, "missing_attribute", name)];
  }
  // One barge-in also ends the turns that were queued, and only the one being played has a position.
  if (turn.ending !== "barge-in" || turn.playedMs === null) return [turn];
  return [
    turn,
    {
      kind: "barge-in",
      id: `${span.spanId}.1`,
      origin,
      atMs: span.endMs,
      decision: "accepted",
      audioWasActive: turn.playedMs !== 0,
    },
  ];
}

function missing(span: Span, origin: Origin, ...keys: string[]): Drift[] {
  return keys
    .filter((key) => span.attributes.get(key) === null)
    .map((key, position) => drift(span, origin, position + 1, "missing_attribute", key));
}

function drift(
  { spanId, startMs }: Span,
  origin: Origin,
  position: number,
  problem: Drift["problem"],
  name: string,
): Drift {
  const id = position === 0 ? spanId : `${spanId}.${position}`;
  return { kind: "drift", id, origin, atMs: startMs, problem, name };
}
