import { type CookieOptions, type Request, type Response, Router, urlencoded } from "express";
import { html } from "../../report/html.js";
import { wantsPage } from "../pages/failure.js";
import { brand, sendView } from "../pages/layout.js";
import { Problem } from "../problem.js";
import { type Credentials, SESSION_COOKIE, SESSION_MS } from "./credentials.js";

/** Passes on a request that has the token or a session, and offers a browser a form to get one. */
export function requireToken(credentials: Credentials): Router {
  const router = Router();

  router.post("/sign-in", urlencoded({ limit: "32kb" }), (request, response) => {
    const { token, next } = Object(request.body) as Record<string, unknown>;
    if (!credentials.isToken(typeof token === "string" ? token.trim() : token)) {
      return askForToken(response, ownPath(next), "That is not the token.");
    }
    response
      .cookie(SESSION_COOKIE, credentials.newSession(), cookieOptions(request, SESSION_MS))
      .redirect(303, ownPath(next));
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
    askForToken(response, request.method === "GET" ? ownPath(request.originalUrl) : "/");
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

function askForToken(response: Response, next: string, complaint?: string): void {
  const main = html`<form class="card notice sign-in" method="post" action="/sign-in">
    <h1>${brand()}</h1>
    <input type="hidden" name="next" value="${next}">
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
