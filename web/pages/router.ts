import { type RequestHandler, type Response, Router } from "express";
import { describeCoverage } from "../../processor/coverage.js";
import type { Html } from "../../report/html.js";
import { readCall } from "../api/calls.js";
import { PAGE_PARAMETERS, Parameters } from "../api/parameters.js";
import { LATENCY_FILTERS, type Periods, REPORT_FILTERS } from "../api/periods.js";
import type { WebContext } from "../context.js";
import { Problem } from "../problem.js";
import { callView } from "./call.js";
import { readChosenFinding } from "./chosen-finding.js";
import { refusedFormView, wantsPage } from "./failure.js";
import { findingsView } from "./findings.js";
import { findingsForm, LIST_PARAMETERS } from "./findings-form.js";
import { type Frame, sendView, type View } from "./layout.js";
import { callPath, OPEN_FINDINGS_PATH, SHARED_FILTERS } from "./links.js";
import { latencyForm, latencyView, reportForm, reportView } from "./periods.js";
import { formParameters } from "./range-fields.js";
import { readList } from "./read-list.js";
import { createReviewRouter, reviewerOf } from "./review-router.js";
import { setupView } from "./setup.js";

/** Each page renders what the matching route of the API returns, from the same function. */
export function createPageRouter(context: WebContext, periods: Periods, frame: Frame): Router {
  const { store, now, traceUrl } = context;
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

  pages.get(
    "/findings",
    withForm<string>(
      [...LIST_PARAMETERS, "saved"],
      findingsForm,
      async (given, { req: request }) => {
        const parameters = given.only(LIST_PARAMETERS);
        const visitor = { reviewer: reviewerOf(request), hasSaved: given.flag("saved") === true };
        return findingsView(await readList(context, parameters), parameters, visitor, now());
      },
    ),
  );

  pages.use(createReviewRouter(context, frame));

  pages.get("/calls", (request, response) => {
    const id = new Parameters(request, ["id"]).text("id")?.trim();
    if (!id) throw new Problem(400, "id: give a conversation, call or trace id.");
    response.redirect(callPath(id));
  });

  pages.get("/calls/:id", async (request, response) => {
    const { id } = request.params;
    const [reviewer, chosen] = [reviewerOf(request), await readChosenFinding(context, request)];
    const options = { id, place: request.query, nowMs: now(), traceUrl, reviewer, chosen };
    sendView(response, callView(await readCall(store, id), options), frame);
  });

  pages.get(
    "/latency",
    withForm(LATENCY_FILTERS, latencyForm, async (parameters, asker) => {
      const latency = await periods.latency(parameters, asker);
      return latencyView(latency, periods.objectivesOf(latency), parameters, now());
    }),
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
