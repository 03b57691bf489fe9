import type { Label } from "./labels.js";

export type Labels = Readonly<Record<string, string>>;

export interface Metric<Name extends string = string> {
  readonly name: string;
  readonly type: "counter" | "gauge" | "histogram";
  readonly help: string;
  readonly labels: Readonly<Record<Name, Label>>;
  /**
   * `partition`: read from the store, and split by partition in a cluster, so it sums over nodes.
   * `store`: read from the store, and the same on every node. `process`: this process's own.
   */
  readonly scope: "partition" | "store" | "process";
  /** Where a revision takes back what this counter had counted. */
  readonly retracted?: Metric<Name>;
}

/** A counter that late evidence can revise. */
export interface Revisable<Name extends string = string> extends Metric<Name> {
  readonly retracted: Metric<Name>;
}

export interface Exemplar {
  readonly traceId: string;
  readonly value: number;
  readonly atMs: number;
}

export interface Sample {
  readonly labels: Labels;
  /** For a histogram, the sum of its observations. */
  value: number;
  /** A histogram's count for each bound and then for infinity. They are not cumulative. */
  readonly buckets?: number[];
  /** One for each bucket; a counter has only the first. */
  exemplars?: (Exemplar | undefined)[];
}

/** A metric with its present values, ready for either output. The next scrape renews its samples. */
export interface Family {
  readonly metric: Metric;
  readonly samples: readonly Sample[];
}

export function withoutEmpty(labels: Labels): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([, value]) => value !== ""));
}

/** Every combination of the values that `valuesOf` gives for each of a metric's labels. */
export function labelSets(
  metric: Metric,
  valuesOf: (name: string, label: Label) => readonly string[],
): Labels[] {
  let sets: Labels[] = [{}];
  for (const [name, label] of Object.entries(metric.labels)) {
    const values = valuesOf(name, label);
    sets = sets.flatMap((set) => values.map((value) => ({ ...set, [name]: value })));
  }
  return sets;
}
