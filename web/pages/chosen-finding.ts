import type { Request } from "express";
import { type Html, html } from "../../report/html.js";
import type { FindingQuery, StoredFinding } from "../../store/store.js";
import { findingQuery } from "../api/findings.js";
import { Parameters } from "../api/parameters.js";
import type { WebContext } from "../context.js";
import { Problem } from "../problem.js";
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
  const query = queryOf(list, now());
  return { finding, list: query ? list : "", next: await store.findingAfter(query ?? {}, finding) };
}

/** A link that was mangled on its way still opens its call. */
function queryOf(list: string, nowMs: number): FindingQuery | undefined {
  try {
    return findingQuery(new Parameters({ url: `?${list}` }, LIST_PARAMETERS), nowMs);
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

export function listLinks({ list, next }: ChosenFinding): Html {
  return html`<nav class="actions list-links" aria-label="The list of findings">
    <a class="button" href="/findings${list && `?${list}`}">Back to the list</a>
    ${
      next
        ? html`<a class="button" rel="next"
            href="${findingPath(narrowestId(next), { finding: next.id, list })}">Next finding</a>`
        : html`<span class="muted">No finding follows this one.</span>`
    }
  </nav>`;
}
