import { type Response, Router } from "express";
import { turnPath } from "../../processor/model/call-path.js";
import { type HtmlValue, html } from "../../report/html.js";
import {
  AFFECTED_FILTERS,
  type AffectedCall,
  type AffectedCalls,
  type AffectedParameters,
  readAffectedCalls,
  type Trouble,
} from "../api/affected-calls.js";
import { Parameters } from "../api/parameters.js";
import type { WebContext } from "../context.js";
import { table } from "./controls.js";
import { count, utc, when } from "./format.js";
import { type Frame, sendView, type View } from "./layout.js";
import { callPath, narrowestId } from "./links.js";

const PATH = "/affected-calls";

const TITLES: Record<Trouble, string> = {
  speech_failure: "Calls with a speech failure",
  silence: "Calls with a silent message",
  underrun: "Calls in which speech stuttered",
  unverified: "Calls with unverified speech",
  missing_root: "Calls that lost their root span",
  slow_first_audio: "Calls that waited too long for first audio",
  slow_answer: "Calls that waited too long for the answer",
  synthetic: "Synthetic calls",
};

/** The page that alerts link to, and its JSON. */
export function createAffectedCallsRouter({ store, now }: WebContext, frame: Frame): Router {
  const read = (parameters: AffectedParameters, asker: Response): Promise<AffectedCalls> =>
    readAffectedCalls(store, parameters, { nowMs: now(), isWanted: () => !asker.closed });
  return Router()
    .get(`/api${PATH}`, async (request, response) => {
      response.json(await read(new Parameters(request, AFFECTED_FILTERS), response));
    })
    .get(PATH, async (request, response) => {
      const parameters = new Parameters(request, AFFECTED_FILTERS);
      sendView(response, view(await read(parameters, response), parameters, now()), frame);
    });
}

function view(affected: AffectedCalls, parameters: AffectedParameters, nowMs: number): View {
  const { by, calls, items, from_ms: fromMs, to_ms: toMs } = affected;
  const [agent, environment, provider, within] = (
    ["agent", "environment", "provider", "within"] as const
  ).map((name) => parameters.text(name));
  const findings = parameters
    .only(["agent", "environment", "from", "to"])
    .link("/findings", { from: String(fromMs) });
  const oldest = calls > items.length ? items.at(-1) : undefined;
  const older =
    oldest && parameters.link(PATH, { from: String(fromMs), to: String(Math.ceil(oldest.at_ms)) });
  const main = html`<div class="title-row">
      <h1>${TITLES[by]}</h1>
      <p class="actions"><a class="button" href="${findings}">Findings in this period</a></p>
    </div>
    <p><strong>${count(calls, "call")}</strong>${agent && ` of ${agent}`}${environment && ` in ${environment}`}${provider && ` through ${provider}`},
      from ${utc(fromMs)} until ${toMs === null ? "now" : utc(toMs)}.
      ${within && by.startsWith("slow") && `The limit is ${within}, and synthetic calls are left out.`}
      ${oldest && `These are the newest ${count(items.length)}.`}</p>
    ${
      calls === 0
        ? html`<p class="callout">This list goes by the agent's own clock, and an alert by when the
            evidence arrived. If that was delayed,
            <a href="${parameters.link(PATH, { from: String(fromMs - 86_400e3) })}">look a day further back</a>.</p>`
        : table(
            TITLES[by],
            ["Call", "What happened", "When", "Provider", "Agent"],
            items.map((call) => row(call, nowMs)),
          )
    }
    ${older && html`<p class="actions"><a class="button" rel="next" href="${older}">Older calls</a></p>`}`;
  return { title: TITLES[by], filters: parameters, main };
}

function row(call: AffectedCall, nowMs: number): HtmlValue[] {
  const { turn, times } = call;
  const path = turn === null ? callPath(narrowestId(call)) : turnPath(narrowestId(call), turn);
  return [
    html`<a href="${path}">${call.conversation_id}${turn !== null && html`, turn&nbsp;${turn}`}</a>`,
    html`${call.what} ${times > 1 && html`<small>and ${count(times - 1)} more</small>`}`,
    when(call.at_ms, nowMs),
    call.provider,
    html`${call.agent}${call.environment && ` in ${call.environment}`} ${call.synthetic && html`<small>synthetic</small>`}`,
  ];
}
