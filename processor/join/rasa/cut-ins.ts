import type { Call } from "../../calls.js";
import type { Turn } from "../../model/evidence.js";
import { between } from "../../model/order.js";
import type { Speech } from "./speech.js";
import type { JoinedTurn } from "./turns.js";

/** A hang-up stops a turn's speech a moment before the turn's span ends. */
const HANG_UP_SLACK_MS = 100;

export interface CutIn {
  readonly by: "barge-in" | "hang-up";
  readonly atMs: number;
}

/** The first time that the caller cut in on a stretch of a turn, or had already left. */
export function firstCutIn(
  call: Call,
  turn: Turn,
  fromMs: number,
  toMs: number,
): CutIn | undefined {
  const bargeIn = between(call.bargeIns, fromMs, toMs).find(
    ({ decision }) => decision === "accepted",
  );
  const hungUpAtMs = Math.min(
    turn.cancelled && turn.endMs - toMs <= HANG_UP_SLACK_MS ? Math.min(turn.endMs, toMs) : Infinity,
    call.root?.disconnectMs ?? Infinity,
  );
  if (bargeIn && bargeIn.atMs <= hungUpAtMs) return { by: "barge-in", atMs: bargeIn.atMs };
  return hungUpAtMs <= toMs ? { by: "hang-up", atMs: hungUpAtMs } : undefined;
}

/** Audio is sent faster than it plays, so a turn's last message can be cut after it has all left. */
export function wasTalkedOver(call: Call, turn: JoinedTurn, speech: Speech): boolean {
  return (
    speech === turn.speech.at(-1) &&
    between(call.bargeIns, speech.endMs, turn.succeededAtMs).some(
      ({ decision, audioWasActive }) => decision === "accepted" && audioWasActive,
    )
  );
}
