import type { Schedule } from "../config/schedule.js";
import type { Context } from "./context.js";
import { type ReportNews, reportMessage } from "./outbox/report-notice.js";
import { rest } from "./rest.js";

/** A timer does not follow a clock that is set, so no wait is longer. A failure waits this long too. */
const LONGEST_REST_MS = 60_000;

export interface ScheduledReport {
  readonly schedule: Schedule;
  /** Reports on the period that ends at `toMs`. */
  build(toMs: number, signal: AbortSignal): Promise<ReportNews>;
}

type ReportContext = Pick<Context, "store" | "log" | "now">;

/** Puts each report in the outbox at its time, until `closing` is aborted. It never rejects. */
export async function postReportsUntil(
  closing: AbortSignal,
  report: ScheduledReport,
  context: ReportContext,
  wait = rest,
): Promise<void> {
  const { log, now } = context;
  while (!closing.aborted) {
    const nowMs = now();
    try {
      await queueIfDue(report, nowMs, context, closing);
      const untilNextMs = report.schedule.nextMs(nowMs) - now();
      await wait(Math.max(0, Math.min(untilNextMs, LONGEST_REST_MS)), closing);
    } catch (error) {
      if (closing.aborted) return;
      log.warn({ error: String(error) }, "could not make the scheduled report; retrying");
      await wait(LONGEST_REST_MS, closing);
    }
  }
}

/** The report is built before its time is claimed, so a crash in between loses nothing. */
async function queueIfDue(
  { schedule, build }: ScheduledReport,
  nowMs: number,
  { store, log }: ReportContext,
  closing: AbortSignal,
): Promise<void> {
  const name = `report at ${schedule.name}`;
  const dueAtMs = schedule.latestMs(nowMs);
  const claimedMs = await store.claimedThroughMs(name);
  // A new schedule owes nothing for the times before it was set.
  if (claimedMs === undefined) return void (await store.claim(name, dueAtMs, []));
  if (dueAtMs <= claimedMs) return;
  const news = await build(dueAtMs, closing);
  if (await store.claim(name, dueAtMs, [reportMessage(news)])) {
    log.info({ from: news.from, to: news.to }, "queued the scheduled report");
  }
}
