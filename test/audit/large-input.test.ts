import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { judgeFiles } from "../../audit/judge-files.js";
import { createProgressBar } from "../../audit/progress.js";
import { mergeVerdicts } from "../../processor/model/verdict.js";
import { simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import { deadair, scratchDir } from "../support/cli.js";
import { expectCallToMatch } from "../support/expected.js";
import { jsonLines, saved } from "./run-audit.js";

/** Calls that overlap, so that each one's spans are spread over many lines. */
function overlappingCalls(count: number) {
  const calls = [...simulateCalls(count, { faultShare: 0.2 })];
  const spans = calls.flatMap(({ spans }) => spans).sort((left, right) => left.endMs - right.endMs);
  const batches = [];
  while (spans.length > 0) batches.push(toOtlpJson(spans.splice(0, 50)));
  return { calls, file: saved(jsonLines(batches)) };
}

async function judged(file: string, options: object) {
  const batches = [];
  for await (const verdicts of judgeFiles([file], options)) batches.push(verdicts);
  return mergeVerdicts(batches);
}

function useTempDir(dir: string) {
  for (const name of ["TMPDIR", "TEMP"]) vi.stubEnv(name, dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  return dir;
}

describe("evidence that goes to disk", () => {
  it("gives the same verdicts in the same order, and leaves no file behind", async () => {
    const { calls, file } = overlappingCalls(30);
    const dir = useTempDir(scratchDir());
    const spilled = await judged(file, { piecesInMemory: 70 });
    expect(spilled).toEqual(await judged(file, { piecesInMemory: Infinity }));
    for (const { expected } of calls) expectCallToMatch(spilled, expected);
    expect(readdirSync(dir)).toEqual([]);
  });

  it("needs a temporary folder only past the threshold, and says so if it has none", async () => {
    const { file } = overlappingCalls(3);
    useTempDir(join(scratchDir(), "absent"));
    expect((await judged(file, {})).calls).toHaveLength(3);
    await expect(judged(file, { piecesInMemory: 10 })).rejects.toThrow(/absent.*Set TMPDIR/);
  });
});

it("prints whole JSON when the output has had to wait on disk", async () => {
  const { calls, file } = overlappingCalls(150);
  const { stdout } = await deadair(["audit", "--format", "json", file]);
  expect(stdout.length).toBeGreaterThan(512 * 1024);
  const result = JSON.parse(stdout);
  for (const { expected } of calls) expectCallToMatch(result, expected);
});

describe("progress", () => {
  it("runs through reading and then judging, and never backwards", async () => {
    const seen: [string, number][] = [];
    await judged(overlappingCalls(40).file, {
      onProgress: (...step: [string, number]) => seen.push(step),
    });
    const done = seen.map(([stage, share]) => (stage === "Reading" ? share : 1 + share));
    expect(done).toEqual(done.toSorted((left, right) => left - right));
    expect(done[0]).toBeLessThan(1);
    expect(done.at(-1)).toBeCloseTo(2, 1);
  });

  function drawn(isTTY: boolean, timesMs: number[]) {
    const write = vi.fn();
    let nowMs = 0;
    const bar = createProgressBar({ isTTY, write }, () => nowMs);
    for (nowMs of timesMs) bar.show("Reading", 0.5);
    bar.clear();
    return write.mock.calls.flat();
  }

  it("is drawn on a terminal, not too often, and is wiped at the end", () => {
    expect(drawn(true, [300, 310])).toEqual([
      "\r\x1b[KReading [############------------] 50%",
      "\r\x1b[K",
    ]);
  });

  it("is not drawn in a pipe, or for a quick audit", () => {
    expect(drawn(false, [300])).toEqual([]);
    expect(drawn(true, [10])).toEqual([]);
  });
});
