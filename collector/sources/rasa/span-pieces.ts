import type {
  Cache,
  Failure,
  Origin,
  Root,
  Synthesis,
  Transmission,
  Turn,
} from "../../../processor/model/evidence.js";
import { toErrorType } from "../../names.js";
import type { Span, SpanEvent } from "../../otlp/span.js";
import { ATTRIBUTE, FALLBACK_AUDIO_SOURCE, SPAN, SPAN_EVENT } from "./names.js";

// The piece of evidence that each of Rasa's main spans stands for. Any attribute may be absent.

/** Stores keep a turn's number in 32 bits. */
const MAX_TURN_INDEX = 2 ** 31 - 1;

export function toRoot(span: Span, origin: Origin): Root {
  const { attributes } = span;
  return {
    kind: "root",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    disconnectMs: callerHangUpMs(span),
    channel: attributes.name(ATTRIBUTE.channel),
    asrProvider: attributes.name(ATTRIBUTE.asrProvider),
    ttsProvider: attributes.name(ATTRIBUTE.ttsProvider),
    language: attributes.name(ATTRIBUTE.locale),
  };
}

export function toTurn(span: Span, origin: Origin): Turn {
  const index = amount(span, ATTRIBUTE.turnIndex);
  const fillersAtMs: number[] = [];
  for (const { name, atMs } of span.events) {
    if (name === SPAN_EVENT.fillerSent && atMs !== null) fillersAtMs.push(atMs);
  }
  return {
    kind: "turn",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    index: index !== null && Number.isInteger(index) && index <= MAX_TURN_INDEX ? index : null,
    processingMs: amount(span, ATTRIBUTE.processingMs),
    reportedWaitMs: amount(span, ATTRIBUTE.userPerceivedMs),
    cancelled: span.attributes.flag(ATTRIBUTE.interrupted) === true,
    fillersAtMs,
  };
}

export function toSynthesis(span: Span, origin: Origin): Synthesis {
  const { attributes } = span;
  const source = findEvent(span, SPAN_EVENT.firstAudio)?.attributes.get(ATTRIBUTE.audioSource);
  return {
    kind: "synthesis",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    parentId: span.parentId,
    bytes: amount(span, ATTRIBUTE.bytes),
    firstByteMs: amount(span, ATTRIBUTE.firstByteMs),
    fallback: (source ?? attributes.get(ATTRIBUTE.audioSource)) === FALLBACK_AUDIO_SOURCE,
    errorType: errorTypeOf(span, findEvent(span, SPAN_EVENT.ttsError)),
    cache: cacheOf(span),
    provider: attributes.name(ATTRIBUTE.ttsProvider),
    model: attributes.name(ATTRIBUTE.ttsModel),
    language: attributes.name(ATTRIBUTE.ttsLanguage) ?? attributes.name(ATTRIBUTE.locale),
  };
}

export function toTransmission(span: Span, origin: Origin): Transmission {
  return {
    kind: "transmission",
    id: span.spanId,
    origin,
    atMs: span.startMs,
    endMs: span.endMs,
    parentId: span.parentId,
    bytes: amount(span, ATTRIBUTE.bytes),
    firstSentAtMs: findEvent(span, SPAN_EVENT.playbackStart)?.atMs ?? null,
    stopped:
      span.attributes.flag(ATTRIBUTE.interrupted) === true ||
      findEvent(span, SPAN_EVENT.playbackInterrupted) !== null ||
      findEvent(span, SPAN_EVENT.playbackCancelled) !== null,
    errorType: errorTypeOf(span, null),
  };
}

/** A span gives one failure at most, however many ways it marks it. */
export function toFailure(span: Span, origin: Origin, stage: Failure["stage"]): Failure | null {
  const event = findEvent(span, SPAN_EVENT.asrError);
  // The channel's spans exist only when it fails.
  const errorType = errorTypeOf(span, event) ?? (stage === "channel" ? "unknown" : null);
  if (errorType === null) return null;
  const providerKey = stage === "synthesis" ? ATTRIBUTE.ttsProvider : ATTRIBUTE.asrProvider;
  return {
    kind: "failure",
    id: span.spanId,
    origin,
    atMs: event?.atMs ?? span.endMs,
    stage,
    provider: stage === "channel" ? null : span.attributes.name(providerKey),
    errorType,
  };
}

/** The SDK counts what its limit drops. A converter does not, but Rasa marks every first chunk. */
export function hasLostEvents(span: Span): boolean {
  if (span.droppedEvents > 0) return true;
  if (span.name !== SPAN.play || findEvent(span, SPAN_EVENT.playbackStart) !== null) return false;
  return (amount(span, ATTRIBUTE.bytes) ?? 0) > 0;
}

/** The agent's own hang-up writes a disconnect too. */
function callerHangUpMs(span: Span): number | null {
  const disconnectMs = findEvent(span, SPAN_EVENT.disconnect)?.atMs ?? null;
  const request = findEvent(span, SPAN_EVENT.hangupRequested);
  if (disconnectMs === null || request === null) return disconnectMs;
  return request.atMs !== null && disconnectMs < request.atMs ? disconnectMs : null;
}

/** A count or a duration. A negative one is a placeholder, never a measurement. */
function amount(span: Span, key: string): number | null {
  const value = span.attributes.number(key);
  // `Math.abs` turns -0 into 0.
  return value !== null && value >= 0 ? Math.abs(value) : null;
}

function findEvent(span: Span, name: string): SpanEvent | null {
  for (const event of span.events) if (event.name === name) return event;
  return null;
}

function errorTypeOf(span: Span, event: SpanEvent | null): string | null {
  if (!span.failed && event === null) return null;
  return toErrorType(
    span.attributes.get(ATTRIBUTE.errorType) ?? event?.attributes.get(ATTRIBUTE.errorType),
  );
}

function cacheOf(span: Span): Cache {
  const hit = span.attributes.flag(ATTRIBUTE.cacheHit);
  if (hit !== null) return hit ? "hit" : "miss";
  return findEvent(span, SPAN_EVENT.cacheHit) ? "hit" : "streamed";
}
