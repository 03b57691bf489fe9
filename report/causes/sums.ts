import type { Sums, TurnLink } from "../shape.js";
import { sumOf, tidy } from "../statistics.js";
import type { TurnTable } from "../turn-table.js";

// These loops run over every turn for each quantity, so they use plain indexes into typed arrays.

export interface Observations {
  /** NaN is no observation. */
  readonly values: Float64Array;
  /** Each value's turn, in order. By default there is a value for every turn. */
  readonly rows?: Uint32Array;
}

export interface Example {
  readonly value: number;
  readonly turn: TurnLink;
}

/** For each of a profile's sums, a typical turn of each cell. They are not saved with a report. */
export type Examples = ReadonlyMap<Sums, readonly (Example | null)[]>;

export function countOf({ n }: Sums): number {
  return sumOf(n, (count) => count);
}

export function totalOf({ n, mean }: Sums): number {
  return sumOf(n, (count, at) => count * (mean[at] as number));
}

export function meanOf(sums: Sums): number {
  return totalOf(sums) / (countOf(sums) || 1);
}

/** Sums quantities over the cells of one table, and notes a typical turn of each cell. */
export class Summer {
  readonly examples = new Map<Sums, (Example | null)[]>();
  readonly #table: TurnTable;
  readonly #cellOfRow: Uint16Array;
  readonly #cellCount: number;
  readonly #answersInCall: Uint32Array;

  constructor(table: TurnTable, cellOfRow: Uint16Array, cellCount: number) {
    this.#table = table;
    this.#cellOfRow = cellOfRow;
    this.#cellCount = cellCount;
    this.#answersInCall = new Uint32Array(table.traceIds.length);
    for (let row = 0; row < table.length; row++) {
      if (Number.isNaN(table.waitsMs.answer[row])) continue;
      (this.#answersInCall[table.callNumbers[row] as number] as number)++;
    }
  }

  /** Given the sums of the `answers`, every answered turn without a value counts as a zero. */
  sum(observations: Observations, answers?: Sums): Sums {
    const { n, totals, squares, inCall, callTotals } = this.#add(observations);
    if (answers)
      for (const [at, cell] of answers.cells.entries()) n[cell] = answers.n[at] as number;
    const cells = [...n.keys()].filter((cell) => n[cell] !== 0);
    const means = totals.map((total, cell) => total / (n[cell] as number));
    const centred = (cell: number): number =>
      (squares[cell] as number) - (totals[cell] as number) * (means[cell] as number);
    const sums = {
      cells,
      n: cells.map((cell) => n[cell] as number),
      mean: cells.map((cell) => tidy(means[cell] as number)),
      squares: cells.map((cell) => tidy(Math.max(0, centred(cell)))),
      ...spreadOfCalls(answers ? this.#answersInCall : inCall, callTotals),
    };
    const typical = this.#typical(observations, means);
    this.examples.set(
      sums,
      cells.map((cell) => this.#example(observations, typical[cell] as number)),
    );
    return sums;
  }

  #add({ values, rows }: Observations) {
    const { callNumbers, traceIds } = this.#table;
    const cellOfRow = this.#cellOfRow;
    const n = new Float64Array(this.#cellCount);
    const [totals, squares] = [n.slice(), n.slice()];
    const [inCall, callTotals] = [
      new Uint32Array(traceIds.length),
      new Float64Array(traceIds.length),
    ];
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number;
      if (Number.isNaN(value)) continue;
      const row = rows ? (rows[at] as number) : at;
      const cell = cellOfRow[row] as number;
      const call = callNumbers[row] as number;
      (n[cell] as number)++;
      (totals[cell] as number) += value;
      (squares[cell] as number) += value * value;
      (inCall[call] as number)++;
      (callTotals[call] as number) += value;
    }
    return { n, totals, squares, inCall, callTotals };
  }

  /** For each cell, the least value that reaches its mean. Where a few are slow, it is one of them. */
  #typical({ values, rows }: Observations, means: Float64Array): Int32Array {
    const cellOfRow = this.#cellOfRow;
    const floors = means.map((mean) => mean * (1 - 1e-9));
    const least = new Float64Array(means.length).fill(Infinity);
    const places = new Int32Array(means.length).fill(-1);
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number;
      const cell = cellOfRow[rows ? (rows[at] as number) : at] as number;
      if (value < (least[cell] as number) && value >= (floors[cell] as number)) {
        least[cell] = value;
        places[cell] = at;
      }
    }
    return places;
  }

  #example({ values, rows }: Observations, at: number): Example | null {
    if (at < 0) return null;
    const { callNumbers, conversationIds, traceIds, turnNumbers } = this.#table;
    const row = rows?.[at] ?? at;
    const call = callNumbers[row] as number;
    return {
      value: values[at] as number,
      turn: {
        conversation_id: conversationIds[call] as string,
        trace_id: traceIds[call] ?? null,
        turn: turnNumbers[row] as number,
        url: null,
      },
    };
  }
}

function spreadOfCalls(
  sizes: Uint32Array,
  totals: Float64Array,
): Pick<Sums, "call_variance" | "call_size"> {
  let [n, total, sizeSquares, residuals] = [0, 0, 0, 0];
  for (let call = 0; call < sizes.length; call++) {
    n += sizes[call] as number;
    total += totals[call] as number;
  }
  if (n === 0) return { call_variance: 0, call_size: 1 };
  for (let call = 0; call < sizes.length; call++) {
    const size = sizes[call] as number;
    const residual = (totals[call] as number) - (size * total) / n;
    sizeSquares += size * size;
    residuals += residual * residual;
  }
  return { call_variance: tidy(residuals / n), call_size: tidy(sizeSquares / n) };
}
