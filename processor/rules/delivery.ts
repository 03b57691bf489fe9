import type { CutIn, Message } from "../join/joined.js";
import type { MessageVerdict } from "../model/verdict.js";

export type JudgedDelivery = Pick<MessageVerdict, "delivery" | "reason">;

const ALL_SENT: JudgedDelivery = { delivery: "sent", reason: ["all_sent"] };

/** No span gives the format. This is 0.25 s of telephone audio, and 0.02 s of a browser's. */
const WORD_BYTES = 2000;

/** Whether any real speech left the agent; null where the spans do not say. */
export function sentSpeech({
  sent_bytes,
  delivery,
  first_audio_at_ms,
}: MessageVerdict): boolean | null {
  if (delivery === "no_first_audio") return false;
  if (sent_bytes !== null) return sent_bytes > 0;
  return first_audio_at_ms !== null && delivery !== "unverified" ? true : null;
}

/**
 * Judges one message from the agent's spans alone. `toleranceMs` is how long into a silent message
 * the caller can cut in and still excuse it.
 */
export function judgeDelivery(message: Message, toleranceMs: number): JudgedDelivery {
  if (message.isConflicting) return { delivery: "unverified", reason: ["spans_differ"] };
  if (message.made === "fallback")
    return { delivery: "no_first_audio", reason: ["fallback_silence"] };
  if (message.isOutputOff) return { delivery: "no_first_audio", reason: ["output_off"] };
  const fewBytes = tooFewBytes(message, toleranceMs);
  if (fewBytes !== null) return { delivery: "no_first_audio", reason: ["too_few_bytes", fewBytes] };
  if (message.sent === null) return { delivery: "unverified", reason: ["sent_unknown"] };
  return message.sent === "none" ? judgeSilence(message, toleranceMs) : judgeAudio(message);
}

/** All that was made of a message, if that is something and yet cannot hold a word. */
function tooFewBytes(message: Message, toleranceMs: number): number | null {
  const { generatedBytes, sentBytes, sent, errorType, cutIn, atMs } = message;
  const bytes = generatedBytes ?? (sent === "all" && errorType === null ? sentBytes : null);
  if (!bytes || Math.max(bytes, sentBytes ?? 0) >= WORD_BYTES) return null;
  return cutIn && cutIn.atMs - atMs <= toleranceMs ? null : bytes;
}

function judgeSilence(message: Message, toleranceMs: number): JudgedDelivery {
  const { made, errorType, cutIn, atMs, endMs } = message;
  const by = cutIn?.by ?? null;
  const waitedMs = cutIn ? rounded(cutIn.atMs - atMs) : 0;
  if (cutIn && cutIn.atMs - atMs <= toleranceMs) return judgeCut(message, cutIn, 0);
  if (made === "some") {
    return {
      delivery: "zero_playback",
      reason: ["made_not_sent", message.generatedBytes, by, waitedMs],
    };
  }
  if (errorType !== null && message.sentBytes === null) {
    return { delivery: "no_first_audio", reason: ["failed_at_once", errorType] };
  }
  const tookMs = rounded(endMs - atMs);
  if (errorType !== null) {
    return {
      delivery: "no_first_audio",
      reason: ["failed_silent", errorType, tookMs, by, waitedMs],
    };
  }
  return made === "none"
    ? { delivery: "no_first_audio", reason: ["none_made", tookMs, by, waitedMs] }
    : { delivery: "unverified", reason: ["made_unknown"] };
}

function judgeAudio(message: Message): JudgedDelivery {
  const { made, sent, sentBytes, errorType, cutIn } = message;
  if (made === "none") return { delivery: "unverified", reason: ["sent_not_made", sentBytes] };
  if (cutIn) return judgeCut(message, cutIn, sentBytes);
  if (errorType !== null)
    return { delivery: "partial", reason: ["failed_midway", errorType, sentBytes] };
  if (sent === "part") return { delivery: "partial", reason: ["stopped_short", sentBytes] };
  return message.wasTalkedOver ? { delivery: "interrupted", reason: ["talked_over"] } : ALL_SENT;
}

function judgeCut(message: Message, { by, atMs }: CutIn, sentBytes: number | null): JudgedDelivery {
  return {
    delivery: by === "barge-in" ? "interrupted" : "caller_left",
    reason: ["cut", by, rounded(atMs - message.atMs), sentBytes],
  };
}

/** To the microsecond, which is stored in fewer bytes than a raw difference of two times. */
function rounded(durationMs: number): number {
  return Math.round(durationMs * 1000) / 1000;
}
