import { type NextFunction, type Request, type Response, Router } from "express";
import { createApiRouter } from "./api/router.js";
import { explainingFailures } from "./api/web-store.js";
import type { WebContext } from "./context.js";
import { createGuard, type GuardOptions } from "./guard/index.js";
import { asProblem, Problem, quote } from "./problem.js";

export { createGuard, type GuardOptions };

export interface WebOptions extends WebContext, GuardOptions {}

/** The web view and its API, behind their own guard. It answers every path, so mount it last. */
export function createWebRouter(options: WebOptions): Router {
  const context = { ...options, store: explainingFailures(options.store) };
  const router = Router();
  router.use(createGuard(options));
  router.use("/api", createApiRouter(context));
  router.use((request) => {
    throw new Problem(404, `Nothing answers ${request.method} ${quote(request.path)}.`);
  });
  router.use((error: unknown, _request: Request, response: Response, _next: NextFunction) => {
    const problem = asProblem(error);
    if (problem.status >= 500) options.log?.error({ err: problem.cause }, "a web request failed");
    response.status(problem.status).json({ error: problem.message });
  });
  return router;
}
