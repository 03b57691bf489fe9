import type { CallerReport } from "../model/playback-report.js";

type Stretch = CallerReport["stretches"][number];

/** What is left of a stretch by the rounding of times. */
const SLIVER_MS = 2;

/** When sound played. The meter's own stretches also cover audio that was all silence. */
export function soundingStretches({ stretches, segments }: CallerReport): readonly Stretch[] {
  let sounding = stretches;
  // Audio plays in the order that it arrived, so each segment follows the one before it.
  let previousEndMs = -Infinity;
  for (const { audible, finishedMs } of segments) {
    if (finishedMs === null) continue;
    if (!audible && finishedMs > previousEndMs) {
      sounding = without(sounding, { startedMs: previousEndMs, endedMs: finishedMs });
    }
    previousEndMs = Math.max(previousEndMs, finishedMs);
  }
  return sounding;
}

function without(stretches: readonly Stretch[], silence: Stretch): Stretch[] {
  return stretches
    .flatMap(({ startedMs, endedMs }) => [
      { startedMs, endedMs: Math.min(endedMs, silence.startedMs) },
      { startedMs: Math.max(startedMs, silence.endedMs), endedMs },
    ])
    .filter(({ startedMs, endedMs }) => endedMs - startedMs > SLIVER_MS);
}
