import { BUCKETS_SECONDS, UNKNOWN } from "./labels.js";
import type { Exemplar, Labels, Metric, Sample } from "./metric.js";
import type { ParsedKey } from "./series-key.js";

/**
 * One partition's samples. They are kept from scrape to scrape and only their numbers are renewed,
 * which is many times cheaper than building them again.
 */
export class SampleSet {
  readonly agents = new Set<string>();
  readonly #byMetric = new Map<Metric, Map<string, Sample>>();
  readonly #byKey = new Map<ParsedKey, Sample>();
  readonly #extraLabels: Labels;

  constructor(extraLabels: Labels = {}) {
    this.#extraLabels = extraLabels;
  }

  /** `labels` must be in the catalogue's order. */
  at(metric: Metric, labels: Labels): Sample {
    const samples = this.#byMetric.get(metric) ?? new Map<string, Sample>();
    this.#byMetric.set(metric, samples);
    const id = JSON.stringify(Object.values(labels));
    let sample = samples.get(id);
    if (!sample) {
      sample = {
        labels: { ...labels, ...this.#extraLabels },
        value: 0,
        buckets: metric.type === "histogram" ? [...BUCKETS_SECONDS, Infinity].fill(0) : undefined,
        exemplars: undefined,
      };
      samples.set(id, sample);
      this.agents.add(labels.agent ?? UNKNOWN);
    }
    return sample;
  }

  /** Stored series that now have the same labels add up. */
  addStored(key: ParsedKey, amount: number, exemplar: Exemplar | undefined): void {
    let sample = this.#byKey.get(key);
    if (!sample) {
      sample = this.at(key.metric, key.labels);
      this.#byKey.set(key, sample);
    }
    const { bucket } = key;
    if (!sample.buckets) sample.value += amount;
    else if (bucket === null) sample.value += amount / 1e6;
    else sample.buckets[bucket] = (sample.buckets[bucket] ?? 0) + amount;
    if (!exemplar) return;
    sample.exemplars ??= [];
    sample.exemplars[bucket ?? 0] = exemplar;
  }

  clearNumbers(): void {
    for (const samples of this.#byMetric.values()) {
      for (const sample of samples.values()) {
        sample.value = 0;
        sample.buckets?.fill(0);
      }
    }
  }

  of(metric: Metric): Sample[] {
    return [...(this.#byMetric.get(metric)?.values() ?? [])];
  }
}
