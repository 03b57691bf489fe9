import type { AgentCoverage } from "../../processor/coverage.js";
import { inWords } from "../../processor/model/reason.js";
import { DELIVERIES, ROLES } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import type { Page, StoredFinding } from "../../store/store.js";
import { FINDING_FILTERS } from "../api/findings.js";
import { filterForm, hidden, select, tabs } from "./controls.js";
import { when } from "./format.js";
import { styleSheet, type View } from "./layout.js";
import { callPath, narrowestId } from "./links.js";
import type { ListParameters } from "./no-findings.js";
import { lastDayOrTime, rangeFields } from "./range-fields.js";
import { badge, deliveryBadge, findingHeadline, TOOL_WORDS } from "./words.js";

const STYLES = [styleSheet("findings")];

export interface FindingsData {
  readonly page: Page<StoredFinding>;
  readonly facets: { readonly agents: readonly string[]; readonly providers: readonly string[] };
  readonly coverage: readonly AgentCoverage[];
  /** Why the page is empty; false if it is not. */
  readonly whyEmpty: Html | false;
}

export function findingsView(data: FindingsData, parameters: ListParameters, nowMs: number): View {
  const { items, next } = data.page;
  const accepted = items.filter((finding) => finding.accepted_undelivered);
  const others = items.filter((finding) => !finding.accepted_undelivered);
  const download = (format: string): string =>
    parameters.only(FINDING_FILTERS).link(`/api/findings.${format}`);
  const main = html`<div class="title-row">
      <h1>Findings</h1>
      ${reviewTabs(parameters)}
      <p class="actions">
        <a class="button" href="${download("csv")}">Download CSV</a>
        <a class="button" href="${download("json")}">Download JSON</a>
      </p>
    </div>
    ${blindWarning(data.coverage)} ${findingsForm(parameters, data.facets)}
    ${
      (parameters.text("vantage") || parameters.text("synthetic")) &&
      html`<p><small>Your choice of vantage and synthetic calls is kept for Latency and Report. It
        does not narrow this list.</small></p>`
    }
    ${data.whyEmpty}
    ${group("Accepted undelivered", "a yes followed a question that was not delivered", accepted, nowMs)}
    ${group(accepted.length > 0 ? "Other findings" : "Findings", "newest first", others, nowMs)}
    <p class="actions pager">
      ${
        parameters.text("after") &&
        html`<a class="button" href="${parameters.link("/findings", { after: null })}">First page</a>`
      }
      ${
        next &&
        html`<a class="button" rel="next" href="${parameters.link("/findings", { after: next })}"
          >Next page</a>`
      }
    </p>`;
  return { title: "Findings", section: "Findings", filters: parameters, main, styles: STYLES };
}

function reviewTabs(parameters: ListParameters): Html {
  const states = { Open: "open", Reviewed: "reviewed", All: undefined };
  return tabs(
    "Review state",
    Object.entries(states).map(([text, review]) => ({
      text,
      href: parameters.link("/findings", { review: review ?? null, after: null }),
      current: parameters.text("review") === review,
    })),
  );
}

/** Without `facets`, it is the form as it was sent, for correcting. */
export function findingsForm(parameters: ListParameters, facets?: FindingsData["facets"]): Html {
  const active = FINDING_FILTERS.filter((name) => name !== "review" && parameters.text(name)).map(
    (name) => `${name} ${name === "to" ? lastDayOrTime(parameters) : parameters.text(name)}`,
  );
  const fields = [
    hidden(parameters, "review", "vantage", "synthetic"),
    select(parameters, { name: "agent", label: "Agent" }, facets?.agents ?? []),
    select(parameters, { name: "role", label: "Role" }, ROLES),
    select(parameters, { name: "delivery", label: "Delivery" }, DELIVERIES),
    select(parameters, { name: "provider", label: "Provider" }, facets?.providers ?? []),
    select(parameters, { name: "accepted", label: "Show", unset: "All findings" }, [
      ["true", "Accepted undelivered"],
      ["false", "Other findings"],
    ]),
    rangeFields(parameters, "any time"),
  ];
  const summary = active.length > 0 ? `Filters: ${active.join(", ")}` : "Filters";
  return filterForm("/findings", summary, fields, !facets);
}

/** An empty list must not pass for good news while deadair cannot see confirmations at all. */
function blindWarning(coverage: readonly AgentCoverage[]): Html | false {
  const blind = coverage.filter(({ problems }) => problems.some((one) => one.kind === "no_source"));
  return (
    blind.length > 0 &&
    html`<p class="callout">${badge("warn", "Blind")} No source of confirmations has been seen for
      <strong>${blind.map(({ agent }) => agent).join(", ")}</strong>, so a yes into silence would be
      missed. <a href="/setup">Connect a source</a>.</p>`
  );
}

function group(
  title: string,
  explanation: string,
  findings: readonly StoredFinding[],
  nowMs: number,
): Html | false {
  return (
    findings.length > 0 &&
    html`<h2>${title} <small>${explanation}</small></h2>
      <ol class="card findings">${findings.map((finding) => row(finding, nowMs))}</ol>`
  );
}

function row(finding: StoredFinding, nowMs: number): Html {
  const { tool, tool_outcome: toolOutcome, accepted_undelivered: accepted } = finding;
  const facts = [
    finding.agent,
    html`<code>${finding.conversation_id}</code>`,
    finding.turn !== null && `turn ${finding.turn}`,
    finding.tts_provider,
    tool && toolOutcome && html`<code>${tool}</code>: ${TOOL_WORDS[toolOutcome].toLowerCase()}`,
    finding.synthetic && "synthetic call",
  ];
  // An accepted question heads its call's page. Any other finding may be folded, far down it.
  const anchor = accepted ? undefined : finding.id;
  return html`<li class="${accepted && !finding.reviewed && "urgent"}">
    <span class="delivery">${deliveryBadge(finding.delivery)}</span>
    <div class="what">
      <a href="${callPath(narrowestId(finding), anchor)}">${findingHeadline(finding)}</a>
      <p>${inWords(finding.reason)}</p>
      <p class="facts">${facts.map((fact) => fact && html`<span>${fact}</span> `)}</p>
    </div>
    ${when(finding.at_ms, nowMs)}
    <span class="state">${finding.reviewed ? badge("good", "Reviewed") : "Open"}</span>
  </li>`;
}
