import type { AgentCoverage } from "../../processor/coverage.js";
import { inWords } from "../../processor/model/reason.js";
import { type Html, html } from "../../report/html.js";
import type { StoredFinding } from "../../store/store.js";
import { FINDING_FILTERS } from "../api/findings.js";
import { tabs } from "./controls.js";
import { findingsForm, type ListParameters, listQuery } from "./findings-form.js";
import { savedNotice, summaryCard } from "./findings-summary.js";
import { when } from "./format.js";
import { styleSheet, type View } from "./layout.js";
import { findingPath, narrowestId } from "./links.js";
import type { FindingList } from "./read-list.js";
import { type Reviewer, reviewFacts } from "./review.js";
import { badge, deliveryBadge, findingHeadline, TOOL_WORDS } from "./words.js";

const STYLES = [styleSheet("findings")];

const DOWNLOADS = { csv: "Download CSV", json: "Download JSON", md: "Download the timeline" };

interface Visitor {
  readonly reviewer?: Reviewer;
  /** They have just reviewed all that matched. */
  readonly hasSaved: boolean;
}

export function findingsView(
  list: FindingList,
  parameters: ListParameters,
  visitor: Visitor,
  nowMs: number,
): View {
  const { items, next } = list.page;
  const rows = (areAccepted: boolean): Html[] =>
    items
      .filter((finding) => finding.accepted_undelivered === areAccepted)
      .map((finding) => row(finding, listQuery(parameters), nowMs));
  const accepted = rows(true);
  const filters = parameters.only(FINDING_FILTERS);
  const main = html`<div class="title-row">
      <h1>Findings</h1>
      ${reviewTabs(parameters)}
      <p class="actions">${Object.entries(DOWNLOADS).map(
        ([format, text]) =>
          html`<a class="button" href="${filters.link(`/api/findings.${format}`)}">${text}</a>`,
      )}</p>
    </div>
    ${blindWarning(list.coverage)} ${findingsForm(parameters, list.facets)}
    ${
      parameters.text("vantage") &&
      html`<p><small>Your choice of vantage is kept for Latency and Report. It does not narrow this
        list.</small></p>`
    }
    ${visitor.hasSaved && savedNotice(list.summary, parameters)}
    ${summaryCard(list.summary, parameters, visitor.reviewer)}
    ${list.notice}
    ${group("Accepted undelivered", "a yes followed a question that was not delivered", accepted)}
    ${group(accepted.length > 0 ? "Other findings" : "Findings", "newest first", rows(false))}
    <p class="actions pager">
      ${
        !list.isFirstPage &&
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

function group(title: string, explanation: string, rows: readonly Html[]): Html | false {
  return (
    rows.length > 0 &&
    html`<h2>${title} <small>${explanation}</small></h2><ol class="card findings">${rows}</ol>`
  );
}

function row(finding: StoredFinding, list: string, nowMs: number): Html {
  const { tool, tool_outcome: toolOutcome, accepted_undelivered: accepted } = finding;
  const facts = [
    finding.agent,
    finding.environment,
    html`<code>${finding.conversation_id}</code>`,
    finding.turn !== null && `turn ${finding.turn}`,
    finding.tts_provider,
    tool && toolOutcome && html`<code>${tool}</code>: ${TOOL_WORDS[toolOutcome].toLowerCase()}`,
    finding.synthetic && "synthetic call",
  ];
  const path = findingPath(narrowestId(finding), { finding: finding.id, list });
  return html`<li class="${accepted && !finding.reviewed && "urgent"}">
    <span class="delivery">${deliveryBadge(finding.delivery)}</span>
    <div class="what">
      <a href="${path}">${findingHeadline(finding)}</a>
      <p>${inWords(finding.reason)}</p>
      <p class="facts">${facts.map((fact) => fact && html`<span>${fact}</span> `)}</p>
      ${finding.reviewer !== null && html`<p>Reviewed by ${reviewFacts(finding)}</p>`}
    </div>
    ${when(finding.at_ms, nowMs)}
    <span class="state">${finding.reviewed ? badge("good", "Reviewed") : "Open"}</span>
  </li>`;
}
