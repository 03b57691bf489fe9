import { partOfTurn, TURNS_PER_PART, turnPath } from "../../processor/model/call-path.js";
import { findingId } from "../../processor/model/finding.js";
import { groupBy } from "../../processor/model/order.js";
import { type Html, html } from "../../report/html.js";
import type { StoredFinding } from "../../store/store.js";
import type { CallScene } from "./call-scene.js";
import { callClock, count } from "./format.js";
import { turnAnchor } from "./links.js";
import { badge, findingHeadline } from "./words.js";

const MAX_WHOLE_TURNS = 2 * TURNS_PER_PART;
/** This many of a call's findings, the worst, head every part of it. */
const MAX_LEADING_FINDINGS = 20;

/** What one page shows of a call, and its ways to the rest. */
export interface CallPart {
  readonly scene: CallScene;
  readonly otherFindings?: Html | false;
  readonly otherTurns?: Html;
}

/** A link's query. One that was mangled on its way still opens the call, at its start. */
export interface WantedPlace {
  readonly turn?: unknown;
  readonly finding?: unknown;
}

/** The part with the wanted turn or finding, or the nearest before it. Most calls are shown whole. */
export function partOf(whole: CallScene, place: WantedPlace = {}): CallPart {
  const wantedTurn =
    whole.findings.find(({ id }) => id === place.finding)?.turn ?? Number(place.turn);
  const numbers = [...new Set(whole.turns.map(({ turn }) => turn))].sort((a, b) => a - b);
  if (numbers.length <= MAX_WHOLE_TURNS) return { scene: whole };
  const shown = partOfTurn(numbers.findLast((turn) => turn <= wantedTurn) ?? numbers[0] ?? 0);
  // What has lost its turn has no part, and so is in every one.
  const isShown = (turn: number | null): boolean => turn === null || partOfTurn(turn) === shown;
  const elsewhere = whole.findings
    .toSorted((left, right) => urgency(right) - urgency(left))
    .slice(MAX_LEADING_FINDINGS)
    .filter(({ turn }) => !isShown(turn));
  const hidden = new Set(elsewhere.map(({ id }) => id));
  const findings = whole.findings.filter(({ id }) => !hidden.has(id));
  const findingIds = new Set(findings.map(({ id }) => id));
  return {
    scene: {
      ...whole,
      findings,
      turns: whole.turns.filter(({ turn }) => isShown(turn)),
      reviews: whole.reviews.filter((review) => !hidden.has(review.finding_id)),
      confirmations: whole.confirmations.filter(
        (one) => isShown(one.confirmation_turn) || findingIds.has(findingId(one.trace_id, one.id)),
      ),
    },
    otherFindings: elsewhere.length > 0 && findingLinks(whole, elsewhere),
    otherTurns: html`${partLinks(whole, numbers, shown)}
      ${turnLinks(numbers.filter((turn) => !isShown(turn)))}`,
  };
}

export function urgency({ accepted_undelivered: accepted, role }: StoredFinding): number {
  return Number(accepted) + Number(role === "confirmation");
}

/** Each has the anchor of the finding that it stands for. */
function findingLinks({ pageId }: CallScene, findings: readonly StoredFinding[]): Html {
  const groups = [...groupBy(findings, findingHeadline)].map(
    ([headline, alike]) =>
      html`<h3>${headline}</h3><p>${alike.map(
        ({ id, turn }) =>
          html`<a id="${id}" href="${turnPath(pageId, turn, id)}">Turn ${turn}</a> `,
      )}</p>`,
  );
  return html`<details class="card more other-findings">
    <summary><h2>${count(findings.length, "more finding")}, in other parts of the call</h2></summary>
    ${groups}</details>`;
}

function partLinks(whole: CallScene, numbers: readonly number[], shown: number): Html {
  const findings = groupBy(whole.findings, ({ turn }) => (turn === null ? null : partOfTurn(turn)));
  const startsMs = new Map(whole.turns.map(({ turn, at_ms: atMs }) => [turn, atMs]));
  const links = [...groupBy(numbers, partOfTurn)].map(([part, turns]) => {
    const [first = 0] = turns;
    const found = findings.get(part)?.length ?? 0;
    return html`<a href="${turnPath(whole.pageId, first, "turns")}"
      aria-current="${part === shown ? "page" : "false"}"><strong>${first} to ${turns.at(-1)}</strong>
      <small>${callClock((startsMs.get(first) ?? whole.startMs) - whole.startMs)}</small>
      ${found > 0 && badge("bad", count(found))}</a>`;
  });
  return html`<p>This call has ${count(numbers.length, "turn")}, so it is shown in parts. Each says
      when it begins, and how many findings it has.</p>
    <nav class="parts" aria-label="Parts of the call">${links}</nav>`;
}

/** For a link that gives only `#turn-N`, which never reaches the server. CSS shows the one meant. */
function turnLinks(numbers: readonly number[]): Html {
  return html`<p class="callout other-turns">That turn is in another part of this call. Open turn ${numbers.map(
    (turn) =>
      html`<a id="${turnAnchor(turn)}" href="?turn=${turn}#${turnAnchor(turn)}">${turn}</a>`,
  )}</p>`;
}
