import { describe, expect, it } from "vitest";
import { periodOfSavedReport, renderReport } from "../../report/index.js";
import { normalQuantile, studentQuantile } from "../../report/statistics.js";
import { against, call, reportOn, type Shape, slower, traffic } from "./traffic.js";

/** Compares two independent samples for each seed. */
async function overSeeds(seeds: number, before: Shape, after: Shape = before) {
  const reports = [];
  for (let seed = 0; seed < seeds; seed++) {
    reports.push(await against(traffic(2 * seed, before), traffic(2 * seed + 1, after)));
  }
  return reports;
}

const NO_ANSWER = { first_audio_ms: null, answer_ms: null };
const SLOW_DEEPGRAM: Shape = {
  change: (turn) => turn.tts_provider === "deepgram" && slower(turn, 500),
};

describe("two samples of the same traffic", () => {
  it.each<[string, Shape]>([
    ["ordinary calls", { calls: 150 }],
    [
      "long calls whose turns are nearly equal",
      { calls: 60, turnsPerCall: 25, callSpread: 0.6, turnSpread: 0.03, cacheHits: 0 },
    ],
    ["a few calls that go wholly unanswered", { calls: 100, turnsPerCall: 10, deadCalls: 0.03 }],
  ])("are called a regression for at most 2 seeds in 80: %s", async (_, shape) => {
    const verdicts = (await overSeeds(80, shape)).map(({ comparison }) => comparison.verdict);
    expect(verdicts.filter((verdict) => verdict === "no_regression").length).toBeGreaterThanOrEqual(
      78,
    );
  });
});

describe("a regression", () => {
  it("of one provider is reported and attributed for every seed", async () => {
    for (const { comparison, splits } of await overSeeds(20, {}, SLOW_DEEPGRAM)) {
      expect(comparison).toMatchObject({
        verdict: "regression",
        cause: { kind: "worse", dimension: "tts_provider", value: "deepgram" },
      });
      expect([splits[0]?.dimension, splits[0]?.rows[0]?.value]).toEqual([
        "tts_provider",
        "deepgram",
      ]);
    }
  });

  it("of a known size lies within its interval, and is blamed on no split if all share it", async () => {
    for (const { comparison } of await overSeeds(20, {}, { change: (turn) => slower(turn, 300) })) {
      expect(comparison).toMatchObject({ verdict: "regression", cause: null });
      expect(comparison.changes?.first_audio_p50.interval?.low).toBeLessThan(300);
      expect(comparison.changes?.first_audio_p50.interval?.high).toBeGreaterThan(300);
    }
  });

  it("is found in a provider too small to move the whole", async () => {
    const small = (waitMs: number) =>
      Array.from({ length: 40 }, (_, at) =>
        call([{ first_audio_ms: waitMs + at, answer_ms: waitMs + at, tts_provider: "rare" }]),
      );
    const { comparison } = await against(
      [...traffic(1), ...small(100)],
      [...traffic(1), ...small(400)],
    );
    expect(comparison.changes?.first_audio_p50.status).toBe("within_noise");
    expect(comparison).toMatchObject({ verdict: "regression", cause: { value: "rare" } });
    expect(comparison.reason).toContain("for TTS provider rare, though not over all turns");
  });

  it("is put down to a new version that has part of the traffic", async () => {
    const change = (turn: any) => turn.service_version === "1.1" && slower(turn, 600);
    const { comparison } = await against(
      traffic(1),
      traffic(2, { versions: ["1.0", "1.1"], change }),
    );
    expect(comparison.cause).toMatchObject({
      kind: "new",
      dimension: "service_version",
      value: "1.1",
    });
  });

  it("is not put down to a release that only came in the same week", async () => {
    const { comparison } = await against(
      traffic(1),
      traffic(2, { ...SLOW_DEEPGRAM, versions: ["1.1"] }),
    );
    expect(comparison.cause).toMatchObject({ dimension: "tts_provider", value: "deepgram" });
  });

  it("is put down to the mix when the cache stops hitting and nothing itself is slower", async () => {
    const { comparison } = await against(
      traffic(1, { cacheHits: 0.6 }),
      traffic(2, { cacheHits: 0.1 }),
    );
    expect(comparison.cause).toMatchObject({ kind: "mix", dimension: "cache", value: "miss" });
  });

  it("is found in the tail alone", async () => {
    const change: Shape["change"] = (turn, random) => random.chance(0.08) && slower(turn, 3000);
    const { comparison } = await against(traffic(1), traffic(2, { change }));
    expect(comparison.changes?.first_audio_p95.status).toBe("worse");
    expect(comparison.verdict).toBe("regression");
  });

  it.each(["unanswered", "abandoned"] as const)("includes a rise in %s turns", async (outcome) => {
    const change: Shape["change"] = (turn, random) =>
      turn.tts_provider === "azure" && random.chance(0.4) && { outcome, ...NO_ANSWER };
    const { comparison } = await against(traffic(1), traffic(2, { change }));
    expect(comparison.changes?.[outcome].status).toBe("worse");
    expect(comparison).toMatchObject({ verdict: "regression", cause: { value: "azure" } });
  });

  it("includes a period in which nothing at all was answered", async () => {
    const { comparison } = await against(traffic(1), traffic(2, { deadCalls: 1 }));
    expect(comparison).toMatchObject({
      verdict: "regression",
      reason: expect.stringMatching(/Unanswered.* to 100%/),
    });
  });
});

describe("no regression", () => {
  it("is the verdict on a speed-up, which is reported", async () => {
    const { comparison } = await against(
      traffic(1, { change: (turn) => slower(turn, 400) }),
      traffic(2),
    );
    expect(comparison).toMatchObject({
      verdict: "no_regression",
      reason: expect.stringContaining("fell"),
    });
  });

  it.each([
    [49, "no_regression"],
    [50, "regression"],
  ])("needs a sure change to stay small: %i ms is %s", async (byMs, verdict) => {
    const steady = (waitMs: number) => Array.from({ length: 100 }, () => call([waitMs]));
    expect((await against(steady(500), steady(500 + byMs))).comparison.verdict).toBe(verdict);
  });
});

describe("a comparison that cannot be made", () => {
  it.each<[string, Shape]>([
    ["few turns", { calls: 29, turnsPerCall: 1 }],
    ["many turns of few calls", { calls: 4, turnsPerCall: 200 }],
  ])("says that there are too few: %s", async (_, shape) => {
    const { comparison } = await against(traffic(1), traffic(2, shape));
    expect(comparison).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringMatching(/^Too few turns/),
    });
  });

  it("does not pass without a baseline, with an empty one, or without turns", async () => {
    const reports = [
      await reportOn(traffic(1)),
      await against([], traffic(1)),
      await against(traffic(1), []),
    ];
    expect(reports.map(({ comparison }) => `${comparison.verdict}: ${comparison.reason}`)).toEqual([
      "inconclusive: There is no baseline to compare with.",
      "inconclusive: The baseline has no turns from the server's vantage. No calls were found.",
      "inconclusive: This period has no turns from the server's vantage.",
    ]);
  });

  it("does not pass when more turns became unverified", async () => {
    const change: Shape["change"] = (_, random) =>
      random.chance(0.3) && { outcome: "unverified", ...NO_ANSWER };
    expect((await against(traffic(1), traffic(2, { change }))).comparison.verdict).toBe(
      "inconclusive",
    );
  });

  it("never sets one vantage against the other", async () => {
    const period = await reportOn(
      traffic(1, { change: () => ({ vantage: "caller" }), deadCalls: 0 }),
    );
    const { comparison } = await reportOn(traffic(2), { baseline: { file: "b", period } });
    expect(comparison).toMatchObject({ verdict: "inconclusive", changes: null });
  });
});

describe("a saved report", () => {
  it("gives the very comparison that its calls give", async () => {
    const [before, after] = [[...traffic(1)], [...traffic(2, SLOW_DEEPGRAM)]];
    const period = periodOfSavedReport(JSON.parse(renderReport(await reportOn(before), "json")));
    expect(await reportOn(after, { baseline: { file: "before.json", period } })).toEqual(
      await against(before, after),
    );
  });

  it("is refused, naming the field, if it is damaged", async () => {
    const saved = JSON.parse(renderReport(await reportOn(traffic(1)), "json"));
    expect(() => periodOfSavedReport({ ...saved, turns: -1 })).toThrow(
      "turns is missing or invalid",
    );
    expect(() => periodOfSavedReport({ ...saved, deadair_report: 2 })).toThrow(
      "deadair_report is 1",
    );
  });
});

describe("the approximations", () => {
  it("agree with tables of the normal and t distributions", () => {
    expect(normalQuantile(0.025)).toBeCloseTo(1.96, 2);
    expect(normalQuantile(0.0001)).toBeCloseTo(3.719, 2);
    expect(studentQuantile(3.0902, 4) / 7.173).toBeCloseTo(1, 1);
    expect(studentQuantile(3.0902, 30)).toBeCloseTo(3.385, 2);
  });
});
