import type { RequestListener } from "node:http";
import express from "express";
import type { Logger } from "pino";
import { createBrowserHandler } from "../../collector/receivers/browser.js";
import { createIngestHandler } from "../../collector/receivers/http.js";
import type { IngestOptions } from "../../collector/receivers/ingest.js";
import { BUILD } from "../../config/build.js";
import type { ServeSettings } from "../../config/settings.js";
import type { Metrics } from "../../metrics/index.js";
import type { Store } from "../../store/store.js";
import type { Intake } from "../../web/context.js";
import { createGuard, createWebRouter, removingPublicPath } from "../../web/index.js";
import { testPageRoute } from "./test-page.js";

export interface RouteOptions {
  readonly settings: ServeSettings;
  readonly ingest: IngestOptions;
  readonly intake: () => Intake;
  readonly store: Store;
  readonly metrics: Metrics;
  readonly log: Logger;
  /** Why evidence would be refused now; null if it would not. */
  unreadiness(): string | null;
}

/** What answers on the two HTTP ports. Both take evidence, and only the web port gives any out. */
export function createRoutes(options: RouteOptions): {
  web: RequestListener;
  otlp: RequestListener;
} {
  const { settings, store, metrics, log } = options;
  const now = Date.now;
  const fromSources = createIngestHandler(options.ingest);
  const fromBrowsers = createBrowserHandler({
    sink: options.ingest.sink,
    origins: settings.callerOrigin,
    key: settings.callerKey,
    now,
  });
  warnOfBrowserRoute(settings, log);
  const ingestOr =
    (otherwise: RequestListener): RequestListener =>
    (request, response) =>
      fromSources(request, response, () =>
        fromBrowsers(request, response, () => otherwise(request, response)),
      );

  const publicHosts = settings.publicUrl ? [new URL(settings.publicUrl).hostname] : [];
  const guard = {
    token: settings.token,
    oidc: settings.oidc,
    publicUrl: settings.publicUrl,
    allowedHosts: [...settings.allowedHost, ...publicHosts, settings.host],
    now,
    log,
    // No log level hides who reviewed what.
    accessLog: log.child({}, { level: "info" }),
  };
  const app = express().disable("x-powered-by");
  app.get("/healthz", (_request, response) => {
    response.json({ status: "ok" });
  });
  app.get("/readyz", (_request, response) => {
    const reason = options.unreadiness();
    response
      .status(reason ? 503 : 200)
      .json(reason ? { status: "not ready", reason } : { status: "ready" });
  });
  // The runbooks are needed most when the store is down, so this guard does not ask it.
  app.get("/runbooks", createGuard(guard), async (_request, response) => {
    const { runbooksHtml } = await import("../../alerts/runbooks/index.js");
    response.setHeader("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'");
    response.type("html").send(runbooksHtml());
  });
  const metricsGuard = createGuard(guard, { signOuts: store, metricsToken: settings.metricsToken });
  app.get("/metrics", metricsGuard, async (request, response) => {
    const { contentType, body } = await metrics.scrape(request.headers.accept);
    response.setHeader("content-type", contentType).end(body);
  });
  app.post(
    "/api/test-page",
    createGuard(guard, { signOuts: store }),
    testPageRoute(store, settings, log),
  );
  app.use(
    createWebRouter({
      ...guard,
      store,
      build: BUILD,
      intake: options.intake,
      policies: settings.policies,
      retentionMs: settings.retention,
      traceUrl: settings.traceUrl,
    }),
  );

  return {
    web: removingPublicPath(settings.publicUrl, ingestOr(app)),
    otlp: ingestOr((_request, response) => {
      const message = "This port takes POST /v1/traces, /v1/logs and /v1/rasa/events.";
      response
        .writeHead(404, { "content-type": "application/json" })
        .end(JSON.stringify({ message }));
    }),
  };
}

function warnOfBrowserRoute({ callerOrigin, callerKey }: ServeSettings, log: Logger): void {
  if (callerOrigin.length > 0 && !callerKey) {
    log.warn(
      "Whoever knows a conversation id can raise a page through the browser route. Set --caller-key, and give your pages tickets.",
    );
  } else if (callerOrigin.length === 0 && callerKey) {
    log.warn("--caller-key does nothing until --caller-origin turns the browser route on.");
  }
}
