import { pipeline } from "node:stream/promises";
import { json, type Request, Router } from "express";
import { describeCoverage } from "../../processor/coverage.js";
import { coverageNow } from "../../processor/coverage-now.js";
import { withWords } from "../../processor/model/words.js";
import { REPORT_FORMATS, renderReport } from "../../report/index.js";
import type { FindingQuery } from "../../store/store.js";
import type { WebContext } from "../context.js";
import { filtersInWords } from "../pages/findings-form.js";
import { incidentTimeline } from "../pages/incident-timeline.js";
import { readBundle, readCall } from "./calls.js";
import { downloadName, findingsCsv, findingsJson } from "./downloads.js";
import { allFindings, FINDING_FILTERS, findingQuery, readSummary } from "./findings.js";
import { PAGE_PARAMETERS, Parameters } from "./parameters.js";
import { LATENCY_FILTERS, type Periods, REPORT_FILTERS } from "./periods.js";
import { addReview, reviewMatches } from "./reviews.js";

const MAX_BODY = "32kb";

const REPORT_EXTENSIONS = { html: "html", markdown: "md", json: "json" };

export function createApiRouter(context: WebContext, periods: Periods): Router {
  const { store, now, build, publicUrl } = context;
  const api = Router();

  // A saved file's links have to lead back here from wherever it is opened.
  const baseUrlOf = (request: Request): string =>
    publicUrl ?? `${request.protocol}://${request.host}`;
  const nameOf = (
    kind: string,
    { agent, environment, tool, fromMs, toMs = now() }: FindingQuery,
  ): string => downloadName(kind, [agent, environment, tool], { fromMs, toMs });

  api.get("/findings", async (request, response) => {
    const parameters = new Parameters(request, [...FINDING_FILTERS, ...PAGE_PARAMETERS]);
    const { items, next } = await store.findings(
      findingQuery(parameters, now()),
      parameters.page(),
    );
    response.json({ items: items.map(withWords), next });
  });

  for (const [format, encode] of Object.entries({ csv: findingsCsv, json: findingsJson })) {
    api.get(`/findings.${format}`, async (request, response) => {
      const query = findingQuery(new Parameters(request, FINDING_FILTERS), now());
      const pages = await allFindings(store, query);
      await pipeline(encode(pages), response.attachment(`${nameOf("findings", query)}.${format}`));
    });
  }

  api.get("/findings.md", async (request, response) => {
    const [parameters, nowMs] = [new Parameters(request, FINDING_FILTERS), now()];
    const query = findingQuery(parameters, nowMs);
    const timeline = await incidentTimeline({
      summary: await store.findingSummary(query),
      pages: await allFindings(store, query),
      filters: filtersInWords(parameters),
      baseUrl: baseUrlOf(request),
    });
    response.attachment(`${nameOf("timeline", query)}.md`).send(timeline);
  });

  api.get("/findings/facets", async (_request, response) => {
    response.json(await store.findingFacets());
  });

  api.get("/findings/summary", async (request, response) => {
    response.json(await readSummary(store, new Parameters(request, FINDING_FILTERS), now()));
  });

  api.post("/findings/reviews", json({ limit: MAX_BODY }), async (request, response) => {
    const parameters = new Parameters(request, FINDING_FILTERS);
    response.status(201).json(await reviewMatches(context, request, parameters, request.body));
  });

  api.post("/findings/:id/reviews", json({ limit: MAX_BODY }), async (request, response) => {
    response.status(201).json(await addReview(context, request, request.params.id, request.body));
  });

  api.get("/calls/:id", async (request, response) => {
    response.json(await readCall(store, request.params.id));
  });

  api.get("/calls/:id/bundle", async (request, response) => {
    const { id } = request.params;
    const bundle = await readBundle(store, id, { nowMs: now(), build });
    response
      .attachment(`deadair-call-${id.replace(/[^\w-]/g, "_").slice(0, 64)}.json`)
      .send(`${JSON.stringify(bundle, null, 2)}\n`);
  });

  api.get("/latency", async (request, response) => {
    response.json(await periods.latency(new Parameters(request, LATENCY_FILTERS), response));
  });

  api.get("/report", async (request, response) => {
    response.json(await periods.report(new Parameters(request, REPORT_FILTERS), response));
  });

  for (const format of REPORT_FORMATS) {
    const extension = REPORT_EXTENSIONS[format];
    api.get(`/report.${extension}`, async (request, response) => {
      const parameters = new Parameters(request, REPORT_FILTERS);
      const baseUrl = baseUrlOf(request);
      const report = await periods.report(parameters, response, baseUrl);
      const subjects = (["agent", "environment", "service_version"] as const).map((name) =>
        parameters.text(name),
      );
      const name = downloadName("report", subjects, {
        fromMs: Date.parse(report.from ?? ""),
        toMs: Date.parse(report.to ?? ""),
      });
      response.attachment(`${name}.${extension}`).send(renderReport(report, format, baseUrl));
    });
  }

  api.get("/coverage", async (_request, response) => {
    const agents = describeCoverage(await store.coverage());
    response.json({ agents: agents.map((agent) => coverageNow(agent, now())) });
  });

  api.get("/unbound-events", async (request, response) => {
    const { items, next } = await store.unboundEvents(
      new Parameters(request, PAGE_PARAMETERS).page(),
    );
    response.json({ items: items.map(withWords), next });
  });

  return api;
}
