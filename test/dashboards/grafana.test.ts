import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { parseAlertObjective } from "../../alerts/objective.js";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { DASHBOARDS, PANEL_QUERIES, panelsOf } from "./queries.js";

// No Grafana runs here. These are the rules that its provisioning code applies.

const files = monitoringFiles({
  objective: ["wait=answer,agent=$HOME", `wait=answer,agent=${"long".repeat(64)}`].map(
    parseAlertObjective,
  ),
  prometheusUrl: "http://localhost:9090/$path",
});
const provisioned = (kind: string) => parse(files[`grafana/provisioning/${kind}/deadair.yaml`]);
const { groups } = provisioned("alerting");
const rules = groups.flatMap((group: any) => group.rules);
const [datasource] = provisioned("datasources").datasources;

const expectUnique = (values: unknown[]) => expect(values).toEqual([...new Set(values)]);
const expanded = (text: string) => text.replaceAll("$$", "").includes("$");

describe("provisioning", () => {
  it.each(["alerting", "dashboards", "datasources"])("of %s starts with its version", (kind) => {
    expect(Object.entries(provisioned(kind))[0]).toEqual(["apiVersion", 1]);
  });

  it("gives the data source the scrape interval, and links exemplars to their calls", () => {
    const [job] = parse(files["prometheus/prometheus.yml"]).scrape_configs;
    expect(datasource).toMatchObject({
      access: "proxy",
      jsonData: { timeInterval: job.scrape_interval },
    });
    expect(datasource.jsonData.exemplarTraceIdDestinations).toMatchObject([
      { name: "trace_id", url: expect.stringMatching(/\/calls\/\$\$\{__value\.raw\}$/) },
    ]);
    expect(expanded(JSON.stringify(datasource))).toBe(false);
  });
});

describe("Grafana's alert rules", () => {
  it("are the same rules as Prometheus's", () => {
    const theirs = parse(files["prometheus/deadair-rules.yml"]).groups.flatMap(
      (group: any) => group.rules,
    );
    expect(rules.map((rule: any) => [rule.data[0].model.expr, rule.for, rule.labels])).toEqual(
      theirs.map((rule: any) => [rule.expr, rule.for ?? "0s", rule.labels]),
    );
  });

  it("are in named groups with a folder, evaluated at a multiple of 10 s", () => {
    for (const group of groups) {
      expect(group).toMatchObject({ name: expect.any(String), folder: "deadair" });
      expect(group.interval).toMatch(/^(\d+0s|\d+m)$/);
    }
  });

  it("have unique ids and titles of a length that Grafana takes", () => {
    expectUnique(rules.map(({ uid }: any) => uid));
    expectUnique(rules.map(({ title }: any) => title));
    for (const { uid, title } of rules) {
      expect(uid).toMatch(/^[\w-]{1,40}$/);
      expect(title.length).toBeLessThanOrEqual(190);
    }
  });

  it("fire for any series that the query returns, even at 0, and are healthy with none", () => {
    for (const rule of rules) {
      expect(rule).toMatchObject({
        condition: "C",
        noDataState: "OK",
        data: [
          {
            refId: "A",
            datasourceUid: datasource.uid,
            relativeTimeRange: { from: 600, to: 0 },
            model: { instant: true },
          },
          { refId: "B", datasourceUid: "__expr__", model: { type: "reduce", expression: "A" } },
          {
            refId: "C",
            datasourceUid: "__expr__",
            model: { expression: "B", conditions: [{ evaluator: { type: "gt", params: [-1] } }] },
          },
        ],
      });
    }
  });

  it("hold nothing that Grafana would expand, nor templates that only Prometheus has", () => {
    for (const { title, labels, annotations } of rules) {
      expect(expanded(JSON.stringify([title, labels, annotations])), title).toBe(false);
      expect(JSON.stringify(annotations)).not.toMatch(/ \.Value\b|\| query/);
    }
  });

  it("link to dashboards that exist", () => {
    const linked = rules.map(
      ({ annotations }: any) => /\/d\/([\w-]+)/.exec(annotations.dashboard_url)?.[1],
    );
    expect(new Set(linked)).toEqual(new Set(DASHBOARDS.map(({ uid }) => uid)));
  });
});

describe.each(DASHBOARDS)("the $title dashboard", (dashboard) => {
  it("is read-only, and gives each panel an id, a description, a unit and the chosen data source", () => {
    expect(dashboard.editable).toBe(false);
    expectUnique(dashboard.panels.map(({ id }: any) => id));
    for (const panel of panelsOf(dashboard)) {
      expect(panel).toMatchObject({
        description: expect.stringMatching(/\.$/),
        datasource: { uid: "$datasource" },
        fieldConfig: { defaults: { unit: expect.any(String) } },
      });
      expectUnique(panel.targets.map(({ refId }: any) => refId));
    }
  });

  it("lays its panels out inside the grid, with none over another", () => {
    const cells = dashboard.panels.flatMap(({ gridPos: { x, y, w, h } }: any) => {
      expect(x + w).toBeLessThanOrEqual(24);
      return Array.from({ length: w * h }, (_, at) => `${x + (at % w)},${y + Math.floor(at / w)}`);
    });
    expectUnique(cells);
  });
});

it("uses only variables that the dashboard has, and never turns no data into zero", () => {
  expect(PANEL_QUERIES.filter(({ expr }) => /\$|vector\(/.test(expr))).toEqual([]);
  expect(JSON.stringify(DASHBOARDS)).not.toMatch(/"noValue"|"spanNulls":true|lastNotNull/);
});
