import { DELIVERIES, ROLES } from "../../processor/model/verdict.js";
import type { Html } from "../../report/html.js";
import type { FindingFacets } from "../../store/findings.js";
import { FINDING_FILTERS, type FindingFilter } from "../api/findings.js";
import { PAGE_PARAMETERS, type Parameters } from "../api/parameters.js";
import { environmentField, filterForm, hidden, input, select } from "./controls.js";
import { capitalised } from "./format.js";
import { lastDayOrTime, rangeFields } from "./range-fields.js";
import { DELIVERY_WORDS, DISPOSITION_WORDS, REPLY_WORDS, TOOL_WORDS } from "./words.js";

export const LIST_PARAMETERS = [...FINDING_FILTERS, ...PAGE_PARAMETERS, "vantage"] as const;
export type ListParameters = Parameters<(typeof LIST_PARAMETERS)[number]>;

interface Field {
  readonly label: string;
  readonly unset?: string;
  /** The words for each value, where those are not the user's own names. */
  readonly words?: readonly (readonly [value: string, words: string])[];
}

const FIELDS: Record<FindingFilter, Field> = {
  agent: { label: "Agent" },
  environment: { label: "Environment" },
  role: { label: "Role", words: ROLES.map((role) => [role, capitalised(role)]) },
  delivery: { label: "Delivery", words: DELIVERIES.map((one) => [one, DELIVERY_WORDS[one].label]) },
  provider: { label: "Provider" },
  tool: { label: "Tool" },
  tool_outcome: { label: "What it did", words: Object.entries(TOOL_WORDS) },
  resolution: { label: "Reply", words: Object.entries(REPLY_WORDS) },
  synthetic: {
    label: "Calls",
    unset: "Real and test",
    words: Object.entries({ false: "Real only", true: "Test only" }),
  },
  accepted: {
    label: "Show",
    unset: "All findings",
    words: Object.entries({ true: "Accepted undelivered", false: "Other findings" }),
  },
  review: { label: "State", words: Object.entries({ open: "Open", reviewed: "Reviewed" }) },
  disposition: { label: "Reviewed as", words: Object.entries(DISPOSITION_WORDS) },
  ticket: { label: "Filed under" },
  from: { label: "From" },
  to: { label: "To" },
};

/** The query of the list that these parameters name, for a link that is to lead back to it. */
export function listQuery(parameters: ListParameters): string {
  return parameters.link("").slice(1);
}

/** Such as "Delivery: No audio", for each of the named filters that is set. */
export function filtersInWords(
  parameters: Parameters<FindingFilter>,
  names: readonly FindingFilter[] = FINDING_FILTERS,
): string[] {
  return names.flatMap((name) => {
    const value = name === "to" ? lastDayOrTime(parameters) : parameters.text(name);
    const { label, words } = FIELDS[name];
    return value === undefined ? [] : `${label}: ${new Map(words).get(value) ?? value}`;
  });
}

/** Without `facets`, it is the form as it was sent, for correcting. */
export function findingsForm(parameters: ListParameters, facets?: FindingFacets): Html {
  const choose = (name: FindingFilter, values: readonly string[] = []): Html =>
    select(parameters, { name, ...FIELDS[name] }, FIELDS[name].words ?? values);
  const ticket = parameters.text("ticket");
  const showsReviews =
    parameters.text("review") !== "open" || ticket || parameters.text("disposition");
  const fields = [
    hidden(parameters, "review", "vantage"),
    choose("agent", facets?.agents),
    environmentField(parameters, facets?.environments),
    choose("role"),
    choose("delivery"),
    choose("provider", facets?.providers),
    choose("accepted"),
    choose("resolution"),
    choose("tool", facets?.tools),
    choose("tool_outcome"),
    choose("synthetic"),
    showsReviews && [
      choose("disposition"),
      input({ name: "ticket", ...FIELDS.ticket, value: ticket, placeholder: "any ticket" }),
    ],
    rangeFields(parameters, "any time"),
  ];
  const active = filtersInWords(
    parameters,
    FINDING_FILTERS.filter((name) => name !== "review"),
  );
  return filterForm("/findings", ["Filters", ...active].join(" · "), fields, !facets);
}
