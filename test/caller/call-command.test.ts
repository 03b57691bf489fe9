import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { lockPath } from "../../caller/call/lock.js";
import { BIN, deadair, scratchDir } from "../support/cli.js";
import { startServer } from "../support/server.js";
import { ASK_AND_CONFIRM, scenarioFile } from "./support/simulate.js";
import { confirmation } from "./support/stand-in.js";
import { listen, startStandIn } from "./support/stand-in-server.js";

// These run in real time, so they assert on what happened and never on how long it took.

const PATIENCE = { timeout: 60_000 };
const ONE_LINE = "turns:\n  - text: Hello.\n";
const HELLO = { replies: [[{ say: 300 }]] };
const FIVE_MINUTES_AHEAD =
  "--import=data:text/javascript,Date=class%20extends%20Date{static%20now(){return%20super.now()+3e5}}";

async function call(yaml: string, url: string, flags: string[] = [], env = {}) {
  const cwd = scratchDir();
  const run = await deadair(
    ["call", scenarioFile(yaml), "--url", url, "--quiet", "200ms", ...flags],
    { cwd, env },
  );
  const out = join(cwd, "results.json");
  const results = existsSync(out) ? JSON.parse(readFileSync(out, "utf8")) : undefined;
  return { ...run, cwd, out, results, take: results?.conversations[0] };
}

async function serve(args: string[] = []) {
  const server = await startServer(args);
  onTestFinished(async () => void (await server.stop()));
  return server;
}

describe("deadair call", () => {
  it("makes a healthy question played in a running server, as a synthetic call, on a wrong clock", async () => {
    const server = await serve(["--ingest-token", "send-only"]);
    const agent = await startStandIn({ sampleRate: 8000, replies: confirmation() }, server.send);
    const yaml =
      "turns:\n  - audio: line.wav\n  - text: yes\n    expect: { tools: { file_dispute: once } }\n";
    const flags = ["--tracker", agent.httpUrl, "--report-to", server.otlpHttpUrl];
    const env = { DEADAIR_INGEST_TOKEN: "send-only", NODE_OPTIONS: FIVE_MINUTES_AHEAD };
    const { code, stdout, take, out, cwd } = await call(yaml, agent.url, flags, env);
    expect({ code, stdout }).toEqual({
      code: 0,
      stdout: expect.stringMatching(/^PASS {2}example/),
    });
    await expect
      .poll(() => server.json(`/api/calls/${take.conversation_id}`), PATIENCE)
      .toMatchObject({
        calls: [{ synthetic: true, agent: "stand-in" }],
        confirmations: [
          {
            delivery: "played",
            claims: { audio_in_turn: "accept", delivered_before_yes: "accept" },
          },
        ],
        unbound_events: [],
      });

    const audit = JSON.parse((await deadair(["audit", out, "--format", "json"])).stdout);
    expect(audit.turns).toHaveLength(2);
    expect(audit.confirmations).toMatchObject([
      { confirmation_turn: 1, resolution: "confirmed", finding: "audio_recorded_in_turn" },
    ]);

    const log = readFileSync(join(cwd, "results.frames.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const markers = (side: string) =>
      log.filter(({ from }) => from === side).flatMap(({ frame }) => frame?.marker ?? []);
    expect([markers("agent"), markers("caller")]).toEqual([
      agent.calls[0]?.markers,
      agent.calls[0]?.markers,
    ]);
    expect(log).toContainEqual({ at_ms: expect.any(Number), from: "caller", silence_bytes: 320 });
  });

  it("fails a take whose audio was dropped after it was sent, which the server calls zero_playback", async () => {
    const server = await serve();
    const agent = await startStandIn({ replies: confirmation({ drop: "audio" }) }, server.send);
    const flags = ["--report-to", server.otlpHttpUrl, "--quiet", "3s", "--save-golden"];
    const { code, stdout, take, cwd } = await call(ASK_AND_CONFIRM, agent.url, flags);
    expect(code).toBe(1);
    expect(stdout).toMatch(/had markers and no sound[\s\S]*Not checked/);
    expect(existsSync(join(cwd, "goldens"))).toBe(false);
    await expect
      .poll(() => server.json(`/api/calls/${take.conversation_id}`), PATIENCE)
      .toMatchObject({
        confirmations: [{ delivery: "zero_playback", resolution: "none" }],
      });
  });

  it("saves a golden that `deadair replay` plays, and compares a new take with it", async () => {
    const agent = await startStandIn(HELLO);
    const { cwd } = await call(ONE_LINE, agent.url, ["--save-golden"]);
    const golden = join(cwd, "goldens", "example.golden.json");
    const replay = spawn(process.execPath, [BIN, "replay", golden, "--port", "0"]);
    onTestFinished(() => void replay.kill("SIGKILL"));
    const url = String(await once(replay.stdout, "data")).match(/ws:\S+/)?.[0] as string;

    const { take } = await call(ONE_LINE, url, ["--golden", golden]);
    expect(take.turns[0].extra).toMatchObject({ bot_audio_s: 0.3, playback: { played_s: 0.3 } });
    // A busy machine may make either take slow, which is a difference too.
    expect(take.failures.filter((failure: string) => !failure.includes("first audio"))).toEqual([]);
    replay.kill();
    expect((await once(replay, "close"))[0]).toBe(0);

    const changed = await startStandIn({ replies: [[{ say: 1500 }]] });
    const { code, stdout } = await call(ONE_LINE, changed.url, ["--golden", golden]);
    expect(code).toBe(1);
    expect(stdout).toContain(
      "turn 1 differs from the golden: speech in ms: 1500, and the golden has 300",
    );
  });

  it("runs one take at a time, and is not kept waiting by one that was killed", async () => {
    const agent = await startStandIn(HELLO);
    writeFileSync(lockPath(agent.url), "");
    utimesSync(lockPath(agent.url), 0, 0);
    const takes = await Promise.all([call(ONE_LINE, agent.url), call(ONE_LINE, agent.url)]);
    expect(takes.map(({ code }) => code)).toEqual([0, 0]);
    expect(agent.overlapping).toEqual([]);
    expect(existsSync(lockPath(agent.url))).toBe(false);
  });

  it("refuses a bad scenario or a place that it cannot write, before dialling", async () => {
    const agent = await startStandIn(HELLO);
    expect(await call("turns:\n  - txet: hi\n", agent.url)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^deadair: .*example.yaml, line 2: "txet": unknown key.*\n$/),
    });
    expect(await call(ONE_LINE, agent.url, ["--out", "."])).toMatchObject({
      code: 2,
      stderr: "deadair: --out . is not a file\n",
    });
    expect(agent.calls).toEqual([]);
  });

  it("could not run on a refused or stalled connection, and writes that down", async () => {
    const refusing = await listen();
    await once(refusing.server.close(), "close");
    expect(await call(ONE_LINE, refusing.url)).toMatchObject({
      code: 2,
      stderr: "deadair: the connection failed: ECONNREFUSED\n",
      take: { passed: false, turns: [] },
    });
    const stalled = await listen(() => {});
    expect(await call(`timeout: 500ms\n${ONE_LINE}`, stalled.url)).toMatchObject({
      code: 2,
      take: { error: "no handshake came within 500 ms" },
    });
  });

  it("keeps what it had recorded when the connection drops", async () => {
    const agent = await startStandIn({ replies: [[{ say: 300 }], []] });
    const running = call(ASK_AND_CONFIRM, agent.url);
    await expect.poll(() => agent.calls[0]?.inputs.length, PATIENCE).toBe(2);
    agent.drop();
    const { code, take } = await running;
    expect(code).toBe(1);
    expect(
      take.turns.map(({ extra }: any) => [extra.bot_audio_s, extra.playback.complete]),
    ).toEqual([
      [0.3, true],
      [0, false],
    ]);
  });

  it("fails when its tracker cannot be read, and could not run when its reports are refused", async () => {
    const agent = await startStandIn(HELLO);
    const { httpUrl } = await listen((_, response) => response.writeHead(401).end());
    const flags = ["--tracker", httpUrl, "--tracker-token", "s3cret", "--report-to", httpUrl];
    const { code, stdout, stderr, take } = await call(ONE_LINE, agent.url, flags);
    expect(take.failures).toEqual(["the tracker could not be read: status 401"]);
    expect({ code, stderr }).toEqual({
      code: 2,
      stderr: expect.stringContaining("2 of 2 reports were not delivered"),
    });
    expect(stdout + stderr + JSON.stringify(take)).not.toContain("s3cret");
  });
});
