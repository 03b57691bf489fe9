import { readFileSync } from "node:fs";
import { allAlerts } from "../alerts/rules/index.js";
import { runbooksMarkdown } from "../alerts/runbooks/index.js";
import { alertSettings } from "../alerts/settings.js";
import { monitoringFiles } from "../cli/init/monitoring.js";
import { INIT_SETTINGS } from "../config/monitoring.js";
import { jsonSchemaText, SCHEMA_FILE } from "../config/schema.js";
import { SETTINGS } from "../config/settings.js";
import { CHART, chartFiles } from "./chart/files.js";
import {
  alertTable,
  metricTables,
  panelTables,
  settingsTable,
  thresholdTable,
} from "./doc-tables.js";

export const GENERATED_FOLDERS = ["generated", `${CHART}/generated`];

/** The addresses inside compose.yaml's network. */
const COMPOSE = {
  scrapeUrl: ["http://deadair:9464"],
  collectorUrl: ["http://collector:8888"],
  prometheusUrl: "http://prometheus:9090",
  alertmanagerUrl: "http://alertmanager:9093",
};

/** Fills each `<!-- generated: NAME -->` block of a written page. */
function filled(path: string, blocks: Readonly<Record<string, string>>): [string, string] {
  let text = readFileSync(path, "utf8").replaceAll("\r\n", "\n");
  for (const [name, content] of Object.entries(blocks)) {
    const block = new RegExp(`(<!-- generated: ${name} -->\\n)[^]*?(<!-- end -->)`);
    if (!block.test(text)) throw new Error(`${path} has no block named ${name}.`);
    text = text.replace(block, (_all, start, end) => `${start}${content}\n${end}`);
  }
  return [path, text];
}

/** All that `npm run generate` writes, by path from the project's root. */
export function generatedFiles(): Record<string, string> {
  const { "runbooks.md": _inDocs, ...defaults } = monitoringFiles();
  // Only the files that differ are kept a second time.
  const compose = Object.entries(monitoringFiles(COMPOSE)).filter(
    ([path, text]) => path in defaults && defaults[path] !== text,
  );
  return Object.fromEntries([
    ...Object.entries(defaults).map(([path, text]) => [`generated/${path}`, text]),
    ...compose.map(([path, text]) => [`generated/compose/${path}`, text]),
    [`generated/${SCHEMA_FILE}`, jsonSchemaText()],
    ...Object.entries(chartFiles(defaults)),
    ["docs/runbooks.md", `<!-- Generated from alerts/runbooks/. -->\n${runbooksMarkdown()}`],
    filled("docs/metrics.md", metricTables()),
    filled("docs/alerts.md", {
      alerts: alertTable(allAlerts(alertSettings())),
      thresholds: thresholdTable(),
    }),
    filled("docs/settings.md", {
      flags: settingsTable(SETTINGS),
      init: settingsTable(INIT_SETTINGS),
    }),
    filled("docs/dashboards.md", { panels: panelTables() }),
  ]);
}
