import { escapeText, escapeUrl } from "../../report/render/markdown.js";
import type { FindingSummary, StoredFinding } from "../../store/findings.js";
import { count, utc } from "./format.js";
import { findingPath, narrowestId } from "./links.js";
import { ticketUrl } from "./review.js";
import { actionsInWords, TOOL_HEADINGS, toolFigures, UNNAMED_TOOL } from "./summary-words.js";
import { DISPOSITION_WORDS, findingHeadline, TOOL_WORDS } from "./words.js";

/** More than a post-mortem can hold. The moments and the figures still cover every finding. */
const MAX_LISTED_FINDINGS = 500;

export interface Incident {
  readonly summary: FindingSummary;
  /** In the list's order. */
  readonly pages: AsyncIterable<readonly StoredFinding[]>;
  /** The filters that chose them, in words. */
  readonly filters: readonly string[];
  readonly baseUrl: string;
}

/** A set of findings as Markdown, for a post-mortem. */
export async function incidentTimeline({
  summary,
  pages,
  filters,
  baseUrl,
}: Incident): Promise<string> {
  const moments = new Moments();
  const listed: StoredFinding[] = [];
  for await (const findings of pages) {
    for (const finding of findings) moments.add(finding);
    listed.push(...findings.slice(0, MAX_LISTED_FINDINGS - listed.length));
  }
  listed.sort((left, right) => left.at_ms - right.at_ms);
  const toolRows = summary.tools.map((one) => [
    escapeText(one.tool ?? UNNAMED_TOOL),
    ...toolFigures(one),
  ]);
  const blocks = [
    "# Incident timeline",
    filters.length > 0 && `Filters: ${escapeText(filters.join("; "))}.`,
    lead(summary),
    toolRows.length > 0 && table(TOOL_HEADINGS, toolRows),
    ...(listed.length === 0
      ? []
      : [
          "## What happened",
          table(["Time", "Event"], moments.rows()),
          "## Findings",
          listed.length < summary.findings &&
            `These are ${count(listed.length)} of ${count(summary.findings)}: accepted undelivered ` +
              "before others, and then the newest. The CSV download has them all.",
          table(
            ["Time", "Agent", "Call", "Finding", "Tool", "Review"],
            listed.map((finding) => findingRow(finding, baseUrl)),
          ),
        ]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function lead(summary: FindingSummary): string {
  const { first_at_ms: firstAtMs, last_at_ms: lastAtMs } = summary;
  if (firstAtMs === null || lastAtMs === null) return "No finding matches.";
  const { figure, detail } = actionsInWords(summary);
  return [
    `- From ${utc(firstAtMs)} to ${utc(lastAtMs)}`,
    `- Callers, one for each call: ${count(summary.calls)}`,
    `- Findings: ${count(summary.findings)}, with ${count(summary.open)} still open`,
    `- Accepted undelivered: ${count(summary.accepted_undelivered)}`,
    ...(summary.tools.length > 0 ? [`- Actions that went through: ${figure} (${detail})`] : []),
  ].join("\n");
}

/** When each kind of thing first and last happened, and each review. */
class Moments {
  readonly #spans = new Map<string, { firstMs: number; lastMs: number }>();
  readonly #reviews = new Map<string, { atMs: number; words: string; findings: number }>();
  #flaggedAtMs = Infinity;

  add(finding: StoredFinding): void {
    this.#flaggedAtMs = Math.min(this.#flaggedAtMs, finding.judged_at_ms);
    this.#extend("finding", finding.at_ms);
    if (finding.accepted_undelivered) {
      const tool = finding.tool === null ? "" : ` for ${escapeText(finding.tool)}`;
      this.#extend(`accepted undelivered confirmation${tool}`, finding.at_ms);
    }
    const { reviewed_at_ms: atMs, note } = finding;
    if (atMs === null) return;
    const words = reviewInWords(finding) + (note ? `. Note: ${escapeText(note)}` : "");
    const key = `${atMs} ${words}`;
    this.#reviews.set(key, { atMs, words, findings: (this.#reviews.get(key)?.findings ?? 0) + 1 });
  }

  #extend(kind: string, atMs: number): void {
    const { firstMs = atMs, lastMs = atMs } = this.#spans.get(kind) ?? {};
    this.#spans.set(kind, { firstMs: Math.min(firstMs, atMs), lastMs: Math.max(lastMs, atMs) });
  }

  rows(): string[][] {
    const events: [atMs: number, words: string][] = [];
    for (const [kind, { firstMs, lastMs }] of this.#spans) {
      events.push([firstMs, `First ${kind}`]);
      if (lastMs > firstMs) events.push([lastMs, `Last ${kind}`]);
    }
    events.push([this.#flaggedAtMs, "deadair first flagged one of these"]);
    for (const { atMs, words, findings } of this.#reviews.values()) {
      events.push([atMs, `${count(findings, "finding")} reviewed by ${words}`]);
    }
    return events
      .sort(([left], [right]) => left - right)
      .map(([atMs, words]) => [utc(atMs), words]);
  }
}

function findingRow(finding: StoredFinding, baseUrl: string): string[] {
  const { tool, tool_outcome: outcome } = finding;
  return [
    utc(finding.at_ms),
    escapeText(finding.agent + (finding.environment ? ` in ${finding.environment}` : "")) +
      (finding.synthetic ? " (test call)" : ""),
    link(
      finding.conversation_id,
      baseUrl + findingPath(narrowestId(finding), { finding: finding.id, list: "" }),
    ),
    findingHeadline(finding),
    outcome ? `${escapeText(tool ?? UNNAMED_TOOL)}: ${TOOL_WORDS[outcome].toLowerCase()}` : "",
    finding.reviewed ? reviewInWords(finding) : "Open",
  ];
}

function reviewInWords({ reviewer, disposition, ticket }: StoredFinding): string {
  const parts = [
    escapeText(reviewer ?? ""),
    disposition && DISPOSITION_WORDS[disposition].toLowerCase(),
    ticket && (ticketUrl(ticket) ? link(ticket, ticket) : escapeText(ticket)),
  ];
  return parts.filter(Boolean).join(", ");
}

function link(text: string, url: string): string {
  return `[${escapeText(text)}](${escapeUrl(url)})`;
}

function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const lines = [headings, headings.map(() => "---"), ...rows];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
