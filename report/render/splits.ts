import { valueOfMeasure } from "../changes.js";
import {
  type ComparedRow,
  type Measure,
  PERCENTILE_MEASURES,
  type Report,
  SHARE_MEASURES,
  type Split,
} from "../shape.js";
import {
  capitalised,
  counted,
  DIMENSION_NAMES,
  formatChange,
  formatMeasure,
  formatNumber,
  formatShare,
  MEASURE_NAMES,
  UNKNOWN_VALUE,
} from "../words.js";
import { type Cell, present, type Section, type Table } from "./document.js";

/** The JSON has the rest. */
const ROWS_SHOWN = 8;

export function splitsSection(report: Report): Section {
  const varied = report.splits.filter(({ rows }) => rows.length > 1);
  const alike = report.splits.flatMap(({ dimension, rows: [row, another] }) =>
    row && !another && dimension !== "vantage" ? [{ name: DIMENSION_NAMES[dimension], row }] : [],
  );
  const known = alike.filter(({ row }) => row.value !== null);
  const unknown = alike.filter(({ row }) => row.value === null);
  const compared = report.comparison.changes !== null;
  return {
    id: "splits",
    title: compared ? "Splits, from the one that moved most" : "Splits",
    blocks: present([
      compared &&
        varied.length > 0 &&
        "▲ and ▼ mark changes beyond noise. Every split holds the same turns, so one cause shows " +
          "in all of them: look for the split whose rows moved unevenly. A new value is set " +
          "against the baseline as a whole.",
      ...varied.flatMap((split) => splitBlocks(split, report)),
      known.length > 0 &&
        `The same in every turn: ${known
          .map(({ name, row }) => `${name} ${row.value}${row.new ? " (new)" : ""}`)
          .join(", ")}.`,
      unknown.length > 0 && `Not reported: ${unknown.map(({ name }) => name).join(", ")}.`,
    ]),
  };
}

function splitBlocks(split: Split<ComparedRow>, report: Report): (Table | string)[] {
  const { dimension, rows, other_turns } = split;
  const hasMoved = (row: ComparedRow, measure: Measure): boolean =>
    row.changes?.[measure].status === "worse" || row.changes?.[measure].status === "better";
  const measures = [
    ...PERCENTILE_MEASURES,
    ...SHARE_MEASURES.filter(
      (measure) => measure === "unanswered" || rows.some((row) => hasMoved(row, measure)),
    ),
  ];
  const shown = rows.filter(
    (row, place) => place < ROWS_SHOWN || measures.some((measure) => hasMoved(row, measure)),
  );
  const turnsLeft = rows.reduce(
    (sum, row) => sum + (shown.includes(row) ? 0 : row.turns),
    other_turns,
  );
  const isVantage = dimension === "vantage";
  return present<Table | string>([
    {
      columns: [
        capitalised(DIMENSION_NAMES[dimension]),
        "Turns",
        ...measures.map((measure) => MEASURE_NAMES[measure].replace(" turns", "")),
      ],
      rows: shown.map((row) => [
        { text: row.value ?? UNKNOWN_VALUE, note: rowNote(row, report) },
        {
          text: formatNumber(row.turns),
          note: isVantage ? undefined : formatShare(row.turns / report.turns),
        },
        ...measures.map((measure) => measureCell(row, measure)),
      ]),
    },
    turnsLeft > 0 && `Other values have ${counted(turnsLeft, "more turn")}.`,
    isVantage &&
      `The two vantages are never pooled. Only the ${report.vantage}'s decides this report.`,
  ]);
}

function rowNote({ new: isNew, changes }: ComparedRow, { comparison }: Report): string | undefined {
  if (isNew) return "new";
  if (!comparison.changes) return undefined;
  if (!changes) return "not in the baseline";
  const statuses = Object.values(changes).map(({ status }) => status);
  return statuses.every((status) => status === "too_few") ? "too few to compare" : undefined;
}

function measureCell(row: ComparedRow, measure: Measure): Cell {
  const text = formatMeasure(measure, valueOfMeasure(measure, row));
  const { change = null, status } = row.changes?.[measure] ?? {};
  if (status === "worse") return { text, note: `▲ ${formatChange(measure, change)}`, tone: "bad" };
  if (status === "better")
    return { text, note: `▼ ${formatChange(measure, change)}`, tone: "good" };
  return text;
}
