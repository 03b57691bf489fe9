import type { CoverageCount } from "../processor/coverage.js";
import { isOfTestCall } from "../processor/model/test-call.js";
import { ALL_METRICS, METRICS } from "./catalogue.js";
import { type CALL_LABELS, type Label, MAX_AGENTS, UNKNOWN } from "./labels.js";
import { type Exemplar, type Family, type Labels, labelSets } from "./metric.js";
import type { Names } from "./names.js";
import { SampleSet } from "./sample-set.js";
import { type ParsedKey, parseSeriesKey, type Total } from "./series-key.js";
import type { Tally } from "./tally.js";
import { testCallFamilies } from "./test-calls.js";

export interface OpenFindings {
  readonly partition: number;
  readonly agent: string;
  readonly environment?: string;
  readonly synthetic: boolean;
  readonly delivery: string;
  readonly resolution: string;
  readonly ttsProvider: string | null;
  readonly acceptedUndelivered: boolean;
  readonly count: number;
}

export interface AcceptedCalls
  extends Pick<OpenFindings, "partition" | "agent" | "environment" | "synthetic" | "count"> {
  readonly tool: string | null;
  readonly toolOutcome: string;
}

/** What the store holds, for the partitions that this process owns. */
export interface StoredNumbers {
  readonly partitions: readonly { readonly partition: number; readonly totals: readonly Total[] }[];
  /** Rows of other partitions are left out, since their owners expose them. */
  readonly openFindings: readonly OpenFindings[];
  readonly acceptedCalls: readonly AcceptedCalls[];
  readonly coverage: readonly CoverageCount[];
}

const TRACE_ID = /^[0-9a-f]{32}$/;
const PARTITIONED = ALL_METRICS.filter(({ scope }) => scope === "partition");
const ZEROED = PARTITIONED.filter(({ type, labels }) => type !== "histogram" && !labels.tool);
/** What fits no call has no agent. Alerts must see the first of it, so these series always exist. */
const OF_NO_CALL = [METRICS.sourceReports, METRICS.unboundYeses].flatMap((metric) => [
  metric,
  metric.retracted,
]);

interface Partition {
  samples: SampleSet;
  readonly exemplars: Map<string, Exemplar>;
  /** For each agent, the `version` of its seen values that has been given zeros. */
  readonly zeroed: Map<string, number>;
}

/** The label values that one agent has had so far. */
interface Seen {
  readonly values: Map<string, Set<string>>;
  version: number;
}

function valuesAtZero(label: Label, seen: Iterable<string> = []): readonly string[] {
  const { values = [], initial, unset = UNKNOWN } = label;
  if (!initial) return values;
  const known = [...new Set([...initial, ...seen])];
  return known.length > 0 ? known : [unset];
}

/** Turns what the store holds into metric families. */
export class StoredMetrics {
  readonly #names: Names;
  readonly #partitioned: boolean;
  readonly #parsed = new Map<string, ParsedKey | null>();
  readonly #partitions = new Map<number, Partition>();
  readonly #seen = new Map<string, Seen>();
  readonly #exposed = new Set<ParsedKey>();
  #freedAtLastScrape = 0;

  constructor(names: Names, partitioned: boolean) {
    this.#names = names;
    this.#partitioned = partitioned;
  }

  resume(totals: readonly Total[]): void {
    this.#keepNames(totals, this.#names.now());
  }

  keepExemplars(tally: Tally, partition: number, atMs: number): void {
    const { exemplars } = this.#partition(partition);
    for (const { series, traceId, exemplarValue } of tally.entries) {
      if (traceId === null || !TRACE_ID.test(traceId)) continue;
      exemplars.set(series.key, { traceId, value: exemplarValue, atMs });
    }
  }

  families(numbers: StoredNumbers): Family[] {
    const { partitions, openFindings, acceptedCalls } = numbers;
    const coverage = numbers.coverage.filter((count) => !isOfTestCall(count));
    this.#placeNames({ ...numbers, coverage });
    if (this.#names.freed !== this.#freedAtLastScrape) this.#dropFreed();
    const owned = new Map(
      partitions.map(({ partition, totals }) => [partition, this.#renew(partition, totals)]),
    );
    for (const partition of this.#partitions.keys()) {
      if (!owned.has(partition)) this.#partitions.delete(partition);
    }
    for (const row of openFindings) {
      const partition = owned.get(row.partition);
      if (partition) this.#addOpenFindings(partition.samples, row);
    }
    for (const row of acceptedCalls) {
      const samples = owned.get(row.partition)?.samples;
      if (samples)
        samples.at(METRICS.acceptedCallsOpen, this.#toolLabelsOf(row)).value += row.count;
    }
    const sources = this.#sources(coverage);
    // An agent's next call may land on any partition, so each is readied for every known agent.
    const known = [...this.#seen.keys()].slice(0, MAX_AGENTS);
    for (const partition of owned.values()) {
      for (const agent of [...partition.samples.agents, ...known]) this.#addZeros(partition, agent);
    }
    const families = PARTITIONED.map((metric) => ({
      metric,
      samples: [...owned.values()].flatMap(({ samples }) => samples.of(metric)),
    }));
    return [...families, sources, ...testCallFamilies(numbers.coverage, this.#names.now())];
  }

  /** Settles which names have a place, so that none loses it halfway through a scrape. */
  #placeNames({ partitions, openFindings, acceptedCalls, coverage }: StoredNumbers): void {
    const owned = new Set(partitions.map(({ partition }) => partition));
    const open = openFindings.filter(({ partition }) => owned.has(partition));
    // An open finding counts as being seen, before any newcomer looks for a place.
    for (const row of open) if (this.#names.hold({ agent: row.agent })) this.#labelsOf(row);
    for (const { totals } of partitions) this.#keepNames(totals, 0);
    for (const row of open) this.#labelsOf(row);
    for (const row of acceptedCalls) if (owned.has(row.partition)) this.#toolLabelsOf(row);
    for (const count of coverage) if (count.count > 0) this.#agentOf(count);
  }

  #keepNames(totals: readonly Total[], undatedAtMs: number): void {
    const nowMs = this.#names.now();
    for (const { series, addedAtMs = undatedAtMs } of totals) {
      const key = this.#parse(series);
      if (key) this.#names.keep(key.labels, Math.min(addedAtMs, nowMs), nowMs);
    }
  }

  /** The scrape builds again whatever still has a place. */
  #dropFreed(): void {
    this.#freedAtLastScrape = this.#names.freed;
    this.#seen.clear();
    this.#exposed.clear();
    for (const [number, partition] of this.#partitions) {
      partition.samples = this.#newSamples(number);
      partition.zeroed.clear();
      for (const series of partition.exemplars.keys()) {
        if (!this.#names.hold(this.#parse(series)?.labels ?? {}))
          partition.exemplars.delete(series);
      }
    }
  }

  #newSamples(partition: number): SampleSet {
    const samples = new SampleSet(this.#partitioned ? partition : undefined);
    const valuesOf = (_name: string, label: Label): readonly string[] => valuesAtZero(label);
    for (const metric of OF_NO_CALL) {
      for (const labels of labelSets(metric, valuesOf)) samples.at(metric, labels);
    }
    return samples;
  }

  #partition(number: number): Partition {
    const partition = this.#partitions.get(number) ?? {
      samples: this.#newSamples(number),
      exemplars: new Map(),
      zeroed: new Map(),
    };
    this.#partitions.set(number, partition);
    return partition;
  }

  #parse(key: string): ParsedKey | null {
    let parsed = this.#parsed.get(key);
    if (parsed === undefined) {
      parsed = parseSeriesKey(key);
      this.#parsed.set(key, parsed);
    }
    return parsed;
  }

  #renew(number: number, totals: readonly Total[]): Partition {
    const partition = this.#partition(number);
    partition.samples.clearNumbers();
    for (const { series, amount } of totals) {
      const key = this.#parse(series);
      if (!key) continue;
      if (!this.#exposed.has(key)) {
        // A freed name's totals are left out. Added to the overflow, they would read as new calls.
        if (!this.#names.hold(key.labels)) continue;
        this.#exposed.add(key);
        this.#see(key.labels);
      }
      partition.samples.addStored(key, amount, partition.exemplars.get(series));
    }
    return partition;
  }

  #callLabelsOf(row: OpenFindings | AcceptedCalls): Record<keyof typeof CALL_LABELS, string> {
    const agent = this.#names.agent(row.agent);
    const environment = this.#names.environment(agent, row.environment);
    return { agent, synthetic: String(row.synthetic), environment };
  }

  #labelsOf(row: OpenFindings): Labels {
    const call = this.#callLabelsOf(row);
    return {
      ...call,
      tts_provider: this.#names.within(call.agent, "tts_provider", row.ttsProvider),
    };
  }

  #toolLabelsOf(row: AcceptedCalls): Labels {
    const call = this.#callLabelsOf(row);
    const tool = this.#names.within(call.agent, "accepted_tool", row.tool);
    return { ...call, tool, tool_outcome: row.toolOutcome };
  }

  /** The time is the agent's own, and one in the future would hold a place for good. */
  #agentOf({ agent, lastSeenAtMs }: CoverageCount): string {
    return this.#names.agent(agent, lastSeenAtMs <= this.#names.now() ? lastSeenAtMs : 0);
  }

  #addOpenFindings(samples: SampleSet, row: OpenFindings): void {
    const labels = this.#labelsOf(row);
    this.#see(labels);
    const { delivery, resolution, count } = row;
    samples.at(METRICS.findingsOpen, { ...labels, delivery, resolution }).value += count;
    if (row.acceptedUndelivered) samples.at(METRICS.acceptedUndeliveredOpen, labels).value += count;
  }

  #sources(coverage: readonly CoverageCount[]): Family {
    const metric = METRICS.sourceLastSeen;
    const samples = new SampleSet();
    for (const row of coverage) {
      const { kind, name: source, count, lastSeenAtMs } = row;
      if (count <= 0) continue;
      const agent = this.#agentOf(row);
      if (kind === "turns") this.#see({ agent });
      if (kind !== "source") continue;
      const sample = samples.at(metric, { agent, source });
      sample.value = Math.max(sample.value, lastSeenAtMs / 1000);
    }
    return { metric, samples: samples.of(metric) };
  }

  #see(labels: Labels): void {
    const { agent = UNKNOWN, synthetic, environment, vantage, tts_provider, provider } = labels;
    const seen = this.#seen.get(agent) ?? { values: new Map<string, Set<string>>(), version: 0 };
    this.#seen.set(agent, seen);
    const values: [string, string | undefined][] = [
      ["synthetic", synthetic],
      ["environment", environment],
      ["vantage", vantage],
      ["tts_provider", tts_provider],
      ["provider", provider],
      // A provider that speaks may also fail, and its first failure should show as an increase.
      ["provider", tts_provider],
    ];
    for (const [label, value] of values) {
      const known = seen.values.get(label) ?? new Set<string>();
      if (value === undefined || known.has(value)) continue;
      seen.values.set(label, known.add(value));
      seen.version += 1;
    }
  }

  /** `increase()` cannot see the step that creates a series, so series are created early, at 0. */
  #addZeros({ samples, zeroed }: Partition, agent: string): void {
    const seen = this.#seen.get(agent);
    if (!seen || zeroed.get(agent) === seen.version) return;
    zeroed.set(agent, seen.version);
    const valuesOf = (name: string, label: Label): readonly string[] =>
      name === "agent" ? [agent] : valuesAtZero(label, seen.values.get(name));
    for (const metric of ZEROED) {
      for (const labels of labelSets(metric, valuesOf)) samples.at(metric, labels);
    }
  }
}
