import { describe, expect, it } from "vitest";
import { encodeStanding } from "../../caller/canary.js";
import { readParsedTraces } from "../../collector/otlp/traces.js";
import { MAX_SCENARIOS, OVERFLOW } from "../../metrics/labels.js";
import { UNSCHEDULED_RESULT_MS } from "../../metrics/test-calls.js";
import { CoverageTally, describeCoverage } from "../../processor/coverage.js";
import { type Standing, type TestCall, testCallCounts } from "../../processor/model/test-call.js";
import { EPOCH_MS } from "../support/call.js";
import { startMetrics } from "./harness.js";

function watch() {
  const clock = { nowMs: EPOCH_MS };
  const { shelf, value } = startMetrics({ now: () => clock.nowMs });
  const tally = new CoverageTally();
  function tell(result: Standing["result"], everyMs: number | null, scenario = "refusal") {
    const { evidence } = readParsedTraces(encodeStanding("bank", scenario, { result, everyMs }));
    for (const count of testCallCounts(evidence[0] as TestCall, clock.nowMs)) tally.add(count);
    shelf.coverage = tally.counts;
  }
  const due = (labels = {}) => value("test_call_due_timestamp_seconds", labels);
  return { clock, shelf, tell, value, due };
}

describe("a test call's gauges", () => {
  it("take the result of a take by hand, and keep the schedule", async () => {
    const { clock, tell, value, due } = watch();
    tell("failed", 600_000);
    clock.nowMs += 1000;
    tell("passed", null);
    expect(await value("test_call_result", { result: "passed" })).toBe(1);
    expect(await value("test_call_result")).toBe(1);
    expect(await due()).toBe(EPOCH_MS / 1000 + 600);
  });

  it("lapse after a day only where there is no schedule", async () => {
    const { clock, tell, value, due } = watch();
    tell("failed", 600_000);
    tell("failed", null, "by hand");
    clock.nowMs += UNSCHEDULED_RESULT_MS - 1;
    expect(await value("test_call_result")).toBe(2);
    expect(await due({ scenario: "by hand" })).toBeUndefined();
    clock.nowMs += 1;
    expect(await value("test_call_result")).toBe(1);
    expect(await value("test_call_result", { scenario: "refusal" })).toBe(1);
  });

  it("do not get a retired schedule back from a take by hand", async () => {
    const { tell, value, due } = watch();
    tell("failed", 600_000);
    tell("retired", null);
    expect(await value("test_call_result")).toBeUndefined();
    tell("passed", null);
    expect([await value("test_call_result"), await due()]).toEqual([1, undefined]);
  });

  it("share one label past the limit, which hides no failure and no lateness", async () => {
    const { tell, value, due } = watch();
    for (let n = 0; n < MAX_SCENARIOS; n++) tell("passed", 600_000, `early ${n}`);
    tell("passed", 600_000, "late 1");
    tell("failed", 60_000, "late 2");
    tell("passed", 900_000, "late 3");
    expect(await value("test_call_result", { scenario: OVERFLOW, result: "failed" })).toBe(1);
    expect(await due({ scenario: OVERFLOW })).toBe(EPOCH_MS / 1000 + 60);
    expect(await value("test_call_interval_seconds")).toBe(MAX_SCENARIOS * 600 + 60);
  });

  it("do not make an agent that has sent no calls look connected", async () => {
    const { shelf, tell, value } = watch();
    tell("could_not_run", 600_000);
    expect(describeCoverage(shelf.coverage)).toEqual([]);
    expect(await value("calls_total", { agent: "bank" })).toBeUndefined();
  });

  it.each([
    ["result", "refusal", { result: "fine", everyMs: null }],
    ["every_ms", "refusal", { result: "passed", everyMs: -1 }],
    ["every_ms", "refusal", { result: "passed", everyMs: "Infinity" }],
    ["scenario", "", { result: "passed", everyMs: null }],
  ])("are not fed by a span with a bad %s", (key, scenario, standing) => {
    expect(readParsedTraces(encodeStanding("bank", scenario, standing as Standing))).toMatchObject({
      evidence: [],
      problem: expect.stringContaining(`deadair.test.${key}`),
    });
  });
});
