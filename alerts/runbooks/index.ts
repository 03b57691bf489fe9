import { CALL_RUNBOOKS } from "./calls.js";
import { MONITOR_RUNBOOKS } from "./monitor.js";
import type { Runbook } from "./runbook.js";
import { TEST_CALL_RUNBOOKS } from "./test-calls.js";

const RUNBOOKS = { ...CALL_RUNBOOKS, ...TEST_CALL_RUNBOOKS, ...MONITOR_RUNBOOKS };

/** An alert cannot be declared without its runbook. */
export type AlertName = keyof typeof RUNBOOKS;

const INTRODUCTION =
  "One for each alert. Paths such as `/findings` are in deadair's web view, and the dashboards are in Grafana's `deadair` folder.";

/** How one format writes each part. */
interface Format {
  heading(name: string): string;
  paragraph(lead: string, text: string): string;
  list(lead: string, items: readonly string[], ordered: boolean): string;
}

function render(format: Format): string[] {
  return Object.entries<Runbook>(RUNBOOKS).flatMap(([name, { meaning, checks, causes, undo }]) => [
    format.heading(name),
    format.paragraph("For callers.", meaning),
    format.list("Check", checks, true),
    format.list("Likely causes", causes, false),
    format.paragraph("Actions to undo.", undo),
  ]);
}

export function runbooksMarkdown(): string {
  const parts = render({
    heading: (name) => `## ${name}`,
    paragraph: (lead, text) => `**${lead}** ${text}`,
    list: (lead, items, ordered) =>
      `**${lead}**\n\n${items.map((item, at) => `${ordered ? `${at + 1}.` : "-"} ${item}`).join("\n")}`,
  });
  return `${["# Runbooks", INTRODUCTION, ...parts].join("\n\n")}\n`;
}

function inline(text: string): string {
  return text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replace(/`([^`]+)`/g, "<code>$1</code>");
}

/** A page that stands alone, with the same anchors as the Markdown. It holds no data. */
export function runbooksHtml(): string {
  const parts = render({
    heading: (name) => `<h2 id="${name.toLowerCase()}">${name}</h2>`,
    paragraph: (lead, text) => `<p><strong>${lead}</strong> ${inline(text)}</p>`,
    list(lead, items, ordered) {
      const tag = ordered ? "ol" : "ul";
      const listed = items.map((item) => `<li>${inline(item)}</li>`).join("");
      return `<p><strong>${lead}</strong></p><${tag}>${listed}</${tag}>`;
    },
  });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Runbooks · deadair</title>
<style>
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 46rem; margin: auto; padding: 1rem; overflow-wrap: anywhere; }
h2 { border-top: 1px solid GrayText; margin-top: 2.5rem; padding-top: 1rem; }
</style>
<main>
<h1>Runbooks</h1>
<p>${inline(INTRODUCTION)}</p>
${parts.join("\n")}
</main>
</html>
`;
}
