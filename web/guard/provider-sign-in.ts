import { type Response, Router } from "express";
import type { OidcSettings } from "../../config/sign-in.js";
import { type Html, html } from "../../report/html.js";
import type { WebContext } from "../context.js";
import { type Claims, claimAt, nameOf, roleOf, rolesIn } from "./claims.js";
import { cookieOptions, readCookie } from "./cookies.js";
import {
  type Attempt,
  CALLBACK_PATH,
  failureInWords,
  IdentityProvider,
} from "./identity-provider.js";
import { returnPath } from "./return-path.js";
import { Signer } from "./secrets.js";
import { Sessions, type SignOuts } from "./sessions.js";
import type { SignIn } from "./sign-in.js";
import { keptFields, type SignInPrompt, sendSignInPage } from "./sign-in-page.js";

const ATTEMPT_MS = 30 * 60e3;
/** With a longer address, the attempt would not fit in a cookie. */
const MAX_NEXT_CHARS = 2500;
/** Where the tab ends up that signs in for a review that waits in another. */
const SIGNED_IN_PATH = "/signed-in";

/** One cookie for each attempt, so that several tabs can sign in at once. */
const attemptCookie = (state: unknown): string => `deadair_sign_in_${state}`;

/** Gives a session to whomever the identity provider gives a role. */
export function providerSignIn(
  settings: OidcSettings,
  { now, log, accessLog }: Pick<WebContext, "now" | "log" | "accessLog">,
  signOuts?: SignOuts,
): SignIn {
  const provider = new IdentityProvider(settings);
  const key = sessionKey(settings);
  const sessions = new Sessions({ key, lengthMs: settings.sessionMs }, now, signOuts);
  const attempts = new Signer<Attempt & { next: string }>("attempt", key);
  const routes = Router();

  /** Absolute, since the attempt's cookie has to be on the host that the provider sends people to. */
  function startUrl(next: string, afresh = false): string {
    const query = new URLSearchParams({ ...(afresh && { afresh: "true" }), next });
    return `${settings.publicUrl}/sign-in/start?${query}`;
  }

  function ask(response: Response, prompt: SignInPrompt, afresh = prompt.hasSignedOut): void {
    const controls = prompt.review
      ? waitingReview(prompt, startUrl(SIGNED_IN_PATH))
      : html`<a class="button primary" href="${startUrl(prompt.next, afresh)}">Sign in</a>
        <p class="muted">You sign in at ${new URL(settings.issuer).host}.</p>`;
    sendSignInPage(response, prompt, controls);
  }

  function fail(response: Response, next: string, complaint: string, error: unknown): void {
    log?.error({ issuer: settings.issuer, cause: failureInWords(error) }, "a sign-in failed");
    ask(response, { next, complaint: `${complaint} deadair's log has the cause.` });
  }

  async function welcome(response: Response, claims: Claims, next: string): Promise<void> {
    const [name, subject, role] = [nameOf(claims, settings), claims.sub, roleOf(claims, settings)];
    if (role) {
      sessions.begin(response, { name, subject, role });
      accessLog?.info({ person: name, subject, role }, "signed in");
      return response.redirect(303, next);
    }
    const claim = settings.roleClaim;
    const values = rolesIn(claimAt(claims, claim));
    accessLog?.info({ person: name, subject, claim, values }, "refused a person with no role");
    await sessions.end(response);
    const complaint = `${name} is neither a viewer nor a reviewer. Ask whoever runs deadair for a role, or sign in as someone else.`;
    ask(response.status(403), { next, complaint }, true);
  }

  routes.get("/sign-in/start", async (request, response) => {
    const wanted = returnPath(request.query.next);
    const next = wanted.length > MAX_NEXT_CHARS ? "/" : wanted;
    try {
      const { url, attempt } = await provider.begin("afresh" in request.query);
      const cookie = attempts.sign({ ...attempt, next }, now() + ATTEMPT_MS);
      response
        .cookie(
          attemptCookie(attempt.state),
          cookie,
          cookieOptions(request, ATTEMPT_MS, CALLBACK_PATH),
        )
        .redirect(303, url.href);
    } catch (error) {
      fail(response.status(503), next, "The identity provider is not available.", error);
    }
  });

  routes.get(CALLBACK_PATH, async (request, response) => {
    const attempt = attempts.read(readCookie(request, attemptCookie(request.query.state)), now());
    if (!attempt) {
      const complaint = "That sign-in is over, or did not begin in this browser.";
      return ask(response.status(401), { next: "/", complaint });
    }
    response.clearCookie(
      attemptCookie(attempt.state),
      cookieOptions(request, undefined, CALLBACK_PATH),
    );
    const query = request.url.slice(request.url.indexOf("?") + 1);
    await provider.finish(query, attempt).then(
      (claims) => welcome(response, claims, attempt.next),
      (error) => fail(response.status(401), attempt.next, "The sign-in did not go through.", error),
    );
  });

  routes.get(SIGNED_IN_PATH, async (request, response, next) => {
    if (!(await sessions.of(request))) return next();
    const news = html`<p role="status">You are signed in. Close this tab, and send your review.</p>`;
    sendSignInPage(response, {}, news);
  });

  return { sessions, routes, ask };
}

/** Never from --token, whose holders could then pass for anyone. New roles end old sessions. */
function sessionKey(settings: OidcSettings): string {
  const { clientSecret, issuer, clientId, roleClaim, viewers, reviewers } = settings;
  return JSON.stringify([clientSecret, issuer, clientId, roleClaim, viewers, reviewers]);
}

/** A note is too long for a cookie, so it waits in this tab while another visits the provider. */
function waitingReview({ next, review }: SignInPrompt, startUrl: string): Html {
  return html`<form method="post" action="${next}">${keptFields(review)}
    <p role="status">Your sign-in has ended, so your review is not saved yet. It is kept here as you
      typed it.</p>
    <a class="button" href="${startUrl}" target="_blank">1. Sign in, in a new tab</a>
    <button class="primary">2. Send the review</button>
  </form>`;
}
