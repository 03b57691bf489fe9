import { readFileSync } from "node:fs";
import { type Html, html, trustedHtml } from "../html.js";
import type { Report } from "../shape.js";
import { waitCharts } from "./charts.js";
import { type Cell, type Lead, richCell, type Section, type Table } from "./document.js";
import { describePeriod, leadOf } from "./lead.js";
import { sectionsOf } from "./sections.js";

/** Styles nothing outside `reportBody`, so another page can take it in. */
export const REPORT_CSS = ["./report.css", "./steps.css"]
  .map((path) => readFileSync(new URL(path, import.meta.url), "utf8"))
  .join("\n");

/** The page's only style sheet, for a Content-Security-Policy that allows it by its hash. */
export const REPORT_PAGE_CSS = `:root { color-scheme: light dark; }
body { margin: 0 auto; max-width: 60rem; padding: 1.5rem 1rem 3rem; }
@page { margin: 14mm; }
@media print { :root { color-scheme: light; } body { padding: 0; } }
${REPORT_CSS}`;

export function htmlReport(report: Report, baseUrl?: string): string {
  const period = describePeriod(report);
  return String(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Latency report${period && `, ${period}`}</title>
<style>${trustedHtml(REPORT_PAGE_CSS)}</style>
</head>
<body><main>${reportBody(report, baseUrl)}</main></body>
</html>
`);
}

export function reportBody(report: Report, baseUrl?: string): Html {
  const { first_audio, answer } = report.objectives;
  const thresholds = {
    first_audio: { thresholdMs: first_audio.threshold_ms },
    answer: { thresholdMs: answer.threshold_ms },
  };
  const charts = waitCharts(report, thresholds, baseUrl);
  const sections = sectionsOf(report).map((content) =>
    section(content, content.id === "waits" && charts),
  );
  return html`<article class="report">${lead(leadOf(report))}${sections}</article>`;
}

/** Keeps a figure and its unit on one line. */
function keepUnits(text: string): string {
  return text.replace(/(?<=\d) (?=m?s\b)/g, "\u00a0");
}

function lead({ subject, tone, headline, findings, scope }: Lead): Html {
  return html`<header>
    <h1>Latency report</h1>
    <p class="subject">${subject}</p>
    <div class="lead ${tone}">
      <h2>${headline}</h2>
      <dl>${findings.map(finding)}</dl>
    </div>
    <p>${scope}</p>
  </header>`;
}

function finding({ label, text, url }: Lead["findings"][number]): Html {
  return html`<dt ${label === "Warning" && html`class="bad"`}>${label}</dt>
    <dd>${keepUnits(text)}${url && html` <a href="${url}">Open the call</a>`}</dd>`;
}

function section({ id, title, blocks }: Section, charts: Html | false): Html {
  const content = blocks.map((block) =>
    typeof block === "string" ? html`<p>${keepUnits(block)}</p>` : table(block, title),
  );
  return html`<section id="${id}"><h2>${title}</h2>${content}${charts}</section>\n`;
}

/** On a narrow screen a table scrolls sideways, so the keyboard must be able to reach it. */
function table({ columns, rows }: Table, title: string): Html {
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${title}: ${columns[0]}"><table>
    <thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>
    <tbody>${rows.map(tableRow)}</tbody>
  </table></div>`;
}

function tableRow([name = "", ...cells]: readonly Cell[]): Html {
  const data = cells.map((content) => html`<td>${cell(content)}</td>`);
  return html`<tr><th scope="row">${cell(name)}</th>${data}</tr>\n`;
}

function cell(content: Cell): Html {
  const { text, note, tone, url } = richCell(content);
  const main = url ? html`<a href="${url}">${text}</a>` : keepUnits(text);
  const noted = html`${main}${note !== undefined && html` <small>${note}</small>`}`;
  return tone ? html`<span class="${tone}">${noted}</span>` : noted;
}
