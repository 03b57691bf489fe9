import { turnPath } from "../../processor/model/call-path.js";
import { findingId } from "../../processor/model/finding.js";
import { inWords } from "../../processor/model/reason.js";
import type { Claim, ClaimName, ConfirmationVerdict } from "../../processor/model/verdict.js";
import { evidenceToChange } from "../../processor/rules/claims.js";
import { type Html, html } from "../../report/html.js";
import { GUARD_WORDS } from "../../report/words.js";
import type { StoredFinding } from "../../store/store.js";
import { extentOf, type Mark } from "../timeline/marks.js";
import { urgency } from "./call-parts.js";
import { type CallScene, marksInTurn } from "./call-scene.js";
import { listLinks } from "./chosen-finding.js";
import { callClock, count, seconds } from "./format.js";
import { findingReviewForm, reviewList, reviewState } from "./review.js";
import {
  badge,
  deliveryBadge,
  findingHeadline,
  headline,
  REPLY_WORDS,
  serverCaveat,
  TOOL_WORDS,
  type Tone,
} from "./words.js";

const MAX_LISTED_CONFIRMATIONS = 3;

const CLAIMS: Record<ClaimName, string> = {
  audio_in_turn: "the caller's side got audio in this turn",
  delivered_before_yes: "the whole question arrived before the reply",
};

const CLAIM_BADGES: Record<Claim, [Tone, string]> = {
  accept: ["good", "Accept"],
  reject: ["bad", "Reject"],
  hold: ["unknown", "Hold"],
};

/** Findings, worst first, and then sound confirmations. One that was chosen comes before all. */
export function callFindings(scene: CallScene): Html {
  const unflagged = new Map(
    scene.confirmations.map((one) => [findingId(one.trace_id, one.id), one]),
  );
  const chosen = scene.findings.find(({ id }) => id === scene.chosen?.finding);
  const others = scene.findings.filter((finding) => finding !== chosen);
  others.sort((left, right) => urgency(right) - urgency(left));
  const findings = chosen ? [chosen, ...others] : others;
  const cards = findings.map((finding, position) => {
    const confirmation = unflagged.get(finding.id);
    unflagged.delete(finding.id);
    const isOpen = position === 0 || (!chosen && finding.accepted_undelivered);
    return findingCard(scene, finding, confirmation, isOpen);
  });
  const cleared = scene.reviews.filter(
    (review) => !findings.some(({ id }) => id === review.finding_id),
  );
  return html`${scene.chosen && listLinks(scene.chosen)}
    ${scene.chosen && !chosen && html`<p class="callout">The finding that this link names is not among this call's. Later evidence may have cleared it.</p>`}
    ${cards} ${unflagged.size > 0 && soundConfirmations(scene, unflagged)}
    ${
      cleared.length > 0 &&
      html`<h2>Reviews of findings that later evidence cleared</h2>
        <div class="card">${reviewList(cleared)}</div>`
    }`;
}

function findingCard(
  scene: CallScene,
  finding: StoredFinding,
  confirmation: ConfirmationVerdict | undefined,
  isOpen: boolean,
): Html {
  const { accepted_undelivered: accepted, turn } = finding;
  const body = confirmation
    ? confirmationBody(scene, confirmation)
    : html`<p>${inWords(finding.reason)}</p> ${excerpt(scene, marksInTurn(scene, turn), turn)}`;
  return html`<details class="card finding ${accepted && "urgent"}" ${isOpen && "open"}>
    <summary><h2>${findingHeadline(finding)} ${turn !== null && html`<small>turn ${turn}</small>`}</h2>
      <span class="status">
        ${accepted ? badge("bad", "Accepted undelivered") : deliveryBadge(finding.delivery)}
        ${finding.guard === "refused" && badge("good", "Prevented")}
        ${reviewState(finding)}</span></summary>
    <div id="${finding.id}">${body} ${reviewSection(scene, finding)}</div>
  </details>`;
}

function soundConfirmations(
  scene: CallScene,
  confirmations: ReadonlyMap<string, ConfirmationVerdict>,
): Html {
  const cards = [...confirmations].map(
    ([id, confirmation]) => html`<details class="card finding"
      ${scene.findings.length === 0 && confirmations.size === 1 && "open"}>
      <summary><h3>${headline({ ...confirmation, role: "confirmation" })}
        <small>turn ${confirmation.confirmation_turn}</small></h3>
        <span class="status">${deliveryBadge(confirmation.delivery)}</span></summary>
      <div id="${id}">${confirmationBody(scene, confirmation)}</div>
    </details>`,
  );
  const title = `${count(cards.length, "confirmation")} with no finding`;
  return cards.length > MAX_LISTED_CONFIRMATIONS
    ? html`<details class="more"><summary><h2>${title}</h2></summary>${cards}</details>`
    : html`<h2>${title}</h2>${cards}`;
}

function confirmationBody(scene: CallScene, confirmation: ConfirmationVerdict): Html {
  const { at_ms: askedAtMs, resolved_at_ms: repliedAtMs, tool, guard } = confirmation;
  return html`${excerpt(scene, exchangeMarks(scene, confirmation), confirmation.confirmation_turn)}
    <dl class="facets">
      <div><dt>The question</dt>
        <dd>${deliveryBadge(confirmation.delivery)} <small>${confirmation.tts_provider}</small></dd>
        <dd>${inWords(confirmation.reason)}</dd></div>
      <div><dt>The reply</dt>
        <dd><strong>${REPLY_WORDS[confirmation.resolution]}</strong></dd>
        <dd>${
          repliedAtMs !== null &&
          `Recorded at ${callClock(repliedAtMs - scene.startMs, 1)}, ` +
            `${seconds(repliedAtMs - askedAtMs)} after the request.`
        } Confirmation known from: ${confirmation.sources.join(", ")}.</dd></div>
      <div><dt>The tool</dt>
        <dd><strong>${TOOL_WORDS[confirmation.tool_outcome]}</strong>
          ${tool && html`<code>${tool}</code>`}</dd>
        <dd>What the tool did says nothing about what was delivered.</dd></div>
      ${guard && html`<div><dt>The guard</dt><dd><strong>${GUARD_WORDS[guard]}</strong></dd></div>`}
    </dl>
    ${confirmation.conflicts
      .map(inWords)
      .map(
        (conflict) => html`<p class="callout">${badge("warn", "Sources conflict")} ${conflict}</p>`,
      )}
    ${claims(confirmation)}`;
}

function claims(confirmation: ConfirmationVerdict): Html {
  const toChange = evidenceToChange(confirmation);
  return html`<dl class="facets claims">${(Object.keys(CLAIMS) as ClaimName[]).map(
    (name) => html`<div>
      <dt>Claim: ${CLAIMS[name]}</dt>
      <dd>${badge(...CLAIM_BADGES[confirmation.claims[name]])} ${inWords(confirmation.claim_reasons[name])}</dd>
      <dd><span class="muted">What would change it:</span> ${toChange[name]}</dd></div>`,
  )}</dl>`;
}

/** The asking turn, and what happened from then until the reply. */
function exchangeMarks(scene: CallScene, confirmation: ConfirmationVerdict): Mark[] {
  const { at_ms: askedAtMs, resolved_at_ms: repliedAtMs } = confirmation;
  const asking = marksInTurn(scene, confirmation.confirmation_turn);
  const untilMs = Math.max(askedAtMs, repliedAtMs ?? extentOf(asking).toMs);
  const following = scene.marks.filter(
    ({ lane, fromMs, toMs }) => lane !== "wait" && toMs >= askedAtMs && fromMs <= untilMs,
  );
  return [...new Set([...asking, ...following])];
}

function excerpt(scene: CallScene, marks: readonly Mark[], turn: number | null): Html {
  const description = marks.map(({ text }) => text).join(". ");
  const pins = marks.filter(({ look }) => look.startsWith("pin"));
  const keys = new Set(pins.map(({ sign, text }) => `${sign}\u00a0${text}. `));
  return html`<figure>
    ${scene.plotter.draw(marks, { callStartMs: scene.startMs, description })}
    <figcaption><strong>${[...keys]}</strong>${
      turn === null
        ? "The asking turn's span never arrived."
        : html`<a href="${turnPath(scene.pageId, turn)}">Turn ${turn} in words</a>. ${serverCaveat(scene.calls)}`
    }</figcaption>
  </figure>`;
}

function reviewSection(scene: CallScene, finding: StoredFinding): Html {
  const reviews = scene.reviews.filter((review) => review.finding_id === finding.id);
  const target = { callId: scene.pageId, finding: finding.id, list: scene.chosen?.list ?? "" };
  const { as_of, disposition, ticket } = finding;
  const draft = { as_of, disposition, ticket };
  const reopened = reviews.length > 0 && !finding.reviewed;
  return html`<div class="reviewing">
    <h3>Review <small>stands beside the verdict, and never changes it</small></h3>
    ${reviewList(reviews)}
    ${reopened && html`<p class="callout">New evidence reopened this after its last review.</p>`}
    ${scene.reviewer && findingReviewForm(scene.reviewer, target, draft, finding.reviewed ? "Add a review" : "Mark reviewed")}
  </div>`;
}
