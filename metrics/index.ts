import { METRICS, OPEN_WINDOW_MS } from "./catalogue.js";
import type { Family, Metric } from "./metric.js";
import { Names, type ReservedNames } from "./names.js";
import { type Env, otlpSettings } from "./otlp-settings.js";
import { ProcessMetrics, type Reading } from "./process.js";
import { type Exposition, expose } from "./prometheus.js";
import type { Total } from "./series-key.js";
import { SeriesTree } from "./series-tree.js";
import { StoredMetrics, type StoredNumbers } from "./stored.js";
import { Tally } from "./tally.js";

/** Under the shipped scrape timeout, so that a store which hangs does not read as a dead process. */
const READ_TIMEOUT_MS = 2500;
/** The last export may not hold up a shutdown. */
const LAST_EXPORT_TIMEOUT_MS = 2000;

export interface MetricsOptions {
  /** Called for each scrape and export. Open findings are wanted from `openSinceMs` on. */
  read(openSinceMs: number): Promise<StoredNumbers>;
  now(): number;
  /** For the standard `OTEL_*` variables. */
  readonly env: Env;
  readonly build: string;
  /** True in a cluster, where each stored series carries its partition. */
  readonly partitioned?: boolean;
  readonly reserved?: ReservedNames;
  /** Told when the store cannot be read or an export fails. */
  onError?(error: unknown, what: string): void;
}

export interface Metrics {
  /** Call with a partition's stored totals before its first tally, so that limits outlast a restart. */
  resume(totals: readonly Total[]): void;
  newTally(): Tally;
  /** Call once the tally's totals are in the store. */
  committed(tally: Tally, partition?: number): void;
  /** The agent's name, or the overflow label if there are too many agents. */
  agentLabel(name: string): string;
  add<Name extends string>(
    counter: Metric<Name>,
    labels: Record<Name, string>,
    amount?: number,
  ): void;
  /** Sets a gauge to a number, or to a function that is read at each scrape. */
  set<Name extends string>(
    gauge: Metric<Name>,
    labels: Record<Name, string>,
    value: number | Reading,
  ): void;
  /** Takes the request's Accept header. It does not fail when the store does. */
  scrape(accept?: string): Promise<Exposition>;
  /** Makes a last OTLP export, so call it while the store is still open. */
  close(): Promise<void>;
}

async function inTime<Value>(work: () => Value | Promise<Value>): Promise<Value> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(
      () => reject(new Error(`No answer in ${READ_TIMEOUT_MS} ms.`)),
      READ_TIMEOUT_MS,
    );
  });
  try {
    return await Promise.race([work(), late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Throws if the `OTEL_*` variables ask for an export that cannot work. */
export function createMetrics(options: MetricsOptions): Metrics {
  const { read, now, env, build, partitioned = false, onError } = options;
  const settings = otlpSettings(env);
  const names = new Names(now, options.reserved);
  let tree = new SeriesTree(names);
  const stored = new StoredMetrics(names, partitioned);
  const own = new ProcessMetrics();
  own.set(METRICS.buildInfo, { version: build }, () => 1);

  async function storedFamilies(): Promise<Family[] | null> {
    try {
      return stored.families(await inTime(() => read(now() - OPEN_WINDOW_MS)));
    } catch (error) {
      onError?.(error, "could not read the store for metrics");
      return null;
    }
  }

  async function collect(): Promise<Family[]> {
    const [fromStore, fromProcess] = await Promise.all([storedFamilies(), own.families(inTime)]);
    const readable = [{ labels: {}, value: Number(fromStore !== null) }];
    return [
      ...(fromStore ?? []),
      ...fromProcess.map((family) =>
        family.metric === METRICS.storeReadable ? { ...family, samples: readable } : family,
      ),
    ];
  }

  const onExportError = (error: unknown): void => onError?.(error, "could not export metrics");
  // Loaded only when asked for: the SDK and its exporters are slow to import.
  const exporting =
    settings &&
    import("./otlp.js")
      .then((otlp) =>
        otlp.startOtlpExport({ settings, build, collect, now, onError: onExportError }),
      )
      .catch(onExportError);

  return {
    resume: (totals) => stored.resume(totals),
    newTally() {
      tree = tree.withoutFreed();
      return new Tally(tree);
    },
    committed: (tally, partition = 0) => stored.keepExemplars(tally, partition, now()),
    agentLabel: (name) => names.agent(name),
    add: (counter, labels, amount = 1) => own.add(counter, labels, amount),
    set: (gauge, labels, value) =>
      own.set(gauge, labels, typeof value === "number" ? () => value : value),
    scrape: async (accept) => expose(await collect(), accept),
    async close() {
      const provider = await exporting;
      await provider?.shutdown({ timeoutMillis: LAST_EXPORT_TIMEOUT_MS }).catch(onExportError);
    },
  };
}
