import type { JudgedBlock } from "../judge-block.js";
import type { Evidence, Root } from "../model/evidence.js";
import { mapped } from "../model/order.js";
import type { ConfirmationVerdict, TurnVerdict } from "../model/verdict.js";
import { isConfirmedTool } from "../rules/confirmed-tools.js";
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
  /** Judging is late, and should leave out what only saves time later. */
  readonly isBehind?: boolean;
  /** More of this conversation's calls are past their grace, and are judged next. */
  readonly hasMoreDue?: boolean;
  /** Stored calls are being judged again, and each is summarised though nothing has changed. */
  readonly isRejudging?: boolean;
}

const CALLER_SUFFIX = ".caller";

/** How far the call goes on past a yes before the guard's report of it is taken to be lost. */
const GUARD_REPORT_MS = 30_000;

/** What is kept of a piece within its grace. The piece itself may leave memory. */
interface Waiting {
  readonly role: "turn" | "root" | "reply" | "speech";
  readonly id: string;
  readonly atMs: number | null;
  readonly parentId: string | null;
  readonly position: number;
}

type PausedWaiting = [
  Waiting["role"],
  id: string,
  atMs: number | null,
  parentId: string | null,
  position: number,
];
export type PausedGrace = [horizonMs: number, waiting: PausedWaiting[]];

/** The evidence of one call that is still within its grace, and can hold a verdict back. */
export class Grace {
  /** Evidence from before this time will not get its turn or call by waiting any longer. */
  horizonMs = -Infinity;
  #waiting: Waiting[] = [];

  pause(): PausedGrace {
    return [
      this.horizonMs,
      mapped(this.#waiting, (one) => [one.role, one.id, one.atMs, one.parentId, one.position]),
    ];
  }

  resume([horizonMs, waiting]: PausedGrace): void {
    this.horizonMs = horizonMs;
    this.#waiting = mapped(waiting, ([role, id, atMs, parentId, position]) => ({
      role,
      id,
      atMs,
      parentId,
      position,
    }));
  }

  /** The first position at which a verdict may become ready; infinity if none will. */
  get nextPosition(): number {
    return this.#waiting.reduce((first, { position }) => Math.min(first, position), Infinity);
  }

  get holdsRoot(): boolean {
    return this.#waiting.some(({ role }) => role === "root");
  }

  /** After a restart the journal replays what was stored within its grace, which then waits afresh. */
  add(piece: Evidence, position: number, isNew: boolean, confirmTools: readonly string[]): void {
    const { id, atMs } = piece;
    const role = roleOf(piece, confirmTools);
    const isKnown = (one: Waiting) => one.role === role && one.id === id && one.atMs === atMs;
    if (!role || (!isNew && this.#waiting.some(isKnown))) return;
    const parentId = "parentId" in piece ? piece.parentId : null;
    // A list that has grown old would have the garbage collector keep all that it is given.
    if (this.#waiting.length === 0) this.#waiting = [];
    this.#waiting.push({ role, id, atMs, parentId, position });
  }

  /** `running` names the turns that have more to come, and `root` is the call's, if that has come. */
  readiness(
    blocks: readonly JudgedBlock[],
    running: readonly string[],
    root: Root | null,
    { graceEndedThrough }: Clock,
  ): Readiness {
    const waiting = this.#waiting.filter(({ position }) => position > graceEndedThrough);
    const held: string[] = [];
    const doubtful: Waiting[] = [];
    for (const { verdicts } of blocks) {
      for (const turn of verdicts.turns) {
        if (turn.vantage !== "server") continue;
        const speech = doubtfulSpeech(turn, waiting);
        if (speech) doubtful.push(speech);
        if (
          speech ||
          running.includes(turn.id) ||
          waiting.some((one) => isSpanOf(one, turn, verdicts.turns))
        ) {
          held.push(turn.id);
        } else this.horizonMs = Math.max(this.horizonMs, turn.ended_at_ms ?? turn.at_ms);
      }
    }
    this.#waiting = waiting.filter((one) => one.role !== "speech" || doubtful.includes(one));
    const hasEnded = root !== null && !this.holdsRoot;
    if (hasEnded) this.horizonMs = Math.max(this.horizonMs, root.endMs);

    return (verdict, section, isPublished) => {
      if (section === "calls" || section === "moments") return true;
      if (section === "turns")
        return !held.some((id) => verdict.id === id || verdict.id === id + CALLER_SUFFIX);
      if (section === "confirmations") {
        const { turn_id, resolved_at_ms } = verdict as ConfirmationVerdict;
        // A yes may answer a second question, whose report is still to come.
        const isItsReply = ({ role, atMs }: Waiting) => role === "reply" && atMs === resolved_at_ms;
        if (resolved_at_ms !== null && waiting.some(isItsReply)) return false;
        const mayBeRefused =
          !hasEnded &&
          this.horizonMs < (resolved_at_ms ?? 0) + GUARD_REPORT_MS &&
          blocks.some(({ awaitingGuard }) => awaitingGuard.includes(verdict.id));
        if (mayBeRefused) return false;
        if (turn_id !== null) return !held.includes(turn_id);
      }
      return isPublished || hasEnded || (verdict.at_ms > 0 && verdict.at_ms < this.horizonMs);
    };
  }
}

function roleOf(piece: Evidence, confirmTools: readonly string[]): Waiting["role"] | undefined {
  const { kind } = piece;
  if (kind === "synthesis" || kind === "transmission") return "speech";
  if (kind === "turn" || kind === "root" || kind === "reply") return kind;
  return isConfirmedTool(piece, confirmTools) ? "reply" : undefined;
}

/** A framework may make one turn of several spans. */
function isSpanOf(
  { role, id, atMs }: Waiting,
  turn: TurnVerdict,
  turns: readonly TurnVerdict[],
): boolean {
  if (role !== "turn" || atMs === null) return false;
  if (id === turn.id) return true;
  return (
    atMs >= turn.at_ms && atMs <= (turn.ended_at_ms ?? 0) && turns.every((other) => other.id !== id)
  );
}

/** Speech that began after its turn ended may prove to be the next turn's, whose input is late. */
function doubtfulSpeech(turn: TurnVerdict, waiting: readonly Waiting[]): Waiting | undefined {
  const first = turn.messages.find(
    ({ started_at_ms }) => (started_at_ms ?? 0) > (turn.ended_at_ms ?? Infinity),
  );
  return (
    first &&
    waiting.find(
      ({ role, id, parentId }) => role === "speech" && id === first.id && parentId !== turn.id,
    )
  );
}
