import { METRICS } from "../metrics/catalogue.js";
import type { Context } from "./context.js";
import { type Outbox, startOutbox } from "./outbox/index.js";
import { rest } from "./rest.js";
import { postReportsUntil } from "./scheduled-report.js";

const RETENTION_EVERY_MS = 60_000;

/** Between steps, so that a large expiry leaves most of the time to ingestion. */
const RETENTION_BREATH_MS = 20;

export interface Housekeeping {
  readonly outboxDepth: Outbox["depth"];
  close(): Promise<void>;
}

/** Starts the work that a store needs done once, however many nodes share it. */
export function startHousekeeping(context: Context): Housekeeping {
  const { store, settings, metrics, log, now, scheduledReport } = context;
  const closing = new AbortController();
  const expiring = expireUntil(closing.signal, context);
  const reporting = scheduledReport && postReportsUntil(closing.signal, scheduledReport, context);
  const outbox = startOutbox({
    store,
    settings,
    log,
    now,
    count: (channel, result, amount) =>
      metrics.add(METRICS.outboxMessages, { channel, result }, amount),
  });
  return {
    outboxDepth: outbox.depth,
    async close(): Promise<void> {
      closing.abort();
      await Promise.all([expiring, reporting, outbox.close()]);
    },
  };
}

async function expireUntil(
  closing: AbortSignal,
  { store, settings, log, now }: Context,
): Promise<void> {
  const { retentionMs: keepMs, findingRetentionMs: keepFindingsMs } = settings;
  while (!closing.aborted) {
    const isMoreDue = await store
      .expire({ nowMs: now(), keepMs, keepFindingsMs })
      .catch((error: unknown) => {
        log.warn({ error: String(error) }, "could not apply retention");
        return false;
      });
    await rest(isMoreDue ? RETENTION_BREATH_MS : Math.min(RETENTION_EVERY_MS, keepMs), closing);
  }
}
