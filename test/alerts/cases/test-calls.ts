import { METRICS } from "../../../metrics/catalogue.js";
import { TEST_RESULTS, type TestResult } from "../../../processor/model/test-call.js";
import { BANK, type Case, during, flat, series, type Values } from "../promtool.js";

const REFUSAL = { ...BANK, scenario: "refusal" };

const results = (latest: (minute: number) => TestResult | null, labels = {}) =>
  TEST_RESULTS.flatMap((result) =>
    series(METRICS.testCallResult, { ...REFUSAL, ...labels, result }, (minute) =>
      latest(minute) === null ? null : Number(latest(minute) === result),
    ),
  );

function failed(): Case[] {
  const failsOnce = results((minute) => (minute >= 10 && minute < 20 ? "failed" : "passed"));
  const firing = { ...REFUSAL, result: "failed" };
  return [
    { title: "it has only passed", series: failsOnce, at: 9, fires: [] },
    { title: "its first failure", series: failsOnce, at: 10, fires: [firing] },
    { title: "no take has followed", series: failsOnce, at: 19, fires: [firing] },
    { title: "the next take passed", series: failsOnce, at: 20, fires: [] },
    {
      title: "the agent did not pick up, beside a scenario that passed",
      series: [...results(() => "could_not_run"), ...results(() => "passed", { scenario: "yes" })],
      at: 1,
      fires: [{ ...REFUSAL, result: "could_not_run" }],
    },
    {
      title: "two nodes say the same",
      series: [...results(() => "failed"), ...results(() => "failed", { instance: "b" })],
      at: 1,
      fires: [firing],
    },
    {
      title: "it was retired",
      series: results((minute) => (minute < 10 ? "failed" : null)),
      at: 10,
      fires: [],
    },
  ];
}

/** `toldAt` gives the minute of the latest result. */
function schedule(everyMinutes: number, toldAt: Values, labels = {}) {
  const whileExposed = (seconds: (told: number) => number) => (minute: number) => {
    const told = toldAt(minute);
    return told === null ? null : seconds(told);
  };
  const all = { ...REFUSAL, ...labels };
  return [
    ...series(
      METRICS.testCallDue,
      all,
      whileExposed((told) => (told + everyMinutes) * 60),
    ),
    ...series(
      METRICS.testCallInterval,
      all,
      whileExposed(() => everyMinutes * 60),
    ),
  ];
}

function overdue(): Case[] {
  const boundary = (every: number, limit: number): Case[] => {
    const input = schedule(every, flat(0));
    return [
      { title: `every ${every}m, at the limit`, series: input, at: limit, fires: [] },
      { title: `every ${every}m, a minute on`, series: input, at: limit + 1, fires: [REFUSAL] },
    ];
  };
  return [
    ...boundary(10, 20),
    ...boundary(120, 185),
    {
      title: "a result came at last",
      series: schedule(10, (minute) => (minute < 30 ? 0 : 30)),
      at: 30,
      fires: [],
    },
    {
      title: "deadair restarted, on two nodes",
      series: [
        ...schedule(10, (minute) => (minute > 5 && minute < 30 ? null : 0)),
        ...schedule(10, during(30, Infinity, flat(0)), { instance: "b" }),
      ],
      at: 30,
      fires: [REFUSAL],
    },
    { title: "it was retired", series: schedule(10, during(0, 30, flat(0))), at: 30, fires: [] },
  ];
}

export const TEST_CALL_CASES: Record<string, Case[]> = {
  DeadairTestCallFailed: failed(),
  DeadairTestCallOverdue: overdue(),
};
