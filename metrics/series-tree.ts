import type { CallVerdict } from "../processor/model/verdict.js";
import { BUCKETS_SECONDS, CALL_LABELS } from "./labels.js";
import type { Labels, Metric } from "./metric.js";
import { Names } from "./names.js";
import { type HistogramPart, INFINITY, seriesKey } from "./series-key.js";

const CALL_LABEL_COUNT = Object.keys(CALL_LABELS).length;

/**
 * A step on the way to a series: one for each label, in the catalogue's order, and for a histogram
 * one more for the part. Nodes last as long as their tree, so a key is built only once.
 */
export class SeriesNode {
  /** What the change being tallied adds to it so far. Zero between changes. */
  net = 0;
  #children: Map<HistogramPart | string, SeriesNode> | undefined;
  #everyChild: SeriesNode[] | undefined;
  #buckets: (SeriesNode | undefined)[] | undefined;
  #key: string | undefined;

  constructor(
    readonly metric: Metric,
    readonly path: readonly (HistogramPart | string)[],
    readonly owner: AgentSeries,
    /** Its place in a tally's arrays. */
    readonly index: number,
  ) {}

  at(step: HistogramPart | string): SeriesNode {
    this.#children ??= new Map();
    let child = this.#children.get(step);
    if (!child) {
      child = this.owner.newNode(this.metric, [...this.path, step]);
      this.#children.set(step, child);
    }
    return child;
  }

  /** A histogram's bucket, by position. */
  bucket(position: number): SeriesNode {
    this.#buckets ??= new Array(BUCKETS_SECONDS.length + 1);
    this.#buckets[position] ??= this.at(BUCKETS_SECONDS[position] ?? INFINITY);
    return this.#buckets[position];
  }

  /** One child for each value of the next label, in the catalogue's order. */
  get everyChild(): readonly SeriesNode[] {
    this.#everyChild ??= (
      Object.values(this.metric.labels)[CALL_LABEL_COUNT + this.path.length]?.values ?? []
    ).map((value) => this.at(value));
    return this.#everyChild;
  }

  /** The same labels in another metric. */
  in(metric: Metric): SeriesNode {
    return this.path.reduce((node, step) => node.at(step), this.owner.of(metric));
  }

  get key(): string {
    this.#key ??= this.#buildKey();
    return this.#key;
  }

  #buildKey(): string {
    const { agent, synthetic, environment } = this.owner;
    const steps = [agent, String(synthetic), environment, ...this.path];
    const names = Object.keys(this.metric.labels);
    const labels: Labels = Object.fromEntries(names.map((name, at) => [name, String(steps[at])]));
    return seriesKey(this.metric, labels, steps[names.length] as HistogramPart | undefined);
  }
}

/** The series of one agent's real calls in one environment, or of its synthetic ones. */
export class AgentSeries {
  readonly #roots = new Map<Metric, SeriesNode>();

  constructor(
    readonly tree: SeriesTree,
    readonly agent: string,
    readonly synthetic: boolean,
    readonly environment: string,
  ) {}

  of(metric: Metric): SeriesNode {
    let root = this.#roots.get(metric);
    if (!root) {
      root = this.newNode(metric, []);
      this.#roots.set(metric, root);
    }
    return root;
  }

  newNode(metric: Metric, path: SeriesNode["path"]): SeriesNode {
    return new SeriesNode(metric, path, this, this.tree.size++);
  }
}

/** Finds a series by map look-ups alone. `Names` bounds its size. */
export class SeriesTree {
  size = 0;
  /** By agent. Each has a few, by environment and by whether they are synthetic. */
  readonly #series = new Map<string, AgentSeries[]>();
  readonly #freedAtStart: number;

  constructor(readonly names = new Names(Date.now)) {
    this.#freedAtStart = names.freed;
  }

  /** This tree, or an empty one if a name has been freed since. A tally under way keeps the old. */
  withoutFreed(): SeriesTree {
    return this.names.freed === this.#freedAtStart ? this : new SeriesTree(this.names);
  }

  forCall(call: CallVerdict | undefined): AgentSeries {
    const agent = this.names.agent(call?.agent);
    const synthetic = call?.synthetic ?? false;
    const environment = this.names.environment(agent, call?.environment);
    const known = this.#series.get(agent) ?? [];
    for (const series of known) {
      if (series.synthetic === synthetic && series.environment === environment) return series;
    }
    const series = new AgentSeries(this, agent, synthetic, environment);
    this.#series.set(agent, [...known, series]);
    return series;
  }
}
