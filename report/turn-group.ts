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
  const byCall = allRows(table.length);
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
  // Timed rows are fewer, so they fit the same places and need no count of their own.
  const starts = startsOf(group.byCall, codes, codeCount);
  const byCall = deal(group.byCall, codes, starts);
  const firstAudio = deal(group.byWait.first_audio, codes, starts);
  const answer = deal(group.byWait.answer, codes, starts);
  return (code) => {
    const own = ({ rows, ends }: Dealt): Uint32Array => rows.subarray(starts[code], ends[code]);
    const byWait = { first_audio: own(firstAudio), answer: own(answer) };
    return { table: group.table, byCall: own(byCall), byWait };
  };
}

/** Sorts the numbers below `length` by their code, and hands out those of each in order. */
export function rowsByCode(
  length: number,
  codes: Uint16Array,
  codeCount: number,
): (code: number) => Uint32Array {
  const all = allRows(length);
  const starts = startsOf(all, codes, codeCount);
  const { rows, ends } = deal(all, codes, starts);
  return (code) => rows.subarray(starts[code], ends[code]);
}

function allRows(length: number): Uint32Array {
  const rows = new Uint32Array(length);
  for (let row = 0; row < length; row++) rows[row] = row;
  return rows;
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
  const timed = timedRows(waitsMs, length);
  const codes = new Uint16Array(length);
  let rows = timed;
  for (const word of WORDS_LOWEST_FIRST) {
    copyWords(waitsMs, word, codes);
    rows = deal(rows, codes, startsOf(timed, codes, WORD_VALUES)).rows;
    await pause();
  }
  return rows;
}

function timedRows(waitsMs: Float64Array, length: number): Uint32Array {
  const rows = new Uint32Array(length);
  let count = 0;
  for (let row = 0; row < length; row++) {
    if (!Number.isNaN(waitsMs[row])) rows[count++] = row;
    // Minus zero has its sign bit set, and would sort last.
    if (waitsMs[row] === 0) waitsMs[row] = 0;
  }
  return rows.subarray(0, count);
}

function copyWords(waitsMs: Float64Array, word: number, into: Uint16Array): void {
  const words = new Uint16Array(waitsMs.buffer);
  for (let row = 0; row < into.length; row++) into[row] = words[row * 4 + word] as number;
}

/** Where each code's rows would begin once sorted by code. The last entry is the number of rows. */
function startsOf(rows: Uint32Array, codes: Uint16Array, codeCount: number): Uint32Array {
  const starts = new Uint32Array(codeCount + 1);
  for (let at = 0; at < rows.length; at++) {
    (starts[(codes[rows[at] as number] as number) + 1] as number)++;
  }
  for (let code = 0; code < codeCount; code++) {
    (starts[code + 1] as number) += starts[code] as number;
  }
  return starts;
}

interface Dealt {
  readonly rows: Uint32Array;
  readonly ends: Uint32Array;
}

/** Puts each row in the next place for its code, which keeps their order within a code. */
function deal(unsorted: Uint32Array, codes: Uint16Array, starts: Uint32Array): Dealt {
  // Fetching the codes first is three times as fast: no write then waits on a cache miss.
  const fetched = codesOf(unsorted, codes);
  const ends = starts.slice();
  const rows = new Uint32Array(starts[starts.length - 1] as number);
  for (let at = 0; at < unsorted.length; at++) {
    rows[(ends[fetched[at] as number] as number)++] = unsorted[at] as number;
  }
  return { rows, ends };
}

function codesOf(rows: Uint32Array, codes: Uint16Array): Uint16Array {
  const fetched = new Uint16Array(rows.length);
  for (let at = 0; at < rows.length; at++) fetched[at] = codes[rows[at] as number] as number;
  return fetched;
}
