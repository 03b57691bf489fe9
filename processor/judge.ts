import { draftCall, finishCall, unboundEvent } from "./call-verdicts.js";
import { splitIntoCalls, withoutEchoes } from "./calls.js";
import type { Evidence } from "./model/evidence.js";
import { compareEvidence, compareText, mapped, sortIfNeeded } from "./model/order.js";
import { byTime } from "./model/revision.js";
import {
  mergeVerdicts,
  NO_VERDICTS,
  SECTIONS,
  type Verdict,
  type Verdicts,
} from "./model/verdict.js";
import { joinCallerReports } from "./playback/join.js";
import type { CallerJoin } from "./playback/view.js";

export const DEFAULT_TOLERANCE_MS = 3000;

export interface JudgeOptions {
  /** How long into a silent message the caller can cut in and still excuse it. 3 s by default. */
  readonly toleranceMs?: number;
}

/**
 * Turns evidence into verdicts. The evidence may be of any number of conversations, in any order
 * and with duplicates: none of that changes the result.
 */
export function judge(evidence: Iterable<Evidence>, options: JudgeOptions = {}): Verdicts {
  const conversations = [...byConversation(evidence)].sort(([left], [right]) =>
    compareText(left, right),
  );
  const toleranceMs = options.toleranceMs ?? DEFAULT_TOLERANCE_MS;
  return mergeVerdicts(
    conversations.map(([, pieces]) => judgeConversation(inOrder(pieces), toleranceMs)),
  );
}

export function byConversation(evidence: Iterable<Evidence>): Map<string, Evidence[]> {
  const conversations = new Map<string, Evidence[]>();
  for (const piece of evidence) {
    const pieces = conversations.get(piece.origin.conversationId);
    if (pieces) pieces.push(piece);
    else conversations.set(piece.origin.conversationId, [piece]);
  }
  return conversations;
}

function inOrder(pieces: Evidence[]): Evidence[] {
  return pieces.sort(compareEvidence).filter((piece, position) => {
    const next = pieces[position + 1];
    return !next || compareEvidence(piece, next) !== 0;
  });
}

const NO_REPORTS: CallerJoin = { views: new Map(), unbound: [] };

/** Judges one conversation's evidence, which must be in order and free of duplicates. */
export function judgeConversation(evidence: readonly Evidence[], toleranceMs: number): Verdicts {
  const { calls, strays, reports } = splitIntoCalls(evidence);
  const drafts = mapped(calls, (call) => draftCall(call, toleranceMs));
  const caller = reports.length > 0 ? joinCallerReports(reports, drafts) : NO_REPORTS;

  const parts = mapped(drafts, (draft) => finishCall(draft, caller.views));
  const unbound = mapped(withoutEchoes(strays), (clue) =>
    unboundEvent(clue, null, "It matches no one call of its conversation."),
  );
  for (const { report, reason } of caller.unbound) unbound.push(unboundEvent(report, null, reason));
  if (unbound.length > 0) parts.push({ ...NO_VERDICTS, unbound_events: unbound });

  const verdicts = parts.length === 1 && parts[0] ? parts[0] : mergeVerdicts(parts);
  for (const section of SECTIONS)
    sortIfNeeded(verdicts[section] as readonly Verdict[] as Verdict[], byTime);
  return verdicts;
}
