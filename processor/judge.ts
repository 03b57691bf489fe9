import { type FoldedBlock, fold } from "./fold.js";
import { callVerdict, type Rules } from "./judge-block.js";
import { FIRST_CARRY } from "./model/block.js";
import { type Evidence, evidenceKey, ownTraceId } from "./model/evidence.js";
import { compareText, groupBy, sortIfNeeded } from "./model/order.js";
import {
  byTime,
  mergeVerdicts,
  NO_VERDICTS,
  SECTIONS,
  type Verdict,
  type Verdicts,
} from "./model/verdict.js";
import { type WordedVerdicts, wordVerdicts } from "./model/words.js";
import { isTrustedReport } from "./playback/connections.js";
import { splitIntoCalls, type WholeCall } from "./routing.js";
import { gapsAtEnd } from "./rules/gaps.js";
import { eventsOfNoCall } from "./rules/unbound.js";

export const DEFAULT_TOLERANCE_MS = 3000;

export interface JudgeOptions {
  /** How long into a silent message the caller can cut in and still excuse it. 3 s by default. */
  readonly toleranceMs?: number;
  /** Tools that must be confirmed first. The running of one is taken as the caller's yes. */
  readonly confirmTools?: readonly string[];
  /** By an agent's name, the list that it has in place of `confirmTools`. */
  readonly agentConfirmTools?: ReadonlyMap<string, readonly string[]>;
}

export function rulesOf(options: JudgeOptions): Rules {
  const { toleranceMs, confirmTools, agentConfirmTools } = options;
  return {
    toleranceMs: toleranceMs ?? DEFAULT_TOLERANCE_MS,
    confirmTools: confirmTools ?? [],
    agentConfirmTools,
  };
}

/**
 * Turns evidence into verdicts. The evidence may be of any number of conversations, in any order
 * and with duplicates: none of that changes the result.
 */
export function judge(evidence: Iterable<Evidence>, options: JudgeOptions = {}): WordedVerdicts {
  const rules = rulesOf(options);
  const conversations = [...byConversation(evidence)].sort(([left], [right]) =>
    compareText(left, right),
  );
  return wordVerdicts(
    mergeVerdicts(conversations.map(([, pieces]) => judgeConversation(pieces, rules))),
  );
}

export function byConversation(evidence: Iterable<Evidence>): Map<string, Evidence[]> {
  return groupBy(evidence, ({ origin }) => origin.conversationId);
}

/** The same for one conversation, with its reasons left as codes. */
export function judgeConversation(evidence: readonly Evidence[], rules: Rules): Verdicts {
  const { calls, unbound } = splitIntoCalls(evidence, rules);
  const parts = calls.flatMap((call) => judgeCall(call, rules));
  if (unbound.length > 0)
    parts.push({
      ...NO_VERDICTS,
      unbound_events: eventsOfNoCall(
        unbound,
        evidence.some(isTrustedReport),
        calls.map(({ call }) => call.range),
      ),
    });
  const verdicts = mergeVerdicts(parts);
  for (const section of SECTIONS)
    sortIfNeeded(verdicts[section] as readonly Verdict[] as Verdict[], byTime);
  return verdicts;
}

function judgeCall(whole: WholeCall, rules: Rules): Verdicts[] {
  const { call, connection } = whole;
  const blocks = fold(call, connection, FIRST_CARRY, whole, rules);
  const last = (blocks.at(-1) as FoldedBlock).judged;
  const calls = [callVerdict(call, last.carry, connection)];
  const gaps = gapsAtEnd(call, last.verdicts.confirmations);
  return [...blocks.map(({ judged }) => judged.verdicts), { ...NO_VERDICTS, calls, gaps }];
}

/** One conversation's evidence by the trace id of its call, with what fits no call under null. */
export function evidenceByCall(
  evidence: readonly Evidence[],
  toleranceMs?: number,
): Map<string | null, Evidence[]> {
  const owners = new Map<string, string | null>();
  for (const { call, evidence: own, reports } of splitIntoCalls(evidence, rulesOf({ toleranceMs }))
    .calls) {
    for (const piece of [...own, ...reports]) owners.set(evidenceKey(piece), call.origin.traceId);
  }
  return groupBy(evidence, (piece) => ownTraceId(piece) ?? owners.get(evidenceKey(piece)) ?? null);
}
