import { describe, expect, it } from "vitest";
import type { Verdicts } from "../../processor/model/verdict.js";
import { type ReportOptions, renderReport, reportOfBatches } from "../../report/index.js";
import { call, DAY_MS, reportOn, WEEK, WEEK_START_MS } from "./traffic.js";

const onDay = (day: number) => ({ at_ms: WEEK_START_MS + day * DAY_MS });
const ordinary = (day: number) => Array.from({ length: 40 }, () => call([1000], onDay(day)));

function withFinding(day: number): Verdicts {
  const verdicts = call([9000], onDay(day));
  const confirmation: any = {
    ...verdicts.calls[0],
    delivery: "no_first_audio",
    accepted_undelivered: true,
  };
  return { ...verdicts, confirmations: [confirmation] };
}

describe("past retention", () => {
  const retainedFrom = (day: number, calls: Verdicts[]) =>
    reportOfBatches(calls, WEEK, { retainedFromMs: onDay(day).at_ms });

  it("calls kept for their findings give a warning, and no waits", async () => {
    const report = await retainedFrom(3, [withFinding(0), withFinding(1), ...ordinary(4)]);
    expect(report).toMatchObject({ turns: 40, answer_ms: { max: 1000 }, accepted_undelivered: 2 });
    expect(report.warnings[0]).toMatch(
      /^This period reaches past retention.* 2026-03-12 UTC.*\(2 calls\)/,
    );
    expect(renderReport(report, "html")).toContain("reaches past retention");
  });

  it("they are no baseline, against which any week would pass", async () => {
    const kept = Array.from({ length: 40 }, () => withFinding(-3));
    const { comparison, warnings } = await retainedFrom(0, [...kept, ...ordinary(1)]);
    expect(comparison).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringContaining("Retention keeps calls from 2026-03-09"),
    });
    expect(warnings).toEqual([expect.stringMatching(/^The baseline reaches past retention/)]);
  });

  it("old calls that arrived late all count", async () => {
    expect((await retainedFrom(9, [withFinding(0.99), ...ordinary(1), withFinding(2)])).turns).toBe(
      42,
    );
  });

  it("is not mentioned for a range within it", async () => {
    expect((await retainedFrom(-7, ordinary(1))).warnings).toEqual([]);
  });
});

it.each<[string, Verdicts[], ReportOptions]>([
  ["No calls were found.", [], {}],
  ["No call began in that period; 1 call began outside it.", [call([1], onDay(9))], {}],
  ["Agent bnak has no calls. These do: bank.", [call([1])], { agent: "bnak" }],
  ["Release 2 has no calls. No call has a service.version.", [call([1])], { serviceVersion: "2" }],
  ["Every call is of release 1,", [call([1], { service_version: "1" })], { baselineVersion: "1" }],
  ["There are only synthetic calls (1)", [call([1], { synthetic: true })], {}],
  ["Only the server's vantage has any: 1 turn.", [call([1])], { vantage: "caller" }],
  ["No caller spoke or pressed a key in the 1 call", [call([{ trigger: "greeting" }])], {}],
  ["Retention keeps calls from 2026-03-18", [], { retainedFromMs: onDay(9).at_ms }],
])("an empty result says: %s", async (reason, calls, options) => {
  const { empty_reason, summary } = await reportOfBatches(calls, WEEK, options);
  expect(empty_reason).toContain(reason);
  expect(summary.text).toContain(reason);
});

it("ranks unanswered turns among the slowest, by how long the silence lasted", async () => {
  const after = (seconds: number) => WEEK_START_MS + seconds * 1000;
  const silent = { outcome: "unanswered", input_ended_at_ms: after(1), ended_at_ms: after(2) };
  const { slowest_turns } = await reportOn([
    call(Array(12).fill(5000)),
    call([silent, { answer_ms: 500, input_started_at_ms: after(41) }]),
    call([silent], { ended_at_ms: after(46) }),
  ]);
  expect(slowest_turns.slice(0, 3)).toMatchObject([
    { outcome: "unanswered", waited_ms: 45_000 },
    { outcome: "unanswered", waited_ms: 40_000 },
    { outcome: "answered", waited_ms: 5000 },
  ]);
});
