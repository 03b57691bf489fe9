import type { Block, Carry } from "../model/block.js";
import {
  type ConfirmationVerdict,
  isFault,
  type Moment,
  type MomentKind,
  type TurnVerdict,
} from "../model/verdict.js";

/** What happened in a block besides its turns: barge-ins, dropped input, timeouts and failures. */
export function momentsOf(
  { call, carry, bargeIns, inputs, asides }: Block,
  turns: readonly TurnVerdict[],
  confirmations: readonly ConfirmationVerdict[],
): Moment[] {
  const moments: Moment[] = [];
  const add = (
    { id, atMs }: { id: string; atMs: number },
    kind: MomentKind,
    detail: string | null,
    provider: string | null = null,
    errorType: string | null = null,
  ) => {
    moments.push({
      conversation_id: call.origin.conversationId,
      trace_id: call.origin.traceId,
      id: `${id}.${kind}`,
      at_ms: atMs,
      kind,
      detail,
      provider,
      error_type: errorType,
    });
  };

  for (const bargeIn of bargeIns) add(bargeIn, "barge_in", bargeIn.decision);
  for (const input of inputs) if (input.via === "silence") add(input, "silence_timeout", null);
  for (const aside of asides) {
    if (aside.kind === "failure")
      add(aside, "failure", aside.stage, aside.provider, aside.errorType);
    else if (aside.kind === "suppressed-input") {
      add(
        aside,
        "suppressed_input",
        isPending(carry, confirmations, aside.atMs) ? "question_pending" : null,
      );
    }
  }
  for (const turn of turns) {
    for (const { id, started_at_ms, delivery, tts_provider, error_type } of turn.messages) {
      if (!isFault(delivery)) continue;
      const providerFailed =
        delivery === "no_first_audio" || (delivery === "partial" && error_type !== null);
      const atMs = Math.max(started_at_ms ?? 0, turn.at_ms);
      add(
        { id, atMs },
        "failure",
        providerFailed ? "synthesis" : "playback",
        tts_provider,
        error_type,
      );
    }
  }
  return moments;
}

/** Whether a question was waiting for its reply at that time. */
export function isPending(
  carry: Carry,
  confirmations: readonly ConfirmationVerdict[],
  atMs: number,
): boolean {
  const latest = confirmations.findLast(({ at_ms }) => at_ms <= atMs);
  if (!latest) return carry.awaitsReply;
  return latest.resolved_at_ms === null || atMs < latest.resolved_at_ms;
}

export function isSpeechFailure({ detail }: Moment): boolean {
  return detail === "recognition" || detail === "synthesis";
}
