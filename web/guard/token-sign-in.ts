import { type Response, Router } from "express";
import { html } from "../../report/html.js";
import { isReviewPath, returnPath } from "./return-path.js";
import { isSecret } from "./secrets.js";
import { Sessions, type SignOuts } from "./sessions.js";
import { readForm, type SignIn } from "./sign-in.js";
import { keptFields, type SignInPrompt, sendSignInPage } from "./sign-in-page.js";

const SESSION_DAYS = 30;

/** Gives a session to whoever types the token. */
export function tokenSignIn(token: string, now: () => number, signOuts?: SignOuts): SignIn {
  const sessions = new Sessions({ key: token, lengthMs: SESSION_DAYS * 86_400e3 }, now, signOuts);
  const routes = Router();

  routes.post("/sign-in", readForm, (request, response) => {
    const { token: typed, next: wanted, ...review } = Object(request.body);
    const next = returnPath(wanted);
    if (!isSecret(asMeant(typed), token)) {
      return ask(response.status(401), { next, review, complaint: "That is not the token." });
    }
    sessions.begin(response);
    // After a 307, a browser posts the same fields to the new address.
    response.redirect(isReviewPath(next) ? 307 : 303, next);
  });
  return { sessions, routes, ask };
}

/** No token holds a space, but one copied from a chat or a terminal gains some, not all visible. */
function asMeant(typed: unknown): string | undefined {
  if (typeof typed !== "string") return undefined;
  return typed.replace(/^\s*Bearer\s+(?=\S)/i, "").replace(/[\s\p{Cf}]/gu, "");
}

function ask(response: Response, prompt: SignInPrompt): void {
  const kept = keptFields(prompt.review);
  const form = html`<form method="post" action="/sign-in">
    <input type="hidden" name="next" value="${prompt.next}">${kept}
    ${kept.length > 0 && html`<p role="status">Your sign-in has ended. Sign in again, and your review will be sent as you typed it.</p>`}
    <div class="field"><label for="token">Token</label>
      <input id="token" name="token" type="password" autocomplete="current-password" required
        autofocus></div>
    <p class="muted">This is the value of <code>--token</code>.
      The browser stays signed in for ${SESSION_DAYS} days.</p>
    <button class="primary">Sign in</button>
  </form>`;
  sendSignInPage(response, prompt, form);
}
