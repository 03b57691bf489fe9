import { type Html, type HtmlValue, html } from "../../report/html.js";
import type { Parameters } from "../api/parameters.js";

/** A drop-down for one parameter. A value from a link is shown even if it is not among `choices`. */
export function select<Name extends string>(
  parameters: Parameters<Name>,
  field: { name: Name; label: string; unset?: string },
  choices: readonly (string | readonly [value: string, label: string])[],
): Html {
  const current = parameters.text(field.name);
  const labels = new Map(choices.map((one) => (typeof one === "string" ? [one, one] : one)));
  if (current !== undefined && !labels.has(current)) labels.set(current, current);
  return html`<div class="field"><label for="${field.name}">${field.label}</label>
    <select id="${field.name}" name="${field.name}">
      <option value="">${field.unset ?? "Any"}</option>
      ${[...labels].map(
        ([value, label]) =>
          html`<option value="${value}" ${value === current && "selected"}>${label}</option>`,
      )}
    </select></div>`;
}

/** Left out where no call names an environment. */
export function environmentField<Name extends string>(
  parameters: Parameters<Name | "environment">,
  seen: readonly string[] = [],
): Html {
  if (seen.length === 0 && parameters.text("environment") === undefined) return html``;
  return select(parameters, { name: "environment", label: "Environment" }, seen);
}

/** A text field, which suggests the options of the `datalist` whose id is `list`. */
export function input(field: {
  name: string;
  label: string;
  value: string | undefined;
  placeholder: string;
  list?: string;
}): Html {
  return html`<div class="field"><label for="${field.name}">${field.label}</label>
    <input id="${field.name}" name="${field.name}" value="${field.value}"
      ${field.list && html`list="${field.list}"`} placeholder="${field.placeholder}" autocomplete="off" spellcheck="false"></div>`;
}

export function datalist(id: string, values: readonly string[]): Html {
  return html`<datalist id="${id}">${values.map((value) => html`<option value="${value}">`)}</datalist>`;
}

/** Keeps parameters that a form has no field for. */
export function hidden<Name extends string>(parameters: Parameters<Name>, ...names: Name[]): Html {
  return html`${names.map((name) =>
    parameters
      .all(name)
      .map((value) => html`<input type="hidden" name="${name}" value="${value}">`),
  )}`;
}

/** A form that puts its fields in the URL. On a phone it folds away, unless it needs correcting. */
export function filterForm(action: string, summary: string, fields: HtmlValue, open = false): Html {
  return html`<details class="filters" ${open && "open"}><summary>${summary}</summary>
    <form action="${action}">${fields}<button>Apply</button></form></details>`;
}

export function tabs(label: string, links: readonly Tab[]): Html {
  return html`<nav class="tabs" aria-label="${label}">${links.map(
    ({ href, text, current }) =>
      html`<a href="${href}" aria-current="${String(current)}">${text}</a>`,
  )}</nav>`;
}

interface Tab {
  readonly href: string;
  readonly text: string;
  readonly current: boolean;
}

/** A table that scrolls sideways, by keyboard too, where the screen is too narrow for it. */
export function table(
  label: string,
  headings: readonly string[],
  rows: readonly (readonly HtmlValue[])[],
): Html {
  return html`<div class="table" role="region" aria-label="${label}" tabindex="0"><table>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}
