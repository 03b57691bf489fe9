import { type RequestHandler, type Response, Router, urlencoded } from "express";
import { describeCoverage } from "../../processor/coverage.js";
import type { Html } from "../../report/html.js";
import { readCall } from "../api/calls.js";
import { addReview, FINDING_FILTERS, findingQuery } from "../api/findings.js";
import { PAGE_PARAMETERS, Parameters } from "../api/parameters.js";
import { LATENCY_FILTERS, type Periods, REPORT_FILTERS } from "../api/periods.js";
import { MAX_BODY } from "../api/router.js";
import type { WebContext } from "../context.js";
import { readCookie } from "../guard/credentials.js";
import { cookieOptions } from "../guard/sign-in.js";
import { Problem } from "../problem.js";
import { callView } from "./call.js";
import { explain, refusedFormView, wantsPage } from "./failure.js";
import { findingsForm, findingsView } from "./findings.js";
import { type Frame, sendView, type View } from "./layout.js";
import { callPath, OPEN_FINDINGS_PATH, SHARED_FILTERS } from "./links.js";
import { explainNoFindings } from "./no-findings.js";
import { latencyForm, latencyView, reportForm, reportView } from "./periods.js";
import { formParameters } from "./range-fields.js";
import { unsavedReviewView } from "./review.js";
import { setupView } from "./setup.js";

const REVIEWER_COOKIE = "deadair_reviewer";
const REVIEWER_COOKIE_MS = 365 * 86_400e3;

/** Each page renders what the matching route of the API returns, from the same function. */
export function createPageRouter(context: WebContext, periods: Periods, frame: Frame): Router {
  const { store, now, traceUrl, log } = context;
  const pages = Router();

  /** A page with a form. If a field is refused, the form comes back with all that was typed. */
  function withForm<Name extends string>(
    known: readonly (Name | "to")[],
    form: (parameters: Parameters<Name | "to">) => Html,
    view: (parameters: Parameters<Name | "to">, asker: Response) => Promise<View>,
  ): RequestHandler {
    return async (request, response) => {
      const parameters = formParameters(request, known);
      try {
        sendView(response, await view(parameters, response), frame);
      } catch (error) {
        if (!(error instanceof Problem && error.status === 400 && wantsPage(request))) throw error;
        sendView(response.status(400), refusedFormView(error, form(parameters)), frame);
      }
    };
  }

  pages.get("/", async (_request, response) => {
    const connected = (await store.coverage()).length > 0;
    response.redirect(connected ? OPEN_FINDINGS_PATH : "/setup");
  });

  const listed = [...new Set([...FINDING_FILTERS, ...PAGE_PARAMETERS, ...SHARED_FILTERS])];
  pages.get(
    "/findings",
    withForm(listed, findingsForm, async (parameters) => {
      const [page, facets, counts] = await Promise.all([
        store.findings(findingQuery(parameters, now()), parameters.page()),
        store.findingFacets(),
        store.coverage(),
      ]);
      const coverage = describeCoverage(counts);
      const whyEmpty =
        page.items.length === 0 && (await explainNoFindings(context, parameters, coverage));
      return findingsView({ page, facets, coverage, whyEmpty }, parameters, now());
    }),
  );

  pages.get("/calls", (request, response) => {
    const id = new Parameters(request, ["id"]).text("id")?.trim();
    if (!id) throw new Problem(400, "id: give a conversation, call or trace id.");
    response.redirect(callPath(id));
  });

  pages.get("/calls/:id", async (request, response) => {
    const { id } = request.params;
    const reviewer = readCookie(request, REVIEWER_COOKIE);
    const options = { id, place: request.query, nowMs: now(), traceUrl, reviewer };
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

  pages.get(
    "/latency",
    withForm(LATENCY_FILTERS, latencyForm, async (parameters, asker) =>
      latencyView(await periods.latency(parameters, asker), periods.objectives, parameters, now()),
    ),
  );

  pages.get(
    "/report",
    withForm(REPORT_FILTERS, reportForm, async (parameters, asker) =>
      reportView(await periods.report(parameters, asker), parameters),
    ),
  );

  pages.get("/setup", async (request, response) => {
    const parameters = new Parameters(request, [...PAGE_PARAMETERS, ...SHARED_FILTERS]);
    const [unbound, counts] = await Promise.all([
      store.unboundEvents(parameters.page()),
      store.coverage(),
    ]);
    const data = {
      coverage: describeCoverage(counts),
      unbound,
      intake: context.intake(),
      askedHost: request.hostname,
    };
    sendView(response, setupView(data, parameters, now()), frame);
  });

  return pages;
}
