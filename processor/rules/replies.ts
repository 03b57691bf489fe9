import type { Joined, JoinedTurn } from "../join/joined.js";
import { type Input, isDated, type Reply } from "../model/evidence.js";
import { latestAt } from "../model/order.js";
import { LATE_REPORT_MS, latestTimeOf } from "./report-times.js";

/** Where in the call the agent took a yes or a no. No report names its input, so time decides. */
export interface TakenReply {
  /** The time of its first report, and the earliest and latest moments that this can stand for. */
  readonly atMs: number;
  readonly earliestMs: number;
  readonly latestMs: number;
  /** The last turn that had begun by then. */
  readonly lastTurn: JoinedTurn;
  /** That turn, unless a later one took it, which is still running or was lost. */
  readonly turn: JoinedTurn | undefined;
  /** Undefined if it was typed, or is not known. */
  readonly input: Input | undefined;
}

/** `replies` are the reports of one reply. Undefined if none has a time, or no turn came before. */
export function takenReply(
  { turns, inputs }: Joined,
  replies: readonly Reply[],
): TakenReply | undefined {
  const dated = replies.filter(isDated);
  const latestMs = Math.min(...dated.map(latestTimeOf));
  const lastTurn = latestAt(turns, latestMs);
  if (!dated[0] || !lastTurn) return undefined;
  const { atMs, source } = dated[0];
  const earliestMs = source === "tool" ? atMs : atMs - LATE_REPORT_MS;

  const { endMs, turnsLostAfter } = lastTurn;
  const latest = latestAt(inputs, latestMs);
  // A turn can take in input while it runs.
  const newer = latest && latest.atMs > lastTurn.atMs ? latest : undefined;
  const isLate = turnsLostAfter === 0 || (turnsLostAfter === null && earliestMs <= endMs);
  const hasMovedOn = (newer?.atMs ?? 0) > endMs || (atMs > endMs && !isLate);
  const turn = hasMovedOn ? undefined : lastTurn;
  return { atMs, earliestMs, latestMs, lastTurn, turn, input: newer ?? turn?.input };
}

/** Whether the reply is the input that began this turn, and so answers nothing that it asked. */
export function beganTurn(reply: TakenReply | undefined, turn: JoinedTurn | undefined): boolean {
  return turn !== undefined && reply?.turn === turn && reply.input === turn.input;
}

/** The reply's input, unless all that was found is the one that began the asking turn. */
export function inputAfter(
  asking: JoinedTurn | undefined,
  reply: TakenReply | undefined,
): Input | undefined {
  return reply?.input === asking?.input ? undefined : reply?.input;
}
