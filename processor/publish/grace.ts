import type { JudgedBlock } from "../judge-block.js";
import type { Evidence } from "../model/evidence.js";
import type { ConfirmationVerdict, TurnVerdict } from "../model/verdict.js";
import type { Readiness } from "./published.js";

// The one place that says whether a verdict may be told yet. All evidence is judged as soon as it is
// read. A verdict then waits while something that it rests on is within its grace, since what would
// change its meaning may still be on the way, and neither a page nor a histogram can be taken back.

/** The judge keeps no time, and is told how far the journal has come. */
export interface Clock {
  /** The last position whose grace has ended. */
  readonly graceEndedThrough: number;
  /** Nothing more is expected of a call whose last evidence came by then. */
  readonly idleIfQuietSinceMs: number;
  readonly nowMs: number;
}

/** How far back a resent piece is looked for. One that is missed only waits a little longer. */
const RESENT_WITHIN = 32;

const CALLER_SUFFIX = /\.caller$/;

/** The evidence of one call that is still within its grace. */
export class Grace {
  /** Evidence from before this time will not get its turn or call by waiting any longer. */
  horizonMs = -Infinity;
  #waiting: { readonly piece: Evidence; readonly position: number }[] = [];

  /** The first position at which a verdict may become ready; infinity if none will. */
  get nextPosition(): number {
    return this.#waiting.reduce((first, { position }) => Math.min(first, position), Infinity);
  }

  get holdsRoot(): boolean {
    return this.#waiting.some(({ piece }) => piece.kind === "root");
  }

  /** A duplicate waits too: after a restart the journal replays what was stored within its grace. */
  add(piece: Evidence, position: number): void {
    const { kind, id, atMs } = piece;
    const canHold =
      kind === "turn" ||
      kind === "root" ||
      kind === "reply" ||
      kind === "transmission" ||
      kind === "synthesis" ||
      (kind === "work" && piece.operation === "tool");
    const isKnown = ({ piece: other }: { piece: Evidence }) =>
      other.atMs === atMs && other.id === id && other.kind === kind;
    if (canHold && !this.#waiting.slice(-RESENT_WITHIN).some(isKnown))
      this.#waiting.push({ piece, position });
  }

  endThrough(position: number): void {
    if (this.#waiting.length > 0)
      this.#waiting = this.#waiting.filter((one) => one.position > position);
  }

  /** `endedAtMs` is when the call did, once its root's grace is over. */
  readiness(blocks: readonly JudgedBlock[], endedAtMs: number | undefined): Readiness {
    const held: string[] = [];
    for (const { verdicts, running } of blocks) {
      for (const turn of verdicts.turns) {
        if (turn.vantage !== "server") continue;
        if (running.includes(turn.id) || this.#holdsTurn(turn, verdicts.turns)) held.push(turn.id);
        else this.horizonMs = Math.max(this.horizonMs, turn.ended_at_ms ?? turn.at_ms);
      }
    }
    this.horizonMs = Math.max(this.horizonMs, endedAtMs ?? -Infinity);

    return (verdict, section, isPublished) => {
      if (section === "calls" || section === "moments") return true;
      if (section === "turns")
        return held.length === 0 || !held.includes(verdict.id.replace(CALLER_SUFFIX, ""));
      if (section === "confirmations") {
        const { turn_id, resolved_at_ms } = verdict as ConfirmationVerdict;
        // A yes may answer a second question, whose report is still to come.
        if (this.#holdsReply(resolved_at_ms)) return false;
        if (turn_id !== null) return !held.includes(turn_id);
      }
      return (
        isPublished ||
        endedAtMs !== undefined ||
        (verdict.at_ms > 0 && verdict.at_ms < this.horizonMs)
      );
    };
  }

  #holdsTurn(
    { id, at_ms, ended_at_ms, messages }: TurnVerdict,
    turns: readonly TurnVerdict[],
  ): boolean {
    if (this.#waiting.length === 0) return false;
    const endMs = ended_at_ms ?? at_ms;
    // Speech that began after its turn ended may prove to be the next turn's, whose input is late.
    const afterwards = messages.find(({ started_at_ms }) => (started_at_ms ?? 0) > endMs);
    return this.#waiting.some(({ piece }) => {
      if (piece.kind === "transmission" || piece.kind === "synthesis") {
        return piece.id === afterwards?.id && piece.parentId !== id;
      }
      if (piece.kind !== "turn") return false;
      // A framework may make one turn of several spans.
      return (
        piece.id === id ||
        (piece.atMs >= at_ms && piece.atMs <= endMs && turns.every((turn) => turn.id !== piece.id))
      );
    });
  }

  #holdsReply(atMs: number | null): boolean {
    return (
      atMs !== null &&
      this.#waiting.some(
        ({ piece }) => (piece.kind === "reply" || piece.kind === "work") && piece.atMs === atMs,
      )
    );
  }
}
