import type { Call } from "../calls.js";
import type { Speech } from "../join/rasa/speech.js";
import type { JoinedTurn } from "../join/rasa/turns.js";
import type { ConfirmationVerdict, Gap, GapKind } from "../model/verdict.js";
import { lostItsSpeech } from "./turns.js";

/** The signs that some of a call's evidence was lost, or was not understood. */
export function gapsOf(
  call: Call,
  turns: readonly JoinedTurn[],
  speech: readonly Speech[],
  confirmations: readonly ConfirmationVerdict[],
): Gap[] {
  const gaps: Gap[] = [];
  const add = (
    { id, atMs }: { id: string; atMs: number },
    kind: GapKind,
    name: string | null = null,
  ) => {
    gaps.push({
      conversation_id: call.origin.conversationId,
      trace_id: call.origin.traceId,
      id: `${id}.${kind}`,
      at_ms: atMs,
      kind,
      name,
    });
  };

  for (const turn of turns) if (lostItsSpeech(turn)) add(turn.span, "turn_without_speech");
  for (const one of speech) if (!one.turn) add(one, "orphaned_speech");
  for (const aside of call.asides)
    if (aside.kind === "drift") add(aside, aside.problem, aside.name);

  let expected = 1;
  for (const turn of call.turns) {
    const index = turn.index ?? expected;
    if (index > expected) add(turn, "missing_turn");
    expected = index + 1;
  }

  if (!call.root) {
    const end = { id: "end", atMs: call.lastMs };
    add(end, "missing_root");
    const last = confirmations.at(-1);
    if (last?.resolution === "none") add(end, "pending_without_root", last.tool);
  }
  return gaps;
}
