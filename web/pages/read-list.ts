import { type AgentCoverage, describeCoverage } from "../../processor/coverage.js";
import { type Html, html } from "../../report/html.js";
import type { FindingFacets, FindingSummary, StoredFinding } from "../../store/findings.js";
import type { Page } from "../../store/store.js";
import { findingQuery, readSummary } from "../api/findings.js";
import type { WebContext } from "../context.js";
import type { ListParameters } from "./findings-form.js";
import { explainNoFindings } from "./no-findings.js";

export interface FindingList {
  readonly summary: FindingSummary;
  readonly page: Page<StoredFinding>;
  readonly isFirstPage: boolean;
  readonly facets: FindingFacets;
  readonly coverage: readonly AgentCoverage[];
  /** Why the page is empty, or is not the one that was asked for. */
  readonly notice: Html | false;
}

export async function readList(
  context: WebContext,
  parameters: ListParameters,
): Promise<FindingList> {
  const { store } = context;
  const nowMs = context.now();
  const [query, { limit, after }] = [findingQuery(parameters, nowMs), parameters.page()];
  // The summary comes first, so that its form can close nothing newer than the list shows.
  const summary = await readSummary(store, parameters, nowMs);
  const [asked, facets, counts] = await Promise.all([
    store.findings(query, { limit, after }),
    store.findingFacets(),
    store.coverage(),
  ]);
  const coverage = describeCoverage(counts);
  // Reviews empty the open list from under a link to its last page.
  const isPastEnd = after !== undefined && asked.items.length === 0 && asked.next === null;
  const page = isPastEnd ? await store.findings(query, { limit }) : asked;

  async function notice(): Promise<Html | false> {
    if (page.items.length > 0) {
      return (
        isPastEnd && html`<p role="status">Nothing is left on that page, so this is the first.</p>`
      );
    }
    if (summary.findings === 0) return explainNoFindings(context, parameters, coverage);
    return html`<p class="callout">The findings of this page have just changed, or are damaged and
      cannot be read.</p>`;
  }
  const isFirstPage = after === undefined || isPastEnd;
  return { summary, page, isFirstPage, facets, coverage, notice: await notice() };
}
