import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mergeVerdicts } from "../../processor/model/verdict.js";
import { summariesOf } from "../../processor/summary.js";
import {
  latencyOfStore,
  reportOfBatches,
  reportOfStore,
  weekUnlessGiven,
} from "../../report/index.js";
import { parseTimeMs, UnreadableTime } from "../../report/parse-time.js";
import { MAX_ROWS } from "../../report/summarise.js";
import { call, DAY_MS, reportOn, traffic, WEEK } from "./traffic.js";

describe("percentiles", () => {
  it("are those of a sorted list by nearest rank, overall and in each row of a split", async () => {
    const nearestRank = (waits: number[]) => {
      const sorted = waits.toSorted((a, b) => a - b);
      const at = (percent: number) =>
        sorted.find((_, index) => 100 * (index + 1) >= percent * sorted.length);
      return { n: sorted.length, p50: at(50), p90: at(90), p95: at(95), p99: at(99), max: at(100) };
    };
    const turn = fc.record({
      answer_ms: fc.oneof(fc.double({ min: 0, max: 60_000, noNaN: true }), fc.nat(9000)),
      tts_provider: fc.constantFrom("a", "b", null),
    });
    const property = fc.asyncProperty(
      fc.array(turn, { minLength: 1, maxLength: 200, size: "max" }),
      async (turns) => {
        const report = await reportOn([call(turns)]);
        expect(report.answer_ms).toMatchObject(nearestRank(turns.map((one) => one.answer_ms)));
        for (const row of report.splits.find(({ dimension }) => dimension === "tts_provider")
          ?.rows ?? []) {
          const own = turns.filter((one) => one.tts_provider === row.value);
          expect(row.answer_ms).toMatchObject(nearestRank(own.map((one) => one.answer_ms)));
        }
      },
    );
    await fc.assert(property, { seed: 6, numRuns: 60 });
  });

  it("stay exact when the columns have had to grow", async () => {
    const report = await reportOn([call(Array.from({ length: 5000 }, (_, at) => 5000 - at))]);
    expect(report.first_audio_ms).toEqual({
      n: 5000,
      p50: 2500,
      p90: 4500,
      p95: 4750,
      p99: 4950,
      max: 5000,
      mean: 2500.5,
    });
  });

  it("are null, not zero, without samples, and the turns still stand beside them", async () => {
    const report = await reportOn([
      call([{ outcome: "unanswered" }, { outcome: "unverified", invalid_waits: 2 }]),
    ]);
    expect(report).toMatchObject({
      turns: 2,
      no_audio: 2,
      no_answer: 2,
      invalid_waits: 2,
      answer_ms: { n: 0, p50: null },
    });
  });
});

describe("which turns count", () => {
  const bothSides = [
    call([
      100,
      { vantage: "caller", first_audio_ms: 900 },
      { vantage: "caller", first_audio_ms: 950 },
    ]),
  ];

  it("keeps the vantages apart, and prefers the server's", async () => {
    const report = await reportOn(bothSides);
    expect(report).toMatchObject({ vantage: "server", turns: 1, first_audio_ms: { max: 100 } });
    expect(report.scope).toContain("leave out end-of-speech detection");
    expect(report.splits.at(-1)?.rows.map((row) => [row.value, row.first_audio_ms.p50])).toEqual([
      ["server", 100],
      ["caller", 900],
    ]);
    expect(await reportOn(bothSides, { vantage: "caller" })).toMatchObject({
      turns: 2,
      first_audio_ms: { p50: 900 },
    });
  });

  it("takes speech and keypad turns, and no greeting or silence timeout", async () => {
    const turns = ["speech", "dtmf", "greeting", "silence"].map((trigger) => ({ trigger }));
    expect((await reportOn([call(turns)])).turns).toBe(2);
  });

  it("leaves out synthetic calls unless asked, but never a recorded run", async () => {
    const calls = [
      call([1]),
      call([2], { synthetic: true }),
      call([3], { synthetic: true, trace_id: null }),
    ];
    expect(await reportOn(calls)).toMatchObject({
      turns: 2,
      synthetic_calls: { included: 1, left_out: 1 },
    });
    expect(await reportOn(calls, { includeSynthetic: true })).toMatchObject({ turns: 3 });
  });

  it("tells calls apart by conversation and trace together", async () => {
    const batch = mergeVerdicts([
      call([1], { conversation_id: "again", agent: "a" }),
      call([2], { conversation_id: "again", agent: "b" }),
      call([3], { trace_id: null, agent: "b" }),
      call([4], { trace_id: null, agent: "a" }),
    ]);
    expect(await reportOn([batch], { agent: "b" })).toMatchObject({
      calls: 2,
      answer_ms: { p50: 2, max: 3 },
      agents: ["a", "b"],
    });
  });

  it("goes by when the call began, with the range before as the baseline", async () => {
    const starts = [
      WEEK.fromMs - 7 * DAY_MS - 1,
      WEEK.fromMs - 1,
      WEEK.fromMs,
      WEEK.toMs - 1,
      WEEK.toMs,
    ];
    const report = await reportOfBatches(
      starts.map((at_ms) => call([1, 2], { at_ms })),
      WEEK,
    );
    expect(report).toMatchObject({
      calls: 2,
      turns: 4,
      comparison: { baseline: { calls: 1, from: "2026-03-02T00:00:00.000Z" } },
    });
  });

  it("bounds a split's rows, and still accounts for every turn", async () => {
    const turns = Array.from({ length: 70_000 }, (_, at) => ({ tts_model: `model ${at}` }));
    const split = (await reportOn([call(turns)])).splits.find(
      ({ dimension }) => dimension === "tts_model",
    );
    expect([split?.rows.length, split?.other_turns]).toEqual([MAX_ROWS, 70_000 - MAX_ROWS]);
  });
});

describe("objectives", () => {
  const abandoned = (abandoned_after_ms: number) => ({ outcome: "abandoned", abandoned_after_ms });
  const quick = (count: number) => Array<number>(count).fill(100);

  it("count unanswered turns and late abandonment as misses, and excuse early abandonment", async () => {
    const fillerOnly = { outcome: "unanswered", first_audio_ms: 300 };
    const turns = [
      2000,
      2001,
      { outcome: "unanswered" },
      fillerOnly,
      abandoned(2000),
      abandoned(5000),
      abandoned(9000),
    ];
    expect((await reportOn([call(turns)])).objectives).toMatchObject({
      first_audio: { within: 2, missed: 4, excused: 1 },
      answer: { within: 2, missed: 3, excused: 2 },
    });
  });

  it("do not count a filler at an untrusted time as a miss of first audio", async () => {
    const turns = [{ outcome: "unanswered", invalid_waits: 1 }];
    expect((await reportOn([call(turns)])).objectives).toMatchObject({
      first_audio: { missed: 0, unverified: 1 },
      answer: { missed: 1 },
    });
  });

  it.each([
    ["met", 0.5, [...quick(39), 9000]],
    ["met", 0, [...quick(19), 9000]],
    ["missed", -1, [...quick(18), 9000, 9000]],
    ["unverified", -1, [...quick(18), 9000, { outcome: "unverified" }]],
    ["no_turns", null, []],
  ])("are %s with %s of the budget left", async (status, budget_left, turns) => {
    expect((await reportOn([call(turns)])).objectives.answer).toMatchObject({
      status,
      budget_left,
    });
  });
});

describe("the rest of a report", () => {
  it("counts confirmations and events, by call too", async () => {
    const busy = call([{ messages: [{ delivery: "zero_playback" }, { delivery: "sent" }] }]);
    const of = (fields: object): any => ({ ...busy.calls[0], ...fields });
    const moments = [
      ["barge_in", "accepted"],
      ["barge_in", "accepted"],
      ["barge_in", "ignored"],
      ["failure", "synthesis"],
      ["suppressed_input", null],
      ["suppressed_input", "question_pending"],
    ].map(([kind, detail]) => of({ kind, detail }));
    const confirmations = [of({ delivery: "zero_playback", accepted_undelivered: true })];
    expect(await reportOn([{ ...busy, moments, confirmations }, call([1])])).toMatchObject({
      confirmations: { zero_playback: 1, sent: 0 },
      accepted_undelivered: 1,
      rates: {
        barge_in: { count: 2, calls: 1, share_of_calls: 0.5 },
        silence_timeout: { count: 0 },
        silent_message: { count: 1 },
        failure: { count: 1 },
        suppressed_while_question_pending: { count: 1 },
      },
    });
  });

  it("gives no rates for calls without spans", async () => {
    expect((await reportOn([call([1], { trace_id: null })])).rates).toBeNull();
  });

  it("links the ten slowest turns, one that the caller gave up on included", async () => {
    const turns = [
      ...Array.from({ length: 20 }, (_, at) => at),
      { outcome: "abandoned", abandoned_after_ms: 50 },
    ];
    const { slowest_turns } = await reportOn([call(turns, { trace_id: "ab" })], {
      baseUrl: "https://d.example/",
    });
    expect(slowest_turns.map((turn) => turn.waited_ms)).toEqual([
      50, 19, 18, 17, 16, 15, 14, 13, 12, 11,
    ]);
    expect(slowest_turns[0]?.url).toBe("https://d.example/calls/ab#turn-21");
  });

  it("places each turn in one step and one bin, and leaves a quiet step without figures", async () => {
    const calls = [call([250, 251]), call([20_000], { at_ms: WEEK.toMs - 1 })];
    const { series, distribution } = await latencyOfStore(
      {
        async *scanSummaries() {
          yield* calls.map(summariesOf);
        },
      },
      WEEK,
    );
    expect(series.points.map((point) => point.answer_ms.max)).toEqual([
      251,
      ...Array(26).fill(null),
      20_000,
    ]);
    expect(
      distribution.filter((bin) => bin.answer > 0).map((bin) => [bin.up_to_ms, bin.answer]),
    ).toEqual([
      [250, 1],
      [500, 1],
      [null, 1],
    ]);
  });

  it("lets other work run meanwhile, and stops reading once it is not wanted", async () => {
    const stop = new AbortController();
    let batches = 0;
    const store = {
      findings: () => Promise.reject(),
      async *scanSummaries() {
        setImmediate(() => stop.abort());
        for (const batch of traffic(1, { calls: 20_000 })) {
          batches += 1;
          yield summariesOf(batch);
        }
      },
    };
    await expect(reportOfStore(store, WEEK, { signal: stop.signal })).rejects.toThrow("aborted");
    expect(batches).toBeLessThan(20_000);
  });
});

describe("ranges", () => {
  it.each([
    ["2026-03-09", Date.UTC(2026, 2, 9)],
    ["2026-03-09T10:30", Date.UTC(2026, 2, 9, 10, 30)],
    ["2026-03-09 10:30:15.5+0200", Date.UTC(2026, 2, 9, 8, 30, 15, 500)],
    ["2026-02-30", null],
    ["2026-03-09T25:00", null],
    ["03/09/2026", null],
    ["", null],
  ])("reads %j as %s", (text, atMs) => {
    const read = () => parseTimeMs(text, WEEK.toMs);
    if (atMs === null) expect(read).toThrow(UnreadableTime);
    else expect(read()).toBe(atMs);
  });

  it("default to the last seven days, and cannot be empty", () => {
    expect(weekUnlessGiven({}, WEEK.toMs)).toEqual(WEEK);
    expect(() => weekUnlessGiven({ fromMs: WEEK.toMs }, WEEK.toMs)).toThrow(RangeError);
  });
});
