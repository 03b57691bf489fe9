import { CLOCK_SLACK_MS } from "./model/call.js";
import type { Evidence, Synthesis, Transmission, Turn } from "./model/evidence.js";
import { type Dated, isDated } from "./model/evidence.js";
import { compareEvidence, countBefore, countLeading, lastOfKind } from "./model/order.js";
import { type DatedSignal, type Divisible, type Reach, reachOf } from "./reach.js";
import { cutWindow, type Window } from "./window.js";

/** These two count pieces. The second is several turns' worth. */
const USUAL_DISORDER = 8;
const NEARBY = 32;

interface CallMarks {
  /** Null for the evidence that has no trace id, and until a piece has a time. */
  first: Dated<Evidence> | null;
  size: number;
  /** It has ended, or its turns are numbered by position, so no part of it can stand alone. */
  indivisible: boolean;
}

/** A timeline as plain data. */
export type TimelineSnapshot = readonly [
  evidence: readonly Evidence[],
  earlierSignals: readonly DatedSignal[],
  kept: readonly [fromMs: number, contextMs: number, askedMs: number] | null,
  sizes: readonly (readonly [traceId: string | null, size: number])[],
  longestSpeechMs: number,
];

/** One conversation's evidence, in order and without duplicates; or, once trimmed, the latest of it. */
export class Timeline {
  readonly #evidence: Evidence[] = [];
  readonly #signals: DatedSignal[] = [];
  /** How far back a change may reach. Null while nothing has been trimmed. */
  #kept: Reach | null = null;
  readonly #calls = new Map<string | null, CallMarks>();
  #longestSpeechMs = 0;

  static from([evidence, signals, kept, sizes, longestSpeechMs]: TimelineSnapshot): Timeline {
    const timeline = new Timeline();
    for (const piece of evidence) timeline.add(piece);
    for (const signal of signals) insert(timeline.#signals, signal);
    for (const [traceId, size] of sizes) timeline.#marksOf(traceId).size = size;
    timeline.#kept = kept && { fromMs: kept[0], contextMs: kept[1], askedMs: kept[2] };
    timeline.#longestSpeechMs = longestSpeechMs;
    return timeline;
  }

  get snapshot(): TimelineSnapshot {
    const kept = this.#kept;
    return [
      this.#evidence,
      this.#signals.slice(0, countBefore(this.#signals, kept?.contextMs ?? 0)),
      kept && [kept.fromMs, kept.contextMs, kept.askedMs],
      [...this.#calls].map(([traceId, { size }]) => [traceId, size]),
      this.#longestSpeechMs,
    ];
  }

  get evidence(): readonly Evidence[] {
    return this.#evidence;
  }

  /** How many pieces it has had, those trimmed included. */
  get total(): number {
    let total = 0;
    for (const { size } of this.#calls.values()) total += size;
    return total;
  }

  get isTrimmed(): boolean {
    return this.#kept !== null;
  }

  /** False for a duplicate. */
  add(piece: Evidence): boolean {
    if (!insert(this.#evidence, piece)) return false;
    const { traceId } = piece.origin;
    const marks = this.#marksOf(traceId);
    marks.size += 1;
    if (!isDated(piece)) return true;
    const { kind, atMs } = piece;
    if (kind === "question" || kind === "reply") insert(this.#signals, piece);
    if (kind === "synthesis" || kind === "transmission") {
      this.#longestSpeechMs = Math.max(this.#longestSpeechMs, piece.endMs - atMs);
    }
    if (traceId !== null && atMs < (marks.first?.atMs ?? Infinity)) marks.first = piece;
    marks.indivisible ||= kind === "root" || (kind === "turn" && piece.index === null);
    return true;
  }

  /** How many pieces a call has. Those with no trace id count as one call. */
  sizeOf(traceId: string | null): number {
    return this.#calls.get(traceId)?.size ?? 0;
  }

  #marksOf(traceId: string | null): CallMarks {
    let marks = this.#calls.get(traceId);
    if (!marks) {
      marks = { first: null, size: 0, indivisible: false };
      this.#calls.set(traceId, marks);
    }
    return marks;
  }

  /** What has to be judged again after changes from `changedAtMs` on; null for the whole of it. */
  window(changedAtMs: number, fresh: readonly Evidence[]): Window | null {
    const call = this.#divisible();
    return call && this.#cut(call, reachOf(call, changedAtMs, fresh));
  }

  /**
   * Lets go of what no change from the latest turn on, or from `neededFromMs`, is likely to reach.
   * Returns the time before which no window will then change a verdict; null if it kept everything.
   */
  trim(neededFromMs: number): number | null {
    const call = this.#divisible();
    const latest = lastOfKind(this.#evidence, this.#evidence.length, "turn");
    if (!call || !latest) return null;
    const reach = reachOf(call, Math.min(neededFromMs, latest.atMs), []);
    const window = this.#cut(call, reach);
    if (!window) return null;
    this.#trimSignals(Math.min(reach.askedMs - CLOCK_SLACK_MS, reach.contextMs));
    // In place: an old list, even once dropped, has the collector keep all that it points to.
    this.#evidence.length = 0;
    for (const piece of window.evidence) this.#evidence.push(piece);
    this.#kept = reach;
    return reach.fromMs;
  }

  /** The last earlier question stays, or a reply to it would seem to answer nothing. */
  #trimSignals(beforeMs: number): void {
    const earlier = this.#signals.slice(0, countBefore(this.#signals, beforeMs));
    const position = earlier.findLastIndex(({ kind }) => kind === "question");
    if (position > 0) this.#signals.splice(0, position);
  }

  #cut(call: Divisible, reach: Reach): Window | null {
    const kept = this.#kept ?? reach;
    const isKept =
      reach.fromMs >= kept.fromMs &&
      reach.contextMs >= kept.contextMs &&
      reach.askedMs >= kept.askedMs;
    return isKept ? cutWindow(call, reach) : null;
  }

  /** Null unless the latest call can be judged in parts. Undated lines and reports can bind anywhere. */
  #divisible(): Divisible | null {
    const { evidence } = this;
    if (evidence[0]?.atMs === null) return null;
    let latest: CallMarks | undefined;
    for (const marks of this.#calls.values()) {
      if (marks.first && marks.first.atMs > (latest?.first?.atMs ?? -Infinity)) latest = marks;
    }
    if (!latest?.first || latest.indivisible) return null;
    const { first } = latest;
    return { evidence, signals: this.#signals, first, longestSpeechMs: this.#longestSpeechMs };
  }

  /**
   * The turn that speech would join though it had ended and is not the parent. The speech may
   * instead be a later turn's, whose input is typed or still on its way. Once one such piece has
   * joined, the rest are in no doubt: a message must not be judged by half of its spans.
   */
  doubtfulOwner({ atMs, parentId, origin }: Synthesis | Transmission): Turn | undefined {
    const position = countLeading(this.evidence, (piece) => (piece.atMs ?? 0) <= atMs);
    const near = this.evidence.slice(Math.max(0, position - NEARBY), position + NEARBY);
    const turn = near.findLast(
      (piece): piece is Turn => piece.kind === "turn" && piece.atMs <= atMs,
    );
    if (turn?.origin.traceId !== origin.traceId) return undefined;
    if (turn.id === parentId || turn.endMs >= atMs) return undefined;
    const removesDoubt = (piece: Evidence): boolean => {
      if (piece.kind === "input") return piece.atMs > turn.endMs && piece.atMs <= atMs;
      const isSpeech = piece.kind === "synthesis" || piece.kind === "transmission";
      return isSpeech && piece.atMs > turn.endMs && piece.parentId !== turn.id;
    };
    return near.some(removesDoubt) ? undefined : turn;
  }
}

function insert<Piece extends Evidence>(pieces: Piece[], piece: Piece): boolean {
  // A span is exported as it ends, so nearly every piece belongs among the last few.
  const nearEnd = Math.max(0, pieces.length - USUAL_DISORDER);
  let position = pieces.length;
  let order = 1;
  while (position > nearEnd) {
    order = compareEvidence(pieces[position - 1] as Piece, piece);
    if (order <= 0) break;
    position -= 1;
  }
  if (order === 0) return false;
  if (order > 0 && position > 0) return insertAnywhere(pieces, piece);
  for (let at = pieces.push(piece) - 1; at > position; at--) pieces[at] = pieces[at - 1] as Piece;
  pieces[position] = piece;
  return true;
}

function insertAnywhere<Piece extends Evidence>(pieces: Piece[], piece: Piece): boolean {
  const position = countLeading(pieces, (other) => compareEvidence(other, piece) < 0);
  if (compareEvidence(pieces[position] as Piece, piece) === 0) return false;
  pieces.splice(position, 0, piece);
  return true;
}
