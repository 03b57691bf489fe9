/** No caller holds the line this long for one reply: a longer wait is a clock's mistake. */
export const ABSURD_WAIT_MS = 600_000;

/** A duration to a tenth of a millisecond, or null if it is missing, negative or absurd. */
export function validWait(durationMs: number | null): number | null {
  const valid = durationMs !== null && durationMs >= 0 && durationMs <= ABSURD_WAIT_MS;
  return valid ? Math.round(durationMs * 10) / 10 : null;
}

/** The agent's own figure for a part of a wait, unless it is longer than the whole. */
export function validStage(stageMs: number | null, waitMs: number | null): number | null {
  const valid = validWait(stageMs);
  return valid !== null && waitMs !== null && valid <= waitMs ? valid : null;
}

export interface Waits {
  readonly first_audio_ms: number | null;
  readonly answer_ms: number | null;
  readonly invalid_waits: number;
}

/** Checks a turn's two measured waits. An invalid one is counted and dropped, never clamped. */
export function checkWaits(firstAudioMs: number | null, answerMs: number | null): Waits {
  const first_audio_ms = validWait(firstAudioMs);
  const answer_ms = validWait(answerMs);
  const invalid_waits =
    Number(firstAudioMs !== null && first_audio_ms === null) +
    Number(answerMs !== null && answer_ms === null);
  return { first_audio_ms, answer_ms, invalid_waits };
}
