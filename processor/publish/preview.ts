import { type Evidence, endOf, isDated, ownTraceId } from "../model/evidence.js";

// When an arrival is worth judging. Nothing here can change a verdict that stands in the end.

/** What is known of an arrival before it is unpacked. */
export class Preview {
  /**
   * It holds only parts of a turn, which are exported before their turn and tell nothing until it
   * comes. They are judged with it, or after a longer wait if it has not come.
   */
  readonly canWait: boolean = true;
  /** Minus infinity if it has more than turns and their parts, as that may concern earlier turns. */
  readonly fromMs: number = Infinity;
  readonly toMs: number = -Infinity;
  readonly beginsWithInput: boolean = false;
  /** It has a yes from events or logs, which can overtake the spans of what was said before it. */
  readonly hasSeparateYes: boolean = false;

  constructor(pieces: readonly Evidence[]) {
    for (const piece of pieces) {
      const { kind } = piece;
      const isPart = kind === "input" || kind === "synthesis" || kind === "transmission";
      this.canWait &&= isPart || (kind === "work" && piece.operation === "model");
      this.hasSeparateYes ||= kind === "reply" && piece.confirmed && ownTraceId(piece) === null;
      if (isDated(piece)) this.toMs = Math.max(this.toMs, endOf(piece));
      const isOfTurn = isPart || kind === "work" || kind === "turn";
      const atMs = kind === "input" ? piece.beganAtMs : isOfTurn ? piece.atMs : -Infinity;
      if (atMs >= this.fromMs) continue;
      this.fromMs = atMs;
      this.beginsWithInput = kind === "input";
    }
  }
}

/**
 * How many arrivals to judge now: the `due` ones, and all that could concern them. What is left is
 * only later turns, which are then judged once, as their own grace ends. `judgedToMs` is the latest
 * time in the evidence that came before all of these.
 */
export function countToJudge(
  arrivals: readonly Preview[],
  due: number,
  judgedToMs: number,
): number {
  let toMs = judgedToMs;
  for (const [count, { fromMs, beginsWithInput }] of arrivals.entries()) {
    const areLaterTurns =
      count >= due &&
      beginsWithInput &&
      fromMs > toMs &&
      arrivals.every((other, at) => at < count || other.fromMs >= fromMs);
    if (areLaterTurns) return count;
    toMs = Math.max(toMs, (arrivals[count] as Preview).toMs);
  }
  return arrivals.length;
}
