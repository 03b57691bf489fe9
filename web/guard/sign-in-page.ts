import type { Response } from "express";
import { type Html, type HtmlValue, html } from "../../report/html.js";
import { brand, sendView } from "../pages/layout.js";
import { REVIEW_FORM_FIELDS } from "../pages/review.js";

/** A browser never sends an address's fragment, so only a script can keep a link to a turn whole. */
const KEEP_FRAGMENT = `
const field = document.querySelector("input[name=next]");
if (field && !field.value.includes("#")) field.value += location.hash;
const link = document.querySelector("a.primary");
if (link && !link.href.includes("%23")) link.href += encodeURIComponent(location.hash);
`;

export interface SignInPrompt {
  /** The path to go on to. */
  readonly next: string;
  /** What was posted to `next`, if that is a review's form. */
  readonly review?: Readonly<Record<string, unknown>>;
  readonly complaint?: string;
  readonly hasSignedOut?: boolean;
}

export function sendSignInPage(
  response: Response,
  { complaint, hasSignedOut }: Omit<SignInPrompt, "next">,
  controls: HtmlValue,
): void {
  const main = html`<section class="card notice sign-in">
    <h1>${brand()}</h1>
    ${hasSignedOut && html`<p role="status">You have signed out.</p>`}
    ${complaint && html`<p class="complaint" role="alert">${complaint}</p>`}
    ${controls}
  </section>`;
  sendView(response, { title: "Sign in", main, script: KEEP_FRAGMENT }, null);
}

export function keptFields(review: SignInPrompt["review"] = {}): Html[] {
  return REVIEW_FORM_FIELDS.filter((name) => typeof review[name] === "string").map(
    (name) => html`<input type="hidden" name="${name}" value="${String(review[name])}">`,
  );
}
