import { Router } from "express";
import { Periods } from "./api/periods.js";
import { createApiRouter } from "./api/router.js";
import { explainingFailures } from "./api/web-store.js";
import type { WebContext } from "./context.js";
import { createGuard, type GuardOptions } from "./guard/index.js";
import { createAffectedCallsRouter } from "./pages/affected-calls.js";
import { answerFailures } from "./pages/failure.js";
import { createPageRouter } from "./pages/router.js";
import { Problem, quote } from "./problem.js";

export { removingPublicPath } from "./guard/public-path.js";
export { createGuard, type GuardOptions };

export interface WebOptions extends WebContext, GuardOptions {}

/** The web view and its API, behind their own guard. It answers every path, so mount it last. */
export function createWebRouter(options: WebOptions): Router {
  const context = { ...options, store: explainingFailures(options.store) };
  const periods = new Periods(context);
  const frame = { build: options.build };
  const router = Router();
  router.use(createGuard(options, { signOuts: context.store }));
  router.use(createAffectedCallsRouter(context, frame));
  router.use("/api", createApiRouter(context, periods));
  router.use(createPageRouter(context, periods, frame));
  router.use((request) => {
    throw new Problem(404, `Nothing answers ${request.method} ${quote(request.path)}.`);
  });
  router.use(answerFailures(frame, options.log));
  return router;
}
