import type { Metric } from "../../../metrics/metric.js";
import { type Case, flat, jump, series } from "../promtool.js";

type Labels = Record<string, string>;

/** Both sides of a share and of its least count, which is five. */
export function shareCases(
  metric: Metric,
  share: number,
  bad: Labels,
  good: Labels,
  firing: Labels,
): Case[] {
  const events = (badCount: number, total: number, retracted = 0) => [
    ...series(metric, bad, jump(55, badCount, 0), retracted ? jump(56, retracted) : flat(0)),
    ...series(metric, good, jump(55, total - badCount, 0)),
  ];
  const atShare = Math.round(1000 * share);
  return [
    { title: "just over the share", series: events(atShare + 1, 1000), fires: [firing] },
    { title: "just under the share", series: events(atShare - 1, 1000), fires: [] },
    { title: "five of five", series: events(5, 5), fires: [firing] },
    { title: "four of four", series: events(4, 4), fires: [] },
    { title: "late evidence took them back", series: events(500, 1000, 499), fires: [] },
  ].map((test) => ({ ...test, title: `${metric.name}: ${test.title}`, at: 60 }));
}
