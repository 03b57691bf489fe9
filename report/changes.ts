import {
  type Changes,
  type Figures,
  MEASURES,
  type Measure,
  type MeasureChange,
  type PercentileMeasure,
  SHARE_MEASURES,
  type ShareMeasure,
} from "./shape.js";
import {
  differenceBounds,
  type Estimate,
  effectiveTurns,
  shareBounds,
  tidy,
} from "./statistics.js";

/** With enough turns every wobble is significant, so a change must also reach both of these. */
const SMALLEST_CHANGE = {
  wait: { absolute: 50, relative: 0.05 },
  share: { absolute: 0.001, relative: 0.1 },
};

export function isShare(measure: Measure): measure is ShareMeasure {
  return (SHARE_MEASURES as readonly Measure[]).includes(measure);
}

export function changesBetween(baseline: Figures, current: Figures): Changes {
  return Object.fromEntries(
    MEASURES.map((measure) => [measure, changeIn(measure, baseline, current)]),
  ) as Changes;
}

/** The measures that show callers to be worse off. More unverified turns show only that less is known. */
export function regressions(changes: Changes | null): Measure[] {
  return MEASURES.filter((name) => name !== "unverified" && changes?.[name].status === "worse");
}

export function isLargeEnough(measure: Measure, change: number, baseline: number): boolean {
  const { absolute, relative } = SMALLEST_CHANGE[isShare(measure) ? "share" : "wait"];
  return Math.abs(change) >= Math.max(absolute, relative * baseline);
}

function changeIn(measure: Measure, before: Figures, after: Figures): MeasureChange {
  const [baseline, current] = [valueOfMeasure(measure, before), valueOfMeasure(measure, after)];
  if (baseline === null || current === null) {
    return { baseline, current, change: null, interval: null, status: "too_few" };
  }
  const change = tidy(current - baseline);
  const from = estimate(measure, baseline, before, after);
  const to = estimate(measure, current, after, before);
  if (!from || !to) return { baseline, current, change, interval: null, status: "too_few" };

  const { low, high } = differenceBounds(to, from);
  const matters = isLargeEnough(measure, change, baseline);
  let status: MeasureChange["status"] = "within_noise";
  if (matters && low > 0) status = "worse";
  if (matters && high < 0) status = "better";
  return { baseline, current, change, interval: { low: tidy(low), high: tidy(high) }, status };
}

export function valueOfMeasure(measure: Measure, figures: Figures): number | null {
  if (isShare(measure)) {
    return figures.turns === 0 ? null : tidy(figures.outcomes[measure] / figures.turns);
  }
  const values: Record<PercentileMeasure, number | null> = {
    first_audio_p50: figures.first_audio_ms.p50,
    first_audio_p95: figures.first_audio_ms.p95,
    answer_p50: figures.answer_ms.p50,
    answer_p95: figures.answer_ms.p95,
  };
  return values[measure];
}

function estimate(measure: Measure, value: number, own: Figures, other: Figures): Estimate | null {
  const { z, intervals_ms, design_effects } = own.uncertainty;
  if (!isShare(measure)) {
    const interval = intervals_ms[measure];
    return interval && { value, ...interval };
  }
  // A period with few such turns, or none, cannot show how they bunch in calls. The other may.
  const designEffect = Math.max(design_effects[measure], other.uncertainty.design_effects[measure]);
  const effectiveN = effectiveTurns(own, designEffect, z);
  return effectiveN === null ? null : { value, ...shareBounds(value, effectiveN, z) };
}
