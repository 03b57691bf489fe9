import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { tellStanding } from "../../caller/canary.js";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { simulateCalls } from "../../simulator/simulate.js";
import { panelQueries } from "../dashboards/queries.js";
import { PATIENT } from "../store/support.js";
import { acceptedOf, deliver, expectTurns, spansOf } from "../store/traffic.js";
import { describeNeeding } from "../support/needs.js";
import { freePort, type Prometheus, startPrometheus } from "../support/programs/index.js";
import { kafka, postgres, prometheus } from "../support/programs/needs.js";
import { type RunningServer, startServer } from "../support/server.js";
import { newCluster, scatter, usePrograms } from "./support.js";

const JOB = 'voice/"dead" `air` 100%s $agent [[x]] {{ . }}: \\';
const FIRST_RULES = new URL("../alerts/first-release/deadair-rules.yml", import.meta.url);

/** The generated files, with a second job that scrapes one server alone. */
async function monitor(nodes: RunningServer[], alone: RunningServer) {
  const unused = `http://127.0.0.1:${await freePort()}`;
  const files = monitoringFiles({
    prometheusJob: JOB,
    pageEnvironment: ["production"],
    scrapeUrl: nodes.map(({ url }) => url),
    publicUrl: nodes[0].url,
    collectorUrl: [unused],
    alertmanagerUrl: unused,
  });
  const config = parse(files["prometheus/prometheus.yml"]);
  const [job] = config.scrape_configs;
  const static_configs = [{ targets: [new URL(alone.url).host] }];
  config.scrape_configs.push({ ...job, job_name: "deadair", static_configs });
  const server = await startPrometheus({
    config: stringify(config),
    files: { "deadair-rules.yml": files["prometheus/deadair-rules.yml"] },
  });
  onTestFinished(server.close);
  return { server, files };
}

/** A query's result, with each rate replaced by its counter: all began at 0, so that is exact. */
async function resultOf(server: Prometheus, expr: string) {
  const exact = expr.replace(
    /\b(rate|increase|last_over_time|min_over_time)\((\w+\{(?:"(?:\\.|[^"\\])*"|[^"}])*\})\[\w+\]/g,
    (_whole, over, series) => `${over === "min_over_time" ? "0 * " : ""}(${series}`,
  );
  const samples = await server.query(exact);
  return samples
    .map(({ labels, value }) => `${JSON.stringify(labels)} ${value.toPrecision(6)}`)
    .sort();
}

describeNeeding([kafka, postgres, prometheus], "the dashboards and rules on two nodes", () => {
  const programs = usePrograms();

  it("count each call once, as they do on one server, and after a node has stopped", async () => {
    const [nodes, alone] = await Promise.all([
      newCluster(programs).then((cluster) => cluster.startNodes(2)),
      startServer(),
    ]);
    onTestFinished(async () => void (await alone.stop()));
    const { server, files } = await monitor(nodes, alone);
    const sent = ["production", "staging", undefined].map((environment, seed) => {
      const plot = { question: "silent", work: true, startMs: Date.now() - 3_600_000 } as const;
      return { environment, calls: [...simulateCalls(12 + seed, { ...plot, environment, seed })] };
    });
    const calls = sent.flatMap((one) => one.calls);
    // A node that is scraped before its own first call of an agent has zeros for an unknown provider.
    await deliver(nodes[0], calls[0].spans);
    await expectTurns(nodes, [calls[0]]);
    for (const node of nodes) expect(await node.metric("deadair_messages_total")).toBeDefined();
    await Promise.all([scatter(nodes, calls.slice(1)), deliver(alone, spansOf(calls))]);
    for (const { otlpHttpUrl: url } of [nodes[0], alone]) {
      const canary = { url, token: undefined, agent: "simulated-bank" };
      await tellStanding(canary, "balance", { result: "passed", everyMs: 600_000 });
    }
    await Promise.all([expectTurns(nodes, calls), expectTurns([alone], calls)]);
    for (const node of nodes) expect(await node.metric("deadair_calls_total")).toBeGreaterThan(0);

    const api = async (path: string) =>
      (await (await fetch(`${server.url}/api/v1/${path}`)).json()).data;
    const yeses = async (): Promise<any[]> =>
      (await api("alerts")).alerts
        .filter(({ labels }: any) => labels.alertname === "DeadairAcceptedUndelivered")
        .map(({ labels, annotations, value }: any) => ({ ...labels, ...annotations, value }));

    /** Each tool has an alert. Its callers are counted by the rule, and again by its description. */
    async function expectAlerts() {
      const callers = async () => {
        const sums: Record<string, number[]> = {};
        for (const { environment = "none", severity, value, description } of await yeses()) {
          const [counted, described] = sums[`${environment} ${severity}`] ?? [0, 0];
          const ran = Number(/succeeded for (\d+)/.exec(description)?.[1]);
          sums[`${environment} ${severity}`] = [counted + Number(value), described + ran];
        }
        return sums;
      };
      await expect.poll(callers, PATIENT).toEqual({
        "production critical": [12, 12],
        "staging warning": [13, 13],
        "none critical": [14, 14],
      });
    }

    async function expectPanels() {
      const onOne = panelQueries(monitoringFiles());
      const ofCalls = panelQueries(files)
        .map((query, at) => ({ ...query, onOne: onOne[at].expr }))
        .filter(({ onOne }) => onOne.includes("agent=~") && !onOne.includes("time()"));
      const differing = async () => {
        const titles = [];
        for (const { title, expr, onOne } of ofCalls) {
          const [two, one] = await Promise.all([expr, onOne].map((it) => resultOf(server, it)));
          if (String(two) !== String(one)) titles.push({ title, two, one });
        }
        return titles;
      };
      await expect.poll(differing, { ...PATIENT, interval: 1000 }).toEqual([]);
    }

    async function expectPanel(title: string, value: number, variables = {}) {
      const { expr = "" } =
        panelQueries(files, variables).find((one) => one.title.includes(title)) ?? {};
      const total = () => resultOf(server, `sum(${expr})`);
      await expect
        .poll(total, { ...PATIENT, message: title })
        .toEqual([`{} ${value.toPrecision(6)}`]);
    }

    await expectAlerts();
    const staging = (await yeses()).find(({ environment }) => environment === "staging");
    expect(staging.summary).toMatch(/^simulated-bank in staging: /);
    expect(staging.dashboard_url).toContain("&var-environment=staging");
    const listed = await (
      await fetch(staging.calls_url.replace("/findings", "/api/findings"))
    ).json();
    expect(listed.items.map(({ environment }: any) => environment)).toEqual(
      Array(Number(staging.value)).fill("staging"),
    );

    await expectPanel("{{agent}}: all", 60 * calls.length);
    await expectPanel("{{agent}}: all", 60 * 13, { environment: "staging" });
    await expectPanel("Accepted undelivered", acceptedOf(calls));
    await expectPanel("latest result: passed", 1);
    await expectPanel("Nodes up", 2);
    await expectPanels();

    // Rules that were loaded before there were environments must still add them up.
    const [firstSum] = /sum by \(agent\) \(max by [^(]*\([^)]*\) \(deadair_calls_total.*?\)\)/.exec(
      readFileSync(FIRST_RULES, "utf8"),
    ) ?? [""];
    const onCluster = firstSum.replace('job="deadair"', 'partition!=""');
    expect(await server.query(onCluster)).toMatchObject([{ value: calls.length }]);

    await nodes[1].stop();
    await expectPanel("Nodes up", 1);
    await expectPanel("{{agent}}: all", 60 * calls.length);
    await expectAlerts();
    await expectPanels();
    const rules = (await api("rules")).groups.flatMap((group: any) => group.rules);
    expect(rules.filter(({ health }: any) => health === "err")).toEqual([]);
  }, 240_000);
});
