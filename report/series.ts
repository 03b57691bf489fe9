import { linkTime, type Range } from "./range.js";
import type { Bin, Latency, Series, SeriesPoint, Wait } from "./shape.js";
import { percentiles, splitGroup, type TurnGroup, waitAtRank } from "./turn-group.js";

const MAX_POINTS = 48;
const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;
const STEPS_MS = [1, 5, 15, 30, 60, 180, 360, 720, DAY_MINUTES].map((step) => step * MINUTE_MS);
const WEEK_MS = 7 * DAY_MINUTES * MINUTE_MS;

/** The default objectives' thresholds are among these. */
const BIN_LIMITS_MS = [250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, null];

export function seriesOf(group: TurnGroup, { fromMs, toMs }: Range): Series {
  const lengthMs = toMs - fromMs;
  if (!Number.isFinite(lengthMs) || lengthMs <= 0) return { step_ms: MINUTE_MS, points: [] };
  const stepMs =
    STEPS_MS.find((step) => step * MAX_POINTS >= lengthMs) ??
    Math.ceil(lengthMs / MAX_POINTS / WEEK_MS) * WEEK_MS;
  const startMs = Math.floor(fromMs / stepMs) * stepMs;
  const length = Math.ceil((toMs - startMs) / stepMs);

  const { atMs, length: rowCount } = group.table;
  const steps = new Uint16Array(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const step = Math.floor(((atMs[row] as number) - startMs) / stepMs);
    // A call that began in the range can outlast it. A turn with no time goes in no step.
    steps[row] = step < 0 ? length : Math.min(step, length - 1);
  }
  const turnsIn = splitGroup(group, steps, length + 1);
  const points = Array.from({ length }, (_, step) => {
    const turns = turnsIn(step);
    return {
      at_ms: startMs + step * stepMs,
      turns: turns.byCall.length,
      first_audio_ms: percentiles(turns, "first_audio"),
      answer_ms: percentiles(turns, "answer"),
    };
  });
  return { step_ms: stepMs, points };
}

/** The Latency page of one point's calls. Null where there is no web view to link to. */
export function stepUrl(latency: Latency, point: SeriesPoint, baseUrl?: string): string | null {
  const { from, to, agent, environment, service_version, vantage, series } = latency;
  if (baseUrl === undefined || from === null || to === null) return null;
  const query = new URLSearchParams({
    ...(agent !== null && { agent }),
    ...(environment && { environment }),
    vantage,
    ...(latency.synthetic_calls.included > 0 && { synthetic: "true" }),
    ...(service_version !== null && { service_version }),
    // The first and last steps can reach beyond the period.
    from: linkTime(Math.max(point.at_ms, Date.parse(from))),
    to: linkTime(Math.min(point.at_ms + series.step_ms, Date.parse(to))),
  });
  return `${baseUrl.replace(/\/+$/, "")}/latency?${query}`;
}

export function distributionOf(group: TurnGroup): Bin[] {
  return BIN_LIMITS_MS.map((limitMs, bin) => {
    const count = (wait: Wait): number =>
      countUpTo(group, wait, limitMs ?? Infinity) -
      countUpTo(group, wait, BIN_LIMITS_MS[bin - 1] ?? -Infinity);
    return { up_to_ms: limitMs, first_audio: count("first_audio"), answer: count("answer") };
  });
}

function countUpTo(group: TurnGroup, wait: Wait, limitMs: number): number {
  let [low, high] = [0, group.byWait[wait].length];
  while (low < high) {
    const rank = Math.ceil((low + high) / 2);
    if ((waitAtRank(group, wait, rank) as number) <= limitMs) low = rank;
    else high = rank - 1;
  }
  return low;
}
