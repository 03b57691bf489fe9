import { type Html, type HtmlValue, html } from "../../report/html.js";
import type { LatestReview, Review, StoredFinding } from "../../store/findings.js";
import { MAX_NOTE_CHARS } from "../api/reviews.js";
import { count, utc } from "./format.js";
import { callPath, type ListVisit } from "./links.js";
import { badge, DISPOSITION_WORDS } from "./words.js";

export const DRAFT_FIELDS = ["reviewer", "note", "disposition", "ticket", "as_of"] as const;
export const REVIEW_FORM_FIELDS = [...DRAFT_FIELDS, "finding", "list"] as const;

/** What a review's form holds. */
export type ReviewDraft = Partial<Record<(typeof DRAFT_FIELDS)[number], string | null>>;

/** Who would sign a review. Where there is none, as for a viewer, no form is shown. */
export interface Reviewer {
  /** The signed-in name, or else the one that this browser last reviewed under. */
  readonly name?: string;
  readonly isSignedIn: boolean;
}

export interface ReviewTarget extends ListVisit {
  /** The id of the page to come back to. */
  readonly callId: string;
}

export function reviewState(finding: StoredFinding): Html {
  return finding.reviewed ? badge("good", "Reviewed") : badge("plain", "Not reviewed");
}

/** A ticket's address, if it is one that a link may safely lead to. */
export function ticketUrl(ticket: string): string | undefined {
  return /^https?:\/\/\S+$/i.test(ticket) && URL.canParse(ticket) ? ticket : undefined;
}

export function reviewFacts({ reviewer, disposition, ticket }: LatestReview): Html {
  const url = ticket && ticketUrl(ticket);
  const facts = [
    disposition && DISPOSITION_WORDS[disposition],
    url ? html`<a href="${url}" rel="noreferrer">${ticket}</a>` : ticket,
  ];
  return html`<strong>${reviewer}</strong>${facts.map((fact) => fact && html` · ${fact}`)}`;
}

export function reviewList(reviews: readonly Review[]): Html | false {
  return (
    reviews.length > 0 &&
    html`<ol class="reviews">${reviews.map(
      (review) =>
        html`<li>${reviewFacts(review)} <small>${utc(review.reviewed_at_ms)}</small>
          ${review.note && html`<p>${review.note}</p>`}</li>`,
    )}</ol>`
  );
}

export function findingReviewForm(
  reviewer: Reviewer,
  target: ReviewTarget,
  draft: ReviewDraft,
  action: string,
): Html {
  const ownFields = html`<input type="hidden" name="finding" value="${target.finding}">
    <input type="hidden" name="list" value="${target.list}">
    ${dispositions(draft, { "": "Undecided", ...DISPOSITION_WORDS })}`;
  return form(reviewer, `${callPath(target.callId)}/reviews`, ownFields, draft, action);
}

/** `query` holds the filters, and begins with its "?". */
export function bulkReviewForm(
  reviewer: Reviewer,
  query: string,
  draft: ReviewDraft,
  action: string,
): Html {
  return form(
    reviewer,
    `/findings/reviews${query}`,
    dispositions(draft, DISPOSITION_WORDS),
    draft,
    action,
  );
}

function dispositions({ disposition }: ReviewDraft, choices: Record<string, string>): Html {
  return html`<fieldset><legend>Disposition</legend>${Object.entries(choices).map(
    ([value, words]) =>
      html`<label><input type="radio" name="disposition" value="${value}" required
        ${value === (disposition ?? "") && "checked"}>${words}</label>`,
  )}</fieldset>`;
}

function nameField({ name, isSignedIn }: Reviewer, draft: ReviewDraft): Html {
  if (isSignedIn) return html`<p class="signed">Reviewing as <strong>${name}</strong></p>`;
  return html`<label class="field">Your name
    <input name="reviewer" value="${draft.reviewer ?? name}" required autocomplete="name"></label>`;
}

// No field has a maxlength, with which a browser would cut a pasted text without a word.
function form(
  reviewer: Reviewer,
  path: string,
  ownFields: HtmlValue,
  draft: ReviewDraft,
  action: string,
): Html {
  return html`<form class="review" method="post" action="${path}">
    <input type="hidden" name="as_of" value="${draft.as_of}">${ownFields}
    ${nameField(reviewer, draft)}
    <label class="field">Ticket
      <input name="ticket" value="${draft.ticket}" placeholder="Its id or link"></label>
    <label class="field">Note, up to ${count(MAX_NOTE_CHARS)} characters
      <textarea name="note" rows="1"
        placeholder="What you checked and did">${draft.note}</textarea></label>
    <button class="primary">${action}</button>
  </form>`;
}
