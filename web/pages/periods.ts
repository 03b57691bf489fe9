import { type Html, html } from "../../report/html.js";
import {
  type Latency,
  type Objectives,
  REPORT_CSS,
  type Report,
  reportBody,
  type SlowTurn,
  waitCharts,
} from "../../report/index.js";
import type { PeriodParameters } from "../api/periods.js";
import { filterForm, rangeFields, select, table, tabs } from "./controls.js";
import { count, seconds, utc, when } from "./format.js";
import { styleSheet, type View } from "./layout.js";
import { callPath, narrowestId, turnAnchor } from "./links.js";
import { badge } from "./words.js";

const STYLES = [REPORT_CSS.replaceAll("\r\n", "\n"), styleSheet("periods")];

const RECENT = { "Last hour": "now-1h", "24 hours": undefined, "7 days": "now-7d" };

export function latencyView(
  latency: Latency,
  objectives: Objectives,
  parameters: PeriodParameters,
  nowMs: number,
): View {
  const recent = Object.entries(RECENT).map(([text, from]) => ({
    text,
    href: parameters.link("/latency", { from: from ?? null, to: null }),
    current: parameters.text("from") === from && !parameters.text("to"),
  }));
  const main = html`<div class="title-row">
      <h1>Latency</h1>
      ${tabs("Period", recent)}
      <p class="actions">
        <a class="button" href="${parameters.link("/report", { from: latency.from, to: latency.to })}">Compare in the report</a></p>
    </div>
    ${filters("/latency", latency, parameters, "now-24h")}
    <p class="muted">${latency.scope} ${leftOut(latency, parameters)}</p>
    ${
      latency.turns > 0
        ? figures(latency, objectives, nowMs)
        : html`<section class="card notice"><h2>No timed turns in this period</h2>
            <p>Try a longer one, or see <a href="/setup">what deadair receives</a>.</p></section>`
    }`;
  return { title: "Latency", section: "Latency", main, styles: STYLES };
}

export function reportView(report: Report, parameters: PeriodParameters): View {
  const formats = { HTML: "html", Markdown: "md", JSON: "json" };
  // The exact range makes the download the very report that is on the screen.
  const range = { from: report.from, to: report.to };
  const main = html`${filters("/report", report, parameters, "now-7d")}
    <p class="actions downloads">${Object.entries(formats).map(
      ([name, extension]) =>
        html`<a class="button" href="${parameters.link(`/api/report.${extension}`, range)}"
          >Download ${name}</a>`,
    )}</p>
    <div class="card sheet">${reportBody(report)}</div>`;
  return { title: "Latency report", section: "Report", main, styles: STYLES };
}

function filters(
  path: string,
  { agents, vantage }: Latency,
  parameters: PeriodParameters,
  defaultFrom: string,
): Html {
  return filterForm(path, `Filters: ${parameters.text("agent") ?? "any agent"}, ${vantage} side`, [
    select(parameters, { name: "agent", label: "Agent" }, agents),
    select(parameters, { name: "vantage", label: "Vantage", unset: "Automatic" }, [
      ["server", "Server"],
      ["caller", "Caller"],
    ]),
    select(parameters, { name: "synthetic", label: "Synthetic calls", unset: "Left out" }, [
      ["true", "Included"],
    ]),
    rangeFields(parameters, defaultFrom),
  ]);
}

function leftOut(latency: Latency, parameters: PeriodParameters): Html {
  const { synthetic_calls: synthetic, invalid_waits: invalid } = latency;
  return html`${
    synthetic.left_out > 0 &&
    html`Left out: <a href="${parameters.link("/latency", { synthetic: "true" })}"
      >${count(synthetic.left_out, "synthetic call")}</a>.`
  } ${invalid > 0 && `Negative or absurd, and so not counted: ${count(invalid, "wait")}.`}`;
}

const figure = (waitMs: number | null): string => (waitMs === null ? "none" : seconds(waitMs));

function figures(latency: Latency, objectives: Objectives, nowMs: number): Html {
  const { series } = latency;
  const steps = series.points
    .filter(({ turns }) => turns > 0)
    .map(({ at_ms: atMs, turns, first_audio_ms: first, answer_ms: answer }) => [
      utc(atMs),
      count(turns),
      ...[first.p50, first.p95, answer.p50, answer.p95].map(figure),
    ]);
  const stepHeadings = ["First audio p50", "First audio p95", "Answer p50", "Answer p95"];
  return html`<div class="waits-summary">
      ${waitCard("First audio", "until any speech, filler or not", latency.first_audio_ms, latency.no_audio)}
      ${waitCard("Answer", "until speech that is not a filler", latency.answer_ms, latency.no_answer)}
    </div>
    <div class="card sheet">
      <div class="report">${waitCharts(latency, objectives)}</div>
      <details><summary>The figures over time, as a table</summary>
        ${table("Waits over time", ["From", "Turns", ...stepHeadings], steps)}</details>
    </div>
    <h2>The slowest turns</h2>
    ${table(
      "The slowest turns",
      ["Turn", "Waited", "First audio", "Answer", "Agent", "Provider", "When"],
      latency.slowest_turns.map((turn) => slowRow(turn, nowMs)),
    )}`;
}

function waitCard(
  name: string,
  meaning: string,
  wait: Latency["answer_ms"],
  withoutSample: number,
): Html {
  return html`<section class="card">
    <h2>${name} <small>${meaning}</small></h2>
    <dl>${(["p50", "p90", "p95", "p99"] as const).map(
      (rank) => html`<div><dt>${rank}</dt><dd>${figure(wait[rank])}</dd></div>`,
    )}</dl>
    <p>${count(wait.n, "turn")} timed. ${
      withoutSample > 0 && badge("warn", `${count(withoutSample)} more gave no sample`)
    }</p>
  </section>`;
}

function slowRow(turn: SlowTurn, nowMs: number): (Html | string | null)[] {
  return [
    html`<a href="${callPath(narrowestId(turn), turnAnchor(turn.turn))}"
      >${turn.conversation_id}, turn&nbsp;${turn.turn}</a>`,
    html`<strong>${seconds(turn.waited_ms)}</strong>`,
    figure(turn.first_audio_ms),
    turn.answer_ms === null ? badge("warn", turn.outcome) : seconds(turn.answer_ms),
    turn.agent,
    turn.tts_provider,
    when(turn.at_ms, nowMs),
  ];
}
