import { type Ending, findCut } from "./cuts.js";
import { type JudgedBlock, judgeBlock, type Rules } from "./judge-block.js";
import { blockOf, type Carry } from "./model/block.js";
import type { Call } from "./model/call.js";
import type { Evidence } from "./model/evidence.js";
import { compareEvidence, countLeading } from "./model/order.js";
import type { CallerReport } from "./model/playback-report.js";
import type { Connection } from "./playback/connections.js";
import { earliestTimeOfReport, timeOfReport } from "./playback/pairing.js";
import { confirmToolsOf } from "./rules/confirmed-tools.js";

/** What a call holds from one cut to a later one. */
export interface Contents {
  /** In order and without duplicates. Roots and reports are not among them. */
  evidence: Evidence[];
  reports: CallerReport[];
}

export interface FoldedBlock extends Contents {
  readonly ending: Ending;
  readonly judged: JudgedBlock;
}

/**
 * Cuts some of a call into blocks, and judges each from its own evidence and what the one before it
 * carries on.
 */
export function fold(
  call: Call,
  connection: Connection | undefined,
  firstCarry: Carry,
  contents: Contents,
  rules: Rules,
): FoldedBlock[] {
  const offsetMs = connection?.offsetMs ?? 0;
  const waiting = contents.reports.toSorted((left, right) => right.endedMs - left.endedMs);
  let earliestMs = Infinity;
  // For each report, how far back it or any later one can reach.
  const reachMs = waiting.map((report) => {
    earliestMs = Math.min(earliestMs, earliestTimeOfReport(report, offsetMs));
    return earliestMs;
  });
  const countFrom = (atMs: number): number =>
    countLeading(waiting, (report) => timeOfReport(report, offsetMs) >= atMs);
  const mayCutAt = (atMs: number) =>
    waiting.length === 0 || (reachMs[countFrom(atMs) - 1] ?? Infinity) >= atMs;
  const confirmTools = confirmToolsOf(rules, call.origin);
  const blocks: FoldedBlock[] = [];
  let carry = firstCarry;
  let start = 0;
  do {
    const { end, ending } = findCut(contents.evidence, start, confirmTools, mayCutAt);
    const evidence = contents.evidence.slice(start, end);
    const endMs = contents.evidence[end]?.atMs ?? Infinity;
    const reports = waiting.splice(countFrom(endMs));
    if (reports.length > 1) reports.sort(compareEvidence);
    const block = blockOf(call, carry, evidence);
    const judged = judgeBlock(block, connection, reports, rules);
    blocks.push({ evidence, reports, ending, judged });
    carry = judged.carry;
    start = end;
  } while (start < contents.evidence.length);
  return blocks;
}
