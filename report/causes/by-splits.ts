import { DIMENSIONS, type Dimension, type Figures, type Period, type Wait } from "../shape.js";
import { type Blame, blame } from "./blame.js";
import { effectsIn } from "./effects.js";
import type { Cell, Sample } from "./sample.js";
import { matters, RISK } from "./search.js";

export type Measured = Wait | "unanswered" | "abandoned";

const Z_OF_P95 = 1.645;

/**
 * For a baseline that an earlier release saved, which has splits and no profile. Without stages, and
 * with one dimension at a time, only the split that fits best can be blamed.
 */
export function blameBySplits(quantity: Measured, baseline: Period, current: Period): Blame[] {
  const isWait = quantity === "answer" || quantity === "first_audio";
  // Where all turns changed alike, every split fits alike, and the first with a suspect is believed.
  const fits = [...new Set<Dimension>(["service_version", ...DIMENSIONS])].map((dimension) => {
    const cellsOf = (period: Period): Cell[] =>
      (period.splits.find((split) => split.dimension === dimension)?.rows ?? []).map((row) => ({
        isNow: period === current,
        values: { [dimension]: row.value },
        ...momentsOf(quantity, row),
      }));
    const sample: Sample = {
      cells: [baseline, current].flatMap(cellsOf).filter(({ n }) => n > 0),
      callVariance: Infinity,
      callSize: Math.max(baseline.turns / baseline.calls, current.turns / current.calls),
    };
    const { effects, gain } = effectsIn(sample, {
      dimensions: [dimension],
      risk: RISK / DIMENSIONS.length,
      traffic: sample,
    });
    const blames = effects
      .filter((effect) => !isWait || matters(effect))
      .map((effect) => blame(effect, sample, { kind: "whole" }));
    return { blames, gain: Number(gain.toPrecision(4)) };
  });
  const named = fits.filter(({ blames }) => blames.some(({ culprit, ms }) => culprit && ms > 0));
  return named.sort((a, b) => b.gain - a.gain)[0]?.blames ?? [];
}

function momentsOf(quantity: Measured, row: Figures): Pick<Cell, "n" | "mean" | "squares"> {
  if (quantity === "unanswered" || quantity === "abandoned") {
    const mean = row.outcomes[quantity] / row.turns;
    return { n: row.turns, mean, squares: row.turns * mean * (1 - mean) };
  }
  const { n, mean, p50, p95, max } = row[`${quantity}_ms`];
  // No variance was saved, so it is taken from the tail.
  const spread = ((p95 ?? 0) - (p50 ?? 0)) / Z_OF_P95;
  return { n, mean: mean ?? 0, squares: n * spread ** 2 + ((max ?? 0) - (p95 ?? 0)) ** 2 };
}
