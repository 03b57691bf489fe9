import { judgeConversation, rulesOf } from "./judge.js";
import { Ledger, type LedgerSnapshot, type Posting, type Readiness } from "./ledger.js";
import type { Evidence, Reply, Root, Synthesis, Transmission, Turn } from "./model/evidence.js";
import { compareEvidence } from "./model/order.js";
import type { Revision } from "./model/revision.js";
import type { ConfirmationVerdict, Section, Verdict, Verdicts } from "./model/verdict.js";
import { isSpeechFailure } from "./rules/moments.js";
import { Timeline, type TimelineSnapshot } from "./timeline.js";
import type { Window } from "./window.js";

/** About 8,000 turns. Past it a call's evidence is dropped, so that one call cannot fill memory. */
export const MAX_EVIDENCE_PER_CALL = 50_000;

/** About ten turns. A shorter call costs less to keep whole, or to read back, than to trim. */
const LONG_PAST_PIECES = 50;

export interface Settlement {
  /** Evidence that no revision holds yet. */
  readonly evidence: readonly Evidence[];
  readonly posting: Posting;
}

/** A turn or a root whose grace has not ended. */
export interface Young {
  readonly span: Turn | Root;
  readonly arrival: number;
  /** Its grace has been extended, which happens only once. */
  readonly isExtended: boolean;
}

/** A conversation just after a settlement, as plain data. It is never stored. */
export type Snapshot = readonly [
  timeline: TimelineSnapshot,
  ledger: LedgerSnapshot,
  horizonMs: number,
  hasEnded: boolean,
];

/** The kinds of evidence that a conversation may hold back while they are young. */
export type Holdable = Reply | Synthesis | Transmission;

export function isHoldable(piece: Evidence): piece is Holdable {
  const { kind } = piece;
  return kind === "reply" || kind === "synthesis" || kind === "transmission";
}

/**
 * Decides which of a conversation's verdicts have settled. It keeps no time: arrivals are numbered
 * by the caller, who says later up to which of them the grace has ended.
 */
export class Conversation {
  #timeline = new Timeline();
  #ledger: Ledger;
  readonly #toleranceMs: number;
  readonly #fresh: Evidence[] = [];
  #young: Young[] = [];
  /** Evidence from before this time will not get a turn or call by waiting any longer. */
  #horizonMs = -Infinity;
  #hasEnded = false;
  /** False after a restore, until it is known again which verdicts are being held back. */
  #isJudged = false;

  /** `young` is that of the instance which wrote the history, if this one takes over from it. */
  constructor(history: readonly Revision[], toleranceMs: number, young: readonly Young[] = []) {
    this.#toleranceMs = toleranceMs;
    this.#ledger = new Ledger(history);
    for (const { evidence } of history) {
      for (const piece of evidence) {
        if (!this.#timeline.add(piece) || (piece.kind !== "turn" && piece.kind !== "root"))
          continue;
        const carried = youngOf(piece, young);
        if (carried) this.#young.push({ ...carried, span: piece });
        else this.#noteRipe(piece);
      }
    }
  }

  /** Carries on from a snapshot. `young` is that of the instance which gave it. */
  static from(snapshot: Snapshot, toleranceMs: number, young: readonly Young[]): Conversation {
    const [timeline, ledger, horizonMs, hasEnded] = snapshot;
    const conversation = new Conversation([], toleranceMs);
    conversation.#timeline = Timeline.from(timeline);
    conversation.#ledger = Ledger.from(ledger);
    conversation.#young = [...young];
    conversation.#horizonMs = horizonMs;
    conversation.#hasEnded = hasEnded;
    conversation.#isJudged = true;
    return conversation;
  }

  get snapshot(): Snapshot {
    return [this.#timeline.snapshot, this.#ledger.snapshot, this.#horizonMs, this.#hasEnded];
  }

  /** What has been published and still stands, unless trimmed. It changes with the next settlement. */
  get verdicts(): Verdicts {
    return this.#ledger.standing;
  }

  /** The turns and roots whose grace is still running. */
  get young(): readonly Young[] {
    return this.#young;
  }

  /** How many pieces of evidence it holds. */
  get size(): number {
    return this.#timeline.evidence.length;
  }

  /** Reading all of it back for each turn would cost much more than the turn does. */
  get isLong(): boolean {
    return this.#timeline.total > LONG_PAST_PIECES;
  }

  /** It has let go of its earlier turns, and of their verdicts. */
  get isTrimmed(): boolean {
    return this.#timeline.isTrimmed;
  }

  /** Something is held back for evidence that may yet come. */
  get isOpen(): boolean {
    return this.#young.length > 0 || this.#ledger.heldFromMs !== Infinity;
  }

  /**
   * Whether a piece has to wait out its own grace before it is added, because what is still on its
   * way could change its meaning. Add the other evidence first.
   */
  holdsBack(piece: Holdable, arrival: number): boolean {
    // A yes could page, and may answer a second asking instead of the one that was published.
    if (piece.kind === "reply") return this.#ledger.lastConfirmation?.resolution === "none";
    // Another turn's speech would give a silent turn a wait, and a histogram cannot take that back.
    const owner = this.#timeline.doubtfulOwner(piece);
    if (!owner) return false;
    this.#young = this.#young.map((young) =>
      !young.isExtended && young.arrival < arrival && compareEvidence(young.span, owner) === 0
        ? { span: owner, arrival, isExtended: true }
        : young,
    );
    return true;
  }

  /** False if the piece was dropped because its call is full. A duplicate changes no verdict. */
  add(piece: Evidence, arrival: number): boolean {
    if (this.#timeline.sizeOf(piece.origin.traceId) >= MAX_EVIDENCE_PER_CALL) return false;
    const isNew = this.#timeline.add(piece);
    if (isNew) this.#fresh.push(piece);
    const { kind } = piece;
    if (kind !== "turn" && kind !== "root") return true;
    // After a restart the journal replays turns that were stored young: their grace starts afresh.
    if (isNew || !youngOf(piece, this.#young)) {
      this.#young.push({ span: piece, arrival, isExtended: false });
    }
    return true;
  }

  /** Whether settling needs what was trimmed. If so, start again from the history. */
  needsHistory(isIdle: boolean): boolean {
    return this.isTrimmed && (isIdle || (this.#fresh.length > 0 && this.#window() === null));
  }

  /** Keeps only the last few turns of a long call, so that its memory does not grow. */
  trim(): void {
    if (!this.isLong) return;
    const settledBeforeMs = this.#timeline.trim(this.#ledger.heldFromMs);
    if (settledBeforeMs !== null) this.#ledger.trim(settledBeforeMs);
  }

  /**
   * Judges what has changed, now that the grace of every arrival up to `ripeThrough` has ended.
   * `isIdle` says that nothing more is expected. Null if there was nothing to judge.
   */
  settle(ripeThrough: number, isIdle: boolean): Settlement | null {
    const ripened = this.#ripen(ripeThrough);
    const isReady: Readiness = (verdict, section) => isIdle || this.#isReady(verdict, section);
    if (this.#fresh.length === 0 && this.#isJudged && !isIdle) {
      return ripened ? { evidence: [], posting: this.#ledger.release(isReady) } : null;
    }

    const window = this.#isJudged && !isIdle ? this.#window() : null;
    if (!window && this.isTrimmed)
      throw new Error("A conversation was settled without its history.");
    const verdicts = window
      ? this.#judgeWindow(window)
      : judgeConversation(this.#timeline.evidence, rulesOf({ toleranceMs: this.#toleranceMs }));
    const evidence = this.#fresh.splice(0);
    this.#isJudged = true;
    return { evidence, posting: this.#ledger.post(verdicts, window?.fromMs ?? -Infinity, isReady) };
  }

  #ripen(ripeThrough: number): boolean {
    const before = this.#young.length;
    this.#young = this.#young.filter(({ span, arrival }) => {
      if (arrival > ripeThrough) return true;
      this.#noteRipe(span);
      return false;
    });
    return this.#young.length < before;
  }

  #noteRipe(span: Turn | Root): void {
    this.#horizonMs = Math.max(this.#horizonMs, span.endMs);
    this.#hasEnded ||= span.kind === "root";
  }

  #window(): Window | null {
    const changedAtMs = this.#fresh.reduce(
      (earliest, { atMs }) => Math.min(earliest, atMs ?? 0),
      this.#ledger.heldFromMs,
    );
    return this.#timeline.window(changedAtMs, this.#fresh);
  }

  /** A window cannot see a failure earlier in its call, so that is carried forward. */
  #judgeWindow({ evidence, fromMs, traceId }: Window): Verdicts {
    const verdicts = judgeConversation(evidence, rulesOf({ toleranceMs: this.#toleranceMs }));
    const failed = verdicts.moments.some(
      (moment) => moment.at_ms >= fromMs && isSpeechFailure(moment),
    );
    const calls = this.#ledger.calls.map((call) =>
      failed && call.trace_id === traceId ? { ...call, speech_failed: true } : call,
    );
    return { ...verdicts, calls };
  }

  #isReady(verdict: Verdict, section: Section): boolean {
    if (section === "calls" || section === "moments") return true;
    const turnId =
      section === "turns" ? verdict.id : (verdict as Partial<ConfirmationVerdict>).turn_id;
    if (turnId) {
      // A caller's verdict takes its turn's id as a prefix.
      return !this.#young.some(
        ({ span }) => span.origin.traceId === verdict.trace_id && turnId.startsWith(span.id),
      );
    }
    return verdict.at_ms === 0 ? this.#hasEnded : verdict.at_ms < this.#horizonMs;
  }
}

function youngOf(piece: Turn | Root, young: readonly Young[]): Young | undefined {
  return young.find(({ span }) => compareEvidence(span, piece) === 0);
}
