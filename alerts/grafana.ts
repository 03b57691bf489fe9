import { createHash } from "node:crypto";
import type { Query, Rule } from "@grafana/grafana-foundation-sdk/alerting";
import { TypeReduceBuilder, TypeThresholdBuilder } from "@grafana/grafana-foundation-sdk/expr";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { type Alert, annotationsOf, labelsOf, queryOf } from "./alert.js";
import { groupAlerts } from "./rules/index.js";
import { type AlertSettings, durationText } from "./settings.js";

export interface GrafanaPlace {
  readonly folder: string;
  readonly datasourceUid: string;
}

/** A provisioning file takes the API's rule, less what its group already says. */
type FileRule = Omit<Rule, "folderUID" | "orgID" | "ruleGroup">;

/** Grafana refuses an interval that is not a multiple of its scheduler's. */
const TICK_SECONDS = 10;
const EXPRESSION = "__expr__";

function queries(promql: string, datasourceUid: string): Query[] {
  const rule = new DataqueryBuilder().refId("A").expr(promql).instant();
  const last = new TypeReduceBuilder().refId("B").expression("A").reducer("last");
  // The PromQL has already decided, and a series that it returns fires even if its value is 0.
  const fires = new TypeThresholdBuilder()
    .refId("C")
    .expression("B")
    .conditions([{ evaluator: { type: "gt", params: [-1] } }]);
  return [
    { refId: "A", datasourceUid, relativeTimeRange: { from: 600, to: 0 }, model: rule.build() },
    { refId: "B", datasourceUid: EXPRESSION, model: last.build() },
    { refId: "C", datasourceUid: EXPRESSION, model: fires.build() },
  ];
}

/** A title has at most 190 characters. Grafana expands variables in it, and `$$` is a dollar sign. */
function titled(variant: string, suffix: string): string {
  const short = variant.length > 120 ? `${variant.slice(0, 120)} ${suffix}` : variant;
  return short.split("$").join("$$");
}

function fileRule(alert: Alert, settings: AlertSettings, datasourceUid: string): FileRule {
  const { name, variant } = alert;
  const suffix = variant ? createHash("sha256").update(variant).digest("hex").slice(0, 8) : "";
  const templates = annotationsOf(alert, settings, { canQuery: false });
  const annotations = Object.entries(templates).map(([key, template]) => [
    key,
    template.replace(/ \.Value\b/g, " .Values.B.Value"),
  ]);
  return {
    uid: suffix ? `${name}-${suffix}` : name,
    title: variant ? `${name} (${titled(variant, suffix)})` : name,
    condition: "C",
    data: queries(queryOf(alert, settings), datasourceUid),
    // A healthy agent gives no series.
    noDataState: "OK",
    execErrState: "Error",
    for: alert.for ?? "0s",
    labels: labelsOf(alert),
    annotations: Object.fromEntries(annotations),
  };
}

export function grafanaAlerting(
  alerts: readonly Alert[],
  settings: AlertSettings,
  { folder, datasourceUid }: GrafanaPlace,
): object {
  return {
    apiVersion: 1,
    groups: groupAlerts(alerts).map((group) => ({
      orgId: 1,
      name: group.name,
      folder,
      interval: durationText(Math.ceil(group.intervalSeconds / TICK_SECONDS) * TICK_SECONDS),
      rules: group.alerts.map((alert) => fileRule(alert, settings, datasourceUid)),
    })),
  };
}
