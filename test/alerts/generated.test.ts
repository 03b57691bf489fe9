import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { runbooksHtml, runbooksMarkdown } from "../../alerts/runbooks/index.js";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { ALL_METRICS } from "../../metrics/catalogue.js";
import { UP } from "../../metrics/promql.js";
import { GENERATED_FOLDERS, generatedFiles } from "../../scripts/generated-files.js";
import { PANEL_QUERIES } from "../dashboards/queries.js";

const RULES: any[] = parse(monitoringFiles()["prometheus/deadair-rules.yml"]).groups.flatMap(
  (group: any) => group.rules,
);

/** The metrics, labels and label values that PromQL and its templates name, and the catalogue lacks. */
function strangers(promql: string, templates = "") {
  const found: string[] = [];
  const known = new Set(["job", "instance"]);
  for (const [, name, matchers = ""] of promql.matchAll(
    /\b((?:deadair|process)_\w+|up\b|\w+(?=\{job))(\{[^}]*\})?/g,
  )) {
    const metric = [UP, ...ALL_METRICS].find(
      (one) =>
        one.name === (one.type === "histogram" ? name.replace(/_(bucket|sum|count)$/, "") : name),
    );
    if (!metric) {
      found.push(name);
      continue;
    }
    const labels = ["job", "instance", ...Object.keys(metric.labels)];
    if (metric.scope === "partition") labels.push("partition");
    if (name.endsWith("_bucket")) labels.push("le");
    for (const label of labels) known.add(label);
    for (const [, label, value] of matchers.matchAll(/(\w+)(?:=~|!=|=)"([^"]*)"/g)) {
      if (!labels.includes(label)) found.push(label);
      const values = (metric.labels as any)[label]?.values;
      if (values && value !== ".+")
        found.push(...value.split("|").filter((one) => !values.includes(one)));
    }
  }
  const grouped = [...promql.matchAll(/\b(?:by|on) \(([^)]+)\)/g)].flatMap(([, list]) =>
    list.split(", "),
  );
  const templated = [...templates.matchAll(/(?:\.Labels\.|\{\{)(\w+)/g)].map(([, label]) => label);
  return [...found, ...[...grouped, ...templated].filter((label) => !known.has(label))];
}

describe("generated files", () => {
  const files = generatedFiles();

  it.each(Object.keys(files))("%s is up to date: if not, run `npm run generate`", (path) => {
    expect(readFileSync(path, "utf8").replaceAll("\r\n", "\n")).toBe(files[path]);
  });

  it.each(GENERATED_FOLDERS)("are all that %s/ holds", (folder) => {
    const onDisk = readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name).replaceAll("\\", "/"));
    expect(onDisk.filter((path) => !(path in files))).toEqual([]);
  });
});

describe("against the catalogue", () => {
  it("finds a metric, a label or a value that it lacks", () => {
    const promql =
      'sum by (region) (deadair_turns_total{job="deadair", colour="x", outcome="lost"}) / deadair_nope';
    expect(strangers(promql, "{{ .Labels.tool }} {{city}}")).toEqual([
      "colour",
      "lost",
      "deadair_nope",
      "region",
      "tool",
      "city",
    ]);
  });

  it("every rule names only what exists", () => {
    for (const { alert, expr, annotations } of RULES) {
      const templates = Object.values(annotations).join(" ");
      expect(strangers(`${expr} ${annotations.description}`, templates), alert).toEqual([]);
    }
  });

  it("every panel names only what exists", () => {
    for (const { title, expr, legend } of PANEL_QUERIES)
      expect(strangers(expr, legend), title).toEqual([]);
  });
});

it("gives every alert a severity, a summary, a link to its calls and a runbook in both formats", () => {
  for (const { alert, labels, annotations } of RULES) {
    expect(["critical", "warning"]).toContain(labels.severity);
    expect(annotations.summary).toBeTruthy();
    expect(annotations.calls_url).toMatch(
      /^http:\/\/localhost:9464\/(findings|affected-calls|setup)/,
    );
    expect(runbooksHtml()).toContain(`id="${new URL(annotations.runbook_url).hash.slice(1)}"`);
    expect(runbooksMarkdown()).toContain(`\n## ${alert}\n`);
  }
});
