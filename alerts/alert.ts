import type { Severity } from "../config/policy.js";
import { forJob } from "../metrics/promql.js";
import { type Condition, toPromql } from "./condition.js";
import type { AlertName } from "./runbooks/index.js";
import type { AlertSettings } from "./settings.js";
import { AGENT, AGENT_NAME, COUNT, eachResult, environmentParameter } from "./templates.js";

/** How often each group of rules is evaluated. Long windows are costly, and change slowly. */
export const INTERVAL_SECONDS = { pages: 1, urgent: 5, trends: 60, budgets: 300 } as const;
export type Group = keyof typeof INTERVAL_SECONDS;

/** A ticket is a warning to Alertmanager, so that any route that goes by `severity` takes it. */
export const SEVERITY_LABELS = {
  page: "critical",
  ticket: "warning",
} as const satisfies Record<Severity, string>;

/** Evidence is counted a little after it happens, so a link reaches back this much further. */
const LINK_SLACK_MINUTES = 2;

export interface Alert {
  readonly name: AlertName;
  /** Tells apart the rules that share a name, as those of two objectives do. */
  readonly variant?: string;
  readonly severity: "critical" | "warning";
  readonly group: Group;
  readonly condition: Condition;
  readonly for?: string;
  readonly labels?: Readonly<Record<string, string>>;
  /** When it fires, for the manual. */
  readonly when: string;
  /** These two are Go templates, limited to what both Prometheus and Grafana offer. */
  readonly summary: string;
  readonly description: string;
  /** Added to the description where templates can run queries, which Grafana's cannot. */
  readonly queriedDetail?: string;
  /** The page of the web view that lists the calls behind it. */
  readonly callsPath: string;
  /** How far back the condition looks. It gives `callsPath` its `from`. */
  readonly windowMinutes?: number;
  readonly dashboard: "on-call" | "latency" | "pipeline";
}

export function labelsOf({ severity, labels }: Alert): Record<string, string> {
  return { severity, ...labels };
}

export function queryOf({ condition }: Alert, { job }: AlertSettings): string {
  return forJob(job, toPromql(condition));
}

/** Where templates can run queries, a link names its time, so that it holds when opened later. */
function callsPathOf({ callsPath, windowMinutes }: Alert, canQuery: boolean): string {
  if (windowMinutes === undefined) return callsPath;
  const minutes = windowMinutes + LINK_SLACK_MINUTES;
  const from = canQuery ? eachResult(`vector(time() - ${minutes * 60})`, COUNT) : `now-${minutes}m`;
  return `${callsPath}&from=${from}`;
}

/** Opens the dashboard on what the summary names. */
function dashboardQueryOf({ summary }: Alert): string {
  if (!summary.includes(AGENT_NAME)) return "";
  const environment = summary.includes(AGENT) ? environmentParameter("var-environment") : "";
  return `?var-agent={{ urlquery .Labels.agent }}${environment}`;
}

export function annotationsOf(
  alert: Alert,
  settings: AlertSettings,
  { canQuery }: { canQuery: boolean },
): Record<string, string> {
  return {
    summary: alert.summary,
    description: alert.description + forJob(settings.job, (canQuery && alert.queriedDetail) || ""),
    calls_url: `${settings.publicUrl}${callsPathOf(alert, canQuery)}`,
    runbook_url: `${settings.runbookUrl}#${alert.name.toLowerCase()}`,
    dashboard_url: `${settings.grafanaUrl}/d/deadair-${alert.dashboard}${dashboardQueryOf(alert)}`,
  };
}
