import { OUTCOMES } from "../processor/model/verdict.js";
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
  const callEnds = callEndsOf(group);
  const firstAudio = describeWait(group, callEnds, "first_audio", z);
  const answer = describeWait(group, callEnds, "answer", z);
  const { unanswered, abandoned, unverified } = countOutcomes(group, callEnds);
  const turns = group.byCall.length;
  return {
    calls: callEnds.length,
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

/** Where each call's stretch of `group.byCall` ends. */
function callEndsOf({ byCall, table: { callNumbers } }: TurnGroup): Uint32Array {
  const ends = new Uint32Array(byCall.length);
  let calls = 0;
  let latestCall = -1;
  for (let at = 0; at < byCall.length; at++) {
    const call = callNumbers[byCall[at] as number] as number;
    if (call !== latestCall) calls += 1;
    latestCall = call;
    ends[calls - 1] = at + 1;
  }
  return ends.subarray(0, calls);
}

function countSlowTurns(
  group: TurnGroup,
  callEnds: Uint32Array,
  wait: Wait,
): { aboveP50: ClusteredShare; aboveP95: ClusteredShare; totalMs: number } {
  const { byCall } = group;
  const waitsMs = group.table.waitsMs[wait];
  const p50Ms = percentile(group, wait, 50) ?? 0;
  const p95Ms = percentile(group, wait, 95) ?? 0;
  const aboveP50 = new ClusteredShare();
  const aboveP95 = new ClusteredShare();
  let totalMs = 0;
  for (let call = 0, at = 0; call < callEnds.length; call++) {
    let timed = 0;
    let slow = 0;
    let slowest = 0;
    for (const end = callEnds[call] as number; at < end; at++) {
      const waitMs = waitsMs[byCall[at] as number] as number;
      if (Number.isNaN(waitMs)) continue;
      timed += 1;
      totalMs += waitMs;
      slow += Number(waitMs > p50Ms);
      slowest += Number(waitMs > p95Ms);
    }
    aboveP50.addCall(timed, slow);
    aboveP95.addCall(timed, slowest);
  }
  return { aboveP50, aboveP95, totalMs };
}

function describeWait(
  group: TurnGroup,
  callEnds: Uint32Array,
  wait: Wait,
  z: number,
): { figures: Figures["answer_ms"]; p50: Interval | null; p95: Interval | null } {
  const { aboveP50, aboveP95, totalMs } = countSlowTurns(group, callEnds, wait);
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
  callEnds: Uint32Array,
): Record<"unanswered" | "abandoned" | "unverified", ClusteredShare> {
  const { byCall } = group;
  const { outcomes } = group.table;
  const shares = {
    unanswered: new ClusteredShare(),
    abandoned: new ClusteredShare(),
    unverified: new ClusteredShare(),
  };
  for (let call = 0; call < callEnds.length; call++) {
    const start = call === 0 ? 0 : (callEnds[call - 1] as number);
    const end = callEnds[call] as number;
    let unanswered = 0;
    let abandoned = 0;
    let unverified = 0;
    for (let at = start; at < end; at++) {
      const outcome = outcomes[byCall[at] as number];
      if (outcome === UNANSWERED) unanswered += 1;
      else if (outcome === ABANDONED) abandoned += 1;
      else if (outcome === UNVERIFIED) unverified += 1;
    }
    shares.unanswered.addCall(end - start, unanswered);
    shares.abandoned.addCall(end - start, abandoned);
    shares.unverified.addCall(end - start, unverified);
  }
  return shares;
}
