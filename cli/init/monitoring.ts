import { stringify } from "yaml";
import { alertmanagerConfig } from "../../alerts/alertmanager.js";
import { grafanaAlerting } from "../../alerts/grafana.js";
import {
  prometheusConfig,
  prometheusRules,
  RULES_FILE,
  SCRAPE_INTERVAL,
} from "../../alerts/prometheus.js";
import { allAlerts } from "../../alerts/rules/index.js";
import { runbooksMarkdown } from "../../alerts/runbooks/index.js";
import { type AlertSettings, alertSettings } from "../../alerts/settings.js";
import { DEFAULT_URLS, type MonitoringOptions, receiversOf } from "../../config/monitoring.js";
import { buildDashboard, DATASOURCE } from "../../dashboards/build.js";
import {
  BOARDS,
  dashboardProvisioning,
  datasourceProvisioning,
  FOLDER,
} from "../../dashboards/index.js";

export const ALERTMANAGER_PATH = "alertmanager/alertmanager.yml";

function yamlFile(content: object, note = "Change deadair.yaml, not this file."): string {
  // Going through JSON drops the marker functions in the Grafana SDK's objects.
  const data: unknown = JSON.parse(JSON.stringify(content));
  // These programs read YAML 1.1, in which more plain words are booleans and numbers.
  const text = stringify(data, { lineWidth: 0, version: "1.1" });
  return `# Written by \`deadair init\`. ${note}\n${text}`;
}

function grafanaFiles(settings: AlertSettings, prometheusUrl: string): Record<string, string> {
  const { publicUrl } = settings;
  const dashboards = BOARDS.map((board) => [
    `grafana/dashboards/${board.uid}.json`,
    `${JSON.stringify(buildDashboard(board, settings), null, 2)}\n`,
  ]);
  const place = { folder: FOLDER, datasourceUid: DATASOURCE.uid };
  return {
    "grafana/provisioning/datasources/deadair.yaml": yamlFile(
      datasourceProvisioning({ prometheusUrl, publicUrl, scrapeInterval: SCRAPE_INTERVAL }),
    ),
    "grafana/provisioning/dashboards/deadair.yaml": yamlFile(
      dashboardProvisioning(),
      "Put the files of grafana/dashboards/ at the path below.",
    ),
    "grafana/provisioning/alerting/deadair.yaml": yamlFile(
      grafanaAlerting(allAlerts(settings), settings, place),
      "Use these rules or Prometheus's: both would page twice.",
    ),
    ...Object.fromEntries(dashboards),
  };
}

function targetsOfJob(flag: string, urls: readonly string[]): string[] {
  if (new Set(urls.map((url) => new URL(url).protocol)).size > 1) {
    throw new Error(`${flag} mixes http and https, and a Prometheus job has one scheme.`);
  }
  return [...new Set(urls)];
}

/** The Prometheus, Alertmanager and Grafana files, and the runbooks, by relative path. */
export function monitoringFiles(options: MonitoringOptions = {}): Record<string, string> {
  const settings = alertSettings(options);
  const { scrapeTokenFile } = options;
  const { alertmanagerUrl = DEFAULT_URLS.alertmanagerUrl } = options;
  const { scrapeUrl = [DEFAULT_URLS.scrapeUrl], collectorUrl = [DEFAULT_URLS.collectorUrl] } =
    options;
  const scrapeUrls = targetsOfJob("--scrape-url", scrapeUrl);
  const collectorUrls = targetsOfJob("--collector-url", collectorUrl);
  return {
    "prometheus/prometheus.yml": yamlFile(
      prometheusConfig({
        job: settings.job,
        scrapeUrls,
        scrapeTokenFile,
        collectorUrls,
        alertmanagerUrl,
      }),
      "Run it as it is, or merge it into your own.",
    ),
    [`prometheus/${RULES_FILE}`]: yamlFile(prometheusRules(allAlerts(settings), settings)),
    [ALERTMANAGER_PATH]: yamlFile(
      alertmanagerConfig(receiversOf(options)),
      "A receiver with only a name notifies nobody: set receivers in deadair.yaml.",
    ),
    ...grafanaFiles(settings, options.prometheusUrl ?? DEFAULT_URLS.prometheusUrl),
    "runbooks.md": runbooksMarkdown(),
  };
}
