import { type Request, type Response, Router } from "express";
import { inWords } from "../../processor/model/reason.js";
import { type Html, type HtmlValue, html } from "../../report/html.js";
import type { ReviewFields, StoredFinding } from "../../store/findings.js";
import { Parameters } from "../api/parameters.js";
import { addReview, ChangedFinding, reviewMatches } from "../api/reviews.js";
import type { WebContext } from "../context.js";
import { cookieOptions, readCookie } from "../guard/cookies.js";
import { readForm } from "../guard/sign-in.js";
import { visitorOf } from "../guard/visitor.js";
import type { Problem } from "../problem.js";
import { explain } from "./failure.js";
import { LIST_PARAMETERS } from "./findings-form.js";
import { type Frame, sendView } from "./layout.js";
import { findingPath } from "./links.js";
import {
  bulkReviewForm,
  DRAFT_FIELDS,
  findingReviewForm,
  type ReviewDraft,
  type Reviewer,
} from "./review.js";
import { findingHeadline, TOOL_WORDS } from "./words.js";

const REVIEWER_COOKIE = "deadair_reviewer";
const REVIEWER_COOKIE_MS = 365 * 86_400e3;

export function reviewerOf(request: Request): Reviewer | undefined {
  const { person } = visitorOf(request);
  if (!person) return { name: readCookie(request, REVIEWER_COOKIE), isSignedIn: false };
  return person.role === "reviewer" ? { name: person.name, isSignedIn: true } : undefined;
}

/** Takes the review forms. A refused one is handed back, so that nobody writes a note twice. */
export function createReviewRouter(context: WebContext, frame: Frame): Router {
  const { log } = context;
  const router = Router();

  function handBack(response: Response, problem: Problem, rest: HtmlValue): void {
    const title = "The review was not saved";
    const main = html`<section class="card notice">
      <h1>${title}</h1>
      <p class="complaint" role="alert">${problem.message}</p>
      ${rest}
    </section>`;
    sendView(response.status(problem.status), { title, main }, frame);
  }

  router.post("/findings/reviews", readForm, async (request, response) => {
    const parameters = new Parameters<string>(request, LIST_PARAMETERS);
    const [reviewer, draft] = [reviewerOf(request), draftOf(request)];
    try {
      const review = await reviewMatches(context, request, parameters, draft);
      goOn(response, review, parameters.link("/findings", { saved: "true" }));
    } catch (error) {
      handBack(response, explain(error, log), [
        reviewer && bulkReviewForm(reviewer, parameters.link(""), draft, "Try again"),
        html`<p><a href="${parameters.link("/findings")}">Back to the list</a></p>`,
      ]);
    }
  });

  router.post("/calls/:id/reviews", readForm, async (request, response) => {
    const [finding, list] = [field(request, "finding"), field(request, "list")];
    const target = { callId: String(request.params.id), finding, list };
    const path = findingPath(target.callId, target);
    const [reviewer, draft] = [reviewerOf(request), draftOf(request)];
    try {
      goOn(response, await addReview(context, request, finding, draft), path);
    } catch (error) {
      const changed = error instanceof ChangedFinding ? error.finding : undefined;
      handBack(response, explain(error, log), [
        changed && asItStands(changed, path),
        reviewer &&
          (changed
            ? findingReviewForm(
                reviewer,
                target,
                { ...draft, as_of: changed.as_of },
                "Review it as it is now",
              )
            : findingReviewForm(reviewer, target, draft, "Try again")),
        html`<p><a href="${path}">Back to the call</a></p>`,
      ]);
    }
  });

  return router;
}

function field(request: Request, name: string): string {
  return String(Object(request.body)[name] ?? "");
}

function draftOf(request: Request): ReviewDraft {
  return Object.fromEntries(DRAFT_FIELDS.map((name) => [name, field(request, name)]));
}

function goOn(response: Response, { reviewer }: ReviewFields, path: string): void {
  if (!visitorOf(response.req).person) {
    response.cookie(REVIEWER_COOKIE, reviewer, cookieOptions(response.req, REVIEWER_COOKIE_MS));
  }
  response.redirect(303, path);
}

function asItStands(finding: StoredFinding, path: string): Html {
  const { tool, tool_outcome: outcome } = finding;
  return html`<p class="callout"><strong>${findingHeadline(finding)}.</strong>
    ${inWords(finding.reason)}
    ${outcome && html`<code>${tool ?? "The tool"}</code>: ${TOOL_WORDS[outcome].toLowerCase()}.`}
    <a href="${path}" target="_blank">Open the call in a new tab</a>.</p>`;
}
