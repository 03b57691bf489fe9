import {
  DEFAULT_JOB,
  DEFAULT_URLS,
  type MonitoringOptions,
  policiesOf,
} from "../config/monitoring.js";
import type { Policies } from "../config/policy.js";

export interface AlertSettings {
  readonly policies: Policies;
  /** The Prometheus job that scrapes deadair. */
  readonly job: string;
  /** The three addresses that links are made from. None ends in a slash. */
  readonly publicUrl: string;
  readonly grafanaUrl: string;
  readonly runbookUrl: string;
}

export function alertSettings(options: MonitoringOptions = {}): AlertSettings {
  const { publicUrl = DEFAULT_URLS.publicUrl, grafanaUrl = DEFAULT_URLS.grafanaUrl } = options;
  return {
    policies: policiesOf(options),
    job: options.prometheusJob ?? DEFAULT_JOB,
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
