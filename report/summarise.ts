import { compareText } from "../processor/model/order.js";
import { VANTAGES, type Vantage } from "../processor/model/verdict.js";
import { figuresOf, zForGroups } from "./figures.js";
import type { PeriodTally } from "./period-tally.js";
import { isoTime } from "./range.js";
import { DIMENSIONS, type Figures, type Period, type Split, type SplitRow } from "./shape.js";
import { MIN_TURNS } from "./statistics.js";
import { type Pause, splitGroup, type TurnGroup, wholeTable } from "./turn-group.js";
import type { NameColumn } from "./turn-table.js";

/** A split has rows for this many of its commonest values. */
export const MAX_ROWS = 50;

interface CommonValue {
  readonly value: string | null;
  readonly code: number;
  readonly turns: number;
}

export interface Overall {
  readonly group: TurnGroup;
  readonly figures: Omit<Period, "splits">;
}

export async function overallOf(
  tally: PeriodTally,
  vantage: Vantage,
  pause: Pause,
): Promise<Overall> {
  const group = await wholeTable(tally.vantages[vantage].table, pause);
  const { fromMs, toMs } = tally.span;
  const [from, to] = [isoTime(fromMs), isoTime(toMs)];
  return { group, figures: { vantage, from, to, ...figuresOf(group, zForGroups(1)) } };
}

/** Adds the splits to a period's overall figures. */
export async function periodOf(
  tally: PeriodTally,
  overall: Overall,
  pause: Pause,
): Promise<Period> {
  const { group, figures } = overall;
  const { dimensions, length } = group.table;
  const columns = DIMENSIONS.map((dimension) => ({
    dimension,
    values: commonValues(dimensions[dimension], length),
  }));
  // A row is compared only if both periods have it, so neither's count of rows is ever too low.
  const comparable = columns
    .flatMap(({ values }) => values)
    .filter((row) => row.turns >= MIN_TURNS);
  const z = zForGroups(comparable.length);

  const splits: Split[] = [];
  let ofAllTurns: Figures | undefined;
  for (const { dimension, values } of columns) {
    await pause();
    const rows: SplitRow[] = [];
    if (values[0]?.turns === length) {
      ofAllTurns ??= figuresOf(group, z);
      rows.push({ value: values[0].value, ...ofAllTurns });
    } else {
      const { codes, names } = dimensions[dimension];
      const turnsWith = splitGroup(group, codes, names.length + 1);
      for (const { value, code } of values) {
        await pause();
        rows.push({ value, ...figuresOf(turnsWith(code), z) });
      }
    }
    const other_turns = rows.reduce((left, row) => left - row.turns, length);
    splits.push({ dimension, rows, other_turns });
  }
  splits.push(await vantageSplit(tally, overall, pause));
  return { ...figures, splits };
}

function commonValues({ codes, names }: NameColumn, length: number): CommonValue[] {
  const counts = new Uint32Array(names.length + 1);
  for (let row = 0; row < length; row++) (counts[codes[row] as number] as number)++;
  return names
    .map((value, code) => ({ value, code, turns: counts[code] as number }))
    .sort((a, b) => b.turns - a.turns || compareText(a.value ?? "", b.value ?? ""))
    .slice(0, MAX_ROWS);
}

/** Unlike other splits, its rows are not parts of one whole: each is all of one vantage's turns. */
async function vantageSplit(tally: PeriodTally, chosen: Overall, pause: Pause): Promise<Split> {
  const rows: SplitRow[] = [];
  for (const value of VANTAGES) {
    if (tally.vantages[value].table.length === 0) continue;
    const overall =
      value === chosen.figures.vantage ? chosen : await overallOf(tally, value, pause);
    const { vantage, from, to, ...figures } = overall.figures;
    rows.push({ value, ...figures });
  }
  return { dimension: "vantage", rows, other_turns: 0 };
}
