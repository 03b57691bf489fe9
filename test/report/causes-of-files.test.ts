import { expect, it } from "vitest";
import { Random } from "../../simulator/random.js";
import { deadair, fileWith } from "../support/cli.js";
import { recording } from "../support/livekit/recordings.js";
import { describeNeeding, samplePath, samples } from "../support/needs.js";

/** A file with 40 copies of a recorded LiveKit call, each with its own trace. */
function callsLike(scenario: string): string {
  const { batches } = recording(scenario);
  const lines = batches.map((batch) => JSON.stringify(batch)).join("\n");
  const random = new Random(lines.length, 0);
  const { traceId } = batches[0].resourceSpans[0].scopeSpans[0].spans[0];
  return fileWith(
    Array.from({ length: 40 }, () => lines.replaceAll(traceId, random.hex(32))).join("\n"),
  );
}

async function reportOf(...args: string[]) {
  const { stdout, stderr } = await deadair(["report", ...args, "--format", "json"]);
  expect(stderr).toBe("");
  return { text: stdout, ...JSON.parse(stdout) };
}

it("finds a slower LiveKit tool through the command, against traces or their saved report", async () => {
  const [before, now] = [callsLike("healthy"), callsLike("slow_tool_4s")];
  const saved = fileWith((await reportOf(before)).text);
  for (const baseline of [before, saved]) {
    const { comparison, answer_ms, summary } = await reportOf(now, "--baseline", baseline);
    const [first] = comparison.causes;
    expect(first.kind).toBe("tool");
    expect(first.ms / (answer_ms.mean - comparison.baseline.answer_ms.mean)).toBeCloseTo(1, 1);
    expect(summary.text).toContain(`tool ${first.value} is`);
  }
}, 120_000);

it("finds a slower LiveKit model through the command", async () => {
  const { comparison } = await reportOf(callsLike("slow_llm"), "--baseline", callsLike("healthy"));
  expect(comparison.causes[0].kind).toBe("model");
}, 120_000);

describeNeeding([samples], "a tool that says 'one moment'", () => {
  it("counts towards the answer, and is where the wait went", async () => {
    const { answer_ms, answer_parts } = await reportOf(
      samplePath("cases/tool-says-one-moment.jsonl"),
    );
    expect(answer_ms.p50).toBeGreaterThan(9000);
    expect(answer_parts.stages_ms.tools).toBe(7697.1);
  });
});
