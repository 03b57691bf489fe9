import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { type SimulationOptions, simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { deadair, scratchDir } from "../support/cli.js";
import { describeNeeding, samplePath, samples } from "../support/needs.js";
import { startPostgres } from "../support/programs/index.js";
import { postgres } from "../support/programs/needs.js";
import { conversation } from "../support/recorded.js";
import { startServer } from "../support/server.js";

const DAY_MS = 86_400_000;

function save(content: string | Buffer | object, name = "file.json") {
  const path = join(scratchDir(), name);
  const isRaw = typeof content === "string" || Buffer.isBuffer(content);
  writeFileSync(path, isRaw ? content : JSON.stringify(content));
  return path;
}

/** Sixty calls for each of two providers. */
function spans(seed: number, slowness = 1, options: SimulationOptions = {}) {
  const calls = [
    ...simulateCalls(60, { turns: 5, seed, ttsProvider: "steady", ...options }),
    ...simulateCalls(60, {
      turns: 5,
      seed: seed + 100,
      ttsProvider: "other",
      slowness,
      ...options,
    }),
  ];
  return toOtlpJson(calls.flatMap((call) => call.spans));
}

async function report(...args: string[]) {
  const result = await deadair(["report", "--format", "json", ...args]);
  return { ...result, json: result.stdout ? JSON.parse(result.stdout) : null };
}

describeNeeding([samples], "the recorded Northgate run", () => {
  it("has 20 first-audio waits of up to 6,107.7 ms, and 5 of 25 turns without audio", async () => {
    const { json } = await report(samplePath("recordings/northgate-dispute/results.json"));
    expect(json).toMatchObject({
      vantage: "caller",
      turns: 25,
      no_audio: 5,
      first_audio_ms: { n: 20, p99: 6107.7, max: 6107.7 },
      confirmations: { no_first_audio: 2, turn_had_audio: 8 },
    });
  });
});

describe("deadair report --fail-on-regression", () => {
  it("fails on a slowed provider and names it, alike for calls and a saved report", async () => {
    const [before, after] = [save(spans(1)), save(spans(2, 2.5))];
    // As Windows PowerShell would save it.
    const saved = save(Buffer.from(`\uFEFF${(await report(before)).stdout}`, "utf16le"));
    const fromCalls = await report(after, "--baseline", before, "--fail-on-regression");
    const fromSaved = await report(after, "--baseline", saved, "--fail-on-regression");
    expect(fromCalls).toMatchObject({ code: 1, stderr: expect.stringContaining("regression: ") });
    expect(fromCalls.json.comparison.cause).toMatchObject({
      dimension: "tts_provider",
      value: "other",
    });
    expect(fromSaved).toEqual(fromCalls);
  });

  it("passes another sample of the same traffic", async () => {
    const result = await report(
      save(spans(2)),
      "--baseline",
      save(spans(1)),
      "--fail-on-regression",
    );
    expect(result).toMatchObject({
      code: 0,
      stderr: "",
      json: { comparison: { verdict: "no_regression" } },
    });
  });

  it("fails with nothing to compare, which without the flag is no failure", async () => {
    const run = save({ synthetic: true, conversations: [conversation()] });
    const plain = await report(run, "--objective", "wait=answer,within=6.5s,target=90%");
    expect(plain).toMatchObject({
      code: 0,
      json: { calls: 1, objectives: { answer: { threshold_ms: 6500, target: 0.9 } } },
    });
    expect(await report(run, "--fail-on-regression")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no baseline"),
    });
  });
});

describe("deadair report on a store", () => {
  /** A server that has judged last week's calls, and this week's slower ones. */
  async function serverWithTwoWeeks() {
    const server = await startServer(["--data", scratchDir()]);
    onTestFinished(async () => void (await server.stop()));
    const thisWeek = spans(2, 2.5, { startMs: Date.now() - 2 * DAY_MS });
    await server.send(spans(1, 1, { startMs: Date.now() - 9 * DAY_MS }));
    await server.send(thisWeek);
    const ofFile = (await report(save(thisWeek))).json;
    const expected = {
      calls: 120,
      turns: ofFile.turns,
      answer_ms: ofFile.answer_ms,
      confirmations: ofFile.confirmations,
      comparison: { verdict: "regression", baseline: { calls: 120 }, cause: { value: "other" } },
    };
    await expect
      .poll(async () => (await report("--data", server.dataDir)).json, {
        timeout: 60_000,
        interval: 500,
      })
      .toMatchObject(expected);
    return { server, expected };
  }

  it("reads a running server's folder as it reads files, against the week before", async () => {
    const { server } = await serverWithTwoWeeks();
    const { json } = await report("--data", server.dataDir, "--public-url", server.url);
    expect((await fetch(json.slowest_turns[0].url)).status).toBe(200);
  });

  describeNeeding([postgres], "in PostgreSQL", () => {
    it("gives the same figures", async () => {
      const { server, expected } = await serverWithTwoWeeks();
      const database = await startPostgres();
      onTestFinished(() => database.close());
      await server.stop();
      await deadair(["migrate", "--data", server.dataDir, "--postgres", database.url]);
      expect((await report("--postgres", database.url)).json).toMatchObject(expected);
    });
  });
});

describe("bad input to deadair report", () => {
  const run = () => save({ build: "bank", conversations: [conversation()] });

  it.each<[string, () => string[], RegExp]>([
    ["a date that does not exist", () => ["--from", "2026-02-30"], /--from.*2026-02-30/],
    [
      "a backwards range",
      () => [run(), "--from", "2026-03-09", "--to", "2026-03-02"],
      /from \(2026-03-09.*earlier/,
    ],
    ["an unknown vantage", () => ["--vantage", "both"], /--vantage.*server, caller/],
    ["an unknown agent", () => [run(), "--agent", "bnak"], /--agent bnak.*These do: bank/],
    ["a target without its sign", () => ["--objective", "wait=answer,target=0.95"], /% sign/],
    ["an objective for no wait", () => ["--objective", "within=2s"], /wait=first_audio/],
    ["two sources", () => [run(), "--data", scratchDir()], /only one/],
    ["a folder with no store", () => ["--data", join(scratchDir(), "nowhere")], /nowhere/],
    [
      "a missing baseline",
      () => [run(), "--baseline", "gone.json"],
      /--baseline gone.json: no such file/,
    ],
    [
      "a baseline on standard input",
      () => [run(), "--baseline", "-"],
      /--baseline.*standard input/,
    ],
    ["an ambiguous time", () => ["--from", "202612231000"], /--from.*ambiguous/],
    ["an unknown gate", () => ["--fail-on", "regression,slow"], /--fail-on.*objective, finding/],
    ["an empty list of gates", () => ["--fail-on", ""], /--fail-on.*objective, finding/],
    ["a baseline release alone", () => [run(), "--baseline-version", "1"], /--service-version/],
    [
      "a release against itself",
      () => [run(), "--service-version", "1", "--baseline-version", "1"],
      /another release/,
    ],
    ["two baselines", () => [run(), "--baseline", run(), "--baseline-version", "1"], /not both/],
    ["a token with no server", () => [run(), "--token", "secret"], /--token needs --url/],
    ["a page as baseline", () => [run(), "--baseline", save("<!doctype html>")], /--format json/],
    [
      "a cut-off baseline",
      () => [run(), "--baseline", save('{"deadair_report": 1, "tu')],
      /not valid JSON/,
    ],
  ])("exits 2 with one line for %s", async (_, args, message) => {
    const { code, stdout, stderr } = await report(...args());
    expect({ code, stdout, lines: stderr.trimEnd().split("\n").length }).toEqual({
      code: 2,
      stdout: "",
      lines: 1,
    });
    expect(stderr).toMatch(message);
  });
});
