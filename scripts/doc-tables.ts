import type { Alert } from "../alerts/alert.js";
import { flagOf, type Table } from "../config/setting.js";
import { formatThreshold, THRESHOLDS, type ThresholdName } from "../config/thresholds.js";
import { METRICS } from "../metrics/catalogue.js";
import { BUCKETS_SECONDS, CALL_LABELS } from "../metrics/labels.js";
import type { Metric } from "../metrics/metric.js";

export const code = (text: string): string => `\`${text}\``;

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `|${cells.map((cell) => cell.replaceAll("|", "\\|")).join("|")}|`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

function labelsCell({ labels, scope }: Metric): string {
  return Object.entries(labels)
    .filter(([name]) => scope !== "partition" || !(name in CALL_LABELS))
    .map(([name, { values }]) =>
      values && name !== "threshold" ? `${code(name)}: ${values.join(", ")}` : code(name),
    )
    .join("<br>");
}

function metricTable(...scopes: Metric["scope"][]): string {
  const rows = Object.values<Metric>(METRICS)
    .filter(({ scope }) => scopes.includes(scope))
    .map((metric) => [
      code(metric.name),
      metric.retracted ? "counter, revisable" : metric.type,
      labelsCell(metric),
      metric.help,
    ]);
  return table(["Name", "Type", "Labels", "Meaning"], rows);
}

export function metricTables(): Record<string, string> {
  return {
    calls: metricTable("partition"),
    buckets: `Bucket bounds, in seconds: ${BUCKETS_SECONDS.join(", ")}.`,
    process: metricTable("store", "process"),
  };
}

export function alertTable(alerts: readonly Alert[]): string {
  const rows = [...new Map(alerts.map((alert) => [alert.name, alert])).values()]
    .sort((left, right) => left.severity.localeCompare(right.severity))
    .map(({ name, severity, when, for: held = "" }) => [
      `[${name}](runbooks.md#${name.toLowerCase()})`,
      severity,
      when,
      held,
    ]);
  return table(["Alert", "Severity", "Fires when", "For"], rows);
}

export function thresholdTable(): string {
  const rows = Object.entries(THRESHOLDS).map(([name, { value, meaning }]) => [
    code(name),
    formatThreshold(name as ThresholdName, value),
    meaning,
  ]);
  return table(["Name", "Default", "Meaning"], rows);
}

export function settingsTable(settings: Table): string {
  const rows = Object.entries(settings).map(
    ([name, { takes, help, default: fallback, separator, secret }]) => {
      const flag = takes ? `${flagOf(name)} ${takes.toUpperCase()}` : flagOf(name);
      const marks = [separator && " Repeatable.", secret && " Secret."].filter(Boolean).join("");
      const sentence = `${help.charAt(0).toUpperCase()}${help.slice(1)}.${marks}`;
      return `|\`${flag}\`|${fallback && takes ? `\`${fallback}\`` : ""}|${sentence}|`;
    },
  );
  return ["|Flag|Default|Meaning|", "|---|---|---|", ...rows].join("\n");
}
