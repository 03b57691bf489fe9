import { Router, urlencoded } from "express";
import { describeCoverage } from "../../processor/coverage.js";
import { readCall } from "../api/calls.js";
import { addReview, FINDING_FILTERS, findingQuery } from "../api/findings.js";
import { PAGE_PARAMETERS, Parameters } from "../api/parameters.js";
import { PERIOD_FILTERS, type Periods } from "../api/periods.js";
import { MAX_BODY } from "../api/router.js";
import type { WebContext } from "../context.js";
import { readCookie } from "../guard/credentials.js";
import { cookieOptions } from "../guard/sign-in.js";
import { Problem } from "../problem.js";
import { callView } from "./call.js";
import { explain } from "./failure.js";
import { findingsView } from "./findings.js";
import { type Frame, sendView } from "./layout.js";
import { callPath, OPEN_FINDINGS_PATH } from "./links.js";
import { latencyView, reportView } from "./periods.js";
import { unsavedReviewView } from "./review.js";
import { setupView } from "./setup.js";

const REVIEWER_COOKIE = "deadair_reviewer";
const REVIEWER_COOKIE_MS = 365 * 86_400e3;

/** Each page renders what the matching route of the API returns, from the same function. */
export function createPageRouter(context: WebContext, periods: Periods, frame: Frame): Router {
  const { store, now, traceUrl, log } = context;
  const pages = Router();

  pages.get("/", async (_request, response) => {
    const connected = (await store.coverage()).length > 0;
    response.redirect(connected ? OPEN_FINDINGS_PATH : "/setup");
  });

  pages.get("/findings", async (request, response) => {
    const parameters = new Parameters(request, [...FINDING_FILTERS, ...PAGE_PARAMETERS]);
    const [page, facets, counts] = await Promise.all([
      store.findings(findingQuery(parameters, now()), parameters.page()),
      store.findingFacets(),
      store.coverage(),
    ]);
    const data = { page, facets, coverage: describeCoverage(counts) };
    sendView(response, findingsView(data, parameters, now()), frame);
  });

  pages.get("/calls", (request, response) => {
    const id = new Parameters(request, ["id"]).text("id")?.trim();
    if (!id) throw new Problem(400, "id: give a conversation, call or trace id.");
    response.redirect(callPath(id));
  });

  pages.get("/calls/:id", async (request, response) => {
    const { id } = request.params;
    const options = { id, nowMs: now(), traceUrl, reviewer: readCookie(request, REVIEWER_COOKIE) };
    sendView(response, callView(await readCall(store, id), options), frame);
  });

  pages.post("/calls/:id/reviews", urlencoded({ limit: MAX_BODY }), async (request, response) => {
    const { finding = "", reviewer = "", note = "" } = Object(request.body);
    const draft = {
      callId: request.params.id,
      findingId: String(finding),
      reviewer: String(reviewer),
      note: String(note),
    };
    try {
      const review = await addReview(store, draft.findingId, draft, now());
      response
        .cookie(REVIEWER_COOKIE, review.reviewer, cookieOptions(request, REVIEWER_COOKIE_MS))
        .redirect(303, callPath(draft.callId, draft.findingId));
    } catch (error) {
      const problem = explain(error, log);
      sendView(response.status(problem.status), unsavedReviewView(problem, draft), frame);
    }
  });

  pages.get("/latency", async (request, response) => {
    const parameters = new Parameters(request, PERIOD_FILTERS);
    const latency = await periods.latency(parameters, response);
    sendView(response, latencyView(latency, periods.objectives, parameters, now()), frame);
  });

  pages.get("/report", async (request, response) => {
    const parameters = new Parameters(request, PERIOD_FILTERS);
    sendView(response, reportView(await periods.report(parameters, response), parameters), frame);
  });

  pages.get("/setup", async (request, response) => {
    const parameters = new Parameters(request, PAGE_PARAMETERS);
    const [unbound, counts] = await Promise.all([
      store.unboundEvents(parameters.page()),
      store.coverage(),
    ]);
    const data = { coverage: describeCoverage(counts), unbound };
    sendView(response, setupView(data, parameters, now()), frame);
  });

  return pages;
}
