import type { ComparedRow, Measure, Split, SplitCause } from "./shape.js";
import { sumOf } from "./statistics.js";

/** Puts the cause's split and row first, then those in which `measure` moved most unevenly. */
export function orderSplits(
  splits: readonly Split<ComparedRow>[],
  cause: SplitCause | null,
  measure: Measure,
): Split<ComparedRow>[] {
  const shiftOf = ({ changes }: ComparedRow): number =>
    changes?.[measure].status === "too_few" ? 0 : (changes?.[measure].change ?? 0);
  const unevenness = ({ dimension, rows }: Split<ComparedRow>): number => {
    if (dimension === "vantage") return -1;
    if (dimension === cause?.dimension) return Infinity;
    const mean = sumOf(rows, (row) => row.turns * shiftOf(row)) / sumOf(rows, (row) => row.turns);
    return sumOf(rows, (row) => row.turns * (shiftOf(row) - mean) ** 2);
  };
  return splits
    .toSorted((a, b) => unevenness(b) - unevenness(a))
    .map((split) => {
      if (split.dimension === "vantage") return split;
      const weightOf = (row: ComparedRow): number =>
        split.dimension === cause?.dimension && row.value === cause.value
          ? Infinity
          : Math.abs(shiftOf(row)) * Math.sqrt(row.turns);
      return { ...split, rows: split.rows.toSorted((a, b) => weightOf(b) - weightOf(a)) };
    });
}
