import { type Html, html } from "../../report/html.js";
import type { Review, StoredFinding } from "../../store/store.js";
import { MAX_NOTE_CHARS, MAX_REVIEWER_CHARS } from "../api/findings.js";
import type { Problem } from "../problem.js";
import { utc } from "./format.js";
import type { View } from "./layout.js";
import { callPath } from "./links.js";
import { badge } from "./words.js";

export interface ReviewDraft {
  /** The id of the page to come back to. */
  readonly callId: string;
  readonly findingId: string;
  readonly reviewer?: string;
  readonly note?: string;
}

export function reviewState(finding: StoredFinding): Html {
  return finding.reviewed ? badge("good", "Reviewed") : badge("plain", "Not reviewed");
}

export function reviewList(reviews: readonly Review[]): Html | false {
  return (
    reviews.length > 0 &&
    html`<ol class="reviews">${reviews.map(
      ({ reviewer, note, reviewed_at_ms: atMs }) =>
        html`<li><strong>${reviewer}</strong> <small>${utc(atMs)}</small>
          ${note && html`<p>${note}</p>`}</li>`,
    )}</ol>`
  );
}

export function reviewForm(draft: ReviewDraft, action = "Mark reviewed"): Html {
  return html`<form class="review" method="post" action="${callPath(draft.callId)}/reviews">
    <input type="hidden" name="finding" value="${draft.findingId}">
    <label class="field">Your name
      <input name="reviewer" value="${draft.reviewer}" required maxlength="${MAX_REVIEWER_CHARS}"
        autocomplete="name"></label>
    <label class="field">Note
      <textarea name="note" rows="1" maxlength="${MAX_NOTE_CHARS}"
        placeholder="What you checked and did">${draft.note}</textarea></label>
    <button class="primary">${action}</button>
  </form>`;
}

/** Hands a refused review back, so that nobody has to write their note twice. */
export function unsavedReviewView(problem: Problem, draft: ReviewDraft): View {
  const title = "The review was not saved";
  const main = html`<section class="card notice">
    <h1>${title}</h1>
    <p class="complaint" role="alert">${problem.message}</p>
    ${reviewForm(draft, "Try again")}
    <p><a href="${callPath(draft.callId)}">Back to the call</a></p>
  </section>`;
  return { title, main };
}
