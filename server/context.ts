import type { Logger } from "pino";
import { confirmedTools } from "../config/policy.js";
import type { ServeSettings } from "../config/settings.js";
import type { Metrics } from "../metrics/index.js";
import type { Rules } from "../processor/judge-block.js";
import type { Finding } from "../processor/model/finding.js";
import type { Worded } from "../processor/model/reason.js";
import type { Store } from "../store/store.js";
import type { OutboxSettings } from "./outbox/index.js";
import type { ScheduledReport } from "./scheduled-report.js";

export interface PipelineSettings extends OutboxSettings, Rules {
  readonly graceMs: number;
  readonly retentionMs: number;
  readonly findingRetentionMs: number;
}

export function pipelineSettings(settings: ServeSettings): PipelineSettings {
  return {
    ...settings,
    graceMs: settings.grace,
    toleranceMs: settings.tolerance,
    ...confirmedTools(settings.policies),
    retentionMs: settings.retention,
    findingRetentionMs: settings.findingRetention,
  };
}

export interface FindingEvent {
  readonly event: "found" | "revised" | "retracted";
  readonly finding: Worded<Finding>;
}

/** What every part of the running loop is given. */
export interface Context {
  readonly store: Store;
  readonly metrics: Metrics;
  readonly settings: PipelineSettings;
  readonly log: Pick<Logger, "info" | "warn" | "error">;
  readonly build: string;
  readonly scheduledReport?: ScheduledReport;
  now(): number;
  /** Called once a change to a finding is in the store. */
  onFinding(event: FindingEvent): void;
}
