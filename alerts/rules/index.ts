import { policyOf } from "../../config/policy.js";
import { type Alert, type Group, INTERVAL_SECONDS } from "../alert.js";
import { perAgent, type ScopedAlert } from "../per-agent.js";
import type { AlertSettings } from "../settings.js";
import { ACCEPTED_ALERTS, confirmationWarnings } from "./confirmations.js";
import { COVERAGE_ALERTS, unboundAlerts } from "./coverage.js";
import { healthAlerts } from "./health.js";
import { OBJECTIVE_ALERTS } from "./objectives.js";
import { SPEECH_ALERTS } from "./speech.js";
import { testCallAlerts } from "./test-calls.js";
import { testPageAlerts } from "./test-page.js";

export interface AlertGroup {
  readonly name: string;
  readonly intervalSeconds: number;
  readonly alerts: readonly Alert[];
}

export function allAlerts({ policies }: AlertSettings): Alert[] {
  const scoped = (alerts: readonly ScopedAlert[]): Alert[] => perAgent(policies, alerts);
  const { thresholds } = policyOf(policies, null);
  return [
    ...scoped(ACCEPTED_ALERTS),
    ...testPageAlerts(),
    // An outage has to reach Alertmanager before the alerts that it inhibits.
    ...scoped(SPEECH_ALERTS),
    ...confirmationWarnings(),
    ...scoped(OBJECTIVE_ALERTS),
    ...testCallAlerts(),
    ...scoped(COVERAGE_ALERTS),
    ...unboundAlerts(thresholds),
    ...healthAlerts(thresholds),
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
