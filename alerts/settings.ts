import { DEFAULT_URLS, type MonitoringOptions, policiesOf } from "../config/monitoring.js";
import { everyObjective, type Policies, type PolicyObjective, policyOf } from "../config/policy.js";
import type { Thresholds } from "../config/thresholds.js";

export interface AlertSettings {
  readonly policies: Policies;
  readonly objectives: readonly PolicyObjective[];
  /** The general ones. `policyOf` gives an agent's. */
  readonly thresholds: Thresholds;
  readonly agentsWithoutConfirmations: readonly string[];
  /** The three addresses that links are made from. None ends in a slash. */
  readonly publicUrl: string;
  readonly grafanaUrl: string;
  readonly runbookUrl: string;
}

export function alertSettings(options: MonitoringOptions = {}): AlertSettings {
  const { publicUrl = DEFAULT_URLS.publicUrl, grafanaUrl = DEFAULT_URLS.grafanaUrl } = options;
  const policies = policiesOf(options);
  return {
    policies,
    objectives: everyObjective(policies),
    thresholds: policyOf(policies, null).thresholds,
    agentsWithoutConfirmations: [...policies.agents.keys()].filter(
      (agent) => policyOf(policies, agent).withoutConfirmations,
    ),
    publicUrl,
    grafanaUrl,
    runbookUrl: options.runbookUrl ?? `${publicUrl}/runbooks`,
  };
}

/** A duration as Prometheus writes it, in the largest unit that holds it whole. */
export function durationText(seconds: number): string {
  if (seconds % 3600 === 0) return `${seconds / 3600}h`;
  return seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}
