import type { Logger } from "pino";
import { reportObjectives } from "../../config/policy.js";
import { scheduleOf } from "../../config/schedule.js";
import type { ServeSettings } from "../../config/settings.js";
import { reportOfStore } from "../../report/index.js";
import { pageUrl } from "../../server/outbox/webhook.js";
import type { ScheduledReport } from "../../server/scheduled-report.js";
import type { RetainedReader } from "../../store/store.js";

export function scheduledReportOf(
  settings: ServeSettings,
  store: RetainedReader,
  log: Pick<Logger, "info" | "warn">,
): ScheduledReport | undefined {
  const { reportSchedule, reportZone, reportPeriod, publicUrl } = settings;
  if (reportSchedule === undefined) return undefined;
  const schedule = scheduleOf(reportSchedule, reportZone);
  log.info({ next: new Date(schedule.nextMs(Date.now())) }, "the report is scheduled");
  if (!publicUrl) log.warn("The scheduled report will have no links. Set --public-url.");

  const build: ScheduledReport["build"] = async (toMs, signal) => {
    const range = { fromMs: toMs - reportPeriod, toMs };
    const { summary, comparison, warnings } = await reportOfStore(store, range, {
      ...reportObjectives(settings.policies, undefined),
      retainedFromMs: await store.retainedFromMs(),
      baseUrl: publicUrl,
      signal,
    });
    const period = { from: new Date(range.fromMs).toISOString(), to: new Date(toMs).toISOString() };
    return {
      ...period,
      verdict: comparison.verdict,
      summary: summary.text,
      warnings,
      url: publicUrl ? pageUrl(publicUrl, `/report?${new URLSearchParams(period)}`) : null,
      example_url: summary.url,
    };
  };
  return { schedule, build };
}
