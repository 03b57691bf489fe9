import { expect, it, onTestFinished } from "vitest";
import { tellStanding } from "../../caller/canary.js";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { BIN } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { freePort, serviceDir, startPrometheus, startService } from "../support/programs/index.js";
import { prometheus } from "../support/programs/needs.js";
import { PANEL_QUERIES } from "./queries.js";

const EVENTUALLY = { timeout: 240_000, interval: 3000 };

async function startDemo() {
  const otlpPort = await freePort();
  const ports = ["--port=0", "--otlp-grpc-port=0", `--otlp-http-port=${otlpPort}`];
  const demo = await startService({
    dir: serviceDir("demo"),
    command: process.execPath,
    args: [BIN, "demo", ...ports],
    isReady: (output) => output.includes("Ctrl+C"),
  });
  onTestFinished(demo.close);
  const canary = { url: `http://127.0.0.1:${otlpPort}`, token: undefined, agent: "bank" };
  for (const result of ["passed", "failed"] as const) {
    expect(await tellStanding(canary, `${result} take`, { result, everyMs: 60_000 })).toBeNull();
  }
  return /Web view +(\S+)\//.exec(demo.output())?.[1] ?? expect.unreachable();
}

describeNeeding([prometheus], "Prometheus, scraping the demo with the shipped files", () => {
  it("has data for every panel, healthy rules, exemplars, and links that open", async () => {
    const publicUrl = await startDemo();
    const alertmanagerUrl = `http://127.0.0.1:${await freePort()}`;
    const collectorUrl = [`http://127.0.0.1:${await freePort()}`];
    const files = monitoringFiles({
      scrapeUrl: [publicUrl],
      collectorUrl,
      publicUrl,
      alertmanagerUrl,
    });
    const server = await startPrometheus({
      config: files["prometheus/prometheus.yml"],
      files: { "deadair-rules.yml": files["prometheus/deadair-rules.yml"] },
    });
    onTestFinished(server.close);
    const api = async (path: string) =>
      (await (await fetch(`${server.url}/api/v1/${path}`)).json()).data;

    const empty = new Map(PANEL_QUERIES.map(({ title, expr }) => [title, expr]));
    async function stillEmpty() {
      for (const [title, expr] of empty) {
        const samples = await server.query(expr);
        if (samples.some(({ value }) => Number.isFinite(value))) empty.delete(title);
      }
      return [...empty.keys()].filter((title) => !title.endsWith("last week"));
    }
    await expect.poll(stillEmpty, EVENTUALLY).toEqual([]);

    const rules = async (): Promise<any[]> =>
      (await api("rules")).groups.flatMap((group: any) => group.rules);
    const accepted = async () =>
      (await rules()).find(({ name }) => name === "DeadairAcceptedUndelivered");
    await expect.poll(accepted, EVENTUALLY).toMatchObject({ state: "firing" });
    await expect
      .poll(() => server.query('ALERTS{alertname="DeadairTestCallFailed"}'), EVENTUALLY)
      .toMatchObject([{ labels: { agent: "bank", scenario: "failed take" } }]);
    expect((await rules()).filter(({ health }) => health === "err")).toEqual([]);

    const { labels, annotations } = (await accepted()).alerts[0];
    expect(await (await fetch(annotations.calls_url)).text()).toContain(labels.tool);
    expect(await (await fetch(annotations.runbook_url)).text()).toContain("Actions to undo");
    // The web view refuses a filter that it does not know.
    for (const rule of await rules()) {
      const url = rule.annotations.calls_url.replace(/\{\{.*?\{\{ end \}\}/g, "");
      expect((await fetch(url)).status, url).toBe(200);
    }

    const [{ exemplars }] = await api("query_exemplars?query=deadair_answer_seconds_bucket");
    expect((await fetch(`${publicUrl}/calls/${exemplars[0].labels.trace_id}`)).status).toBe(200);
  }, 600_000);
});
