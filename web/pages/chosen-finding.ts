import type { Request } from "express";
import { type Html, html } from "../../report/html.js";
import type { StoredFinding } from "../../store/store.js";
import { findingQuery } from "../api/findings.js";
import { Parameters } from "../api/parameters.js";
import type { WebContext } from "../context.js";
import { LIST_PARAMETERS } from "./findings-form.js";
import { findingPath, type ListVisit, narrowestId } from "./links.js";

/** The finding that a call's page was opened for, with the one that follows it in its list. */
export interface ChosenFinding extends ListVisit {
  readonly next?: StoredFinding;
}

export async function readChosenFinding(
  { store, now }: WebContext,
  request: Request,
): Promise<ChosenFinding | undefined> {
  const { finding, list = "" } = request.query;
  if (typeof finding !== "string" || typeof list !== "string") return undefined;
  const query = findingQuery(new Parameters({ url: `?${list}` }, LIST_PARAMETERS), now());
  return { finding, list, next: await store.findingAfter(query, finding) };
}

export function listLinks({ list, next }: ChosenFinding): Html {
  return html`<nav class="actions" aria-label="The list of findings">
    <a class="button" href="/findings${list && `?${list}`}">Back to the list</a>
    ${
      next
        ? html`<a class="button" rel="next"
            href="${findingPath(narrowestId(next), { finding: next.id, list })}">Next finding</a>`
        : html`<span class="muted">No finding follows this one.</span>`
    }
  </nav>`;
}
