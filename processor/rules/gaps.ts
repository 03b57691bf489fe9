import type { Joined } from "../join/joined.js";
import type { Block } from "../model/block.js";
import type { ConfirmationVerdict, Gap, GapKind } from "../model/verdict.js";

/** The signs that some of a block's evidence was lost, or was not understood. */
export function gapsOf(
  { call, asides, conflicting }: Block,
  { turns, orphans, afterMissingTurns, lacksAgentFile }: Joined,
  confirmations: readonly ConfirmationVerdict[],
  isLast: boolean,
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

  if (lacksAgentFile && turns[0]) add(turns[0], "no_agent_file");
  for (const turn of turns) if (turn.hasLostSpeech) add(turn, "turn_without_speech");
  for (const orphan of orphans) add(orphan, "orphaned_speech");
  for (const turn of afterMissingTurns) add(turn, "missing_turn");
  for (const span of conflicting) add(span, "conflicting_spans", span.kind);
  for (const aside of asides) if (aside.kind === "drift") add(aside, aside.problem, aside.name);

  if (isLast && !call.root) {
    const end = { id: "end", atMs: call.lastMs };
    add(end, "missing_root");
    const last = confirmations.at(-1);
    if (last?.resolution === "none") add(end, "pending_without_root", last.tool);
  }
  return gaps;
}
