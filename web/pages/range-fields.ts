// In a form the To day is included, and in `to` it is not. So the field has a name of its own,
// `through`, and this file alone turns one into the other.

import type { Request } from "express";
import { type Html, html } from "../../report/html.js";
import { DAY_MS, parseDayMs } from "../../report/parse-time.js";
import { isoDay } from "../../report/range.js";
import { Parameters } from "../api/parameters.js";
import { Problem } from "../problem.js";
import { datalist, input } from "./controls.js";

/** The day after it would have a year of five digits. */
const LAST_DAY_MS = Date.UTC(9999, 11, 31);

/** A page's parameters as the API would take them. */
export function formParameters<Name extends string>(
  request: Pick<Request, "url">,
  known: readonly (Name | "to")[],
): Parameters<Name | "to"> {
  const sent = new Parameters<string>(request, [...known, "through"]);
  const through = sent.text("through");
  if (through === undefined) return sent;
  if (sent.text("to") !== undefined) throw new Problem(400, "through: give it or to, not both.");
  const dayMs = parseDayMs(through);
  const to = dayMs === null ? through : isoDay(Math.min(dayMs + DAY_MS, LAST_DAY_MS));
  return new Parameters({ url: sent.link("", { through: null, to }) }, known);
}

/** `to` as a form shows it. */
export function lastDayOrTime(parameters: Parameters<"to">): string | undefined {
  const to = parameters.text("to");
  const dayMs = parseDayMs(to ?? "");
  return dayMs === null ? to : isoDay(dayMs - DAY_MS);
}

export function rangeFields(parameters: Parameters<"from" | "to">, defaultFrom: string): Html {
  const [from, to, list] = [parameters.text("from"), lastDayOrTime(parameters), "times"];
  return html`${[
    input({ name: "from", label: "From (UTC)", value: from, placeholder: defaultFrom, list }),
    input({
      name: "through",
      label: "To (UTC), inclusive",
      value: to,
      placeholder: "now",
      list,
    }),
    datalist(list, ["now-1h", "now-24h", "now-7d", "now-30d"]),
  ]}`;
}
