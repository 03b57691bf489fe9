import { CLOCK_SLACK_MS, type Dated } from "./calls.js";
import type { Evidence, Question, Reply, Synthesis, Transmission, Turn } from "./evidence.js";
import { between, compareEvidence, countLeading } from "./order.js";

/** These two count pieces. The second is several turns' worth. */
const USUAL_DISORDER = 8;
const NEARBY = 32;

/** A part of a conversation whose verdicts from `fromMs` on are the same as the whole one's. */
export interface Window {
  readonly fromMs: number;
  readonly traceId: string | null;
  readonly evidence: readonly Evidence[];
}

interface CallMarks {
  /** Null for the evidence that has no trace id, and until a piece has a time. */
  first: Evidence | null;
  startMs: number;
  size: number;
  /** It has ended, or its turns are numbered by position, so no part of it can stand alone. */
  indivisible: boolean;
}

/**
 * One conversation's evidence, in order and without duplicates. It can cut out the part that new
 * evidence touches, so that judging a turn costs no more late in a call than early.
 */
export class Timeline {
  readonly evidence: Evidence[] = [];
  readonly #signals: Dated<Question | Reply>[] = [];
  readonly #calls = new Map<string | null, CallMarks>();
  /** How far back a piece can matter: a barge-in cuts a message that began this long before it. */
  #reachMs = CLOCK_SLACK_MS;

  /** False for a duplicate. */
  add(piece: Evidence): boolean {
    if (!insert(this.evidence, piece)) return false;
    const { kind, atMs, origin } = piece;
    const marks = this.#marksOf(origin.traceId);
    marks.size += 1;
    if (atMs === null) return true;
    if (kind === "question" || kind === "reply") insert(this.#signals, piece);
    if (kind === "synthesis" || kind === "transmission") {
      this.#reachMs = Math.max(this.#reachMs, piece.endMs - atMs + CLOCK_SLACK_MS);
    }
    if (origin.traceId !== null && atMs < marks.startMs) {
      marks.first = piece;
      marks.startMs = atMs;
    }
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
      marks = { first: null, startMs: Infinity, size: 0, indivisible: false };
      this.#calls.set(traceId, marks);
    }
    return marks;
  }

  /**
   * What has to be judged again after changes from `changedAtMs` on; null if everything has. Where
   * a question or reply follows the change, that reaches back to the question before it.
   */
  window(changedAtMs: number): Window | null {
    const call = this.#openCall();
    if (!call?.first) return null;
    const { startMs } = call;
    let fromMs = this.#turnStart(this.#turnStart(changedAtMs - this.#reachMs) - 1);
    const touchesSignals = (this.#signals.at(-1)?.atMs ?? 0) >= changedAtMs;
    const settled = touchesSignals ? this.#questionBefore(fromMs, startMs) : undefined;
    if (settled) fromMs = this.#turnStart(settled.atMs - CLOCK_SLACK_MS);

    const contextMs = this.#turnStart(fromMs - 1) - this.#reachMs;
    if (contextMs <= startMs) return null;
    const { traceId } = call.first.origin;
    const cut = this.#countBefore(contextMs);
    const tail = this.evidence.slice(cut);
    const isOwn = ({ origin }: Evidence) => origin.traceId === traceId || origin.traceId === null;
    const carried = new Set([call.first, ...this.#carried(cut, contextMs, startMs)]);
    const evidence = [...[...carried].sort(compareEvidence), ...tail];
    return evidence.every(isOwn) ? { fromMs, traceId, evidence } : null;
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

  /** The latest call, if it can be judged in parts. Undated evidence can bind anywhere in it. */
  #openCall(): CallMarks | undefined {
    if (this.evidence[0]?.atMs === null) return undefined;
    let latest: CallMarks | undefined;
    for (const marks of this.#calls.values()) {
      if (marks.first && marks.startMs > (latest?.startMs ?? -Infinity)) latest = marks;
    }
    return latest?.indivisible ? undefined : latest;
  }

  /** What later turns depend on: the provider last used, and the question last asked. */
  #carried(cut: number, contextMs: number, startMs: number): Evidence[] {
    const synthesis = this.#findBefore(cut, "synthesis");
    const carried = synthesis && synthesis.atMs >= startMs ? [synthesis] : [];
    const question = this.#questionBefore(contextMs, startMs);
    if (!question) return carried;
    const fromMs = Math.max(startMs, this.#turnStart(question.atMs - CLOCK_SLACK_MS));
    const turns = this.evidence
      .slice(
        this.#countBefore(fromMs),
        Math.min(cut, this.#countBefore(question.atMs + CLOCK_SLACK_MS)),
      )
      .filter(({ kind }) => kind === "turn");
    const signals = between(this.#signals, fromMs - CLOCK_SLACK_MS, contextMs);
    return [...carried, ...turns, ...signals.filter(({ atMs }) => atMs < contextMs)];
  }

  #questionBefore(beforeMs: number, startMs: number): Dated<Question | Reply> | undefined {
    const question = this.#signals.findLast(
      ({ kind, atMs }) => kind === "question" && atMs < beforeMs,
    );
    return question && question.atMs >= startMs - CLOCK_SLACK_MS ? question : undefined;
  }

  /** When the latest turn before a time began; minus infinity if none had. */
  #turnStart(beforeMs: number): number {
    return this.#findBefore(this.#countBefore(beforeMs), "turn")?.atMs ?? -Infinity;
  }

  #countBefore(beforeMs: number): number {
    return countLeading(this.evidence, ({ atMs }) => (atMs ?? 0) < beforeMs);
  }

  #findBefore(end: number, kind: "turn" | "synthesis"): Dated<Evidence> | undefined {
    for (let position = end - 1; position >= 0; position--) {
      const piece = this.evidence[position];
      if (piece?.kind === kind) return piece;
    }
    return undefined;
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
