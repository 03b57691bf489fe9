import { UNKNOWN_AGENT } from "./finding.js";
import type {
  CallVerdict,
  ConfirmationVerdict,
  Moment,
  TurnVerdict,
  Verdict,
  Verdicts,
} from "./verdict.js";

export interface JudgedCall {
  readonly call: CallVerdict;
  readonly turns: TurnVerdict[];
  readonly confirmations: ConfirmationVerdict[];
  readonly moments: Moment[];
}

/**
 * Sorts a batch's verdicts into calls. It takes both ids to name one: a caller can reuse a
 * conversation id, and recorded runs have no trace id.
 */
export function wholeCalls(batch: Verdicts): JudgedCall[] {
  const calls: JudgedCall[] = [];
  const byConversation = new Map<string, JudgedCall[]>();
  let latest: JudgedCall | undefined;

  const callOf = (verdict: Verdict, describe: (verdict: Verdict) => CallVerdict): JudgedCall => {
    const { conversation_id, trace_id } = verdict;
    if (latest?.call.conversation_id === conversation_id && latest.call.trace_id === trace_id) {
      return latest;
    }
    const siblings = byConversation.get(conversation_id) ?? [];
    latest = siblings.findLast(({ call }) => call.trace_id === trace_id);
    if (!latest) {
      latest = { call: describe(verdict), turns: [], confirmations: [], moments: [] };
      calls.push(latest);
      siblings.push(latest);
      byConversation.set(conversation_id, siblings);
    }
    return latest;
  };

  for (const call of batch.calls) callOf(call, () => call);
  for (const turn of batch.turns) callOf(turn, unknownCall).turns.push(turn);
  for (const asked of batch.confirmations) callOf(asked, unknownCall).confirmations.push(asked);
  for (const moment of batch.moments) callOf(moment, unknownCall).moments.push(moment);
  return calls;
}

/** Stands in for a call that has no verdict of its own, so that its turns are not dropped. */
function unknownCall({ conversation_id, trace_id, id, at_ms }: Verdict): CallVerdict {
  return {
    conversation_id,
    trace_id,
    id,
    at_ms,
    call_id: null,
    agent: UNKNOWN_AGENT,
    synthetic: false,
    service_version: null,
    rasa_version: null,
    voice: null,
    ended_at_ms: null,
    channel: null,
    asr_provider: null,
    language: null,
    speech_failed: false,
    framework: "rasa",
  };
}
