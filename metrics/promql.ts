import { JOB } from "./catalogue.js";
import type { Metric } from "./metric.js";

// PromQL over the catalogue, for alerts and dashboards. Naming a label that a metric lacks is a
// type error, and label values are always quoted.

export type Matcher =
  | string
  | { readonly anyOf: readonly string[] }
  | { readonly not: readonly string[] }
  | { readonly pattern: string }
  | { readonly allOf: readonly Matcher[] };

export type Matchers<Name extends string> = Partial<
  Record<Name | "partition" | "instance", Matcher>
>;

export interface Selection<Name extends string> {
  readonly where?: Matchers<Name>;
  readonly by?: readonly (Name | "instance")[];
  readonly window: string;
  readonly offset?: string;
}

// JSON's string escapes are a subset of PromQL's.
const quote = JSON.stringify;

/** Grafana would take a `$` in a user's name for a variable. */
const quoteName = (name: string): string => quote(name).replaceAll("$", "\\u0024");

function matcherTexts(name: string, matcher: Matcher | undefined): string[] {
  if (matcher === undefined) return [];
  if (typeof matcher === "string") return [`${name}=${quote(matcher)}`];
  if ("not" in matcher) return matcher.not.map((value) => `${name}!=${quoteName(value)}`);
  if ("allOf" in matcher) return matcher.allOf.flatMap((one) => matcherTexts(name, one));
  if ("pattern" in matcher) return [`${name}=~${quote(matcher.pattern)}`];
  const literals = matcher.anyOf.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return [`${name}=~${quoteName(literals.join("|"))}`];
}

/** Prometheus's own record of whether each scrape worked. */
export const UP: Metric<never> = {
  name: "up",
  type: "gauge",
  help: "",
  labels: {},
  scope: "process",
};

export function select<Name extends string>(
  metric: Metric<Name>,
  where: Matchers<NoInfer<Name>> = {},
  suffix: "" | "_bucket" | "_sum" | "_count" = "",
): string {
  const matchers = Object.entries<Matcher | undefined>({ job: JOB, ...where }).flatMap(
    ([name, matcher]) => matcherTexts(name, matcher),
  );
  return `${metric.name}${suffix}{${matchers.join(", ")}}`;
}

/**
 * Makes every `select` in some PromQL, or in a template that holds some, choose this job. A user's
 * name is never mistaken for one, as its quotes are escaped.
 */
export function forJob(job: string, text: string): string {
  // These mean something to Grafana, or to a template's `printf`.
  const literal = quote(job).replace(/[$[%`]/g, (sign) => `\\x${sign.charCodeAt(0).toString(16)}`);
  return text.replaceAll(`{job=${quote(JOB)}`, () => `{job=${literal}`);
}

export function aggregate(
  operator: "sum" | "min" | "max",
  by: readonly string[],
  expression: string,
): string {
  return by.length > 0
    ? `${operator} by (${by.join(", ")}) (${expression})`
    : `${operator}(${expression})`;
}

export function range(selector: string, window: string, offset?: string): string {
  return `${selector}[${window}]${offset ? ` offset ${offset}` : ""}`;
}

/**
 * How much each series of a cluster's stored counter grew. `increase()` misses what a partition
 * gained while it moved between nodes, and counts twice what it gained before it moved back. Stored
 * counters carry on across nodes, so newest less oldest is exact.
 */
export function partitionGrowth<Name extends string>(
  counter: Metric<Name>,
  { where, window, offset }: Selection<NoInfer<Name>>,
): string {
  const inCluster = { ...where, partition: { not: [""] } } as Matchers<Name>;
  const samples = range(select(counter, inCluster), window, offset);
  const newest = aggregate("max", identity(counter), `last_over_time(${samples})`);
  return `${newest} - ${aggregate("min", identity(counter), `min_over_time(${samples})`)}`;
}

/** How much a counter grew over all nodes and partitions, less what was retracted meanwhile. */
export function growth<Name extends string>(
  counter: Metric<Name>,
  { where, by = [], window, offset }: Selection<NoInfer<Name>>,
  over: "increase" | "rate" = "increase",
): string {
  const estimated = (metric: Metric<Name>, more?: Matchers<never>): string =>
    `${over}(${range(select(metric, { ...where, ...more } as Matchers<Name>), window, offset)})`;
  const grown = (metric: Metric<Name>): string =>
    over === "increase" && metric.scope === "partition"
      ? `${estimated(metric, { partition: "" })} or ${partitionGrowth(metric, { where, window, offset })}`
      : estimated(metric);
  const summed = (metric: Metric<Name>): string => aggregate("sum", by, grown(metric));
  return counter.retracted
    ? `(${summed(counter)} - ${summed(counter.retracted)})`
    : summed(counter);
}

/** The labels that tell one stored series from another, whichever node exposes it. */
export function identity(metric: Metric): string[] {
  return [...Object.keys(metric.labels), "partition"];
}

/** A stored series over the whole cluster. `max` counts a partition once during a handover. */
export function total<Name extends string>(
  metric: Metric<Name>,
  where: Matchers<NoInfer<Name>>,
  by: readonly NoInfer<Name>[] = [],
): string {
  return aggregate("sum", by, aggregate("max", identity(metric), select(metric, where)));
}
