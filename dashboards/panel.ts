import type { Policies } from "../config/policy.js";
import type { Metric } from "../metrics/metric.js";
import { aggregate, growth, type Matchers, range, select } from "../metrics/promql.js";

export interface Query {
  readonly expr: string;
  readonly legend: string;
  readonly exemplars?: boolean;
  /** Last week's line, or a limit. It is drawn dashed. */
  readonly overlay?: boolean;
}

export interface Panel {
  readonly kind: "stat" | "lines" | "stacked";
  readonly title: string;
  readonly description: string;
  readonly unit: "short" | "s" | "percentunit" | "bytes";
  /** In the grid's 24 columns. */
  readonly width: 4 | 6 | 8 | 12 | 24;
  readonly queries: readonly Query[];
  /** More queries, which follow the user's objectives and thresholds. */
  readonly policyQueries?: (policies: Policies) => Query[];
  /** The colour that a stat takes at 1 or more. */
  readonly alarm?: "red" | "orange";
  /** The page of the web view that has the calls behind it. */
  readonly callsPath?: string;
}

export type Variable =
  "agent" | "environment" | "synthetic" | "vantage" | "first_audio_within" | "answer_within";

export interface Board {
  readonly uid: string;
  readonly title: string;
  readonly description: string;
  readonly from: string;
  /** Whether it opens with synthetic calls in, as the alerts that link to it count them. */
  readonly synthetic: "shown" | "hidden";
  readonly variables: readonly Variable[];
  readonly rows: Readonly<Record<string, readonly Panel[]>>;
}

export const STEP = "$__rate_interval";

/** The calls that the dashboard's variables pick. */
export const PICKED = {
  agent: { pattern: "$agent" },
  environment: { pattern: "$environment" },
  synthetic: { pattern: "$synthetic" },
};

/** Retractions can outweigh one step's counts, and a count below zero would mean nothing. */
export function perMinute<Name extends string>(
  counter: Metric<Name>,
  where: Matchers<NoInfer<Name>>,
  by: readonly (NoInfer<Name> | "instance")[] = [],
): string {
  const rate = `60 * ${growth(counter, { where, by, window: STEP }, "rate")}`;
  return counter.retracted ? `clamp_min(${rate}, 0)` : rate;
}

/** With nothing to divide by, or only retractions, there is no sample, and so no empty line in the legend. */
export function share<Name extends string>(
  counter: Metric<Name>,
  whole: Matchers<NoInfer<Name>>,
  part: Matchers<NoInfer<Name>>,
  { by }: { by: readonly NoInfer<Name>[] },
): string {
  const sum = (where: typeof whole): string => growth(counter, { where, by, window: STEP });
  return `clamp(${sum({ ...whole, ...part })} / (${sum(whole)} > 0), 0, 1)`;
}

export function quantile<Name extends string>(
  q: number,
  histogram: Metric<Name>,
  where: Matchers<NoInfer<Name>>,
  { by = [], offset }: { by?: readonly NoInfer<Name>[]; offset?: string } = {},
): string {
  const rate = `rate(${range(select(histogram, where, "_bucket"), STEP, offset)})`;
  return `histogram_quantile(${q}, ${aggregate("sum", [...by, "le"], rate)})`;
}

/** How fast a histogram's sum, or its count, is growing. */
export function rateOf<Name extends string>(
  histogram: Metric<Name>,
  part: "_sum" | "_count",
  where: Matchers<NoInfer<Name>>,
  by: readonly NoInfer<Name>[] = [],
): string {
  return aggregate("sum", by, `rate(${range(select(histogram, where, part), STEP)})`);
}
