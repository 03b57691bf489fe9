import type { RequestHandler } from "express";
import type { Logger } from "pino";
import { SEVERITIES } from "../../config/policy.js";
import type { ServeSettings } from "../../config/settings.js";
import { sendTestPage } from "../../server/test-page.js";
import type { Store } from "../../store/store.js";
import { Parameters } from "../../web/api/parameters.js";
import { Problem } from "../../web/problem.js";

export function testPageRoute(
  store: Store,
  { webhook }: ServeSettings,
  log: Logger,
): RequestHandler {
  return async (request, response) => {
    try {
      const asked = new Parameters(request, ["severity"]).choice("severity", SEVERITIES);
      const test = { severity: asked ?? "page", hasWebhook: Boolean(webhook), nowMs: Date.now() };
      response.status(202).json(await sendTestPage(store, test));
      log.info({ severity: test.severity }, "started a test page");
    } catch (error) {
      if (error instanceof Problem) return void response.status(400).json({ error: error.message });
      log.error({ error: String(error) }, "could not start a test page");
      response.status(503).json({ error: "The test was not stored. deadair's log has the cause." });
    }
  };
}
