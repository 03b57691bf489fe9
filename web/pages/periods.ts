import { turnPath } from "../../processor/model/call-path.js";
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
import { parseDayMs } from "../../report/parse-time.js";
import { linkTime } from "../../report/range.js";
import type { LatencyParameters, ReportParameters } from "../api/periods.js";
import {
  datalist,
  environmentField,
  filterForm,
  hidden,
  input,
  select,
  table,
  tabs,
} from "./controls.js";
import { count, seconds, utc, when } from "./format.js";
import { styleSheet, type View } from "./layout.js";
import { narrowestId } from "./links.js";
import { rangeFields } from "./range-fields.js";
import { badge } from "./words.js";

const STYLES = [REPORT_CSS.replaceAll("\r\n", "\n"), styleSheet("periods")];

const RECENT = { "Last hour": "now-1h", "24 hours": undefined, "7 days": "now-7d" };

export function latencyView(
  latency: Latency,
  objectives: Objectives,
  parameters: LatencyParameters,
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
        <a class="button" href="${parameters.link("/report", shownRange(latency, parameters))}"
          >Compare in the report</a></p>
    </div>
    ${latencyForm(parameters, latency)}
    <p>${subject(latency)} ${leftOut(latency, parameters)}</p>
    ${latency.warnings.map(
      (warning) => html`<p class="callout" role="note">${badge("warn", "Warning")} ${warning}</p>`,
    )}
    ${
      latency.empty_reason === null
        ? figures(latency, waitCharts(latency, objectives, ""), nowMs)
        : html`<section class="card notice"><h2>No timed turns</h2>
            <p>${latency.empty_reason}</p>
            <p><a href="/setup">See what deadair receives</a>.</p></section>`
    }`;
  return { title: "Latency", section: "Latency", filters: parameters, main, styles: STYLES };
}

export function reportView(report: Report, parameters: ReportParameters): View {
  const formats = { HTML: "html", Markdown: "md", JSON: "json" };
  const range = shownRange(report, parameters);
  const main = html`${reportForm(parameters, report)}
    <p class="actions downloads">${Object.entries(formats).map(
      ([name, extension]) =>
        html`<a class="button" href="${parameters.link(`/api/report.${extension}`, range)}"
          >Download ${name}</a>`,
    )}</p>
    <div class="card sheet">${reportBody(report, "")}</div>`;
  return { title: "Latency report", section: "Report", filters: parameters, main, styles: STYLES };
}

/** The range on the screen, which "now" would no longer give by the time a link is followed. */
function shownRange(shown: Latency, parameters: LatencyParameters): Record<string, string | null> {
  const fixed = (name: "from" | "to"): string | null => {
    const [given = "", at] = [parameters.text(name), shown[name]];
    return parseDayMs(given) === null ? at && linkTime(at) : given;
  };
  return { from: fixed("from"), to: fixed("to") };
}

/** Without `latency`, it is the form as it was sent, for correcting. */
export function latencyForm(parameters: LatencyParameters, latency?: Latency): Html {
  const fields = [
    callFields(parameters, latency),
    rangeFields(parameters, "now-24h"),
    select(
      parameters,
      { name: "service_version", label: "Release" },
      latency?.service_versions ?? [],
    ),
  ];
  return filterForm("/latency", "Filters", fields, !latency);
}

export function reportForm(parameters: ReportParameters, report?: Report): Html {
  const release = (
    name: "service_version" | "baseline_version",
    label: string,
    placeholder: string,
  ): Html => input({ name, label, placeholder, value: parameters.text(name), list: "releases" });
  const fields = [
    callFields(parameters, report),
    rangeFields(parameters, "now-7d"),
    release("service_version", "Release", "any"),
    release("baseline_version", "Against release", "none"),
    datalist("releases", report?.service_versions ?? []),
    hidden(parameters, "objective"),
  ];
  return filterForm("/report", "Filters", fields, !report);
}

function callFields(parameters: LatencyParameters, shown?: Latency): Html[] {
  return [
    select(parameters, { name: "agent", label: "Agent" }, shown?.agents ?? []),
    environmentField(parameters, shown?.environments),
    select(parameters, { name: "vantage", label: "Vantage", unset: "Automatic" }, [
      ["server", "Server"],
      ["caller", "Caller"],
    ]),
    select(parameters, { name: "synthetic", label: "Synthetic calls", unset: "Left out" }, [
      ["true", "Included"],
    ]),
  ];
}

/** Says which calls these are, where the form does not: on paper, on a phone, and for "now". */
function subject(latency: Latency): string {
  const {
    agent,
    environment,
    service_version: release,
    from,
    to,
    vantage,
    synthetic_calls: synthetic,
  } = latency;
  const [start, end] = [from, to].map((at) => utc(Date.parse(at ?? "")));
  return (
    `Calls${agent === null ? "" : ` of ${agent}`}${environment ? ` in ${environment}` : ""}` +
    `${release ? ` on release ${release}` : ""} that ` +
    `began from ${start} until ${end}, timed at the ${vantage}'s side` +
    `${synthetic.included > 0 ? `, with ${count(synthetic.included, "synthetic call")}` : ""}.`
  );
}

function leftOut(latency: Latency, parameters: LatencyParameters): Html {
  const { synthetic_calls: synthetic, invalid_waits: invalid } = latency;
  return html`${
    synthetic.left_out > 0 &&
    html`Left out: <a href="${parameters.link("/latency", { synthetic: "true" })}"
      >${count(synthetic.left_out, "synthetic call")}</a>.`
  } ${invalid > 0 && `Negative or absurd, and so not counted: ${count(invalid, "wait")}.`}`;
}

const figure = (waitMs: number | null): string => (waitMs === null ? "none" : seconds(waitMs));

function figures(latency: Latency, charts: Html, nowMs: number): Html {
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
    <p class="muted">${latency.scope}</p>
    <div class="card sheet">
      <div class="report">${charts}</div>
      <details><summary>The figures over time, as a table</summary>
        ${table("Waits over time", ["From", "Turns", ...stepHeadings], steps)}</details>
    </div>
    <h2>The slowest turns <small>answered or not</small></h2>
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
    html`<a href="${turnPath(narrowestId(turn), turn.turn)}"
      >${turn.conversation_id}, turn&nbsp;${turn.turn}</a>`,
    html`${turn.answer_ms === null && html`<small>at&nbsp;least</small>`}
      <strong>${seconds(turn.waited_ms)}</strong>`,
    figure(turn.first_audio_ms),
    turn.answer_ms === null ? badge("warn", turn.outcome) : seconds(turn.answer_ms),
    turn.agent,
    turn.tts_provider,
    when(turn.at_ms, nowMs),
  ];
}
