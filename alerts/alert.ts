import { OVERFLOW } from "../metrics/labels.js";
import type { Condition } from "./condition.js";
import type { AlertName } from "./runbooks/index.js";
import type { AlertSettings } from "./settings.js";

/** How often each group of rules is evaluated. Long windows are costly, and change slowly. */
export const INTERVAL_SECONDS = { urgent: 5, trends: 60, budgets: 300 } as const;
export type Group = keyof typeof INTERVAL_SECONDS;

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
  readonly dashboard: "on-call" | "latency" | "pipeline";
}

export const label = (name: string): string => `{{ .Labels.${name} }}`;
export const AGENT = label("agent");
export const COUNT = '{{ printf "%.0f" .Value }}';
export const SHARE = "{{ humanizePercentage .Value }}";

/** The web view knows agents by their real names, so the overflow label must not filter. */
const AGENT_FILTER = `{{ if ne .Labels.agent "${OVERFLOW}" }}{{ urlquery .Labels.agent }}{{ end }}`;

export function agentPage(path: string, query = ""): string {
  return `${path}?agent=${AGENT_FILTER}${query && `&${query}`}`;
}

export function labelsOf({ severity, labels }: Alert): Record<string, string> {
  return { severity, ...labels };
}

export function annotationsOf(alert: Alert, settings: AlertSettings): Record<string, string> {
  const agentVariable = alert.summary.includes(AGENT)
    ? "?var-agent={{ urlquery .Labels.agent }}"
    : "";
  return {
    summary: alert.summary,
    description: alert.description,
    calls_url: `${settings.publicUrl}${alert.callsPath}`,
    runbook_url: `${settings.runbookUrl}#${alert.name.toLowerCase()}`,
    dashboard_url: `${settings.grafanaUrl}/d/deadair-${alert.dashboard}${agentVariable}`,
  };
}
