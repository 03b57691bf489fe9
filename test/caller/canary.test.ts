import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { encodeStanding } from "../../caller/canary.js";
import { encodeReport } from "../../caller/meter/index.js";
import { readParsedTraces } from "../../collector/otlp/traces.js";
import { CALLER_SCOPE } from "../../collector/sources/playback/spans.js";
import { judge } from "../../processor/judge.js";
import { startMetrics } from "../metrics/harness.js";
import { deadair, scratchDir } from "../support/cli.js";
import { startServer } from "../support/server.js";
import { ASK_AND_CONFIRM, simulate } from "./support/simulate.js";
import { confirmation } from "./support/stand-in.js";
import { listen, startStandIn } from "./support/stand-in-server.js";

const PATIENCE = { timeout: 30_000 };
const HELLO = { replies: [[{ say: 300 }]] };
const PASSES = "turns:\n  - text: Hello.\n";
const FAILS = `${PASSES}    expect: { first_audio: 1ms }\n`;
const NEEDS_TRACKER = `${PASSES}    expect: { tools: { file_dispute: never } }\n`;

/** A folder to run `deadair call` in, with these files under `scenarios/`. */
function project(files: Record<string, string>) {
  const cwd = scratchDir();
  mkdirSync(join(cwd, "scenarios"));
  for (const [name, yaml] of Object.entries(files))
    writeFileSync(join(cwd, "scenarios", name), yaml);
  const call = (...args: string[]) => deadair(["call", "--quiet", "200ms", ...args], { cwd });
  return { cwd, call };
}

async function serve(...args: string[]) {
  const server = await startServer(args);
  onTestFinished(async () => void (await server.stop()));
  return server;
}

describe("deadair call, with many scenarios", () => {
  it("runs them all, sums them up, and keeps a golden only of a take that was checked", async () => {
    const agent = await startStandIn(HELLO);
    const { cwd, call } = project({
      "a-broken.yaml": "turns: [",
      "b-fails.yml": FAILS,
      "c-unchecked.yaml": NEEDS_TRACKER,
      "d-passes.YAML": PASSES,
      "._d-passes.yaml": "\0",
      "notes.txt": "",
    });
    const { code, stdout } = await call("scenarios", "--url", agent.url, "--save-golden");
    expect(stdout.match(/^[A-Z ]+ {2}[\w-]+(?= {2}\()/gm)).toEqual([
      "FAIL  b-fails",
      "COULD NOT RUN  c-unchecked",
      "PASS  d-passes",
    ]);
    expect(stdout).toContain("4 scenarios: 1 passed, 1 failed, 2 could not run.");
    expect(code).toBe(2);
    expect(readdirSync(join(cwd, "goldens")).sort()).toEqual([
      "d-passes.golden.json",
      "d-passes.golden.wav",
    ]);
    expect(JSON.parse(readFileSync(join(cwd, "results.json"), "utf8"))).toMatchObject({
      conversations: [{ passed: false }, { passed: false }, { passed: true }],
      not_dialled: [{ file: join("scenarios", "a-broken.yaml") }],
    });
    const audit = await deadair(["audit", "results.json", "--format", "json"], { cwd });
    expect(JSON.parse(audit.stdout).turns).toHaveLength(3);
  });

  it("exits 1 when one failed, though the last passed", async () => {
    const agent = await startStandIn(HELLO);
    const { call } = project({ "a.yaml": FAILS, "b.yaml": PASSES });
    const { code } = await call("scenarios/a.yaml", "scenarios", "--url", agent.url);
    expect([code, agent.calls.length]).toEqual([1, 2]);
  });

  it.each([
    [{}, [], "scenarios has no .yaml or .yml file"],
    [{ "a.yaml": PASSES, "b.yaml": `name: A\n${PASSES}` }, [], "are both named a"],
    [{ "a.yaml": PASSES, "b.yaml": PASSES }, ["--golden", "a.json"], "must be a folder"],
    [{ "a.yaml": PASSES }, ["--every", "5m"], "--every needs --report-to"],
  ])("refuses %j %j before dialling", async (files, flags, message) => {
    const agent = await startStandIn(HELLO);
    const { code, stderr } = await project(files).call("scenarios", "--url", agent.url, ...flags);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
    expect(agent.calls).toEqual([]);
  });
});

describe("a canary", () => {
  it("shows each result and when the next is due, through a restart, until it is retired", async () => {
    const flags = ["--data", scratchDir(), "--ingest-token", "send-only"];
    let server = await serve(...flags);
    const agent = await startStandIn(HELLO);
    const odd = "café, 100% ready";
    const { call } = project({ "a.yaml": `name: ${odd}\n${PASSES}`, "b.yaml": FAILS });
    const report = (...args: string[]) =>
      call("--report-to", server.otlpHttpUrl, "--ingest-token=send-only", "--agent=bank", ...args);
    const is = (scenario: string, result: string) => () =>
      server.metric("deadair_test_call_result", { agent: "bank", scenario, result });
    const due = (scenario: string) =>
      server.metric("deadair_test_call_due_timestamp_seconds", { scenario });

    const startedAtMs = Date.now();
    expect((await report("scenarios", "--url", agent.url, "--every", "15m")).code).toBe(1);
    await expect.poll(is("b", "failed"), PATIENCE).toBe(1);
    expect(await is(odd, "passed")()).toBe(1);
    const dueSeconds = (await due(odd)) as number;
    expect(dueSeconds - 900).toBeGreaterThan(startedAtMs / 1000);
    expect(dueSeconds - 900).toBeLessThan(Date.now() / 1000);

    await server.stop("SIGKILL");
    server = await serve(...flags);
    await expect.poll(is("b", "failed"), PATIENCE).toBe(1);
    expect(await due(odd)).toBe(dueSeconds);

    const nobody = await listen();
    await once(nobody.server.close(), "close");
    expect((await report("scenarios/a.yaml", "--url", nobody.url)).code).toBe(2);
    await expect.poll(is(odd, "could_not_run"), PATIENCE).toBe(1);
    expect([await is(odd, "passed")(), await due(odd)]).toEqual([0, dueSeconds]);

    expect((await report("--retire", "b")).code).toBe(0);
    await expect.poll(is("b", "failed"), PATIENCE).toBeUndefined();
    expect([await due("b"), await due(odd)]).toEqual([undefined, dueSeconds]);
    expect((await report("--retire", odd, "--ingest-token=wrong")).stderr).toContain("status 401");
  });
});

describe("a stranger on the browser route", () => {
  const stranger = () => simulate(ASK_AND_CONFIRM, { replies: confirmation() });

  it("can send playback reports, and no question, yes or test call's result", async () => {
    const origin = "https://app.example.com";
    const server = await serve("--caller-origin", origin);
    const post = async (request: object) => {
      const init = { method: "POST", headers: { origin }, body: JSON.stringify(request) };
      return (await fetch(`${server.otlpHttpUrl}/v1/caller`, init)).status;
    };
    const { agent, recording } = stranger();
    expect(await post(encodeReport(recording.reports[0]))).toBe(200);
    expect(await post(agent.finish())).toBe(400);
    expect(await post(encodeStanding("bank", "a", { result: "failed", everyMs: 1 }))).toBe(400);
  });

  it("moves no counter that the unbound alerts read, with reports that fit no call", async () => {
    const evidence = stranger().recording.reports.flatMap(
      (report) => readParsedTraces(encodeReport(report), { only: CALLER_SCOPE }).evidence,
    );
    const { judge: commit, value } = startMetrics();
    commit([judge(evidence)]);
    expect(await value("unbound_events_total", { source: "caller" })).toBeGreaterThan(1);
    expect([await value("source_reports_total"), await value("unbound_yeses_total")]).toEqual([
      0, 0,
    ]);
  });
});
