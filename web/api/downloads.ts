import { withWords } from "../../processor/model/words.js";
import { isoDay } from "../../report/range.js";
import type { StoredFinding } from "../../store/store.js";

type Pages = AsyncIterable<readonly StoredFinding[]>;

const MAX_NAME_CHARS = 40;

/** Such as deadair-report-bank-2026-03-02-to-2026-03-08: the first and last days that it covers. */
export function downloadName(
  kind: string,
  subjects: readonly (string | undefined)[],
  { fromMs, toMs }: { fromMs?: number; toMs: number },
): string {
  const [first, last] = [fromMs === undefined ? "up" : isoDay(fromMs), isoDay(toMs - 1)];
  const names = subjects.map((name = "") =>
    // Whatever a header, a shell or a file system would take for more than a name is left out.
    [...name.normalize().replace(/[^\p{L}\p{M}\p{N}_.]+|\.{2,}/gu, "-")]
      .slice(0, MAX_NAME_CHARS)
      .join(""),
  );
  const days = first === last ? last : `${first}-to-${last}`;
  return ["deadair", kind, ...names, days].join("-").replace(/-+/g, "-");
}

const CSV_COLUMNS = [
  "agent",
  "conversation_id",
  "call_id",
  "trace_id",
  "turn",
  "role",
  "delivery",
  "accepted_undelivered",
  "tool",
  "resolution",
  "tool_outcome",
  "tts_provider",
  "synthetic",
  "reviewed",
  "reason",
  "id",
  "reviewer",
  "disposition",
  "ticket",
  "note",
  "guard",
  "environment",
] as const satisfies readonly (keyof StoredFinding)[];

export async function* findingsCsv(pages: Pages): AsyncIterable<string> {
  // Without the byte-order mark, Excel reads UTF-8 as the local code page.
  yield `\uFEFF${csvRow(["time", ...CSV_COLUMNS])}`;
  for await (const findings of pages) {
    yield findings
      .map(withWords)
      .map((finding) =>
        csvRow([
          new Date(finding.at_ms).toJSON(),
          ...CSV_COLUMNS.map((name) => finding[name] ?? null),
        ]),
      )
      .join("");
  }
}

export async function* findingsJson(pages: Pages): AsyncIterable<string> {
  let separator = "\n";
  yield "[";
  for await (const findings of pages) {
    if (findings.length === 0) continue;
    yield separator + findings.map((finding) => JSON.stringify(withWords(finding))).join(",\n");
    separator = ",\n";
  }
  yield "\n]\n";
}

type Cell = string | number | boolean | null;

function csvRow(cells: readonly Cell[]): string {
  return `${cells.map(csvCell).join(",")}\r\n`;
}

function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet runs a cell that starts like a formula, even a quoted one. Where its list
  // separator is a semicolon or a tab, a cell can also start in the middle of ours.
  const inert = cell.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
