import type {
  Input,
  Origin,
  Root,
  Synthesis,
  Transmission,
  Turn,
  TurnEnding,
  Work,
} from "../../../processor/model/evidence.js";
import type { Span } from "../../otlp/span.js";
import { errorTypeOf, GEN_AI, toWork } from "../gen-ai.js";
import { bytesOf } from "../hook/spans.js";
import {
  ATTRIBUTE,
  CLOSED_BY_HANG_UP,
  INPUT_TEXT,
  INTERRUPTED_BY_CALLER,
  INTERRUPTED_BY_CODE,
  SPAN,
} from "./names.js";

// The piece of evidence that each of LiveKit's main spans stands for. Only our file counts bytes.

/** The session's span, or that of its closing, which starts at the hang-up. */
export function toRoot(span: Span, origin: Origin): Root {
  const reason = span.attributes.name(ATTRIBUTE.closeReason) ?? "";
  return {
    kind: "root",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    disconnectMs: CLOSED_BY_HANG_UP.includes(reason) ? span.startMs : null,
    channel: null,
    asrProvider: null,
    ttsProvider: null,
    language: null,
  };
}

export function toVoice(span: Span, origin: Origin): Input {
  return {
    kind: "input",
    id: span.spanId,
    origin,
    atMs: span.endMs,
    via: "speech",
    beganAtMs: span.startMs,
    acceptedAtMs: null,
  };
}

/** LiveKit dates the start of its wait back to where the voice ended. */
export function toAcceptedInput(span: Span, origin: Origin): Input {
  return { ...toVoice(span, origin), atMs: span.startMs, acceptedAtMs: span.endMs };
}

export function toTurn(span: Span, origin: Origin): Turn {
  const { attributes } = span;
  return {
    kind: "turn",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    index: null,
    processingMs: null,
    reportedWaitMs: durationMs(span, ATTRIBUTE.reportedWaitS),
    cancelled: attributes.flag(ATTRIBUTE.interrupted) === true,
    fillersAtMs: [],
    ending: endingOf(span),
    playedMs: durationMs(span, ATTRIBUTE.playedS),
    hasInput: attributes.flag(ATTRIBUTE.hasInput) ?? attributes.get(INPUT_TEXT) !== null,
  };
}

function endingOf(span: Span): TurnEnding {
  const source = span.attributes.name(ATTRIBUTE.interruptionSource) ?? "";
  if (INTERRUPTED_BY_CALLER.includes(source)) return "barge-in";
  if (source === INTERRUPTED_BY_CODE) return "stopped";
  if (span.attributes.flag(ATTRIBUTE.interrupted) === false) return "finished";
  return span.failed ? "failed" : "unknown";
}

export function toSynthesis(span: Span, origin: Origin): Synthesis {
  return {
    kind: "synthesis",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    parentId: span.parentId,
    bytes: bytesOf(span),
    firstByteMs: durationMs(span, ATTRIBUTE.firstByteS),
    fallback: false,
    errorType: errorTypeOf(span),
    cache: "streamed",
    provider: span.attributes.name(GEN_AI.provider),
    model: span.attributes.name(GEN_AI.model),
    language: null,
  };
}

/** Its start is the first audio. Its end is a change in the session's state, not the audio's end. */
export function toTransmission(span: Span, origin: Origin): Transmission {
  return {
    kind: "transmission",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    parentId: span.parentId,
    bytes: null,
    firstSentAtMs: span.startMs,
    stopped: false,
    errorType: null,
  };
}

/** A model call or a tool call that the turn made itself. A tool that fails has no error status. */
export function toStepWork(span: Span, origin: Origin): Work {
  if (span.name === SPAN.model) return { ...toWork(span, origin, "model"), isStep: true };
  const work = toWork(span, origin, "tool");
  const failed = work.outcome === "failed" || span.attributes.flag(ATTRIBUTE.toolFailed);
  const known = failed ? "failed" : "succeeded";
  return { ...work, outcome: failed === null ? "unknown" : known, isStep: true };
}

function durationMs(span: Span, key: string): number | null {
  const seconds = span.attributes.number(key);
  // `Math.abs` turns -0 into 0.
  return seconds !== null && seconds >= 0 ? Math.abs(Math.round(seconds * 1e6) / 1000) : null;
}
