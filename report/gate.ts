import { DELIVERIES, isFault } from "../processor/model/verdict.js";
import { type Report, WAITS, type Wait } from "./shape.js";
import { counted, formatNumber, formatShare, nameObjective } from "./words.js";

export const GATES = ["regression", "objective", "finding"] as const;
export type Gate = (typeof GATES)[number];

export interface Check {
  readonly gate: Gate;
  /** The same from run to run, so that CI can follow it. */
  readonly name: string;
  /** `unchecked`: the evidence cannot tell, which is never a pass. */
  readonly status: "passed" | "failed" | "unchecked";
  readonly reason: string;
}

type Result = Pick<Check, "status" | "reason">;

/** Needs nothing but the report, so that one from a server is held to the same gates. */
export function checksOf(report: Report, gates: readonly Gate[]): Check[] {
  const checks: Check[] = [
    { gate: "regression", name: "No regression", ...checkRegression(report) },
    ...WAITS.map(
      (wait): Check => ({
        gate: "objective",
        name: nameObjective(wait, report.objectives[wait].threshold_ms),
        ...checkObjective(report, wait),
      }),
    ),
    { gate: "finding", name: "No finding", ...checkFindings(report) },
  ];
  const asked = checks.filter(({ gate }) => gates.includes(gate));
  return report.past_retention ? asked.map(withCallsRemoved) : asked;
}

function withCallsRemoved(check: Check): Check {
  if (check.status !== "passed") return check;
  const reason =
    "The period reaches past retention, and the calls that were removed could fail it.";
  return { ...check, status: "unchecked", reason };
}

function checkRegression({ comparison, summary }: Report): Result {
  if (comparison.verdict === "regression") return { status: "failed", reason: summary.text };
  const status = comparison.verdict === "no_regression" ? "passed" : "unchecked";
  return { status, reason: comparison.reason };
}

function checkObjective(report: Report, wait: Wait): Result {
  const objective = report.objectives[wait];
  const { status, within, missed, unverified } = objective;
  const name = nameObjective(wait, objective.threshold_ms);
  if (status === "no_turns") {
    const why = report.empty_reason ?? "The caller cut in before the threshold in every turn.";
    return { status: "unchecked", reason: `${name}: no turn counts. ${why}` };
  }
  const turns = counted(within + missed + unverified, "turn");
  const share = `${name}: ${formatShare(objective.share_within)} of ${turns}, against a target of ${formatNumber(objective.target * 100, 4)}%.`;
  if (status === "unverified") {
    const reason = `${share} That rests on ${counted(unverified, "unverified turn")}.`;
    return { status: "unchecked", reason };
  }
  return { status: status === "met" ? "passed" : "failed", reason: share };
}

function checkFindings(report: Report): Result {
  const { confirmations, rates, outcomes, turns, calls } = report;
  const undelivered = DELIVERIES.filter(isFault).reduce((sum, one) => sum + confirmations[one], 0);
  const found = Object.entries({
    "confirmations accepted undelivered": report.accepted_undelivered,
    "confirmations not delivered": undelivered,
    "findings in all": report.findings,
    // A recorded run cannot tell its messages apart.
    "unanswered turns": rates ? 0 : outcomes.unanswered,
  }).filter(([, count]) => count > 0);
  if (found.length > 0) {
    const counts = found.map(([what, count]) => `${what}: ${formatNumber(count)}`);
    return { status: "failed", reason: `Found ${counts.join("; ")}.` };
  }
  if (confirmations.unverified > 0) {
    const reason = `The delivery of ${counted(confirmations.unverified, "confirmation")} is unverified.`;
    return { status: "unchecked", reason };
  }
  if (turns === outcomes.unverified) {
    return { status: "unchecked", reason: report.empty_reason ?? "Every turn is unverified." };
  }
  return { status: "passed", reason: `None in ${counted(calls, "call")}.` };
}
