import { STATUS_CODES } from "node:http";
import type { ErrorRequestHandler, Request } from "express";
import { type Html, html } from "../../report/html.js";
import type { ErrorLog } from "../context.js";
import { asProblem, type Problem } from "../problem.js";
import { type Frame, sendView, type View } from "./layout.js";

/** Whether a person is asking. Programs get JSON, wherever they ask. */
export function wantsPage(request: Request): boolean {
  return request.headers.accept?.includes("text/html") ?? false;
}

/** What to tell the user. A fault of ours also goes to the log, with its cause. */
export function explain(error: unknown, log?: ErrorLog): Problem {
  const problem = asProblem(error);
  if (problem.status >= 500) log?.error({ err: problem.cause }, "a web request failed");
  return problem;
}

function problemView({ status, message }: Problem): View {
  const title = STATUS_CODES[status] ?? "Error";
  return {
    title,
    main: html`<section class="card notice">
      <h1>${title} <small>${status}</small></h1>
      <p role="alert">${message}</p>
    </section>`,
  };
}

export function refusedFormView({ message }: Problem, form: Html): View {
  const title = "Check the filters";
  return {
    title,
    main: html`<h1>${title}</h1><p class="complaint" role="alert">${message}</p>${form}`,
  };
}

/** Answers every error with one sentence, and never with a stack trace. */
export function answerFailures(frame: Frame | null, log?: ErrorLog): ErrorRequestHandler {
  return (error: unknown, request, response, _next) => {
    // Whoever gives up on a download or a report has not met a fault.
    if (response.destroyed && !response.errored) return;
    const problem = explain(error, log);
    // A download that is cut off must not look complete.
    if (response.headersSent) return void response.destroy();
    response.status(problem.status);
    if (wantsPage(request) && !request.originalUrl.startsWith("/api/")) {
      sendView(response, problemView(problem), frame);
    } else {
      response.json({ error: problem.message });
    }
  };
}
