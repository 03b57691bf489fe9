import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { deadair, scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { startServer } from "../support/server.js";
import { PATIENT } from "./support.js";
import {
  countedTurns,
  deliver,
  expectTurns,
  post,
  reviewFirstFinding,
  someCalls,
  spansOf,
  turnsOf,
} from "./traffic.js";

async function serve(dataDir: string, ...args: string[]) {
  const server = await startServer(["--data", dataDir, ...args]);
  onTestFinished(() => void server.stop("SIGKILL"));
  return server;
}

describe("a data folder in use", () => {
  it("refuses a second server until the first is killed", async () => {
    const dir = scratchDir();
    const first = await serve(dir);
    await expect(serve(dir)).rejects.toThrow(
      /exited with 2: deadair: .* in use by another deadair/,
    );
    await first.stop("SIGKILL");
    expect((await (await serve(dir)).get("/readyz")).status).toBe(200);
  });
});

describe("deadair backup", () => {
  it("restores calls, reviews, counters and evidence that was not yet judged", async () => {
    const [dir, backup, restored] = [scratchDir(), join(scratchDir(), "new"), scratchDir()];
    const [judged, pending, later] = [someCalls(20, 1), someCalls(5, 2), someCalls(5, 3)];
    const before = await serve(dir);
    await deliver(before, spansOf(judged));
    await expectTurns([before], judged);
    const finding = await reviewFirstFinding(before);
    const call = await before.json(`/api/calls/${finding.trace_id}`);
    await before.stop();

    const live = await serve(dir, "--grace", "1h");
    await deliver(live, spansOf(pending));
    expect(await deadair(["backup", backup, "--data", dir])).toMatchObject({ code: 0, stderr: "" });
    await deliver(live, spansOf(later));
    expect(readdirSync(backup)).toEqual(["deadair.db"]);

    cpSync(backup, restored, { recursive: true });
    const after = await serve(restored);
    await expectTurns([after], [...judged, ...pending]);
    expect(await after.json(`/api/calls/${finding.trace_id}`)).toEqual(call);
    expect(call.reviews).toHaveLength(1);
  });

  it("copies whole calls while they keep arriving", async () => {
    const [dir, backup] = [scratchDir(), scratchDir()];
    const live = await serve(dir);
    const calls = someCalls(200, 4);
    await deliver(live, spansOf(calls.slice(0, 50)));
    let isDone = false;
    const backingUp = deadair(["backup", backup], { env: { DEADAIR_DATA: dir } }).finally(() => {
      isDone = true;
    });
    for (let next = 50; !isDone; next++) await deliver(live, calls[next % 200]?.spans ?? []);
    expect((await backingUp).code).toBe(0);

    const restored = await serve(backup);
    await expect
      .poll(() => countedTurns(restored), PATIENT)
      .toBeGreaterThanOrEqual(turnsOf(calls.slice(0, 50)));
    await deliver(restored, spansOf(calls));
    await expectTurns([restored], calls);
  });

  it("overwrites no store, and names a folder that has none", async () => {
    const [dir, empty] = [scratchDir(), scratchDir()];
    await (await serve(dir)).stop();
    expect(await deadair(["backup", dir, "--data", dir])).toMatchObject({
      code: 2,
      stderr: `deadair: ${dir} already holds a deadair store. Back up to a new folder.\n`,
    });
    expect(await deadair(["backup", scratchDir(), "--data", empty])).toMatchObject({
      code: 2,
      stderr: `deadair: The data folder ${empty} holds no deadair store.\n`,
    });
  });
});

const prlimit = { name: "prlimit", present: spawnSync("prlimit", ["--version"]).status === 0 };

describeNeeding([prlimit], "a server whose files cannot grow", () => {
  it("refuses retryably, says why on /readyz, recovers alone and loses nothing", async () => {
    const dir = scratchDir();
    const server = await serve(dir);
    const limitFiles = (bytes: number | "unlimited") =>
      execFileSync("prlimit", [`--pid=${server.child.pid}`, `--fsize=${bytes}:`]);
    limitFiles(statSync(join(dir, "deadair.db-wal")).size + 40_000);

    const calls = someCalls(300, 5);
    let [acknowledged, status] = [0, 200];
    for (const { spans } of calls) {
      status = (await post(server, spans)).status;
      if (status !== 200) break;
      acknowledged += 1;
    }
    expect(status).toBe(503);
    expect(acknowledged).toBeGreaterThan(0);
    expect(await server.json("/readyz")).toMatchObject({
      reason: expect.stringContaining("cannot be written to"),
    });

    limitFiles("unlimited");
    await expect.poll(async () => (await server.get("/readyz")).status, PATIENT).toBe(200);
    await expectTurns([server], calls.slice(0, acknowledged));
    await deliver(server, spansOf(calls.slice(acknowledged)));
    await expectTurns([server], calls);
  });
});
