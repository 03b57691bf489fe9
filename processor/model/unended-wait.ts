import type { TurnVerdict } from "./verdict.js";

/** How long a caller is known to have waited for audio that never came. */
export function unendedWaitMs(turn: TurnVerdict, wait: "first_audio" | "answer"): number | null {
  // An invalid wait means that there was audio, at a time that cannot be trusted.
  if (wait === "first_audio" && turn.invalid_waits > 0) return null;
  if (turn.outcome === "unanswered") return Infinity;
  return turn.outcome === "abandoned" ? turn.abandoned_after_ms : null;
}
