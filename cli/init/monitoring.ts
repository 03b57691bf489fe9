import type { Command } from "commander";
import { stringify } from "yaml";
import { alertmanagerConfig } from "../../alerts/alertmanager.js";
import { grafanaAlerting } from "../../alerts/grafana.js";
import { parseAlertObjective } from "../../alerts/objective.js";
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
import { DEFAULT_OBJECTIVES } from "../../config/objectives.js";
import { parseThreshold, THRESHOLDS } from "../../config/thresholds.js";
import { parseHttpUrl, parseLinkUrl, parseOriginUrl, parseText } from "../../config/values.js";
import { buildDashboard, DATASOURCE } from "../../dashboards/build.js";
import {
  BOARDS,
  dashboardProvisioning,
  datasourceProvisioning,
  FOLDER,
} from "../../dashboards/index.js";
import { repeatable } from "../flags.js";

export function addMonitoringOptions(command: Command): Command {
  return command
    .option(
      "--objective <spec>",
      "a latency objective, such as wait=answer,within=6s,target=99%,vantage=caller,agent=billing (repeatable)",
      repeatable(parseAlertObjective),
    )
    .option(
      "--threshold <name=value>",
      `an alert's threshold (repeatable): ${Object.keys(THRESHOLDS).join(", ")}`,
      repeatable(parseThreshold),
    )
    .option(
      "--without-confirmations <agent>",
      "an agent that never asks for confirmation, and so needs no source (repeatable)",
      repeatable(parseText),
    )
    .option(
      "--public-url <url>",
      "deadair's web view, for links",
      parseLinkUrl,
      DEFAULT_URLS.publicUrl,
    )
    .option("--grafana-url <url>", "Grafana, for links", parseLinkUrl, DEFAULT_URLS.grafanaUrl)
    .option(
      "--runbook-url <url>",
      "where you publish runbooks.md (default: the web view's /runbooks)",
      parseLinkUrl,
    )
    .option(
      "--scrape-url <url>",
      `a deadair node, as Prometheus reaches it (repeatable; default: "${DEFAULT_URLS.scrapeUrl}")`,
      repeatable(parseOriginUrl),
    )
    .option("--scrape-token-file <path>", "where Prometheus finds deadair's --token", parseText)
    .option(
      "--collector-url <url>",
      `a Collector's own metrics, as Prometheus reaches them (repeatable; default: "${DEFAULT_URLS.collectorUrl}")`,
      repeatable(parseOriginUrl),
    )
    .option(
      "--prometheus-url <url>",
      "Prometheus, as Grafana reaches it",
      parseLinkUrl,
      DEFAULT_URLS.prometheusUrl,
    )
    .option(
      "--alertmanager-url <url>",
      "Alertmanager, as Prometheus reaches it",
      parseOriginUrl,
      DEFAULT_URLS.alertmanagerUrl,
    )
    .option("--page-webhook <url>", "where Alertmanager posts critical alerts", parseHttpUrl)
    .option("--warning-webhook <url>", "where Alertmanager posts warnings", parseHttpUrl);
}

function yamlFile(content: object, note = "Change its flags, not this file."): string {
  // Going through JSON drops the marker functions in the Grafana SDK's objects.
  const data: unknown = JSON.parse(JSON.stringify(content));
  // These programs read YAML 1.1, in which more plain words are booleans and numbers.
  const text = stringify(data, { lineWidth: 0, version: "1.1" });
  return `# Written by \`deadair init\`. ${note}\n${text}`;
}

function grafanaFiles(settings: AlertSettings, prometheusUrl: string): Record<string, string> {
  const { publicUrl, objectives } = settings;
  const withinSeconds = {
    first_audio: DEFAULT_OBJECTIVES.first_audio.thresholdMs / 1000,
    answer: DEFAULT_OBJECTIVES.answer.thresholdMs / 1000,
  };
  for (const { wait, vantage, agent, thresholdMs } of objectives) {
    if (agent === null && vantage === "server") withinSeconds[wait] = thresholdMs / 1000;
  }
  const dashboards = BOARDS.map((board) => [
    `grafana/dashboards/${board.uid}.json`,
    `${JSON.stringify(buildDashboard(board, { publicUrl, withinSeconds }), null, 2)}\n`,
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
      prometheusConfig({ scrapeUrls, scrapeTokenFile, collectorUrls, alertmanagerUrl }),
      "Run it as it is, or merge it into your own.",
    ),
    [`prometheus/${RULES_FILE}`]: yamlFile(prometheusRules(allAlerts(settings), settings)),
    "alertmanager/alertmanager.yml": yamlFile(
      alertmanagerConfig(receiversOf(options)),
      "A receiver with only a name notifies nobody: add your pager to it.",
    ),
    ...grafanaFiles(settings, options.prometheusUrl ?? DEFAULT_URLS.prometheusUrl),
    "runbooks.md": runbooksMarkdown(),
  };
}
