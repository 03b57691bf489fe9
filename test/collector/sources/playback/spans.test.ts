import { describe, expect, it } from "vitest";
import { readParsedTraces, readTraces } from "../../../../collector/otlp/traces.js";
import { encodeTraces } from "../../../support/encode-otlp.js";
import { FIGURES, request, SEGMENT, spanOf } from "./support.js";

const read = (body: unknown): any => readParsedTraces(body).evidence[0];

describe("a caller's span", () => {
  it("gives back what the meter measured, from JSON and from protobuf, outside the call's trace", () => {
    const report = read(request({}, true));
    expect(report).toMatchObject({
      ...FIGURES,
      kind: "caller-report",
      atMs: null,
      trusted: true,
      clientBuild: "web-1.2+abc",
      bytesPerSecond: 32_000,
      origin: { conversationId: "c1", traceId: null, agent: null, synthetic: true },
    });
    expect(readTraces(encodeTraces(request({}, true)), "protobuf").evidence).toEqual([report]);
  });

  it("counts one byte a sample at 8 kHz", () => {
    expect(read(request({ sampleRate: 8000 })).bytesPerSecond).toBe(8000);
  });

  it("has one id when it is sent again, and another when its figures differ", () => {
    const resent = request();
    spanOf(resent).spanId = "f".repeat(16);
    expect(read(resent).id).toBe(read(request()).id);
    expect(read(request({ underruns: 0 })).id).not.toBe(read(request()).id);
  });

  it("keeps no words, wherever a sender puts them", () => {
    const body = request({ build: "my card is 4111" });
    spanOf(body).attributes.push({ key: "deadair.caller.text", value: { stringValue: "my card" } });
    expect(read(body).clientBuild).toBeNull();
    expect(JSON.stringify(read(body))).not.toContain("card");
  });

  it.each([
    [{ conversationId: "" }, "has no rasa.conversation.id"],
    [{ sequence: 1e6 }, "deadair.caller.sequence is missing"],
    [{ complete: "my card" }, "deadair.caller.complete is missing"],
    [{ underruns: null }, "deadair.caller.underruns is missing"],
    [{ sampleRate: 16 }, "deadair.caller.sample_rate is missing"],
    [{ endedMs: Date.UTC(2026, 0) }, "deadair.caller.ended_ms is missing"],
    [{ inputStartedMs: 2001 }, "out of order"],
    [{ nextInputStartedMs: 1999 }, "out of order"],
    [{ nextInputStartedMs: 6001 }, "out of order"],
    [{ stretches: [{ startedMs: 2, endedMs: 1 }] }, "ends before it starts"],
    [{ segments: [] }, "first_audio_ms exactly when"],
    [{ firstAudibleMs: null }, "first_audible_ms exactly when"],
    [{ segments: [{ ...SEGMENT, playedMs: 502 }] }, "cannot have played"],
    [{ segments: [{ ...SEGMENT, finishedMs: null }] }, "cannot have played"],
    [{ segments: [{ ...SEGMENT, soundedMs: 3301 }] }, "cannot have played"],
  ])("is malformed with %j", (changes: any, problem) => {
    const batch = readParsedTraces(request(changes));
    expect(batch).toMatchObject({
      evidence: [],
      malformed: 1,
      problem: expect.stringContaining(problem),
    });
    expect(batch.problem).not.toContain("card");
  });

  it("is malformed when its arrays differ in length", () => {
    const body = request();
    spanOf(body)
      .attributes.find(({ key }: any) => key.endsWith(".cut"))
      .value.arrayValue.values.pop();
    expect(readParsedTraces(body).problem).toContain("segments.* arrays differ");
  });
});
