import { type Html, html } from "../../report/html.js";
import type { FindingSummary } from "../../store/findings.js";
import { table } from "./controls.js";
import type { ListParameters } from "./findings-form.js";
import { count, utc } from "./format.js";
import { bulkReviewForm, type Reviewer } from "./review.js";
import { actionsInWords, TOOL_HEADINGS, toolFigures, UNNAMED_TOOL } from "./summary-words.js";

/** All that matches the filters, on whatever page, and a form to review it. */
export function summaryCard(
  summary: FindingSummary,
  parameters: ListParameters,
  reviewer: Reviewer | undefined,
): Html | false {
  const { first_at_ms: firstAtMs, last_at_ms: lastAtMs, tools } = summary;
  if (firstAtMs === null || lastAtMs === null) return false;
  const actions = actionsInWords(summary);
  const toolRows = tools.map((one) => [
    one.tool === null
      ? UNNAMED_TOOL
      : html`<a href="${parameters.link("/findings", { tool: one.tool, after: null })}"
          ><code>${one.tool}</code></a>`,
    ...toolFigures(one),
  ]);
  return html`<section class="card summary" aria-label="Summary">
    <dl class="facets">
      ${figure("Callers", count(summary.calls), "one for each call")}
      ${figure("Accepted undelivered", count(summary.accepted_undelivered), `of ${count(summary.findings, "finding")}`)}
      ${tools.length > 0 && figure("Actions that went through", actions.figure, actions.detail)}
      <div><dt>From</dt><dd>${utc(firstAtMs)}</dd><dt>To</dt><dd>${utc(lastAtMs)}</dd></div>
    </dl>
    ${tools.length > 0 && table("Confirmations by tool", TOOL_HEADINGS, toolRows)}
    ${reviewer && reviewAll(summary, parameters, reviewer)}
  </section>`;
}

function figure(name: string, value: string, detail: string): Html {
  return html`<div><dt>${name}</dt><dd><strong>${value}</strong></dd>
    <dd class="muted">${detail}</dd></div>`;
}

/** Only a list of nothing but reviewed findings offers to go over someone's review. */
function reviewAll(summary: FindingSummary, parameters: ListParameters, reviewer: Reviewer): Html {
  const draft = { as_of: summary.as_of };
  if (summary.open > 0) {
    const action = `Review all ${count(summary.open)} open`;
    return bulkReviewForm(
      reviewer,
      parameters.link("", { review: "open", after: null }),
      draft,
      action,
    );
  }
  const query = parameters.link("", { review: "reviewed", after: null });
  return html`<details><summary>Add another review to all of these</summary>
    ${bulkReviewForm(reviewer, query, draft, `Review all ${count(summary.findings)} again`)}</details>`;
}

/** It tells what is so now, which holds for the second click of a double click too. */
export function savedNotice({ open }: FindingSummary, parameters: ListParameters): Html {
  const reviewed = parameters.link("/findings", { review: "reviewed" });
  return html`<p class="callout ${open === 0 && "saved"}" role="status">
    ${
      open === 0
        ? "Your review is saved."
        : `Your review is saved, except for ${count(open, "finding")} that came or changed meanwhile.`
    }
    ${parameters.text("review") === "open" && html`<a href="${reviewed}">See what was reviewed</a>.`}
  </p>`;
}
