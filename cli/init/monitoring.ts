import type { Command } from "commander";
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
import {
  type AlertSettings,
  type Objective,
  THRESHOLDS,
  type ThresholdName,
  type Thresholds,
} from "../../alerts/settings.js";
import { buildDashboard, DATASOURCE } from "../../dashboards/build.js";
import {
  BOARDS,
  dashboardProvisioning,
  datasourceProvisioning,
  FOLDER,
} from "../../dashboards/index.js";
import { WAITS } from "../../metrics/labels.js";
import { DEFAULT_OBJECTIVES } from "../../report/objectives.js";
import { parseHttpUrl, parseText, repeatable } from "../values.js";
import { parseLinkUrl, parseObjective, parseOriginUrl, parseThreshold } from "./alert-values.js";

/** The flags of `addMonitoringOptions`, as Commander gives them. */
export interface MonitoringOptions {
  readonly objective?: readonly Objective[];
  readonly threshold?: readonly (readonly [ThresholdName, number])[];
  readonly withoutConfirmations?: readonly string[];
  readonly publicUrl?: string;
  readonly grafanaUrl?: string;
  readonly runbookUrl?: string;
  readonly scrapeUrl?: readonly string[];
  readonly scrapeTokenFile?: string;
  readonly prometheusUrl?: string;
  readonly alertmanagerUrl?: string;
  readonly pageWebhook?: string;
  readonly warningWebhook?: string;
}

const DEFAULTS = {
  publicUrl: "http://localhost:9464",
  grafanaUrl: "http://localhost:3000",
  scrapeUrl: "http://127.0.0.1:9464",
  prometheusUrl: "http://localhost:9090",
  alertmanagerUrl: "http://localhost:9093",
};

export function addMonitoringOptions(command: Command): Command {
  return command
    .option(
      "--objective <spec>",
      "a latency objective, such as wait=answer,within=6s,target=99%,vantage=caller,agent=billing (repeatable)",
      repeatable(parseObjective),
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
    .option("--public-url <url>", "deadair's web view, for links", parseLinkUrl, DEFAULTS.publicUrl)
    .option("--grafana-url <url>", "Grafana, for links", parseLinkUrl, DEFAULTS.grafanaUrl)
    .option(
      "--runbook-url <url>",
      "where you publish runbooks.md (default: the web view's /runbooks)",
      parseLinkUrl,
    )
    .option(
      "--scrape-url <url>",
      `a deadair node, as Prometheus reaches it (repeatable; default: "${DEFAULTS.scrapeUrl}")`,
      repeatable(parseOriginUrl),
    )
    .option("--scrape-token-file <path>", "where Prometheus finds deadair's --token", parseText)
    .option(
      "--prometheus-url <url>",
      "Prometheus, as Grafana reaches it",
      parseLinkUrl,
      DEFAULTS.prometheusUrl,
    )
    .option(
      "--alertmanager-url <url>",
      "Alertmanager, as Prometheus reaches it",
      parseOriginUrl,
      DEFAULTS.alertmanagerUrl,
    )
    .option("--page-webhook <url>", "where Alertmanager posts critical alerts", parseHttpUrl)
    .option("--warning-webhook <url>", "where Alertmanager posts warnings", parseHttpUrl);
}

function objectivesOf(given: readonly Objective[]): Objective[] {
  const scope = ({ wait, vantage, agent }: Objective): string =>
    `${wait} from the ${vantage} vantage${agent === null ? "" : ` of ${JSON.stringify(agent)}`}`;
  const scopes = given.map(scope);
  const repeated = scopes.find((each, position) => scopes.indexOf(each) !== position);
  if (repeated) throw new Error(`--objective is given twice for ${repeated}.`);
  const defaults = WAITS.map((wait) => ({
    wait,
    vantage: "server",
    agent: null,
    withinSeconds: DEFAULT_OBJECTIVES[wait].thresholdMs / 1000,
    target: DEFAULT_OBJECTIVES[wait].target,
  }));
  return [...defaults.filter((objective) => !scopes.includes(scope(objective))), ...given];
}

export function alertSettings(options: MonitoringOptions = {}): AlertSettings {
  const { publicUrl = DEFAULTS.publicUrl, grafanaUrl = DEFAULTS.grafanaUrl } = options;
  const thresholds = Object.entries(THRESHOLDS).map(([name, { value }]) => [name, value]);
  return {
    objectives: objectivesOf(options.objective ?? []),
    thresholds: Object.fromEntries([...thresholds, ...(options.threshold ?? [])]) as Thresholds,
    agentsWithoutConfirmations: options.withoutConfirmations ?? [],
    publicUrl,
    grafanaUrl,
    runbookUrl: options.runbookUrl ?? `${publicUrl}/runbooks`,
  };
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
  for (const { wait, vantage, agent, withinSeconds: seconds } of objectives) {
    if (agent === null && vantage === "server") withinSeconds[wait] = seconds;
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

/** The Prometheus, Alertmanager and Grafana files, and the runbooks, by relative path. */
export function monitoringFiles(options: MonitoringOptions = {}): Record<string, string> {
  const settings = alertSettings(options);
  const { scrapeTokenFile, pageWebhook, warningWebhook } = options;
  const { alertmanagerUrl = DEFAULTS.alertmanagerUrl } = options;
  const scrapeUrls = [...new Set(options.scrapeUrl ?? [DEFAULTS.scrapeUrl])];
  if (new Set(scrapeUrls.map((url) => new URL(url).protocol)).size > 1) {
    throw new Error("--scrape-url mixes http and https, and a Prometheus job has one scheme.");
  }
  return {
    "prometheus/prometheus.yml": yamlFile(
      prometheusConfig({ scrapeUrls, scrapeTokenFile, alertmanagerUrl }),
      "Run it as it is, or merge it into your own.",
    ),
    [`prometheus/${RULES_FILE}`]: yamlFile(prometheusRules(allAlerts(settings), settings)),
    "alertmanager/alertmanager.yml": yamlFile(
      alertmanagerConfig({ pageWebhook, warningWebhook }),
      "A receiver with only a name notifies nobody: add your pager to it.",
    ),
    ...grafanaFiles(settings, options.prometheusUrl ?? DEFAULTS.prometheusUrl),
    "runbooks.md": runbooksMarkdown(),
  };
}
