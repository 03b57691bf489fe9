import { OUTCOMES } from "../processor/verdict.js";
import { type Figures, type Interval, MEASURES, type Wait } from "./shape.js";
import {
  ClusteredShare,
  effectiveTurns,
  normalQuantile,
  quantileBounds,
  tidy,
} from "./statistics.js";
import { percentile, percentiles, type TurnGroup, waitAtRank } from "./turn-group.js";

/**
 * All of a report's intervals hold together with 95% confidence. That leaves 2.5% on each side, of
 * which the overall figures get half, and the rows of all splits share the other half.
 */
const TAIL_OF_EACH_HALF = 0.0125;

/** The z for each measure of each of `groupCount` groups that share one half (Bonferroni). */
export function zForGroups(groupCount: number): number {
  return tidy(normalQuantile(TAIL_OF_EACH_HALF / (MEASURES.length * Math.max(1, groupCount))));
}

export function figuresOf(group: TurnGroup, z: number): Figures {
  const firstAudio = describeWait(group, "first_audio", z);
  const answer = describeWait(group, "answer", z);
  const { unanswered, abandoned, unverified } = countOutcomes(group);
  const turns = group.byCall.length;
  return {
    calls: unanswered.calls,
    turns,
    first_audio_ms: firstAudio.figures,
    answer_ms: answer.figures,
    no_audio: turns - firstAudio.figures.n,
    no_answer: turns - answer.figures.n,
    outcomes: {
      answered: turns - unanswered.hits - abandoned.hits - unverified.hits,
      unanswered: unanswered.hits,
      abandoned: abandoned.hits,
      unverified: unverified.hits,
    },
    uncertainty: {
      z,
      intervals_ms: {
        first_audio_p50: firstAudio.p50,
        first_audio_p95: firstAudio.p95,
        answer_p50: answer.p50,
        answer_p95: answer.p95,
      },
      design_effects: {
        unanswered: tidy(unanswered.designEffect ?? 1),
        abandoned: tidy(abandoned.designEffect ?? 1),
        unverified: tidy(unverified.designEffect ?? 1),
      },
    },
  };
}

/** Hands over each call's stretch of `group.byCall`. */
function forEachCall(group: TurnGroup, visit: (start: number, end: number) => void): void {
  const { byCall } = group;
  const { callNumbers } = group.table;
  for (let start = 0, end = 0; start < byCall.length; start = end) {
    const call = callNumbers[byCall[start] as number];
    while (end < byCall.length && callNumbers[byCall[end] as number] === call) end++;
    visit(start, end);
  }
}

function describeWait(
  group: TurnGroup,
  wait: Wait,
  z: number,
): { figures: Figures["answer_ms"]; p50: Interval | null; p95: Interval | null } {
  const { byCall } = group;
  const waitsMs = group.table.waitsMs[wait];
  const p50Ms = percentile(group, wait, 50) ?? 0;
  const p95Ms = percentile(group, wait, 95) ?? 0;
  const aboveP50 = new ClusteredShare();
  const aboveP95 = new ClusteredShare();
  let totalMs = 0;
  forEachCall(group, (start, end) => {
    let [timed, slow, slowest, callMs] = [0, 0, 0, 0];
    for (let at = start; at < end; at++) {
      const waitMs = waitsMs[byCall[at] as number] as number;
      if (Number.isNaN(waitMs)) continue;
      timed += 1;
      callMs += waitMs;
      slow += Number(waitMs > p50Ms);
      slowest += Number(waitMs > p95Ms);
    }
    totalMs += callMs;
    aboveP50.addCall(timed, slow);
    aboveP95.addCall(timed, slowest);
  });
  const n = aboveP50.turns;

  const interval = (quantile: number, above: ClusteredShare): Interval | null => {
    const effectiveN = effectiveTurns(above, above.designEffect ?? above.worstDesignEffect, z);
    const bounds = effectiveN === null ? null : quantileBounds(quantile, effectiveN, z);
    if (!bounds) return null;
    const low = waitAtRank(group, wait, Math.ceil(bounds.low * n));
    const high = waitAtRank(group, wait, Math.ceil(bounds.high * n));
    return low === null || high === null ? null : { low, high };
  };
  return {
    figures: { ...percentiles(group, wait), mean: n === 0 ? null : tidy(totalMs / n) },
    p50: interval(0.5, aboveP50),
    p95: interval(0.95, aboveP95),
  };
}

const UNANSWERED = OUTCOMES.indexOf("unanswered");
const ABANDONED = OUTCOMES.indexOf("abandoned");
const UNVERIFIED = OUTCOMES.indexOf("unverified");

function countOutcomes(
  group: TurnGroup,
): Record<"unanswered" | "abandoned" | "unverified", ClusteredShare> {
  const { byCall } = group;
  const { outcomes } = group.table;
  const shares = {
    unanswered: new ClusteredShare(),
    abandoned: new ClusteredShare(),
    unverified: new ClusteredShare(),
  };
  forEachCall(group, (start, end) => {
    let [unanswered, abandoned, unverified] = [0, 0, 0];
    for (let at = start; at < end; at++) {
      const outcome = outcomes[byCall[at] as number];
      if (outcome === UNANSWERED) unanswered += 1;
      else if (outcome === ABANDONED) abandoned += 1;
      else if (outcome === UNVERIFIED) unverified += 1;
    }
    shares.unanswered.addCall(end - start, unanswered);
    shares.abandoned.addCall(end - start, abandoned);
    shares.unverified.addCall(end - start, unverified);
  });
  return shares;
}
