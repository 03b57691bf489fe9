import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { BIN, deadair } from "../support/cli.js";
import { serviceDir, startService } from "../support/programs/index.js";
import { startReceiver } from "../support/receiver.js";
import { sumOf } from "../support/server.js";

const POLL = { timeout: 90_000, interval: 500 };
const ANY_PORTS = ["--port=0", "--otlp-grpc-port=0", "--otlp-http-port=0"];
const DAY_MS = 86_400_000;

async function startDemo(args: string[], env = {}) {
  const dir = serviceDir("demo-test");
  const temporary = join(dir, "tmp");
  mkdirSync(temporary);
  const demo = await startService({
    dir,
    command: process.execPath,
    args: [BIN, "demo", ...ANY_PORTS, "--grace=300ms", ...args],
    spawn: { env: { ...process.env, TMPDIR: temporary, ...env } },
    isReady: (output) => output.includes("Ctrl+C"),
  });
  onTestFinished(demo.close);
  const url = /Web view +(\S+)\//.exec(demo.output())?.[1];
  return { ...demo, temporary, get: async (path: string) => (await fetch(url + path)).text() };
}

describe("deadair demo", () => {
  it("says that its calls are simulated, shows a finding, has history, and leaves nothing", async () => {
    const demo = await startDemo([], { DEADAIR_DATA: "production" });
    expect(demo.output()).toContain("every call here is simulated");
    await expect
      .poll(demo.output, POLL)
      .toContain("Finding: confirmation no_first_audio, and the caller said yes");

    const oldFindings = async () =>
      JSON.parse(await demo.get(`/api/findings?to=${Date.now() - 11 * DAY_MS}`)).items.length;
    await expect.poll(oldFindings, POLL).toBeGreaterThan(0);
    const [{ trace_id }] = JSON.parse(await demo.get("/api/findings")).items;
    expect(await demo.get(`/calls/${trace_id}`)).toContain('<span class="name">Model</span>');
    const metrics = await demo.get("/metrics");
    expect(sumOf(metrics, "deadair_accepted_undelivered_open")).toBeGreaterThan(0);
    expect(sumOf(metrics, "deadair_answer_seconds_count", { vantage: "caller" })).toBeGreaterThan(
      0,
    );
    expect(sumOf(metrics, "deadair_records_total", { result: "malformed" })).toBe(0);

    expect(readdirSync(demo.temporary)).toHaveLength(1);
    await demo.stop("SIGINT");
    expect(readdirSync(demo.dir, { recursive: true })).toEqual(["tmp"]);
  });

  it("keeps the folder given by --data, and gets past its own --ingest-token", async () => {
    const demo = await startDemo(["--data=kept", "--ingest-token=let-me-in"]);
    await expect.poll(demo.output, POLL).toContain("Finding: ");
    await demo.stop();
    expect(existsSync(join(demo.dir, "kept"))).toBe(true);
    expect(demo.output()).not.toContain("deadair: ");
  });

  it("names the flag of a port that is taken", async () => {
    const squatter = await startReceiver();
    onTestFinished(squatter.close);
    const { port } = new URL(squatter.url);
    expect(await deadair(["demo", ...ANY_PORTS, "--port", port])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`--port ${port} is already in use`),
    });
  });
});
