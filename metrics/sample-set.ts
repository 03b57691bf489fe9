import { BUCKETS_SECONDS, UNKNOWN } from "./labels.js";
import { type Exemplar, type Labels, type Metric, type Sample, withoutEmpty } from "./metric.js";
import type { ParsedKey } from "./series-key.js";

/**
 * One partition's samples. They are kept from scrape to scrape and only their numbers are renewed,
 * which is many times cheaper than building them again.
 */
export class SampleSet {
  readonly agents = new Set<string>();
  readonly #byMetric = new Map<Metric, Map<string, Sample>>();
  readonly #byKey = new Map<ParsedKey, Sample>();
  readonly #partition: number | undefined;

  /** Only a cluster's samples name their partition. */
  constructor(partition?: number) {
    this.#partition = partition;
  }

  /** `labels` must be in the catalogue's order. */
  at(metric: Metric, labels: Labels): Sample {
    const samples = this.#byMetric.get(metric) ?? new Map<string, Sample>();
    this.#byMetric.set(metric, samples);
    const id = JSON.stringify(Object.values(labels));
    let sample = samples.get(id);
    if (!sample) {
      sample = {
        labels: withoutEmpty({ ...labels, partition: this.#partitionLabel(labels) }),
        value: 0,
        buckets: metric.type === "histogram" ? [...BUCKETS_SECONDS, Infinity].fill(0) : undefined,
        exemplars: undefined,
      };
      samples.set(id, sample);
      this.agents.add(labels.agent ?? UNKNOWN);
    }
    return sample;
  }

  /**
   * Rules of earlier releases take series that agree in agent and partition for one, seen on two
   * nodes. They would subtract one environment's count from another's, and miss an outage.
   */
  #partitionLabel({ environment }: Labels): string {
    if (this.#partition === undefined) return "";
    return environment ? `${this.#partition}/${environment}` : String(this.#partition);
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
