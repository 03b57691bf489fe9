import { onTestFinished } from "vitest";
import { currentVerdicts } from "../../processor/model/revision.js";
import { wordVerdicts } from "../../processor/model/words.js";
import type { FindingEvent } from "../../server/context.js";
import { Pipeline } from "../../server/pipeline.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import type { Cursor } from "../../store/store.js";
import { EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";
import { netOf, sumOf } from "../support/exposition.js";

export const GRACE_MS = 10_000;

/** The real pipeline on a real store, with a clock that only the test moves. */
export async function startRig({
  dataDir = scratchDir(),
  clock = { nowMs: EPOCH_MS },
  confirmTools = [] as string[],
  graceMs = GRACE_MS,
} = {}) {
  const now = () => clock.nowMs;
  const { store, journal } = await openEmbedded(dataDir, { now });
  const events: FindingEvent[] = [];
  const errors: string[] = [];
  const pipeline = new Pipeline({
    store,
    now,
    build: "test",
    env: {},
    isClustered: false,
    log: { info() {}, warn() {}, error: (_fields, message) => void errors.push(message) },
    onFinding: (event) => events.push(event),
    settings: {
      graceMs,
      toleranceMs: 3000,
      confirmTools,
      retentionMs: 1e12,
      findingRetentionMs: 1e12,
    },
  });
  const sink = await pipeline.follow(journal);
  await pipeline.settle();
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= journal.close().then(() => store.close()));
  onTestFinished(close);
  const exposition = async () => (await pipeline.metrics.scrape()).body;

  return {
    dataDir,
    store,
    pipeline,
    events,
    errors,
    clock,
    close,
    exposition,
    accept: sink.accept,
    async after(durationMs: number) {
      await pipeline.settle();
      clock.nowMs += durationMs;
      await pipeline.settle();
    },
    /** Stands between each commit and the store. */
    aroundCommit(around: (save: () => Promise<Cursor>) => Promise<Cursor>) {
      const { begin } = store;
      store.begin = () => {
        const commit = begin();
        return {
          add: (update) => commit.add(update),
          save: (round) => around(() => commit.save(round)),
        };
      };
    },
    async restart(downMs: number) {
      await close();
      clock.nowMs += downMs;
      return startRig({ dataDir, clock, confirmTools, graceMs });
    },
    verdicts: async (id = "c1") =>
      wordVerdicts(currentVerdicts((await store.revisions(id)).revisions)),
    metric: async (name: string, labels = {}) => sumOf(await exposition(), name, labels),
    net: async (name: string, labels = {}) => netOf(await exposition(), name, labels),
  };
}
