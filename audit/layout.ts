import { printable } from "./output.js";

// Every line of the text output is made here, so nothing from a file can reach a terminal raw.

const WIDTH = 100;
const LABEL_WIDTH = 24;

/** Wraps text at spaces, after a lead on the first line and as much indentation on the others. */
export function paragraph(text: string, lead = "  "): string {
  const lines: string[] = [];
  let line = "";
  for (const word of printable(text).split(" ")) {
    if (line !== "" && lead.length + line.length + word.length >= WIDTH) {
      lines.push(line);
      line = word;
    } else line = line === "" ? word : `${line} ${word}`;
  }
  return `${lead}${[...lines, line].join(`\n${" ".repeat(lead.length)}`)}\n`;
}

export function field(label: string, text: string): string {
  return paragraph(text, `    ${label.padEnd(LABEL_WIDTH)}`);
}

export function heading(title: string): string {
  return `\n${title.toUpperCase()}\n`;
}

/** Lines up columns: the first `textColumns` to the left, and the figures after them to the right. */
export function table(rows: readonly (readonly string[])[], textColumns: number): string {
  const cells = rows.map((row) => row.map(printable));
  const widthOf = (column: number): number =>
    Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widthOf(column)) : cell.padStart(widthOf(column));
  return cells.map((row) => `  ${row.map(pad).join("  ").trimEnd()}\n`).join("");
}

/** To the second, which is what it takes to find the moment in a log. */
export function utcTime(atMs: number): string {
  const iso: string | null = new Date(atMs).toJSON();
  return iso?.replace(/\.\d+Z$/, "Z") ?? "an impossible time";
}
