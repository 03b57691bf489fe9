import type { AgentCoverage, CoverageProblem } from "../../processor/coverage.js";
import { SOURCES, type Source } from "../../processor/model/evidence.js";
import { inWords } from "../../processor/model/reason.js";
import type { UnboundEvent } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import type { Page } from "../../store/store.js";
import type { Parameters } from "../api/parameters.js";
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
}

export function setupView(
  { coverage, unbound }: SetupData,
  parameters: Parameters<"limit" | "after">,
  nowMs: number,
): View {
  const connected = coverage.some(({ turns }) => turns > 0);
  const main = html`<h1>Set-up</h1>
    ${
      connected
        ? html`<p class="muted">What deadair can and cannot see of each agent.</p>`
        : html`<section class="card"><h2>No calls yet. Connect a Rasa agent:</h2>${steps()}</section>`
    }
    ${coverage.map((agent) => agentCard(agent, nowMs))}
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
      html`<details class="card"><summary>Connect another agent</summary>${steps()}</details>`
    }`;
  return { title: "Set-up", section: "Set-up", filters: parameters, main };
}

function steps(): Html {
  return html`<ol class="steps">
    <li><strong>Write the hook and the settings</strong> into your Rasa project. The hook tells
      deadair which message is a confirmation, and needs Mantle 3.21 or later.
      <pre>deadair init path/to/your-agent</pre></li>
    <li><strong>Send Rasa's traces here</strong>, in <code>integrations.yml</code>. The endpoint is
      this server's <code>--otlp-grpc-port</code>; if Rasa runs on another machine, start deadair
      with <code>--host 0.0.0.0</code> and a <code>--token</code>.
      <pre>tracing:
  type: otlp
  endpoint: 127.0.0.1:4317
  insecure: true
  service_name: my-agent</pre></li>
    <li><strong>Run <code>rasa train</code></strong>, which packages the hook, and restart the agent.
      Make a call that uses a tool, and reload this page. A turn shows once its
      <code>--grace</code> has passed, without waiting for the call to end.</li>
  </ol>
  <p><strong>Rasa's CALM engine</strong> has no hooks. Put the same block in
    <code>endpoints.yml</code>, and start deadair with <code>--confirm-tool NAME</code> for each
    action that needs a yes.</p>
  <p><strong>A LiveKit agent</strong> exports its traces to this server, and uses the file from
    <code>deadair init --framework livekit</code>. <code>docs/frameworks.md</code> has the lines to
    add.</p>
  <p class="muted">With no agent at hand, <code>deadair demo</code> serves simulated calls.</p>`;
}

function agentCard(agent: AgentCoverage, nowMs: number): Html {
  const { last_turn_at_ms: lastTurnAtMs, problems } = agent;
  return html`<section class="card">
    <h2>${agent.agent} <small>${count(agent.turns, "turn")}${
      lastTurnAtMs !== null && `, the latest ${ago(lastTurnAtMs, nowMs)}`
    }</small></h2>
    <h3>Sources of confirmations <small>any one is enough</small></h3>
    <dl class="facets">${SOURCES.map((source) => {
      const seenAtMs = agent.sources[source];
      return html`<div><dt>${SOURCE_NAMES[source]}</dt><dd>${
        seenAtMs === null
          ? badge("plain", "Never seen")
          : html`${badge("good", `Seen ${ago(seenAtMs, nowMs)}`)}<br><small>${utc(seenAtMs)}</small>`
      }</dd></div>`;
    })}</dl>
    <h3>Gaps in the evidence</h3>
    ${problems.length > 0 ? problemList(problems, nowMs) : html`<p>${badge("good", "None seen")}</p>`}
  </section>`;
}

/** With `nowMs`, each problem also says where and when it was last seen. */
export function problemList(problems: readonly CoverageProblem[], nowMs?: number): Html {
  return html`<ul class="problems">${problems.map(
    (problem) => html`<li>
      <span>${
        problem.kind === "no_source"
          ? badge("bad", "Blind")
          : badge("warn", count(problem.count, "time"))
      }</span>
      <div><strong>${problem.meaning}</strong> ${problem.name && html`<code>${problem.name}</code>`}
        <p>${withCode(problem.advice)}</p>
        ${
          nowMs !== undefined &&
          html`<small>Last seen ${ago(problem.last_seen_at_ms, nowMs)}, in
            <a href="${callPath(problem.conversation_id)}">${problem.conversation_id}</a></small>`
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
