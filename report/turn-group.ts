import { endianness } from "node:os";
import type { Percentiles, Wait } from "./shape.js";
import type { TurnTable } from "./turn-table.js";

// These loops run over every turn many times, so they use plain indexes into typed arrays.

/** Some rows of a table, in three orders. Splitting keeps each order, so waits are sorted only once. */
export interface TurnGroup {
  readonly table: TurnTable;
  readonly byCall: Uint32Array;
  /** The rows that have a sample of the wait, shortest first. */
  readonly byWait: Readonly<Record<Wait, Uint32Array>>;
}

/** Lets the event loop run. It rejects if the report is no longer wanted. */
export type Pause = () => Promise<void>;

const WORD_VALUES = 2 ** 16;
const WORDS_LOWEST_FIRST = endianness() === "LE" ? [0, 1, 2, 3] : [3, 2, 1, 0];

export async function wholeTable(table: TurnTable, pause: Pause): Promise<TurnGroup> {
  const byCall = new Uint32Array(table.length);
  for (let row = 0; row < byCall.length; row++) byCall[row] = row;
  const byWait = {
    first_audio: await sortedRows(table.waitsMs.first_audio, table.length, pause),
    answer: await sortedRows(table.waitsMs.answer, table.length, pause),
  };
  return { table, byCall, byWait };
}

/** Sorts the group's rows by their code, which is below `codeCount`, and hands out those of each. */
export function splitGroup(
  group: TurnGroup,
  codes: Uint16Array,
  codeCount: number,
): (code: number) => TurnGroup {
  const byCall = sortByCode(group.byCall, codes, codeCount);
  const firstAudio = sortByCode(group.byWait.first_audio, codes, codeCount);
  const answer = sortByCode(group.byWait.answer, codes, codeCount);
  return (code) => ({
    table: group.table,
    byCall: byCall.rowsOf(code),
    byWait: { first_audio: firstAudio.rowsOf(code), answer: answer.rowsOf(code) },
  });
}

/** The wait of the given rank, counted from 1. Null if there is no such rank. */
export function waitAtRank(group: TurnGroup, wait: Wait, rank: number): number | null {
  const row = group.byWait[wait][rank - 1];
  return row === undefined ? null : (group.table.waitsMs[wait][row] ?? null);
}

export function percentile(group: TurnGroup, wait: Wait, percent: number): number | null {
  // Multiplying first keeps the rank exact, which a fraction such as 0.95 would not.
  return waitAtRank(group, wait, Math.ceil((percent * group.byWait[wait].length) / 100));
}

export function percentiles(group: TurnGroup, wait: Wait): Percentiles {
  const at = (percent: number): number | null => percentile(group, wait, percent);
  const n = group.byWait[wait].length;
  return { n, p50: at(50), p90: at(90), p95: at(95), p99: at(99), max: at(100) };
}

/** A radix sort: doubles that are not negative have the same order as their bits. */
async function sortedRows(
  waitsMs: Float64Array,
  length: number,
  pause: Pause,
): Promise<Uint32Array> {
  let rows: Uint32Array = new Uint32Array(length);
  let timed = 0;
  for (let row = 0; row < length; row++) {
    if (Number.isNaN(waitsMs[row])) continue;
    rows[timed++] = row;
    // Minus zero has its sign bit set, and would sort last.
    if (waitsMs[row] === 0) waitsMs[row] = 0;
  }
  rows = rows.subarray(0, timed);
  const words = new Uint16Array(waitsMs.buffer);
  const codes = new Uint16Array(length);
  for (const word of WORDS_LOWEST_FIRST) {
    for (let row = 0; row < length; row++) codes[row] = words[row * 4 + word] as number;
    rows = sortByCode(rows, codes, WORD_VALUES).rows;
    await pause();
  }
  return rows;
}

/** A stable counting sort. */
function sortByCode(
  unsorted: Uint32Array,
  codes: Uint16Array,
  codeCount: number,
): { rows: Uint32Array; rowsOf(code: number): Uint32Array } {
  const starts = new Uint32Array(codeCount + 1);
  for (let at = 0; at < unsorted.length; at++) {
    (starts[(codes[unsorted[at] as number] as number) + 1] as number)++;
  }
  for (let code = 0; code < codeCount; code++) {
    (starts[code + 1] as number) += starts[code] as number;
  }
  const next = starts.slice();
  const rows = new Uint32Array(unsorted.length);
  for (let at = 0; at < unsorted.length; at++) {
    const row = unsorted[at] as number;
    rows[(next[codes[row] as number] as number)++] = row;
  }
  return { rows, rowsOf: (code) => rows.subarray(starts[code], starts[code + 1]) };
}
