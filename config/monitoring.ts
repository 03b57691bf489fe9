import type { Objective } from "./objectives.js";
import type { ThresholdName } from "./thresholds.js";

/** What shapes the alerts, the dashboards and their programs' files. */
export interface MonitoringOptions {
  readonly objective?: readonly Objective[];
  readonly threshold?: readonly (readonly [ThresholdName, number])[];
  readonly withoutConfirmations?: readonly string[];
  readonly publicUrl?: string;
  readonly grafanaUrl?: string;
  readonly runbookUrl?: string;
  readonly scrapeUrl?: readonly string[];
  readonly scrapeTokenFile?: string;
  readonly collectorUrl?: readonly string[];
  readonly prometheusUrl?: string;
  readonly alertmanagerUrl?: string;
  readonly pageWebhook?: string;
  readonly warningWebhook?: string;
}

export const DEFAULT_URLS = {
  publicUrl: "http://localhost:9464",
  grafanaUrl: "http://localhost:3000",
  scrapeUrl: "http://127.0.0.1:9464",
  collectorUrl: "http://127.0.0.1:8888",
  prometheusUrl: "http://localhost:9090",
  alertmanagerUrl: "http://localhost:9093",
};
