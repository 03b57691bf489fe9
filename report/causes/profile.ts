import { OUTCOMES } from "../../processor/model/verdict.js";
import {
  DIMENSIONS,
  type Dimension,
  type Profile,
  QUANTITIES,
  type Quantity,
  type Sums,
  type WorkSums,
} from "../shape.js";
import { type Pause, rowsByCode } from "../turn-group.js";
import type { RunTable, TurnTable } from "../turn-table.js";
import { type Examples, type Observations, Summer } from "./sums.js";

/** A profile keeps this many tools, and as many models: those that took longest in all. */
export const MAX_NAMES = 50;
const MAX_VALUES = 50;
const MAX_CELLS = 2000;
const FITTED_WAITS = new Set<Quantity>(["answer", "first_audio", "speech", "other", "rest"]);

/** When cells run out, the dimensions that come last here lose their rarer values. */
const FIRST_SERVED = new Set<Dimension>([
  "service_version",
  "agent",
  "tts_provider",
  "cache",
  ...DIMENSIONS,
]);

export async function profileOf(
  table: TurnTable,
  pause: Pause,
): Promise<{ profile: Profile; examples: Examples }> {
  const { cellOfRow, values, cells } = cellsOf(table);
  const summer = new Summer(table, cellOfRow, cells.length);
  const scratch = new Float64Array(table.length);
  const quantities = {} as Record<Quantity, Sums>;
  for (const quantity of QUANTITIES) {
    await pause();
    const observations = { values: valuesOf(quantity, table, scratch) };
    quantities[quantity] = FITTED_WAITS.has(quantity)
      ? summer.sumWaits(observations)
      : summer.sum(observations);
  }
  const work = {
    tool: await workOf(table.runs.tool, summer, quantities.answer, pause),
    model: await workOf(table.runs.model, summer, quantities.answer, pause),
  };
  return { profile: { values, cells, quantities, work }, examples: summer.examples };
}

/** Cuts the turns into cells, by one dimension after another. */
function cellsOf(table: TurnTable): Pick<Profile, "values" | "cells"> & { cellOfRow: Uint16Array } {
  let cellOfRow: Uint16Array = new Uint16Array(table.length);
  let cells = [DIMENSIONS.map(() => 0)];
  const values = {} as Record<Dimension, (string | null)[]>;
  for (const dimension of FIRST_SERVED) {
    const column = table.dimensions[dimension];
    values[dimension] = column.names;
    if (column.names.length <= 1) continue;
    const common = column.commonest(table.length, MAX_VALUES);
    for (let kept = common.length; ; kept >>= 1) {
      const places = new Int16Array(column.names.length + 1).fill(-1);
      for (const [place, { code }] of common.slice(0, kept).entries()) places[code] = place;
      const cut = cutCells(cellOfRow, column.codes, places);
      if (!cut) continue;
      const at = DIMENSIONS.indexOf(dimension);
      cells = cut.parts.map(([cell, place]) => (cells[cell] as number[]).with(at, place));
      cellOfRow = cut.cellOfRow;
      values[dimension] = common.slice(0, kept).map(({ name }) => name);
      break;
    }
  }
  return { cellOfRow, values, cells };
}

/** Parts each cell by the place of its rows' codes. Null if that makes too many. */
function cutCells(
  cellOfRow: Uint16Array,
  codes: Uint16Array,
  places: Int16Array,
): { cellOfRow: Uint16Array; parts: [cell: number, place: number][] } | null {
  const partOf = new Int16Array(MAX_CELLS * (MAX_VALUES + 1)).fill(-1);
  const parts: [number, number][] = [];
  const cut = new Uint16Array(cellOfRow.length);
  for (let row = 0; row < cut.length; row++) {
    const cell = cellOfRow[row] as number;
    const place = places[codes[row] as number] as number;
    const key = cell * (MAX_VALUES + 1) + place + 1;
    if (partOf[key] === -1) {
      if (parts.length === MAX_CELLS) return null;
      partOf[key] = parts.push([cell, place]) - 1;
    }
    cut[row] = partOf[key] as number;
  }
  return { cellOfRow: cut, parts };
}

/** One value for each turn, or NaN. It may be written into `scratch`. */
function valuesOf(quantity: Quantity, table: TurnTable, scratch: Float64Array): Float64Array {
  const { length, waitsMs, toolsMs, modelMs, speechMs } = table;
  if (quantity === "answer" || quantity === "first_audio")
    return waitsMs[quantity].subarray(0, length);
  if (quantity === "unanswered" || quantity === "abandoned") {
    const outcome = OUTCOMES.indexOf(quantity);
    for (let row = 0; row < length; row++) scratch[row] = Number(table.outcomes[row] === outcome);
    return scratch;
  }
  for (let row = 0; row < length; row++) {
    const answer = waitsMs.answer[row] as number;
    const tools = toolsMs[row] as number;
    const model = modelMs[row] as number;
    const speech = speechMs[row] as number;
    scratch[row] = Number.isNaN(answer) ? answer : partOf(quantity, answer, tools, model, speech);
  }
  return scratch;
}

/** A stage that is not reported, and so NaN, is within `other`. */
function partOf(
  quantity: Quantity,
  answer: number,
  tools: number,
  model: number,
  speech: number,
): number {
  switch (quantity) {
    case "tools":
      return tools || 0;
    case "model":
      return model || 0;
    case "speech":
      return speech || 0;
    case "has_work":
      return Number(!Number.isNaN(tools));
    case "has_speech":
      return Number(!Number.isNaN(speech));
    case "rest":
      return Math.max(0, answer - (speech || 0));
    default:
      return Math.max(0, answer - (speech || 0) - (tools || 0) - (model || 0));
  }
}

async function workOf(
  runs: RunTable,
  summer: Summer,
  answers: Sums,
  pause: Pause,
): Promise<WorkSums[]> {
  const { length, names } = runs;
  const runsOf = rowsByCode(length, names.codes, names.names.length + 1);
  const work: WorkSums[] = [];
  for (const { name, code } of names.commonest(length, MAX_NAMES, runs.waitedMs)) {
    await pause();
    const { waited, counts } = observationsOf(runs, runsOf(code));
    work.push({ name, waited: summer.sumWaits(waited), runs: summer.sum(counts, answers) });
  }
  return work;
}

/** What each of the chosen runs took, and how many of them each turn had that had any. */
function observationsOf(
  { turnRows, waitedMs }: RunTable,
  chosen: Uint32Array,
): Record<"waited" | "counts", Observations> {
  const [rows, values] = [new Uint32Array(chosen.length), new Float64Array(chosen.length)];
  const [turns, counts] = [new Uint32Array(chosen.length), new Float64Array(chosen.length)];
  let turn = -1;
  for (let at = 0; at < chosen.length; at++) {
    const row = turnRows[chosen[at] as number] as number;
    rows[at] = row;
    values[at] = waitedMs[chosen[at] as number] as number;
    if (turn < 0 || turns[turn] !== row) turns[++turn] = row;
    (counts[turn] as number)++;
  }
  return {
    waited: { rows, values },
    counts: { rows: turns, values: counts.subarray(0, turn + 1) },
  };
}
