import type {
  Evidence,
  Input,
  Origin,
  Root,
  Synthesis,
  Turn,
} from "../../../processor/model/evidence.js";
import { toName, UNNAMED } from "../../names.js";
import type { Attributes, Span, SpanHandler } from "../../otlp/span.js";
import { Vocabulary } from "../../otlp/vocabulary.js";
import { errorTypeOf, GEN_AI, toWork } from "../gen-ai.js";
import { type OriginKeys, Origins } from "../origins.js";
import { ATTRIBUTE, SPAN, SPEECH_TO_SPEECH_SPAN } from "./names.js";

/** A call is filed under its trace id, which is the one id that all of its spans have. */
export const PIPECAT_ORIGIN: OriginKeys = {
  conversationId: "",
  callId: ATTRIBUTE.conversationId,
  framework: "pipecat",
};

const VOCABULARY = new Vocabulary([
  SPAN.conversation,
  SPAN.turn,
  ...Object.values(ATTRIBUTE),
  ...Object.values(GEN_AI),
]);

/** Turns Pipecat's own spans into evidence. None of them counts audio, or shows it being sent. */
export function pipecatSpans(resource: Attributes, evidence: Evidence[]): SpanHandler {
  const origins = new Origins(resource, PIPECAT_ORIGIN);
  return {
    vocabulary: VOCABULARY,
    read(span) {
      if (SPEECH_TO_SPEECH_SPAN.test(span.name)) return false;
      const piece = pieceOf(span, origins.of(span));
      if (piece) evidence.push(piece);
      return true;
    },
  };
}

function pieceOf(span: Span, origin: Origin): Evidence | null {
  switch (span.name) {
    case SPAN.conversation:
      return toRoot(span, origin);
    case SPAN.turn:
      return toTurn(span, origin);
    case SPAN.recognition:
      return toVoice(span, origin);
    case SPAN.model:
      return { ...toWork(span, origin, "model"), isStep: true };
    case SPAN.synthesis:
      return toSynthesis(span, origin);
  }
  const name = toName(span.name) ?? UNNAMED;
  const { spanId: id, startMs: atMs } = span;
  return { kind: "drift", id, origin, atMs, problem: "unknown_span", name };
}

/** It does not say who ended the call. */
function toRoot({ spanId, startMs, endMs }: Span, origin: Origin): Root {
  return {
    kind: "root",
    id: spanId,
    origin,
    atMs: startMs,
    endMs,
    disconnectMs: null,
    channel: null,
    asrProvider: null,
    ttsProvider: null,
    language: null,
  };
}

/**
 * Pipecat's turns end on a timer and run on through a silence, so they are not deadair's. Two tell
 * something: the first names the conversation, and one that is cut off with no wait had no audio.
 */
function toTurn(span: Span, origin: Origin): Turn | null {
  const { attributes } = span;
  const cancelled =
    attributes.flag(ATTRIBUTE.turnInterrupted) === true &&
    attributes.get(ATTRIBUTE.reportedWaitS) === null;
  const isFirst = attributes.number(ATTRIBUTE.turnNumber) === 1;
  if (!cancelled && !isFirst) return null;
  return {
    kind: "turn",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    index: null,
    processingMs: null,
    reportedWaitMs: null,
    cancelled,
    fillersAtMs: [],
    hasInput: !isFirst,
  };
}

/** The span ends with the transcript, and its first-byte figure runs from the end of the voice. */
function toVoice(span: Span, origin: Origin): Input {
  const { spanId: id, startMs, endMs } = span;
  const atMs = Math.max(startMs, endMs - (firstByteMs(span) ?? 0));
  return { kind: "input", id, origin, atMs, via: "speech", beganAtMs: startMs, acceptedAtMs: null };
}

function toSynthesis(span: Span, origin: Origin): Synthesis {
  const synthesis: Synthesis = {
    ...synthesisOf(span, origin),
    firstByteMs: firstByteMs(span),
  };
  const wasInterrupted = span.attributes.flag(ATTRIBUTE.synthesisInterrupted);
  return wasInterrupted ? { ...synthesis, wasInterrupted } : synthesis;
}

/** What Pipecat's span and our file's have in common. */
export function synthesisOf(span: Span, origin: Origin): Synthesis {
  return {
    kind: "synthesis",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    parentId: span.parentId,
    bytes: null,
    firstByteMs: null,
    fallback: false,
    errorType: errorTypeOf(span),
    cache: "streamed",
    provider: span.attributes.name(GEN_AI.provider),
    model: span.attributes.name(GEN_AI.model),
    language: null,
  };
}

function firstByteMs({ attributes }: Span): number | null {
  const seconds = attributes.number(ATTRIBUTE.firstByteS);
  return seconds !== null && seconds >= 0 ? Math.abs(Math.round(seconds * 1e6) / 1000) : null;
}
