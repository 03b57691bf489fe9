import type { CutIn } from "../join/rasa/cut-ins.js";
import type { Speech } from "../join/rasa/speech.js";
import type { Delivery, MessageVerdict } from "../model/verdict.js";

export interface Ruling {
  readonly delivery: Delivery;
  readonly reason: string;
}

/** What the caller did around one message. */
export interface Circumstances {
  /** While it was being produced. */
  readonly cutIn: CutIn | undefined;
  /** After all of it was sent. */
  readonly talkedOver: boolean;
  /** How long into a silent message the caller can cut in and still excuse it. */
  readonly toleranceMs: number;
}

export function seconds(durationMs: number): string {
  return `${(durationMs / 1000).toFixed(1)} s`;
}

/** Whether any real speech left the agent; null where the spans do not say. */
export function sentSpeech({ sent_bytes, delivery }: MessageVerdict): boolean | null {
  if (delivery === "no_first_audio") return false;
  return sent_bytes === null ? null : sent_bytes > 0;
}

/** Rules on one message, from the agent's spans alone. */
export function ruleOn(speech: Speech, circumstances: Circumstances): Ruling {
  if (speech.fallback) {
    return {
      delivery: "no_first_audio",
      reason: "Synthesis failed, and fallback silence was sent in place of speech.",
    };
  }
  const sentBytes = speech.transmission?.bytes ?? null;
  if (sentBytes === null) return ruleOnUncounted(speech, circumstances);
  return sentBytes === 0
    ? ruleOnSilence(speech, circumstances)
    : ruleOnAudio(speech, sentBytes, circumstances);
}

/** A span that fails may never get its count, and the failure is evidence enough of a fault. */
function ruleOnUncounted({ transmission }: Speech, { cutIn }: Circumstances): Ruling {
  if (!transmission?.errorType || cutIn) {
    return { delivery: "unverified", reason: "No span says how much of its audio was sent." };
  }
  const failed = `It failed (${transmission.errorType})`;
  return transmission.firstSentAtMs === null
    ? { delivery: "no_first_audio", reason: `${failed} before its first chunk.` }
    : { delivery: "partial", reason: `${failed} after its first chunk.` };
}

function ruleOnSilence(speech: Speech, { cutIn, toleranceMs }: Circumstances): Ruling {
  const { generatedBytes, errorType } = speech;
  if (cutIn && cutIn.atMs - speech.atMs <= toleranceMs) {
    return ruleOnCut(speech, cutIn, "before any of its speech was sent");
  }
  const unexcused = cutIn
    ? `the caller waited ${seconds(cutIn.atMs - speech.atMs)} before the ${cutIn.by}`
    : "no barge-in came first";
  if (generatedBytes) {
    return {
      delivery: "zero_playback",
      reason: `The provider returned ${generatedBytes} bytes, none was sent, and ${unexcused}.`,
    };
  }
  const took = seconds(speech.endMs - speech.atMs);
  if (errorType !== null) {
    return {
      delivery: "no_first_audio",
      reason: `The provider failed (${errorType}) after ${took} with nothing sent, and ${unexcused}.`,
    };
  }
  if (generatedBytes === 0) {
    return {
      delivery: "no_first_audio",
      reason: `The provider returned 0 bytes in ${took}, and ${unexcused}.`,
    };
  }
  return {
    delivery: "unverified",
    reason: "Nothing was sent, but no span says whether there was any speech to send.",
  };
}

function ruleOnAudio(
  speech: Speech,
  sentBytes: number,
  { cutIn, talkedOver }: Circumstances,
): Ruling {
  const { generatedBytes, errorType } = speech;
  if (generatedBytes === 0) {
    return {
      delivery: "unverified",
      reason: `The spans conflict: ${sentBytes} bytes were sent, and the provider returned none.`,
    };
  }
  if (cutIn) return ruleOnCut(speech, cutIn, `with ${sentBytes} bytes sent`);
  if (errorType !== null) {
    return {
      delivery: "partial",
      reason: `It failed (${errorType}) after ${sentBytes} bytes, and the caller did not cut in.`,
    };
  }
  // Stryker disable next-line OptionalChaining: bytes were sent, so there is a transmission.
  if (speech.transmission?.stopped || sentBytes < (generatedBytes ?? 0)) {
    return {
      delivery: "partial",
      reason: `It stopped short after ${sentBytes} bytes, and the caller did not cut in.`,
    };
  }
  if (talkedOver) {
    return {
      delivery: "interrupted",
      reason: "All of it was sent, and the caller barged in while its audio was still active.",
    };
  }
  return { delivery: "sent", reason: "All of it was sent." };
}

function ruleOnCut(speech: Speech, cutIn: CutIn, progress: string): Ruling {
  const intoMs = cutIn.atMs - speech.atMs;
  const when = intoMs < 0 ? "before it began" : `${seconds(intoMs)} into it, ${progress}`;
  return cutIn.by === "barge-in"
    ? { delivery: "interrupted", reason: `The caller barged in ${when}.` }
    : { delivery: "caller_left", reason: `The caller hung up ${when}.` };
}
