import { ALL_METRICS } from "./catalogue.js";
import { type Family, type Labels, labelSets, type Metric, type Sample } from "./metric.js";

export type Reading = () => number | Promise<number>;

interface Series {
  readonly labels: Labels;
  value: number;
  read?: Reading;
}

/** The process's own counters and gauges. Counters start at 0; a gauge is absent until it is set. */
export class ProcessMetrics {
  readonly #series = new Map<Metric, Map<string, Series>>();

  constructor() {
    for (const metric of ALL_METRICS.filter(({ scope }) => scope === "process")) {
      this.#series.set(metric, new Map());
      if (metric.type !== "counter") continue;
      for (const labels of labelSets(metric, (_name, { values = [] }) => values)) {
        this.at(metric, labels);
      }
    }
  }

  at(metric: Metric, labels: Labels): Series {
    const all = this.#series.get(metric);
    if (!all) throw new Error(`${metric.name} is read from the store, and cannot be set.`);
    const id = Object.keys(metric.labels)
      .map((name) => labels[name])
      .join("\0");
    const series = all.get(id) ?? { labels, value: 0 };
    all.set(id, series);
    return series;
  }

  /** A reading that fails is left out: missing is not zero. */
  families(
    bounded: <Value>(work: () => Value | Promise<Value>) => Promise<Value>,
  ): Promise<Family[]> {
    const sample = async ({ labels, value, read }: Series): Promise<Sample[]> => {
      try {
        return [{ labels, value: read ? await bounded(read) : value }];
      } catch {
        return [];
      }
    };
    return Promise.all(
      [...this.#series].map(async ([metric, all]) => ({
        metric,
        samples: (await Promise.all([...all.values()].map(sample))).flat(),
      })),
    );
  }
}
