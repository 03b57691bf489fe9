import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { readTraces } from "../../collector/otlp/traces.js";
import { DEFAULT_TOLERANCE_MS, judge } from "../../processor/judge.js";
import { findingsOf } from "../../processor/model/finding.js";
import {
  type PlainSpan,
  simulateCall,
  simulateCalls,
  toOtlpJson,
} from "../../simulator/simulate.js";
import { encodeTraces } from "../support/encode-otlp.js";
import { expectCallToMatch } from "../support/expected.js";

function judgeSpans(spans: readonly PlainSpan[]) {
  const batch = readTraces(encodeTraces(toOtlpJson(spans)), "protobuf", { questions: [] });
  expect(batch).toMatchObject({ accepted: spans.length, malformed: 0 });
  return judge(batch.evidence, { toleranceMs: DEFAULT_TOLERANCE_MS });
}

describe("simulated calls", () => {
  it.each([false, true])("are judged as their scripts say, with no gaps (work: %s)", (work) => {
    for (const call of simulateCalls(400, { faultShare: 0.2, work })) {
      const verdicts = judgeSpans(call.spans);
      expectCallToMatch(verdicts, call.expected);
      expect([...verdicts.gaps, ...verdicts.unbound_events]).toEqual([]);
    }
  });

  it("mix every trigger, kind of cache, delivery and moment that spans can show", () => {
    const calls = [...simulateCalls(150, { faultShare: 0.2 })];
    const { turns, moments, confirmations } = judgeSpans(calls.flatMap((call) => call.spans));
    const messages = turns.flatMap((turn) => turn.messages);
    const kinds = (values: unknown[]) => [...new Set(values.filter(Boolean))].sort().join(" ");

    expect(kinds(turns.map((turn) => turn.trigger))).toBe("dtmf greeting silence speech");
    expect(kinds(messages.map((message) => message.cache))).toBe("hit miss streamed");
    expect(kinds(messages.map((message) => message.role))).toBe("answer confirmation filler");
    expect(kinds(messages.map((message) => message.delivery))).toBe(
      "caller_left interrupted no_first_audio partial sent zero_playback",
    );
    expect(kinds(moments.map((moment) => moment.kind))).toBe(
      "barge_in failure silence_timeout suppressed_input",
    );
    expect(kinds(confirmations.map((asked) => asked.resolution))).toBe("confirmed declined");
  });

  it("have no findings when the share of faults is zero", () => {
    const spans = [...simulateCalls(100, { faultShare: 0 })].flatMap((call) => call.spans);
    const verdicts = judgeSpans(spans);
    expect(verdicts.calls).toHaveLength(100);
    expect(
      findingsOf(verdicts, () => undefined).filter((f) => f.delivery !== "interrupted"),
    ).toEqual([]);
  });

  it("can be scripted to say yes to a silent question", () => {
    const call = simulateCall({ question: "silent", turns: 3, agent: "teller" });
    expect(judgeSpans(call.spans)).toMatchObject({
      calls: [{ agent: "teller" }],
      confirmations: [{ confirmation_turn: 2, accepted_undelivered: true }],
    });
  });

  it("are by default those of release 0fa9d98, which the benchmarks compare with", () => {
    const requests = [...simulateCalls(200, { faultShare: 0.2 })].map(({ spans }) =>
      toOtlpJson(spans),
    );
    expect(createHash("sha256").update(JSON.stringify(requests)).digest("hex")).toBe(
      "f9172a125e464299cb2ba68080bda8802cd2fbbbfce767c6a3a260fb0f6e4e0a",
    );
  });

  it("repeat for one seed and differ between seeds", () => {
    expect(simulateCall({ seed: 7 })).toEqual(simulateCall({ seed: 7 }));
    expect(simulateCall({ seed: 8 }).traceId).not.toBe(simulateCall({ seed: 7 }).traceId);
  });
});
