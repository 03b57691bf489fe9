import { countLeading } from "../processor/model/order.js";
import { ALL_METRICS } from "./catalogue.js";
import { BUCKETS_SECONDS, UNKNOWN } from "./labels.js";
import { type Labels, type Metric, withoutEmpty } from "./metric.js";

// A key is a stored format: `["name",{"label":"value"}]`, and for a histogram a third item that is
// a bucket's own upper bound, "+Inf" or "sum_us". Everything is named and nothing is positional,
// so keys keep their meaning when a release adds a metric, a label or a bucket.

/** One number in the store. */
export interface Total {
  readonly series: string;
  readonly amount: number;
  /** When it last grew. This is how a name's age outlasts a restart. */
  readonly addedAtMs?: number;
}

/** Sums are whole microseconds, so that the order of addition cannot change them. */
export const SUM = "sum_us";
export const INFINITY = "+Inf";
export type HistogramPart = number | typeof SUM | typeof INFINITY;

export interface ParsedKey {
  readonly metric: Metric;
  readonly labels: Labels;
  /** A histogram's bucket, by position. Null for its sum, and for a counter. */
  readonly bucket: number | null;
}

const BY_NAME = new Map(ALL_METRICS.map((metric) => [metric.name, metric]));

export function seriesKey(metric: Metric, labels: Labels, part?: HistogramPart): string {
  const series = [metric.name, withoutEmpty(labels)];
  return JSON.stringify(part === undefined ? series : [...series, part]);
}

/** The position of the bucket that holds a value. */
export function bucketOf(seconds: number): number {
  return countLeading(BUCKETS_SECONDS, (bound) => !(seconds <= bound));
}

/** Reads a key of any release in today's terms. Null if today's catalogue has no place for it. */
export function parseSeriesKey(key: string): ParsedKey | null {
  try {
    const [name, stored, part] = JSON.parse(key) as [string, Labels, HistogramPart?];
    const metric = BY_NAME.get(name);
    if (metric?.scope !== "partition") return null;
    const labels = Object.fromEntries(
      Object.entries(metric.labels).map(([label, { unset = UNKNOWN }]) => [
        label,
        stored[label] ?? unset,
      ]),
    );
    if (part === undefined || part === SUM) return { metric, labels, bucket: null };
    return { metric, labels, bucket: bucketOf(part === INFINITY ? Infinity : part) };
  } catch {
    return null;
  }
}
