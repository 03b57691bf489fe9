import { VANTAGES, type Vantage } from "../processor/model/verdict.js";
import { answerPartsOf } from "./answer-parts.js";
import { profileOf } from "./causes/profile.js";
import type { Examples } from "./causes/sums.js";
import { figuresOf, zForGroups } from "./figures.js";
import type { PeriodTally } from "./period-tally.js";
import { isoTime } from "./range.js";
import { DIMENSIONS, type Figures, type Period, type Split, type SplitRow } from "./shape.js";
import { MIN_TURNS } from "./statistics.js";
import { type Pause, splitGroup, type TurnGroup, wholeTable } from "./turn-group.js";

/** A split has rows for this many of its commonest values. */
export const MAX_ROWS = 50;

export interface Overall {
  readonly group: TurnGroup;
  readonly figures: Omit<Period, "splits" | "answer_parts" | "profile">;
}

export async function overallOf(
  tally: PeriodTally,
  vantage: Vantage,
  pause: Pause,
): Promise<Overall> {
  const group = await wholeTable(tally.vantages[vantage].table, pause);
  const { fromMs, toMs } = tally.span;
  const [from, to] = [isoTime(fromMs), isoTime(toMs)];
  const chosen = {
    service_version: tally.selection.serviceVersion ?? null,
    past_retention: tally.isPastRetention,
  };
  return { group, figures: { vantage, from, to, ...chosen, ...figuresOf(group, zForGroups(1)) } };
}

/** Adds the splits and the profile to a period's overall figures. */
export async function periodOf(
  tally: PeriodTally,
  overall: Overall,
  pause: Pause,
): Promise<{ period: Period; examples: Examples }> {
  const { group, figures } = overall;
  const { dimensions, length } = group.table;
  const columns = DIMENSIONS.map((dimension) => ({
    dimension,
    values: dimensions[dimension].commonest(length, MAX_ROWS),
  }));
  // A row is compared only if both periods have it, so neither's count of rows is ever too low.
  const comparable = columns
    .flatMap(({ values }) => values)
    .filter((row) => row.total >= MIN_TURNS);
  const z = zForGroups(comparable.length);

  const splits: Split[] = [];
  let ofAllTurns: Figures | undefined;
  for (const { dimension, values } of columns) {
    await pause();
    const rows: SplitRow[] = [];
    if (values[0]?.total === length) {
      ofAllTurns ??= figuresOf(group, z);
      rows.push({ value: values[0].name, ...ofAllTurns });
    } else {
      const { codes, names } = dimensions[dimension];
      const turnsWith = splitGroup(group, codes, names.length + 1);
      for (const { name: value, code } of values) {
        await pause();
        rows.push({ value, ...figuresOf(turnsWith(code), z) });
      }
    }
    const other_turns = rows.reduce((left, row) => left - row.turns, length);
    splits.push({ dimension, rows, other_turns });
  }
  splits.push(await vantageSplit(tally, overall, pause));
  const { profile, examples } = await profileOf(group.table, pause);
  const answer_parts = answerPartsOf(profile);
  return { period: { ...figures, answer_parts, splits, profile }, examples };
}

/** Unlike other splits, its rows are not parts of one whole: each is all of one vantage's turns. */
async function vantageSplit(tally: PeriodTally, chosen: Overall, pause: Pause): Promise<Split> {
  const rows: SplitRow[] = [];
  for (const value of VANTAGES) {
    if (tally.vantages[value].table.length === 0) continue;
    const overall =
      value === chosen.figures.vantage ? chosen : await overallOf(tally, value, pause);
    const { vantage, from, to, service_version, past_retention, ...figures } = overall.figures;
    rows.push({ value, ...figures });
  }
  return { dimension: "vantage", rows, other_turns: 0 };
}
