import type { CoverageCount } from "../processor/coverage.js";
import { ALL_METRICS, METRICS } from "./catalogue.js";
import { BUCKETS_SECONDS, type Label, MAX_AGENTS, UNKNOWN } from "./labels.js";
import {
  type Exemplar,
  type Family,
  type Labels,
  labelSets,
  type Metric,
  type Sample,
} from "./metric.js";
import type { Names } from "./names.js";
import { type ParsedKey, parseSeriesKey, type Total } from "./series-key.js";
import type { Tally } from "./tally.js";

export interface OpenFindings {
  readonly partition: number;
  readonly agent: string;
  readonly synthetic: boolean;
  readonly delivery: string;
  readonly resolution: string;
  readonly ttsProvider: string | null;
  readonly acceptedUndelivered: boolean;
  readonly count: number;
}

/** What the store holds, for the partitions that this process owns. */
export interface StoredNumbers {
  readonly partitions: readonly { readonly partition: number; readonly totals: readonly Total[] }[];
  /** Rows of other partitions are left out, since their owners expose them. */
  readonly openFindings: readonly OpenFindings[];
  readonly coverage: readonly CoverageCount[];
}

const TRACE_ID = /^[0-9a-f]{32}$/;
const ZEROED = ALL_METRICS.filter(
  ({ scope, type }) => scope === "partition" && type !== "histogram",
);

/** One partition's samples. Stored series that now have the same labels add up. */
class Samples {
  readonly byMetric = new Map<Metric, Map<string, Sample>>();
  readonly agents = new Set<string>();

  at(metric: Metric, labels: Labels): Sample {
    const samples = this.byMetric.get(metric) ?? new Map<string, Sample>();
    this.byMetric.set(metric, samples);
    const id = JSON.stringify(Object.values(labels));
    let sample = samples.get(id);
    if (!sample) {
      sample =
        metric.type === "histogram"
          ? { labels, value: 0, buckets: new Array(BUCKETS_SECONDS.length + 1).fill(0) }
          : { labels, value: 0 };
      samples.set(id, sample);
    }
    return sample;
  }
}

/** Turns what the store holds into metric families. */
export class StoredMetrics {
  readonly #names: Names;
  readonly #partitioned: boolean;
  readonly #parsed = new Map<string, ParsedKey | null>();
  readonly #exemplars = new Map<number, Map<string, Exemplar>>();
  /** For each agent and label, the values seen so far. They stay exposed, if only at 0. */
  readonly #seen = new Map<string, Map<string, Set<string>>>();

  constructor(names: Names, partitioned: boolean) {
    this.#names = names;
    this.#partitioned = partitioned;
  }

  resume(totals: readonly Total[]): void {
    for (const { series } of totals) this.#parse(series);
  }

  keepExemplars(tally: Tally, partition: number, atMs: number): void {
    const exemplars = this.#exemplars.get(partition) ?? new Map<string, Exemplar>();
    this.#exemplars.set(partition, exemplars);
    for (const { series, traceId, exemplarValue } of tally.entries) {
      if (traceId === null || !TRACE_ID.test(traceId)) continue;
      exemplars.set(series.key, { traceId, value: exemplarValue, atMs });
    }
  }

  families({ partitions, openFindings, coverage }: StoredNumbers): Family[] {
    const owned = new Map(
      partitions.map(({ partition, totals }) => [partition, this.#totals(partition, totals)]),
    );
    for (const row of openFindings) {
      const samples = owned.get(row.partition);
      if (samples) this.#addOpenFindings(samples, row);
    }
    const sources = this.#sources(coverage);
    // An agent's next call may land on any partition, so each is readied for every known agent.
    const known = [...this.#seen.keys()].slice(0, MAX_AGENTS);
    for (const samples of owned.values()) {
      for (const agent of new Set([...samples.agents, ...known])) this.#addZeros(samples, agent);
    }
    const partitioned = ALL_METRICS.filter(({ scope }) => scope === "partition").map((metric) => ({
      metric,
      samples: [...owned].flatMap(([partition, { byMetric }]) =>
        [...(byMetric.get(metric)?.values() ?? [])].map((sample) =>
          this.#partitioned
            ? { ...sample, labels: { ...sample.labels, partition: String(partition) } }
            : sample,
        ),
      ),
    }));
    return [...partitioned, sources];
  }

  #parse(key: string): ParsedKey | null {
    let parsed = this.#parsed.get(key);
    if (parsed === undefined) {
      parsed = parseSeriesKey(key);
      this.#parsed.set(key, parsed);
      if (parsed) {
        this.#names.keep(parsed.labels);
        this.#see(parsed.labels);
      }
    }
    return parsed;
  }

  #totals(partition: number, totals: readonly Total[]): Samples {
    const samples = new Samples();
    const exemplars = this.#exemplars.get(partition);
    for (const { series, amount } of totals) {
      const parsed = this.#parse(series);
      if (!parsed) continue;
      const { metric, labels, bucket } = parsed;
      const sample = samples.at(metric, labels);
      samples.agents.add(labels.agent ?? UNKNOWN);
      if (!sample.buckets) sample.value += amount;
      else if (bucket === null) sample.value += amount / 1e6;
      else sample.buckets[bucket] = (sample.buckets[bucket] ?? 0) + amount;
      const exemplar = exemplars?.get(series);
      if (exemplar) {
        sample.exemplars ??= [];
        sample.exemplars[bucket ?? 0] = exemplar;
      }
    }
    return samples;
  }

  #addOpenFindings(samples: Samples, row: OpenFindings): void {
    const agent = this.#names.agent(row.agent);
    const labels = {
      agent,
      synthetic: String(row.synthetic),
      tts_provider: this.#names.provider(agent, "tts_provider", row.ttsProvider),
    };
    this.#see(labels);
    samples.agents.add(agent);
    const { delivery, resolution, count } = row;
    samples.at(METRICS.findingsOpen, { ...labels, delivery, resolution }).value += count;
    if (row.acceptedUndelivered) samples.at(METRICS.acceptedUndeliveredOpen, labels).value += count;
  }

  #sources(coverage: readonly CoverageCount[]): Family {
    const metric = METRICS.sourceLastSeen;
    const samples = new Samples();
    for (const { agent: name, kind, name: source, count, lastSeenAtMs } of coverage) {
      if (count <= 0) continue;
      const agent = this.#names.agent(name);
      if (kind === "turns") this.#see({ agent });
      if (kind !== "source") continue;
      const sample = samples.at(metric, { agent, source });
      sample.value = Math.max(sample.value, lastSeenAtMs / 1000);
    }
    return { metric, samples: [...(samples.byMetric.get(metric)?.values() ?? [])] };
  }

  #see({ agent = UNKNOWN, synthetic, vantage, tts_provider, provider }: Labels): void {
    const seen = this.#seen.get(agent) ?? new Map<string, Set<string>>();
    this.#seen.set(agent, seen);
    const values: [string, string | undefined][] = [
      ["synthetic", synthetic],
      ["vantage", vantage],
      ["tts_provider", tts_provider],
      ["provider", provider],
      // A provider that speaks may also fail, and its first failure should show as an increase.
      ["provider", tts_provider],
    ];
    for (const [label, value] of values) {
      if (value !== undefined) seen.set(label, (seen.get(label) ?? new Set<string>()).add(value));
    }
  }

  /** `increase()` cannot see the step that creates a series, so series are created early, at 0. */
  #addZeros(samples: Samples, agent: string): void {
    const seen = this.#seen.get(agent);
    const valuesOf = (name: string, { values = [], initial }: Label): readonly string[] => {
      if (name === "agent") return [agent];
      if (!initial) return values;
      const known = [...new Set([...initial, ...(seen?.get(name) ?? [])])];
      return known.length > 0 ? known : [UNKNOWN];
    };
    for (const metric of ZEROED) {
      for (const labels of labelSets(metric, valuesOf)) samples.at(metric, labels);
    }
  }
}
