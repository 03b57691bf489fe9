import type { Report } from "../shape.js";
import { type Cell, type Lead, richCell, type Table } from "./document.js";
import { leadOf } from "./lead.js";
import { sectionsOf } from "./sections.js";

export function markdownReport(report: Report): string {
  const { subject, headline, findings, scope } = leadOf(report);
  const blocks = [
    "# Latency report",
    escapeText(subject),
    `**${headline}.**`,
    findings.map(finding).join("\n"),
    scope,
    ...sectionsOf(report).flatMap(({ title, blocks }) => [
      `## ${title}`,
      ...blocks.map((block) => (typeof block === "string" ? escapeText(block) : table(block))),
    ]),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function finding({ label, text, url }: Lead["findings"][number]): string {
  return `- **${label}.** ${escapeText(text)}${url ? ` [Open the call](${escapeUrl(url)})` : ""}`;
}

function table({ columns, rows }: Table): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(columns),
    line(columns.map((_, place) => (place === 0 ? "---" : "---:"))),
    ...rows.map((row) => line(row.map(cell))),
  ].join("\n");
}

function cell(content: Cell): string {
  const { text, note, tone, url } = richCell(content);
  const linked = url ? `[${escapeText(text)}](${escapeUrl(url)})` : escapeText(text);
  const stressed = tone === "bad" ? `**${linked}**` : linked;
  return note === undefined ? stressed : `${stressed} (${escapeText(note)})`;
}

/**
 * Text never starts a line here, so only inline syntax matters: markup, table cells, maths, and the
 * addresses and mentions that viewers turn into links. Control characters would reach a terminal.
 */
export function escapeText(text: string): string {
  return text
    .replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, " ")
    .replace(/[\\`*[\]|~$@]|(?<![\p{L}\d])_|_(?![\p{L}\d])|:(?=\/\/)|(?<=www)\./giu, "\\$&")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}

export function escapeUrl(url: string): string {
  return url.replace(/[()<>|\\\s]/g, (character) =>
    character === "(" ? "%28" : character === ")" ? "%29" : encodeURIComponent(character),
  );
}
