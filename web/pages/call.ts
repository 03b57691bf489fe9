import { CoverageTally, describeCoverage } from "../../processor/coverage.js";
import { findingId } from "../../processor/model/finding.js";
import { type CallVerdict, filterVerdicts } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import type { CallView } from "../api/calls.js";
import { extentOf, marksOf } from "../timeline/marks.js";
import { Plotter } from "../timeline/plot.js";
import { callFindings } from "./call-findings.js";
import { partOf, type WantedPlace } from "./call-parts.js";
import { byTurn, type CallScene } from "./call-scene.js";
import { callTurns } from "./call-turns.js";
import { table } from "./controls.js";
import { ago, callClock, count, utc, when } from "./format.js";
import { styleSheet, type View } from "./layout.js";
import { callPath, narrowestId, traceLink } from "./links.js";
import { problemList, unboundTable } from "./setup.js";
import { badge } from "./words.js";

const STYLES = [styleSheet("call"), styleSheet("timeline"), styleSheet("work")];

export interface CallOptions {
  readonly id: string;
  readonly place?: WantedPlace;
  readonly nowMs: number;
  readonly traceUrl?: string;
  readonly reviewer?: CallScene["reviewer"];
  readonly chosen?: CallScene["chosen"];
}

/** A conversation id may name several calls. The latest is shown, under a list of them all. */
export function callView(view: CallView, options: CallOptions): View {
  const calls = view.calls.toSorted((left, right) => right.at_ms - left.at_ms);
  const [call] = calls;
  const title = call?.conversation_id ?? options.id;
  const plotter = new Plotter();
  const main = html`<div class="title-row">
      <h1>Call <code>${title}</code></h1>
      <p class="actions">
        ${
          options.traceUrl &&
          call?.trace_id &&
          html`<a class="button" href="${traceLink(options.traceUrl, call.trace_id)}"
            >Open the trace</a>`
        }
        <a class="button" href="/api${callPath(options.id)}/bundle">Download the evidence</a>
      </p>
    </div>
    ${
      view.unreadable_revisions > 0 &&
      html`<p role="alert">${badge("warn", "Incomplete")} ${count(view.unreadable_revisions, "stored revision")}
        cannot be read, so verdicts may be missing or out of date.</p>`
    }
    ${calls.length > 1 && callChooser(view, calls, options.nowMs)}
    ${call ? oneCall(sceneOf(view, call, plotter, options), call, options) : noSpans()}
    ${
      view.unbound_events.length > 0 &&
      html`<h2>Evidence that could not be bound</h2>${unboundTable(view.unbound_events)}`
    }`;
  return { title: `Call ${title}`, main, styles: [...STYLES, plotter.css] };
}

function sceneOf(
  view: CallView,
  call: CallVerdict,
  plotter: Plotter,
  options: CallOptions,
): CallScene {
  const verdicts = filterVerdicts(view, ({ trace_id: traceId }) => traceId === call.trace_id);
  const marks = marksOf(verdicts);
  const findingPrefix = findingId(call.trace_id, "");
  return {
    ...verdicts,
    unreadable_revisions: view.unreadable_revisions,
    findings: view.findings.filter(({ trace_id: traceId }) => traceId === call.trace_id),
    reviews: view.reviews.filter((review) => review.finding_id.startsWith(findingPrefix)),
    pageId: narrowestId(call),
    reviewer: options.reviewer,
    chosen: options.chosen,
    startMs: Math.min(call.at_ms, extentOf(marks).fromMs),
    marks,
    marksByTurn: byTurn(marks),
    plotter,
  };
}

function oneCall(scene: CallScene, call: CallVerdict, { nowMs, place }: CallOptions): Html {
  const part = partOf(scene, place);
  const tally = new CoverageTally();
  tally.addVerdicts({ ...scene, turns: [], unbound_events: [] }, () => call);
  const gaps = describeCoverage(tally.counts).flatMap(({ problems }) => problems);
  return html`${particulars(call, nowMs)}
    ${
      scene.findings.length === 0 &&
      html`<p>${badge("plain", "No findings")} in the evidence that has arrived.
        ${scene.confirmations.length === 0 && "It holds no confirmation."}</p>`
    }
    ${callFindings(part.scene)} ${part.otherFindings}
    ${gaps.length > 0 && html`<h2>Missing evidence</h2><div class="card">${problemList(gaps)}</div>`}
    ${callTurns(part.scene, part.otherTurns)}`;
}

function particulars(call: CallVerdict, nowMs: number): Html {
  const facts = {
    Agent: call.agent + (call.synthetic ? " (synthetic call)" : ""),
    Environment: call.environment,
    Began: `${utc(call.at_ms)}, ${ago(call.at_ms, nowMs)}`,
    Length: call.ended_at_ms === null ? "no end seen" : callClock(call.ended_at_ms - call.at_ms),
    Channel: call.channel,
    Language: call.language,
    Version: call.service_version,
    Rasa: call.rasa_version,
    Voice: call.voice,
    "Call id": call.call_id && html`<code>${call.call_id}</code>`,
    "Trace id": call.trace_id && html`<code>${call.trace_id}</code>`,
  };
  return html`<dl class="particulars">${Object.entries(facts).map(
    ([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`,
  )}</dl>`;
}

function callChooser(view: CallView, calls: readonly CallVerdict[], nowMs: number): Html {
  const rows = calls.map((call, position) => {
    const findings = view.findings.filter(({ trace_id: traceId }) => traceId === call.trace_id);
    return [
      html`<a href="${callPath(narrowestId(call))}"><code>${narrowestId(call)}</code></a>
        ${position === 0 && html`<small>shown below</small>`}`,
      when(call.at_ms, nowMs),
      badge(findings.length > 0 ? "bad" : "plain", count(findings.length, "finding")),
    ];
  });
  return html`<p>This id names ${calls.length} calls.</p>
    ${table("Calls with this id", ["Trace id", "Began", "Findings"], rows)}`;
}

function noSpans(): Html {
  return html`<p class="callout">No spans of this conversation have been judged, so there is no
    call to draw.</p>`;
}
