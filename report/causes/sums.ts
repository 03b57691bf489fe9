import type { Sums, TurnLink } from "../shape.js";
import { sumOf, tidy } from "../statistics.js";
import type { TurnTable } from "../turn-table.js";

// These loops run over every turn for each quantity, so they use plain indexes into typed arrays.

/** Below this, a wait's logarithm is nearly the wait itself, so zero is no outlier. */
const LOG_SCALE_MS = 100;
/** Among more waits than this, the mean is steady enough, and logarithms would only cost time. */
const MOST_FOR_LOGS = 100_000;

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
    return this.#withExamples(observations, this.#sum(observations, answers));
  }

  sumWaits(observations: Observations): Sums {
    const { values, rows } = observations;
    if (values.length > MOST_FOR_LOGS) return this.sum(observations);
    const logs = values.map((waitMs) => Math.log(1 + waitMs / LOG_SCALE_MS));
    const sums = { ...this.#sum(observations), logs: this.#sum({ values: logs, rows }) };
    return this.#withExamples(observations, sums);
  }

  #sum(observations: Observations, answers?: Sums): Sums {
    const { n, totals, squares, calls } = this.#add(observations, answers && this.#answersInCall);
    if (answers)
      for (const [at, cell] of answers.cells.entries()) n[cell] = answers.n[at] as number;
    const cells = [...n.keys()].filter((cell) => n[cell] !== 0);
    const means = totals.map((total, cell) => total / (n[cell] as number));
    const centred = (cell: number): number =>
      (squares[cell] as number) - (totals[cell] as number) * (means[cell] as number);
    return {
      cells,
      n: cells.map((cell) => n[cell] as number),
      mean: cells.map((cell) => tidy(means[cell] as number)),
      squares: cells.map((cell) => tidy(Math.max(0, centred(cell)))),
      ...calls.result(answers),
    };
  }

  #withExamples(observations: Observations, sums: Sums): Sums {
    const { cells } = sums;
    const means = new Float64Array(this.#cellCount);
    for (const [at, cell] of cells.entries()) means[cell] = sums.mean[at] as number;
    const typical = this.#typical(observations, means);
    this.examples.set(
      sums,
      cells.map((cell) => this.#example(observations, typical[cell] as number)),
    );
    return sums;
  }

  #add({ values, rows }: Observations, callSizes: Uint32Array | undefined) {
    const { callNumbers } = this.#table;
    const cellOfRow = this.#cellOfRow;
    const n = new Float64Array(this.#cellCount);
    const totals = n.slice();
    const squares = n.slice();
    const calls = new CallSpread();
    let call = -1;
    let inCall = 0;
    let callTotal = 0;
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number;
      if (Number.isNaN(value)) continue;
      const row = rows ? (rows[at] as number) : at;
      const cell = cellOfRow[row] as number;
      (n[cell] as number)++;
      (totals[cell] as number) += value;
      (squares[cell] as number) += value * value;
      if (callNumbers[row] !== call) {
        if (inCall > 0) calls.add(callSizes?.[call] ?? inCall, callTotal);
        call = callNumbers[row] as number;
        inCall = 0;
        callTotal = 0;
      }
      inCall += 1;
      callTotal += value;
    }
    if (inCall > 0) calls.add(callSizes?.[call] ?? inCall, callTotal);
    return { n, totals, squares, calls };
  }

  /** For each cell, the least value that reaches its mean. Where a few are slow, it is one of them. */
  #typical({ values, rows }: Observations, means: Float64Array): Int32Array {
    const cellOfRow = this.#cellOfRow;
    const floors = means.map((mean) => mean * (1 - 1e-6));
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

/** How far calls differ, from running sums, so that a rare tool costs nothing for the calls without it. */
class CallSpread {
  #n = 0;
  #total = 0;
  #sizeSquares = 0;
  #totalSquares = 0;
  #products = 0;

  add(size: number, total: number): void {
    this.#n += size;
    this.#total += total;
    this.#sizeSquares += size * size;
    this.#totalSquares += total * total;
    this.#products += size * total;
  }

  /** Given the `answers`, the calls that were not added count as zeroes. */
  result(answers?: Sums): Pick<Sums, "call_variance" | "call_size"> {
    const n = answers ? countOf(answers) : this.#n;
    if (n === 0) return { call_variance: 0, call_size: 1 };
    const sizeSquares = answers ? answers.call_size * n : this.#sizeSquares;
    const mean = this.#total / n;
    const residuals = this.#totalSquares - 2 * mean * this.#products + mean ** 2 * sizeSquares;
    return { call_variance: tidy(Math.max(0, residuals) / n), call_size: tidy(sizeSquares / n) };
  }
}
