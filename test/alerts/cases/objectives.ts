import { METRICS } from "../../../metrics/catalogue.js";
import { BANK, type Case, flat, jump, series, steady, sum, type Values } from "../promtool.js";

const HOUR = 60;
const DAY = 24 * HOUR;

export function objectiveTurns(labels: object, missed: Values, met: Values, retracted = flat(0)) {
  const all = { vantage: "server", ...labels };
  return [
    ...series(METRICS.objectiveTurns, { ...all, result: "missed" }, missed, retracted),
    ...series(METRICS.objectiveTurns, { ...all, result: "met" }, met),
  ];
}

/** Windows in minutes, and the share of misses that a 95% objective may not pass in both. */
type Burn = [long: number, short: number, limit: number];

function burnCases(wait: string, threshold: string, burns: Burn[], step: number): Case[] {
  const at = burns[1][0] + step;
  const firing = [{ ...BANK, wait, vantage: "server", objective: `95% within ${threshold}s` }];
  const turns = (missed: Values, met = flat(0), labels = {}, retracted = flat(0)) =>
    objectiveTurns({ wait, threshold, ...labels }, missed, met, retracted);
  const recently = (count: number) => jump(at - step, count);

  const windowCases = burns.flatMap(([long, short, limit]) => {
    /** Ten turns a minute in the long window, and before it many more, all healthy. */
    const missing = (share: number, startAgo: number, endAgo = 0) => {
      const missed = steady(10 * share, at - startAgo, at - endAgo);
      const all = sum(steady(100, 0, at - long), steady(10, at - long));
      return turns(missed, (minute) => Number(all(minute)) - Number(missed(minute)));
    };
    return [
      { title: "just over the limit", series: missing(limit * 1.02, long), fires: firing },
      { title: "just under the limit", series: missing(limit * 0.98, long), fires: [] },
      { title: "a blip", series: missing(Math.min(1, limit * 2), short), fires: [] },
      { title: "it has recovered", series: missing(1, long, short + step), fires: [] },
    ].map((test) => ({ ...test, title: `${long} min: ${test.title}` }));
  });

  return [
    ...windowCases,
    { title: "twenty misses of twenty", series: turns(recently(20)), fires: firing },
    { title: "nineteen of nineteen is low traffic", series: turns(recently(19)), fires: [] },
    {
      title:
        "synthetic calls, the other vantage, other thresholds and retracted misses do not count",
      series: [
        ...turns(recently(99), flat(0), { synthetic: "true" }),
        ...turns(recently(99), flat(0), { vantage: "caller" }),
        ...turns(recently(99), flat(0), { threshold: "1" }),
        ...turns(recently(99), recently(99), {}, recently(99)),
      ],
      fires: [],
    },
  ].map((test) => ({ ...test, title: `${wait}, ${test.title}`, at, step }));
}

const bothWaits = (burns: Burn[], step: number) => [
  ...burnCases("first_audio", "2", burns, step),
  ...burnCases("answer", "8", burns, step),
];

export const OBJECTIVE_CASES = {
  DeadairLatencyBurnFast: bothWaits(
    [
      [HOUR, 5, 0.72],
      [6 * HOUR, 30, 0.3],
    ],
    1,
  ),
  DeadairLatencyBurnSlow: bothWaits(
    [
      [DAY, 2 * HOUR, 0.15],
      [3 * DAY, 6 * HOUR, 0.05],
    ],
    30,
  ),
};
