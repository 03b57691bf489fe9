import type { ToolOutcome } from "../../processor/model/evidence.js";
import { groupBy } from "../../processor/model/order.js";
import type { FindingQuery, FindingSummary, ToolSummary } from "../findings.js";
import { readAsOf } from "./as-of.js";
import { query, type Work } from "./database.js";
import { filtersOf, IS_REVIEWED } from "./finding-filters.js";
import { where } from "./paging.js";

/** The figures of all that match, then those of one tool's confirmations with one outcome, if any. */
type SummaryRow = [
  findings: number,
  reviewed: number,
  accepted: number,
  firstAtMs: number | null,
  lastAtMs: number | null,
  calls: number,
  tool: string | null,
  outcome: ToolOutcome | null,
  toolFindings: number | null,
  toolAccepted: number,
];

interface Group {
  readonly tool: string | null;
  readonly outcome: ToolOutcome | null;
  readonly findings: number;
  readonly accepted: number;
}

export function* summariseFindings(wanted: FindingQuery): Work<FindingSummary> {
  const asOf = yield* readAsOf();
  const [condition, ...parameters] = where(filtersOf(wanted));
  const matches = `FROM findings WHERE ${condition}`;
  // One statement, so that every figure is of the same moment. Sorting takes most of the time, so
  // only confirmations are grouped. "+ 0" has the rows read in their own order, and not by an index.
  const rows = yield* query<SummaryRow>(
    `SELECT * FROM (
       SELECT count(*) AS findings, coalesce(sum(${IS_REVIEWED}), 0) AS reviewed,
         coalesce(sum(accepted), 0) AS accepted, min(at_ms), max(at_ms) ${matches}
     ) AS totals CROSS JOIN (
       SELECT count(*) FROM (SELECT DISTINCT conversation + 0, trace_id ${matches}) AS of_calls
     ) AS calls LEFT JOIN (
       SELECT tool, tool_outcome, count(*), sum(accepted) ${matches} AND role = 'confirmation'
       GROUP BY tool, tool_outcome
     ) AS tools ON TRUE`,
    ...parameters,
    ...parameters,
    ...parameters,
  );
  const [findings, reviewed, accepted, firstAtMs, lastAtMs, calls] = rows[0] as SummaryRow;
  return {
    findings,
    open: findings - reviewed,
    calls,
    accepted_undelivered: accepted,
    first_at_ms: firstAtMs,
    last_at_ms: lastAtMs,
    as_of: asOf,
    tools: [...groupBy(rows.flatMap(groupOf), ({ tool }) => tool)]
      .map(summariseTool)
      .sort(worstFirst),
  };
}

function groupOf([, , , , , , tool, outcome, findings, accepted]: SummaryRow): Group[] {
  return findings === null ? [] : [{ tool, outcome, findings, accepted }];
}

function total(groups: readonly Group[], figure: "findings" | "accepted"): number {
  return groups.reduce((sum, group) => sum + group[figure], 0);
}

function summariseTool([tool, groups]: [string | null, Group[]]): ToolSummary {
  const withOutcome = (wanted: ToolOutcome): number =>
    total(
      groups.filter(({ outcome }) => (outcome ?? "unknown") === wanted),
      "findings",
    );
  return {
    tool,
    findings: total(groups, "findings"),
    accepted_undelivered: total(groups, "accepted"),
    succeeded: withOutcome("succeeded"),
    failed: withOutcome("failed"),
    not_run: withOutcome("not_run"),
    unknown: withOutcome("unknown"),
  };
}

function worstFirst(left: ToolSummary, right: ToolSummary): number {
  return (
    right.accepted_undelivered - left.accepted_undelivered ||
    right.findings - left.findings ||
    (left.tool ?? "").localeCompare(right.tool ?? "", "en")
  );
}
