import type { ToolOutcome } from "../../processor/model/evidence.js";
import { groupBy } from "../../processor/model/order.js";
import type { FindingQuery, FindingSummary, ToolSummary } from "../findings.js";
import { readAsOf } from "./as-of.js";
import { query, type Work } from "./database.js";
import { filtersOf, IS_REVIEWED } from "./finding-filters.js";
import { where } from "./paging.js";

type GroupRow = [
  role: string,
  tool: string | null,
  outcome: ToolOutcome | null,
  findings: number,
  accepted: number,
  reviewed: number,
  firstAtMs: number,
  lastAtMs: number,
  callsOfAllGroups: number,
];

export function* summariseFindings(wanted: FindingQuery): Work<FindingSummary> {
  const asOf = yield* readAsOf();
  const [condition, ...parameters] = where(filtersOf(wanted));
  // One statement, so that every figure is of the same moment. "+ 0" has the rows read in their own
  // order, which is quicker than by the index of conversations.
  const rows = yield* query<GroupRow>(
    `SELECT role, tool, tool_outcome, count(*), sum(accepted), sum(${IS_REVIEWED}),
       min(at_ms), max(at_ms),
       (SELECT count(*) FROM
         (SELECT 1 FROM findings WHERE ${condition} GROUP BY conversation + 0, trace_id) AS of_calls)
     FROM findings WHERE ${condition} GROUP BY role, tool, tool_outcome`,
    ...parameters,
    ...parameters,
  );
  const groups = rows.map(readGroup);
  const confirmations = groups.filter(({ role }) => role === "confirmation");
  const isEmpty = groups.length === 0;
  return {
    findings: total(groups, "findings"),
    open: total(groups, "findings") - total(groups, "reviewed"),
    calls: groups[0]?.calls ?? 0,
    accepted_undelivered: total(groups, "accepted"),
    first_at_ms: isEmpty ? null : Math.min(...groups.map(({ firstAtMs }) => firstAtMs)),
    last_at_ms: isEmpty ? null : Math.max(...groups.map(({ lastAtMs }) => lastAtMs)),
    as_of: asOf,
    tools: [...groupBy(confirmations, ({ tool }) => tool)].map(summariseTool).sort(worstFirst),
  };
}

type Group = ReturnType<typeof readGroup>;

function readGroup(row: GroupRow) {
  const [role, tool, outcome, findings, accepted, reviewed, firstAtMs, lastAtMs, calls] = row;
  return { role, tool, outcome, findings, accepted, reviewed, firstAtMs, lastAtMs, calls };
}

function total(groups: readonly Group[], figure: "findings" | "accepted" | "reviewed"): number {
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
