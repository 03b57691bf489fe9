import { DIMENSIONS, type Dimension, type Profile, type Scope, type Sums } from "../shape.js";
import { sumOf } from "../statistics.js";
import { countOf, type Example, type Examples } from "./sums.js";

/** The observations of one period that agree in every dimension. */
export interface Cell {
  readonly isNow: boolean;
  /** Undefined for a value too rare to have been kept in both periods. */
  readonly values: Readonly<Partial<Record<Dimension, string | null>>>;
  readonly n: number;
  readonly mean: number;
  readonly squares: number;
  readonly example?: Example | null;
}

/** One quantity in both periods. The two figures are as in `Sums`. */
export interface Sample {
  readonly cells: readonly Cell[];
  readonly callVariance: number;
  readonly callSize: number;
  readonly logs?: Sample;
}

/** Makes samples out of the sums of two profiles. */
export type Sampler = (before: Sums, now: Sums) => Sample;

export function samplerOf(baseline: Profile, current: Profile, examples: Examples): Sampler {
  const profiles = [baseline, current];
  // A value that one period left out as rare would look new in the other.
  const lists = DIMENSIONS.map((dimension, at) =>
    profiles
      .filter(({ cells }) => cells.some((cell) => cell[at] === -1))
      .map(({ values }) => values[dimension]),
  );
  const [valuesBefore, valuesNow] = profiles.map(({ cells, values }) =>
    cells.map((cell) =>
      Object.fromEntries(
        DIMENSIONS.map((dimension, at) => {
          const value = values[dimension][cell[at] as number];
          const isKept = value !== undefined && lists[at]?.every((list) => list.includes(value));
          return [dimension, isKept ? value : undefined];
        }),
      ),
    ),
  );
  const cellsOf = (sums: Sums, isNow: boolean): Cell[] =>
    sums.cells.map((cell, at) => ({
      isNow,
      values: (isNow ? valuesNow : valuesBefore)?.[cell] ?? {},
      n: sums.n[at] as number,
      mean: sums.mean[at] as number,
      squares: sums.squares[at] as number,
      example: isNow ? examples.get(sums)?.[at] : null,
    }));
  const sampleOf: Sampler = (before, now) => {
    const share = countOf(now) / (countOf(before) + countOf(now));
    return {
      cells: [...cellsOf(before, false), ...cellsOf(now, true)],
      callVariance: before.call_variance * (1 - share) + now.call_variance * share,
      callSize: Math.max(before.call_size, now.call_size),
      logs: before.logs && now.logs && sampleOf(before.logs, now.logs),
    };
  };
  return sampleOf;
}

export function isIn(cell: Cell, scope: Scope | null): boolean {
  return !scope || cell.values[scope.dimension] === scope.value;
}

export function cellsIn({ cells }: Sample, isNow: boolean, scope: Scope | null = null): Cell[] {
  return cells.filter((cell) => cell.isNow === isNow && isIn(cell, scope));
}

export function sizeOf(cells: readonly Cell[]): number {
  return sumOf(cells, ({ n }) => n);
}

export function shareOf(sample: Sample, isNow: boolean, scope: Scope | null): number {
  return sizeOf(cellsIn(sample, isNow, scope)) / sizeOf(cellsIn(sample, isNow));
}

/** Each value's share of these cells' observations, largest first. */
export function sharesBy(
  cells: readonly Cell[],
  dimension: Dimension,
): Map<string | null | undefined, number> {
  const size = sizeOf(cells);
  const shares = new Map<string | null | undefined, number>();
  for (const { values, n } of cells) {
    shares.set(values[dimension], (shares.get(values[dimension]) ?? 0) + n / size);
  }
  return new Map([...shares].sort((a, b) => b[1] - a[1]));
}

/** The turn that comes nearest to these cells' mean, from above if any does. */
export function exampleOf(cells: readonly Cell[]): Example["turn"] | null {
  const mean = sumOf(cells, (cell) => cell.n * cell.mean) / sizeOf(cells);
  const examples = cells.flatMap(({ example }) => example ?? []).sort((a, b) => a.value - b.value);
  return (examples.find(({ value }) => value >= mean) ?? examples.at(-1))?.turn ?? null;
}
