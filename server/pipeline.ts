import { setTimeout as sleep } from "node:timers/promises";
import type { Sink } from "../collector/sink.js";
import { NO_POLICIES, type Policies, SEVERITIES } from "../config/policy.js";
import { METRICS } from "../metrics/catalogue.js";
import { createMetrics, type Metrics, type MetricsOptions } from "../metrics/index.js";
import type { ReservedNames } from "../metrics/names.js";
import type { Journal } from "../store/store.js";
import type { Context } from "./context.js";
import { type Housekeeping, startHousekeeping } from "./housekeeping.js";
import { PartitionJudge } from "./partition.js";
import { type Rejudged, type RejudgeOptions, rejudge } from "./rejudge.js";
import { isTestPageFiring } from "./test-page.js";

/** Whoever owns this partition also does what must be done only once. */
const HOUSEKEEPING_PARTITION = 0;

/** A lone server that is this far behind asks its senders to wait, as they can queue and it cannot. */
export const OVERLOAD_LAG_MS = 30_000;

export interface PipelineOptions extends Omit<Context, "metrics">, Pick<MetricsOptions, "env"> {
  readonly isClustered: boolean;
}

function namesIn({ general, agents }: Policies): ReservedNames {
  const tools = [general, ...agents.values()].flatMap((policy) => [...policy.tools.keys()]);
  return {
    agents: new Set(agents.keys()),
    tools: new Set(tools),
    environments: new Set(general.pageEnvironments),
  };
}

/** The running loop: journal, settle, judge, commit, publish. It closes neither store nor journal. */
export class Pipeline {
  readonly metrics: Metrics;
  readonly #context: Context;
  readonly #isClustered: boolean;
  readonly #judges = new Map<number, PartitionJudge>();
  #journal: Journal | undefined;
  #chores: Housekeeping | null = null;
  /** The last position that has been read; null until the journal has been read to its end. */
  #readThrough: number | null = null;

  constructor({ env, isClustered, ...rest }: PipelineOptions) {
    const { store, log, now, build } = rest;
    const owned = this.#judges;
    this.metrics = createMetrics({
      now,
      env,
      build,
      partitioned: isClustered,
      reserved: namesIn(rest.settings.policies ?? NO_POLICIES),
      onError: (error, what) => log.warn({ error: String(error) }, what),
      read: async (openSinceMs) => ({
        partitions: await Promise.all(
          (isClustered ? [...owned.keys()] : [0]).map(async (partition) => ({
            partition,
            totals: await store.totals(partition),
          })),
        ),
        openFindings: await store.openFindings(openSinceMs),
        acceptedCalls: await store.acceptedCalls(openSinceMs),
        coverage: await store.coverage(),
      }),
    });
    this.#isClustered = isClustered;
    this.#context = { ...rest, metrics: this.metrics };
    this.#exposeGauges();
  }

  /** Starts judging the journal, and returns the way into it. Closing the journal stops it. */
  async follow(journal: Journal): Promise<Sink> {
    // A node that cannot read the journal has no readers, and so no lag of its own to show.
    this.metrics.set(
      METRICS.journalLag,
      {},
      () => Math.max(this.lagMs, journal.stalledMs ?? 0) / 1000,
    );
    this.#journal = journal;
    await journal.follow((cursor, reopen) => {
      const judge = new PartitionJudge(this.#context, cursor, reopen);
      const chores =
        cursor.partition === HOUSEKEEPING_PARTITION ? startHousekeeping(this.#context) : null;
      if (chores) this.#chores = chores;
      this.#judges.set(cursor.partition, judge);
      return {
        take: async (entries, atHead) => {
          const lastPosition = entries.at(-1)?.position ?? journal.lastPosition ?? -1;
          await judge.take(entries, atHead);
          if (atHead) this.#readThrough = lastPosition;
        },
        close: async () => {
          if (this.#judges.get(cursor.partition) === judge) this.#judges.delete(cursor.partition);
          await Promise.all([judge.close(), chores?.close()]);
        },
      };
    });
    return {
      accept: async (evidence) => {
        const { overload } = this;
        if (overload) throw new Error(overload);
        if (evidence.length === 0) return;
        await journal.append(evidence, this.#context.now());
      },
      count: (kind, result, amount) => this.metrics.add(METRICS.records, { kind, result }, amount),
    };
  }

  get lagMs(): number {
    return Math.max(0, ...[...this.#judges.values()].map(({ lagMs }) => lagMs));
  }

  /** Why it takes no more for now, or null. A cluster's backlog waits in Kafka instead. */
  get overload(): string | null {
    const isBehind = !this.#isClustered && this.lagMs > OVERLOAD_LAG_MS;
    return isBehind ? "Judging is too far behind to take more." : null;
  }

  /**
   * Has a lone server judge what is due now, rather than at its next tick. With `ignoreGrace`, that
   * is all that it has accepted.
   */
  async settle(ignoreGrace = false, signal?: AbortSignal): Promise<void> {
    const appendedThrough = this.#journal?.lastPosition ?? -1;
    while ((this.#readThrough ?? -Infinity) < appendedThrough)
      await sleep(1, undefined, { signal });
    await Promise.all([...this.#judges.values()].map((judge) => judge.settle(ignoreGrace)));
  }

  rejudge(which: RejudgeOptions): Promise<Rejudged> {
    return rejudge(this.#context, which);
  }

  #exposeGauges(): void {
    const { metrics, store, settings, now } = this.#context;
    for (const severity of SEVERITIES) {
      metrics.set(METRICS.testPage, { severity }, async () =>
        Number(await isTestPageFiring(store, severity, now())),
      );
    }
    metrics.set(METRICS.openConversations, {}, () =>
      [...this.#judges.values()].reduce((sum, judge) => sum + judge.openConversations, 0),
    );
    metrics.set(METRICS.setAsideCalls, {}, async () => {
      const counts = await Promise.all(
        [...this.#judges.keys()].map((partition) => store.setAsideCount(partition)),
      );
      return counts.reduce((sum, count) => sum + count, 0);
    });
    const channels = [
      ["webhook", settings.webhook],
      ["verdict-spans", settings.exportVerdicts],
    ] as const;
    for (const [channel, url] of channels) {
      if (!url) continue;
      metrics.set(METRICS.outboxDepth, { channel }, () =>
        this.#judges.has(HOUSEKEEPING_PARTITION) ? (this.#chores?.outboxDepth(channel) ?? 0) : 0,
      );
    }
  }
}
