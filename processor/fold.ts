import { type Ending, findCut } from "./cuts.js";
import { type JudgedBlock, judgeBlock, type Rules } from "./judge-block.js";
import { blockOf, type Carry } from "./model/block.js";
import type { Call } from "./model/call.js";
import type { Evidence } from "./model/evidence.js";
import { compareEvidence } from "./model/order.js";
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
 * carries on. `isLast` says that the call has nothing later.
 */
export function fold(
  call: Call,
  connection: Connection | undefined,
  firstCarry: Carry,
  contents: Contents,
  isLast: boolean,
  rules: Rules,
): FoldedBlock[] {
  const offsetMs = connection?.offsetMs ?? 0;
  const waiting = contents.reports.toSorted((left, right) => right.endedMs - left.endedMs);
  const mayCutAt = (atMs: number) =>
    waiting.every(
      (report) =>
        earliestTimeOfReport(report, offsetMs) >= atMs || timeOfReport(report, offsetMs) < atMs,
    );
  const confirmTools = confirmToolsOf(rules, call.origin);
  const blocks: FoldedBlock[] = [];
  let carry = firstCarry;
  let start = 0;
  do {
    const { end, ending } = findCut(contents.evidence, start, confirmTools, mayCutAt);
    const evidence = contents.evidence.slice(start, end);
    const endMs = contents.evidence[end]?.atMs ?? Infinity;
    const later = waiting.findLastIndex((report) => timeOfReport(report, offsetMs) >= endMs);
    const reports = waiting.splice(later + 1);
    if (reports.length > 1) reports.sort(compareEvidence);
    const block = blockOf(call, carry, evidence);
    const judged = judgeBlock(block, isLast && endMs === Infinity, connection, reports, rules);
    blocks.push({ evidence, reports, ending, judged });
    carry = judged.carry;
    start = end;
  } while (start < contents.evidence.length);
  return blocks;
}
