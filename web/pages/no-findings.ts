import { formatDuration } from "../../config/values.js";
import type { AgentCoverage } from "../../processor/coverage.js";
import { type Html, html } from "../../report/html.js";
import type { FindingQuery } from "../../store/store.js";
import { FINDING_FILTERS, type FindingFilter, findingQuery } from "../api/findings.js";
import type { WebContext } from "../context.js";
import type { ListParameters } from "./findings-form.js";
import { ago } from "./format.js";

/** Each way to widen a search by one step, with the words for what that would show. */
const WIDER: readonly (readonly [words: string, ...dropped: FindingFilter[]])[] = [
  ["open or reviewed", "review"],
  ["at any time", "from", "to"],
  ["of any agent", "agent"],
  ["in any environment", "environment"],
  ["of any role", "role"],
  ["with any delivery", "delivery"],
  ["from any provider", "provider"],
  ["of any tool", "tool"],
  ["whatever the tool did", "tool_outcome"],
  ["with any reply", "resolution"],
  ["of real and test calls", "synthetic"],
  ["with any disposition", "disposition"],
  ["with any ticket", "ticket"],
  ["accepted or not", "accepted"],
];

/** Says why a list is empty, since "none" can be good news, a slip in a filter, or no evidence. */
export async function explainNoFindings(
  context: WebContext,
  parameters: ListParameters,
  coverage: readonly AgentCoverage[],
): Promise<Html> {
  const nowMs = context.now();
  const query = findingQuery(parameters, nowMs);
  const filtered = FINDING_FILTERS.some((name) => name !== "review" && parameters.text(name));
  const review = parameters.text("review");
  const wider = await widerSearches(context, parameters);
  const { retentionMs = Infinity } = context;
  const expired = (query.fromMs ?? query.toMs ?? nowMs) < nowMs - retentionMs;
  return html`<section class="card notice">
    <h2>No ${review} findings ${filtered && "match these filters"}</h2>
    <p>${whatWasJudged(query, coverage, nowMs)}</p>
    ${
      expired &&
      html`<p>This period reaches past the retention of ${formatDuration(retentionMs)}. Of older
        calls, only those with a confirmation finding are kept.</p>`
    }
    ${wider.length > 0 && html`<p>Some match with one filter fewer:</p><p class="actions">${wider}</p>`}
    ${filtered && html`<p><a href="/findings${review && `?review=${review}`}">Clear the filters</a>.</p>`}
  </section>`;
}

function whatWasJudged(
  { agent, fromMs = -Infinity }: FindingQuery,
  coverage: readonly AgentCoverage[],
  nowMs: number,
): Html {
  const latestOf = (agents: readonly AgentCoverage[]): number =>
    Math.max(0, ...agents.map(({ last_turn_at_ms: atMs }) => atMs ?? 0));
  if (latestOf(coverage) === 0) {
    return html`No turn has been judged yet. <a href="/setup">Connect an agent</a>.`;
  }
  const latestMs = latestOf(coverage.filter((one) => agent === undefined || one.agent === agent));
  if (latestMs === 0) {
    return html`No turn is on record for an agent named <strong>${agent}</strong>.
      <a href="/setup">See the agents that have some</a>.`;
  }
  return html`The latest turn ${agent && html`of <strong>${agent}</strong>`} that deadair judged was
    ${ago(latestMs, nowMs)}${latestMs < fromMs && ", before this period began"}.`;
}

async function widerSearches({ store, now }: WebContext, given: ListParameters): Promise<Html[]> {
  const links: Html[] = [];
  for (const [words, ...dropped] of WIDER) {
    if (!dropped.some((name) => given.text(name))) continue;
    const rest = given.only(FINDING_FILTERS.filter((name) => !dropped.includes(name)));
    const { items } = await store.findings(findingQuery(rest, now()), { limit: 1 });
    if (items.length === 0) continue;
    const changes = Object.fromEntries([...dropped, "after"].map((name) => [name, null]));
    links.push(
      html`<a class="button" href="${given.link("/findings", changes)}">Findings ${words}</a>`,
    );
  }
  return links;
}
