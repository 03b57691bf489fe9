import {
  ATTRIBUTE,
  FALLBACK_AUDIO_SOURCE,
  SPAN,
  SPAN_EVENT,
} from "../collector/sources/rasa/names.js";
import { UNREAD_ATTRIBUTE, UNREAD_EVENT } from "../collector/sources/rasa/unread-names.js";
import type { Cache } from "../processor/model/evidence.js";
import type { Delivery, Role } from "../processor/model/verdict.js";
import { type CallTrace, LANGUAGE, LOCALE } from "./call-trace.js";
import type { PlainEvent } from "./plain-span.js";

interface FateScript {
  readonly delivery: Delivery;
  /** How much of the message was produced, and how much sent. */
  readonly generatedShare: number;
  readonly sentShare: number;
  /** A provider's error marks the sending span, and the synthesis span is never exported. */
  readonly errorType?: string;
}

/** Each thing that can happen to a message, and the delivery that it must be given. */
const FATES = {
  sent: { delivery: "sent", generatedShare: 1, sentShare: 1 },
  silent: { delivery: "no_first_audio", generatedShare: 0, sentShare: 0 },
  "provider-error": {
    delivery: "no_first_audio",
    generatedShare: 0,
    sentShare: 0,
    errorType: "TTSError",
  },
  fallback: { delivery: "no_first_audio", generatedShare: 1, sentShare: 1 },
  "never-sent": { delivery: "zero_playback", generatedShare: 1, sentShare: 0 },
  "cut-off": {
    delivery: "partial",
    generatedShare: 0.3,
    sentShare: 0.3,
    errorType: "ConnectionResetError",
  },
  "barge-in": { delivery: "interrupted", generatedShare: 0.4, sentShare: 0.4 },
  "hang-up": { delivery: "caller_left", generatedShare: 0.5, sentShare: 0.5 },
} as const satisfies Record<string, FateScript>;

export type Fate = keyof typeof FATES;

export interface MessagePlan {
  readonly role: Role;
  readonly fate: Fate;
  readonly cache: Cache;
  readonly lengthMs: number;
}

export interface SimulatedMessage {
  readonly role: Role;
  readonly delivery: Delivery;
  /** When its earliest exported span began. */
  readonly startMs: number;
  readonly firstByteAtMs: number | null;
  /** When its first real speech was sent. */
  readonly firstAudioAtMs: number | null;
  /** How much audio was sent, as playing time. */
  readonly sentMs: number;
  readonly endMs: number;
}

/** 8 kHz μ-law, as on a telephone line. */
export const BYTES_PER_MS = 8;
const FALLBACK_SILENCE_MS = 1000;
const CHUNK_BYTES = 2048;

/** Writes one message's pair of spans. */
export function speak(trace: CallTrace, turnId: string, plan: MessagePlan): SimulatedMessage {
  const { random, setting } = trace;
  const { role, fate, cache } = plan;
  const { delivery, generatedShare, sentShare, errorType }: FateScript = FATES[fate];
  const lengthMs = fate === "fallback" ? FALLBACK_SILENCE_MS : plan.lengthMs;
  const sentMs = Math.round(lengthMs * sentShare);
  const sizeOf = (audioMs: number): Record<string, number> => ({
    [ATTRIBUTE.bytes]: audioMs * BYTES_PER_MS,
    [UNREAD_ATTRIBUTE.chunks]: Math.ceil((audioMs * BYTES_PER_MS) / CHUNK_BYTES),
  });

  const startMs = trace.nowMs;
  const sendingFromMs = startMs + 1;
  const firstByteAtMs = trace.pass(1 + random.around(cache === "hit" ? 2 : 240));
  const firstSentAtMs = trace.pass(random.between(5, 30));
  // Audio is sent much faster than it plays.
  trace.pass(cache === "hit" ? 20 : 50 + lengthMs / 6);
  if (fate === "barge-in") trace.bargeIn(true);
  const sentUntilMs = trace.pass(4);
  const endMs = trace.pass(1);

  const playEvents: PlainEvent[] = [];
  if (sentMs > 0) playEvents.push({ name: SPAN_EVENT.playbackStart, atMs: firstSentAtMs });
  if (!errorType) {
    const name = fate === "hang-up" ? SPAN_EVENT.playbackCancelled : UNREAD_EVENT.playbackFinished;
    playEvents.push({ name, atMs: sentUntilMs });
  }
  trace.add({
    name: SPAN.play,
    parentId: turnId,
    startMs: sendingFromMs,
    endMs: sentUntilMs,
    attributes: sizeOf(sentMs),
    events: playEvents,
    errorType,
  });

  const generated = generatedShare > 0;
  if (!errorType) {
    const usualSource = cache === "hit" ? "cached" : "generated";
    const source = fate === "fallback" ? FALLBACK_AUDIO_SOURCE : usualSource;
    const firstAudio = {
      name: SPAN_EVENT.firstAudio,
      atMs: firstByteAtMs,
      attributes: { [ATTRIBUTE.audioSource]: source },
    };
    trace.add({
      name: SPAN.synthesize,
      parentId: turnId,
      startMs,
      endMs,
      attributes: {
        [ATTRIBUTE.ttsProvider]: setting.ttsProvider,
        [ATTRIBUTE.ttsModel]: "standard",
        [ATTRIBUTE.ttsLanguage]: LANGUAGE,
        [ATTRIBUTE.locale]: LOCALE,
        [ATTRIBUTE.cacheHit]: cache === "streamed" ? undefined : cache === "hit",
        [ATTRIBUTE.firstByteMs]: generated ? firstByteAtMs - startMs : undefined,
        ...sizeOf(Math.round(lengthMs * generatedShare)),
      },
      events: [
        { name: cache === "hit" ? SPAN_EVENT.cacheHit : UNREAD_EVENT.ttsRequest, atMs: startMs },
        ...(generated ? [firstAudio] : []),
        { name: UNREAD_EVENT.ttsComplete, atMs: endMs },
      ],
    });
  }
  return {
    role,
    delivery,
    startMs: errorType ? sendingFromMs : startMs,
    firstByteAtMs: generated ? firstByteAtMs : null,
    firstAudioAtMs: sentMs > 0 && fate !== "fallback" ? firstSentAtMs : null,
    sentMs,
    endMs,
  };
}
