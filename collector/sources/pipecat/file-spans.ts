import type { Evidence, Input, Origin, Turn } from "../../../processor/model/evidence.js";
import type { Span } from "../../otlp/span.js";
import { FILE_ATTRIBUTE, FILE_SPAN } from "./names.js";
import { synthesisOf } from "./spans.js";

/** What a span of agents/deadair_pipecat.py stands for; undefined for one that every hook writes. */
export function fromPipecatFile(span: Span, origin: Origin): Evidence[] | undefined {
  if (span.name === FILE_SPAN.input) return [toInput(span, origin)];
  if (span.name === FILE_SPAN.turn) return turnPieces(span, origin);
  return span.name === FILE_SPAN.message ? messagePieces(span, origin) : undefined;
}

/** The span runs from the end of the caller's voice to the start of its turn. */
function toInput(span: Span, origin: Origin): Input {
  return {
    kind: "input",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    via: span.attributes.get(FILE_ATTRIBUTE.via) === "dtmf" ? "dtmf" : "speech",
    beganAtMs: span.startMs - (amount(span, FILE_ATTRIBUTE.voiceMs) ?? 0),
    acceptedAtMs: span.endMs,
  };
}

/** A turn that the caller cut short ends at that moment. */
function turnPieces(span: Span, origin: Origin): Evidence[] {
  const { spanId: id, startMs: atMs, endMs, attributes } = span;
  const index = amount(span, FILE_ATTRIBUTE.turnNumber);
  if (index === null) return missing(span, origin, FILE_ATTRIBUTE.turnNumber);
  const cutBy = attributes.get(FILE_ATTRIBUTE.cutBy);
  const turn: Turn = {
    kind: "turn",
    id,
    origin,
    atMs,
    endMs,
    index,
    processingMs: null,
    reportedWaitMs: amount(span, FILE_ATTRIBUTE.firstSentMs),
    cancelled: cutBy === "hang-up",
    fillersAtMs: [],
    ending: cutBy === "barge-in" ? "barge-in" : cutBy === "hang-up" ? "stopped" : "finished",
    hasInput: attributes.flag(FILE_ATTRIBUTE.hasInput) === true,
  };
  if (turn.ending !== "barge-in") return [turn];
  return [
    turn,
    { kind: "barge-in", id, origin, atMs: endMs, decision: "accepted", audioWasActive: null },
  ];
}

function messagePieces(span: Span, origin: Origin): Evidence[] {
  const { spanId: id, startMs: atMs, endMs, parentId, attributes } = span;
  const bytes = amount(span, FILE_ATTRIBUTE.madeBytes);
  if (bytes === null) return missing(span, origin, FILE_ATTRIBUTE.madeBytes);
  const firstByteMs = amount(span, FILE_ATTRIBUTE.firstByteMs);
  const firstSentMs = amount(span, FILE_ATTRIBUTE.firstSentMs);
  const synthesis = { ...synthesisOf(span, origin), bytes, firstByteMs };
  return [
    attributes.flag(FILE_ATTRIBUTE.filler) ? { ...synthesis, isFiller: true } : synthesis,
    {
      kind: "transmission",
      id,
      origin,
      atMs,
      endMs,
      parentId,
      bytes: amount(span, FILE_ATTRIBUTE.sentBytes),
      firstSentAtMs: firstSentMs === null ? null : atMs + firstSentMs,
      stopped: attributes.flag(FILE_ATTRIBUTE.stoppedShort) === true,
      errorType: null,
    },
  ];
}

function amount({ attributes }: Span, key: string): number | null {
  const value = attributes.number(key);
  return value !== null && value >= 0 ? Math.abs(value) : null;
}

function missing({ spanId: id, startMs: atMs }: Span, origin: Origin, name: string): Evidence[] {
  return [{ kind: "drift", id, origin, atMs, problem: "missing_attribute", name }];
}
