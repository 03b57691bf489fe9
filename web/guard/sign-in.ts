import { type Request, type RequestHandler, type Response, Router, urlencoded } from "express";
import type { AccessLog } from "../context.js";
import { wantsPage } from "../pages/failure.js";
import { Problem } from "../problem.js";
import { isReviewPath, returnPath } from "./return-path.js";
import { isSecret } from "./secrets.js";
import type { Sessions } from "./sessions.js";
import type { SignInPrompt } from "./sign-in-page.js";
import { admit, type Visitor } from "./visitor.js";

/** Far more than a review may hold, so that one that is too long can be handed back. */
export const readForm: RequestHandler = urlencoded({ limit: "1mb" });

/** One way for a browser to get a session. */
export interface SignIn {
  readonly sessions: Sessions;
  /** Its own routes, which need no session. */
  readonly routes: Router;
  ask(response: Response, prompt: SignInPrompt): void;
}

export interface Bearers {
  readonly tokens: readonly string[];
  readonly visitor: Visitor;
  /** What to tell a program that has none of them. */
  readonly refusal: string;
}

export function signInRoutes(signIn: SignIn, accessLog?: AccessLog): Router {
  const router = Router().use(signIn.routes);

  router.get("/sign-in", async (request, response) => {
    if (await signIn.sessions.of(request)) return response.redirect("/");
    signIn.ask(response, { next: "/", hasSignedOut: "signed-out" in request.query });
  });

  router.post("/sign-out", async (_request, response) => {
    const person = (await signIn.sessions.end(response))?.person;
    if (person) accessLog?.info({ person: person.name, subject: person.subject }, "signed out");
    response.redirect(303, "/sign-in?signed-out");
  });
  return router;
}

/** Passes on a request that has a token or a session, and asks any other browser to sign in. */
export function requireAccess(bearers: Bearers, signIn: SignIn | undefined): RequestHandler {
  async function identify(request: Request): Promise<Visitor | undefined> {
    const [, bearer] = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "") ?? [];
    if (bearers.tokens.some((token) => isSecret(bearer, token))) return bearers.visitor;
    const session = await signIn?.sessions.of(request);
    return session && { person: session.person, hasSession: true };
  }

  return async (request, response, next) => {
    const visitor = await identify(request);
    if (visitor?.person?.role === "viewer" && !["GET", "HEAD"].includes(request.method)) {
      throw new Problem(403, `${visitor.person.name} is a viewer, and can read but not review.`);
    }
    if (visitor) {
      admit(request, visitor);
      return next();
    }
    response.status(401).set("WWW-Authenticate", 'Bearer realm="deadair"');
    if (!signIn || !wantsPage(request)) throw new Problem(401, bearers.refusal);
    const path = returnPath(request.originalUrl);
    if (request.method !== "POST" || !isReviewPath(path)) {
      return signIn.ask(response, { next: request.method === "GET" ? path : "/" });
    }
    readForm(request, response, (error?: unknown) =>
      error ? next(error) : signIn.ask(response, { next: path, review: Object(request.body) }),
    );
  };
}
