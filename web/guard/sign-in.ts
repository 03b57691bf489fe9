import {
  type CookieOptions,
  type Request,
  type RequestHandler,
  type Response,
  Router,
  urlencoded,
} from "express";
import { html } from "../../report/html.js";
import { wantsPage } from "../pages/failure.js";
import { brand, sendView } from "../pages/layout.js";
import { REVIEW_FORM_FIELDS } from "../pages/review.js";
import { Problem } from "../problem.js";
import { type Credentials, SESSION_COOKIE, SESSION_MS } from "./credentials.js";

/** Far more than a review may hold, so that one that is too long can be handed back. */
export const readForm: RequestHandler = urlencoded({ limit: "1mb" });

/** The forms that are sent on after a sign-in, so that what was typed is not lost. */
const REVIEW_PATH = /^\/(findings|calls\/[^/?]+)\/reviews(\?|$)/;

/** Passes on a request that has the token or a session, and offers a browser a form to get one. */
export function requireToken(credentials: Credentials): Router {
  const router = Router();

  router.post("/sign-in", readForm, (request, response) => {
    const { token, next, ...review } = Object(request.body) as Record<string, unknown>;
    const path = ownPath(next);
    if (!credentials.isToken(typeof token === "string" ? token.trim() : token)) {
      return askForToken(response, path, review, "That is not the token.");
    }
    // After a 307, a browser posts the same fields to the new address.
    response
      .cookie(SESSION_COOKIE, credentials.newSession(), cookieOptions(request, SESSION_MS))
      .redirect(REVIEW_PATH.test(path) ? 307 : 303, path);
  });

  router.post("/sign-out", (request, response) => {
    response.clearCookie(SESSION_COOKIE, cookieOptions(request)).redirect(303, "/");
  });

  router.use((request, response, next) => {
    if (credentials.admits(request)) return next();
    response.set("WWW-Authenticate", 'Bearer realm="deadair"');
    if (!wantsPage(request)) {
      throw new Problem(401, 'Send the value of --token as "Authorization: Bearer TOKEN".');
    }
    const path = ownPath(request.originalUrl);
    if (request.method !== "POST" || !REVIEW_PATH.test(path)) {
      return askForToken(response, request.method === "GET" ? path : "/", {});
    }
    readForm(request, response, (error?: unknown) =>
      error ? next(error) : askForToken(response, path, Object(request.body)),
    );
  });
  return router;
}

/** Lax, because Strict would sign out everyone who follows a link from an alert. */
export function cookieOptions(request: Request, maxAge?: number): CookieOptions {
  // Behind a proxy that ends TLS, only the browser's Origin says that the page is on HTTPS.
  const secure = request.secure || request.headers.origin?.startsWith("https:") === true;
  return { httpOnly: true, sameSite: "lax", secure, maxAge };
}

/** A browser reads "//host" and "/\host" as another site, and drops tabs and line ends first. */
function ownPath(candidate: unknown): string {
  return typeof candidate === "string" && /^\/(?![/\\])[!-~]*$/.test(candidate) ? candidate : "/";
}

function askForToken(
  response: Response,
  next: string,
  review: Record<string, unknown>,
  complaint?: string,
): void {
  const kept = REVIEW_FORM_FIELDS.filter((name) => typeof review[name] === "string").map(
    (name) => html`<input type="hidden" name="${name}" value="${String(review[name])}">`,
  );
  const main = html`<form class="card notice sign-in" method="post" action="/sign-in">
    <h1>${brand()}</h1>
    <input type="hidden" name="next" value="${next}">${kept}
    ${kept.length > 0 && html`<p role="status">Your sign-in has ended. Sign in again, and your review will be sent as you typed it.</p>`}
    <div class="field"><label for="token">Token</label>
      <input id="token" name="token" type="password" autocomplete="current-password" required
        autofocus></div>
    ${complaint && html`<p class="complaint" role="alert">${complaint}</p>`}
    <p class="muted">This is the value of <code>--token</code>.
      The browser stays signed in for ${SESSION_MS / 86_400e3} days.</p>
    <button class="primary">Sign in</button>
  </form>`;
  sendView(response.status(401), { title: "Sign in", main }, null);
}
