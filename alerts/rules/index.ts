import { type Alert, type Group, INTERVAL_SECONDS } from "../alert.js";
import type { AlertSettings } from "../settings.js";
import { confirmationAlerts } from "./confirmations.js";
import { coverageAlerts } from "./coverage.js";
import { healthAlerts } from "./health.js";
import { objectiveAlerts } from "./objectives.js";
import { speechAlerts } from "./speech.js";
import { testCallAlerts } from "./test-calls.js";

export interface AlertGroup {
  readonly name: string;
  readonly intervalSeconds: number;
  readonly alerts: readonly Alert[];
}

export function allAlerts(settings: AlertSettings): Alert[] {
  return [
    // First, so that an outage reaches Alertmanager before the alerts that it inhibits.
    ...speechAlerts(settings.thresholds),
    ...confirmationAlerts(),
    ...objectiveAlerts(settings),
    ...testCallAlerts(),
    ...coverageAlerts(settings),
    ...healthAlerts(settings.thresholds),
  ];
}

export function groupAlerts(alerts: readonly Alert[]): AlertGroup[] {
  return (Object.keys(INTERVAL_SECONDS) as Group[])
    .map((group) => ({
      name: `deadair-${group}`,
      intervalSeconds: INTERVAL_SECONDS[group],
      alerts: alerts.filter((alert) => alert.group === group),
    }))
    .filter((group) => group.alerts.length > 0);
}
