import type { AgentCoverage, CoverageProblem } from "../../processor/coverage.js";
import {
  coverageNow,
  LATELY_MS,
  type PresentCoverage,
  type Recency,
} from "../../processor/coverage-now.js";
import { SOURCES, type Source } from "../../processor/model/evidence.js";
import { inWords } from "../../processor/model/reason.js";
import type { UnboundEvent } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import type { Page } from "../../store/store.js";
import type { Parameters } from "../api/parameters.js";
import type { Intake } from "../context.js";
import { arrivalNotes, connectSteps } from "./connect.js";
import { table } from "./controls.js";
import { ago, count, utc, withCode } from "./format.js";
import type { View } from "./layout.js";
import { callPath, narrowestId } from "./links.js";
import { badge } from "./words.js";

const SOURCE_NAMES: Record<Source, string> = {
  hook: "The hook",
  events: "Tracker events",
  logs: "JSON logs",
  wording: "Question wording",
  tool: "Confirmed tools",
};

export interface SetupData {
  readonly coverage: readonly AgentCoverage[];
  readonly unbound: Page<UnboundEvent>;
  readonly intake: Intake;
  /** The name by which the reader reached this server. */
  readonly askedHost: string;
}

export function setupView(
  { coverage, unbound, intake, askedHost }: SetupData,
  parameters: Parameters<"limit" | "after">,
  nowMs: number,
): View {
  const connected = coverage.some(({ turns }) => turns > 0);
  const steps = connectSteps(intake, askedHost);
  const main = html`<h1>Set-up</h1>
    ${arrivalNotes(intake.arrivals, connected, nowMs)}
    ${
      connected
        ? html`<p class="muted">What deadair can and cannot see of each agent.</p>`
        : html`<section class="card"><h2>No calls yet. Connect a Rasa agent:</h2>${steps}</section>`
    }
    ${coverage.map((agent) => agentCard(coverageNow(agent, nowMs), nowMs))}
    ${
      unbound.items.length > 0 &&
      html`<h2 id="unbound">Evidence that could not be bound <small>newest first</small></h2>
        ${unboundTable(unbound.items)}`
    }
    ${
      unbound.next &&
      html`<p class="actions pager"><a class="button" rel="next"
        href="${parameters.link("/setup", { after: unbound.next })}#unbound">Next page</a></p>`
    }
    ${
      connected &&
      html`<details class="card"><summary>Connect another agent</summary>${steps}</details>`
    }`;
  return { title: "Set-up", section: "Set-up", filters: parameters, main };
}

function agentCard(agent: PresentCoverage, nowMs: number): Html {
  const { last_turn_at_ms: lastTurnAtMs, problems } = agent;
  const states = Object.values(agent.source_states);
  const isLive = lastTurnAtMs !== null && nowMs - lastTurnAtMs <= LATELY_MS;
  const current = problems.filter(({ state }) => state === "current");
  const past = problems.filter(({ state }) => state !== "current");
  return html`<section class="card">
    <h2>${agent.agent} <small>${count(agent.turns, "turn")}${
      lastTurnAtMs !== null && `, the latest ${ago(lastTurnAtMs, nowMs)}`
    }</small></h2>
    <h3>Sources of confirmations <small>any one is enough</small></h3>
    <dl class="facets">${SOURCES.map(
      (source) =>
        html`<div><dt>${SOURCE_NAMES[source]}</dt><dd>${sourceState(agent, source, nowMs)}</dd></div>`,
    )}</dl>
    ${
      states.includes("stopped") &&
      !states.includes("current") &&
      html`<p class="callout">Calls went on after the last sign of any source. Unless none of them used
        a tool, deadair is missing confirmations: check what changed in the agent at that time.</p>`
    }
    <h3>Gaps in the evidence <small>in the last hour</small></h3>
    ${
      current.length > 0
        ? problemList(current, nowMs)
        : html`<p>${isLive ? badge("good", "None seen") : badge("unknown", "No calls to tell by")}</p>`
    }
    ${past.length > 0 && html`<h3>Earlier gaps</h3>${problemList(past, nowMs)}`}
  </section>`;
}

function sourceState(agent: PresentCoverage, source: Source, nowMs: number): Html {
  const [seenAtMs, state] = [agent.sources[source], agent.source_states[source]];
  if (seenAtMs === null || state === null) return badge("plain", "Never seen");
  const since = ago(seenAtMs, nowMs);
  if (state === "current") {
    return html`${badge("good", `Seen ${since}`)}<br><small>${utc(seenAtMs)}</small>`;
  }
  return html`${state === "stopped" ? badge("warn", "Stopped") : badge("unknown", "Not seen lately")}
    <br><small>Last seen ${since}, ${utc(seenAtMs)}</small>`;
}

/** One call's problems have no state. */
type ListedProblem = CoverageProblem & { readonly state?: Recency };

function problemBadge({ kind, state, count: times }: ListedProblem): Html {
  if (kind === "no_source") return badge("bad", "Blind");
  if (state === "stopped") return badge("plain", "Stopped");
  if (state === "unknown") return badge("unknown", "Not seen lately");
  return badge("warn", count(times, "time"));
}

/** With `nowMs`, each problem also says where and when it was last seen. */
export function problemList(problems: readonly ListedProblem[], nowMs?: number): Html {
  return html`<ul class="problems">${problems.map(
    (problem) => html`<li>
      <span>${problemBadge(problem)}</span>
      <div><strong>${problem.meaning}</strong> ${problem.name && html`<code>${problem.name}</code>`}
        ${problem.state !== "stopped" && html`<p>${withCode(problem.advice)}</p>`}
        ${
          nowMs !== undefined &&
          html`<p><small>Last seen ${ago(problem.last_seen_at_ms, nowMs)},
            ${utc(problem.last_seen_at_ms)}, in
            <a href="${callPath(problem.conversation_id)}">${problem.conversation_id}</a>.
            ${problem.kind !== "no_source" && `${count(problem.count, "time")} in all.`}</small></p>`
        }</div></li>`,
  )}</ul>`;
}

export function unboundTable(events: readonly UnboundEvent[]): Html {
  return table(
    "Evidence that could not be bound",
    ["Time", "Conversation", "What", "Source", "Why"],
    events.map((event) => [
      event.at_ms === 0 ? "undated" : utc(event.at_ms),
      html`<a href="${callPath(narrowestId(event))}">${event.conversation_id}</a>`,
      html`${event.kind} ${event.tool && html`<code>${event.tool}</code>`}`,
      event.source,
      inWords(event.reason),
    ]),
  );
}
