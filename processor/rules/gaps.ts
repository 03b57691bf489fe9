import type { Joined } from "../join/joined.js";
import type { Block } from "../model/block.js";
import type { Call } from "../model/call.js";
import type { ConfirmationVerdict, Gap, GapKind } from "../model/verdict.js";

/** The signs that some of a block's evidence was lost, or was not understood. */
export function gapsOf(
  { call, asides, conflicting }: Block,
  { turns, orphans, afterMissingTurns, lacksAgentFile }: Joined,
): Gap[] {
  const gaps: Gap[] = [];
  if (lacksAgentFile && turns[0]) gaps.push(gap(call, turns[0], "no_agent_file"));
  for (const turn of turns)
    if (turn.hasLostSpeech) gaps.push(gap(call, turn, "turn_without_speech"));
  for (const orphan of orphans) gaps.push(gap(call, orphan, "orphaned_speech"));
  for (const turn of afterMissingTurns) gaps.push(gap(call, turn, "missing_turn"));
  for (const span of conflicting) gaps.push(gap(call, span, "conflicting_spans", span.kind));
  for (const aside of asides)
    if (aside.kind === "drift") gaps.push(gap(call, aside, aside.problem, aside.name));
  return gaps;
}

/** The signs that a call's end was lost. `confirmations` are those of its last block. */
export function gapsAtEnd(call: Call, confirmations: readonly ConfirmationVerdict[]): Gap[] {
  if (call.root) return [];
  const end = { id: "end", atMs: call.lastMs };
  const gaps = [gap(call, end, "missing_root")];
  const last = confirmations.at(-1);
  if (last?.resolution === "none") gaps.push(gap(call, end, "pending_without_root", last.tool));
  return gaps;
}

function gap(
  { origin }: Call,
  { id, atMs }: { id: string; atMs: number },
  kind: GapKind,
  name: string | null = null,
): Gap {
  return {
    conversation_id: origin.conversationId,
    trace_id: origin.traceId,
    id: `${id}.${kind}`,
    at_ms: atMs,
    kind,
    name,
  };
}
