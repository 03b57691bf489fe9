import { createMetrics, type MetricsOptions } from "../../metrics/index.js";
import type { AcceptedCalls, OpenFindings } from "../../metrics/stored.js";
import type { CoverageCount } from "../../processor/coverage.js";
import type { Change } from "../../processor/model/revision.js";
import type { Verdicts } from "../../processor/model/verdict.js";
import { Published } from "../../processor/publish/published.js";
import { EPOCH_MS } from "../support/call.js";
import { sumOf } from "../support/server.js";

export const OPENMETRICS = "application/openmetrics-text;version=1.0.0,text/plain;q=0.5";

/** What the store would hold. Two processes can be given the same one. */
export class Shelf {
  readonly totals = new Map<number, Map<string, number>>();
  openFindings: OpenFindings[] = [];
  acceptedCalls: AcceptedCalls[] = [];
  coverage: CoverageCount[] = [];

  readonly #addedAtMs = new Map<string, number | undefined>();

  add(partition: number, series: string, amount: number, atMs?: number) {
    this.#addedAtMs.set(`${partition}${series}`, atMs);
    const totals = this.totals.get(partition) ?? new Map<string, number>();
    this.totals.set(partition, totals.set(series, (totals.get(series) ?? 0) + amount));
  }

  of(partition: number) {
    return [...(this.totals.get(partition) ?? [])].map(([series, amount]) => ({
      series,
      amount,
      addedAtMs: this.#addedAtMs.get(`${partition}${series}`),
    }));
  }
}

export const posted = (verdicts: Verdicts, published = new Published()) =>
  published.update(
    [verdicts],
    () => true,
    () => true,
  );

/** One process's metrics, fed with real publications. */
export function startMetrics(
  options: Partial<MetricsOptions> = {},
  shelf = new Shelf(),
  owned = [0],
) {
  const metrics = createMetrics({
    read: async () => ({
      partitions: owned.map((partition) => ({ partition, totals: shelf.of(partition) })),
      openFindings: shelf.openFindings,
      acceptedCalls: shelf.acceptedCalls,
      coverage: shelf.coverage,
    }),
    now: () => EPOCH_MS,
    env: {},
    build: "1.2.3+abc",
    ...options,
  });
  for (const partition of owned) metrics.resume(shelf.of(partition));
  const text = async (accept?: string) => (await metrics.scrape(accept)).body;

  function commit(changes: Iterable<Change>, partition = owned[0]) {
    const tally = metrics.newTally();
    for (const change of changes) tally.add(change);
    for (const { series, amount } of tally.totals)
      shelf.add(partition, series, amount, options.now?.());
    metrics.committed(tally, partition);
  }

  return {
    commit,
    metrics,
    shelf,
    text,
    value: async (name: string, labels = {}) => sumOf(await text(), `deadair_${name}`, labels),
    /** Commits each judgement of one call in turn. */
    judge(revisions: Verdicts[], partition = owned[0]) {
      const published = new Published();
      for (const verdicts of revisions) commit([posted(verdicts, published)], partition);
    },
  };
}
