import fc from "fast-check";
import { expect, it } from "vitest";
import { mistakesIn, worstWaitErrorMs } from "../../../examples/check.js";
import { judge } from "../../../processor/judge.js";
import type { Evidence } from "../../../processor/model/evidence.js";
import { needsReview } from "../../../processor/model/finding.js";
import { evidenceOf } from "../../support/livekit/recordings.js";
import { batchesOf, only, RECORDINGS } from "../../support/pipecat/recordings.js";
import { cutAndUncut } from "../../support/uncut.js";
import { Kept } from "../publish/kept.js";

function judged(batches: any[], confirmTools: string[] = []) {
  const verdicts = judge(evidenceOf(batches), { confirmTools });
  const findings = verdicts.confirmations.filter(needsReview).map(() => ({ role: "confirmation" }));
  return { ...verdicts, findings };
}

it.each(RECORDINGS.map((one) => [one.truth.scenario, one.truth.guard, one] as const))(
  "judges %s, with the guard %s, as the speaker's record says",
  (scenario, _, { truth, batches, isStreaming }) => {
    const verdicts = judged(batches);
    expect(mistakesIn(truth, verdicts, isStreaming)).toEqual([]);
    expect(judged(batches, ["transfer_money"])).toEqual(verdicts);
    if (scenario !== "output_lost") expect(worstWaitErrorMs(truth, verdicts)).toBeLessThan(100);
  },
);

it("splits the wait for a slow tool, and counts what was made and sent", () => {
  const { calls, turns } = judged(batchesOf("slow_tool"));
  expect(calls).toMatchObject([{ framework: "pipecat", call_id: expect.any(String) }]);
  expect(turns[1]).toMatchObject({
    tools: [{ name: "lookup_payee", outcome: "succeeded" }],
    messages: [{ role: "filler" }, { role: "confirmation", generated_bytes: 123_840 }],
  });
  expect(turns[1].answer_stages_ms?.tools).toBeGreaterThanOrEqual(2000);
  expect(turns[1].answer_stages_ms?.model).toBeGreaterThanOrEqual(400);
});

it("shows a tool that only refused as not run", () => {
  const { turns } = judged(batchesOf("tts_empty", "on"));
  expect(turns.flatMap(({ tools }) => tools.map(({ outcome }) => outcome))).toEqual([
    "succeeded",
    "not_run",
    "succeeded",
  ]);
});

it.each([
  ["agent turn", "missing_turn"],
  ["agent message", "turn_without_speech"],
])("neither clears nor pages a yes when a question's %s is lost", (name, gap) => {
  const { turns } = judged(batchesOf("healthy"));
  const isLost = (span: any) =>
    span.name === name && [span.spanId, span.parentSpanId].includes(turns[1].id);
  const { confirmations, gaps } = judged(only(batchesOf("healthy"), (span) => !isLost(span)));
  expect(confirmations).toMatchObject([
    { delivery: "unverified", resolution: "confirmed", accepted_undelivered: false },
  ]);
  expect(gaps.map(({ kind }) => kind)).toContain(gap);
});

/** Recorded calls one after another, as one call. */
function spliced(parts: Evidence[][]): Evidence[] {
  const origin = { ...parts[0][0].origin, conversationId: "c1" };
  let turnsBefore = 0;
  return parts.flatMap((part, position) => {
    const isOncePerCall = ({ kind, index }: any) =>
      kind === "root" || kind === "heartbeat" || (index === null && position > 0);
    const pieces = part.filter((piece) => !isOncePerCall(piece)) as any[];
    const startMs = Math.floor(Math.min(...pieces.map(({ atMs }) => atMs)));
    const shiftMs = 1_800_000_000_000 + position * 40_000 - startMs;
    const move = (key: string, value: any) => {
      if (value === null) return value;
      if (/^(at|end|.*At)Ms$/.test(key) && typeof value === "number") return value + shiftMs;
      if (key === "index") return value + turnsBefore;
      return key === "id" || key === "parentId" ? `${position}-${value}` : value;
    };
    const moved = pieces.map((piece) => ({
      ...Object.fromEntries(Object.entries(piece).map(([key, value]) => [key, move(key, value)])),
      origin,
    })) as any[];
    turnsBefore = Math.max(...moved.map(({ index }) => index ?? 0));
    return moved;
  });
}

it("judges a long call alike uncut, in blocks, and as its spans arrive", () => {
  const calls = RECORDINGS.map(({ batches }) => evidenceOf(batches));
  let allCuts = 0;
  const parts = fc.array(fc.constantFrom(...calls), { minLength: 4, maxLength: 8 });
  const property = fc.property(parts, fc.integer({ min: 1, max: 9 }), (plan, step) => {
    const evidence = spliced(plan);
    const { cut, uncut, cuts } = cutAndUncut(evidence);
    expect(cut).toEqual(uncut);
    allCuts += cuts;
    const kept = new Kept({});
    for (let at = 0; at < evidence.length; at += step) {
      kept.add(evidence.slice(at, at + step), at).judge(at - step);
      if (at % 35 === 0) kept.leaveMemory();
    }
    kept.judge(Infinity, true);
    expect(kept.verdicts).toEqual(judge(evidence));
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
  expect(allCuts).toBeGreaterThan(60);
});
