import type { FindingQuery } from "../findings.js";
import type { Filter } from "./paging.js";

/** 1 or 0. Nothing else decides whether a finding has been reviewed. */
export const IS_REVIEWED = "CAST(findings.reviewed_at_ms >= judged_at_ms AS INTEGER)";

/** An expression over a finding's latest review. It is null while the finding is open. */
export function ofLatestReview(expression: string): string {
  return `(SELECT ${expression} FROM reviews WHERE finding = findings.name AND ${IS_REVIEWED} = 1
    ORDER BY reviews.id DESC LIMIT 1)`;
}

export function filtersOf(wanted: FindingQuery): Filter[] {
  const flag = (value: boolean | undefined): number | undefined =>
    value === undefined ? undefined : Number(value);
  return [
    ["name IN ?", wanted.ids],
    ["agent = ?", wanted.agent],
    ["environment = ?", wanted.environment],
    ["role = ?", wanted.role],
    ["delivery = ?", wanted.delivery],
    // As in the metrics, so that an alert's link selects what it counted.
    ["coalesce(provider, 'unknown') = ?", wanted.provider],
    ["coalesce(tool, CASE role WHEN 'confirmation' THEN 'unknown' END) = ?", wanted.tool],
    ["tool_outcome = ?", wanted.toolOutcome],
    ["resolution = ?", wanted.resolution],
    ["synthetic = ?", flag(wanted.synthetic)],
    ["accepted = ?", flag(wanted.acceptedUndelivered)],
    [`${IS_REVIEWED} = ?`, flag(wanted.reviewed)],
    ["at_ms >= ?", wanted.fromMs],
    ["at_ms < ?", wanted.toMs],
    [`${ofLatestReview("disposition")} = ?`, wanted.disposition],
    [`${ofLatestReview("ticket")} = ?`, wanted.ticket],
  ];
}
