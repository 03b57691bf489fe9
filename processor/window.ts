import { CLOCK_SLACK_MS, type Dated } from "./calls.js";
import type { Evidence, Question, Reply, Synthesis, Turn } from "./evidence.js";
import { between, compareEvidence, countLeading } from "./order.js";

/** A log line may be this side of one message's end, and that side of another's. */
const LOG_REACH_MS = 2 * CLOCK_SLACK_MS;

export type DatedSignal = Dated<Question | Reply>;

/** A conversation whose latest call can be judged in parts. The lists are in order. */
export interface Divisible {
  readonly evidence: readonly Evidence[];
  readonly signals: readonly DatedSignal[];
  /** The call's earliest piece. */
  readonly first: Dated<Evidence>;
  readonly longestSpeechMs: number;
}

/** A part of a conversation whose verdicts from `fromMs` on are the same as the whole one's. */
export interface Window {
  readonly fromMs: number;
  readonly traceId: string | null;
  readonly evidence: readonly Evidence[];
}

/**
 * What has to be judged again after changes from `changedAtMs` on, so that a turn costs no more late
 * in a call than early. Null if everything has. `fresh` is the evidence that has not been judged.
 */
export function cutWindow(
  call: Divisible,
  changedAtMs: number,
  fresh: readonly Evidence[],
): Window | null {
  const touchedMs = turnStart(call, speechStart(call, changedAtMs));
  const touchesSignals = (call.signals.at(-1)?.atMs ?? 0) >= changedAtMs - CLOCK_SLACK_MS;
  const fromMs = touchesSignals
    ? withQuestionsAnswered(call, touchedMs, fresh)
    : withLateReports(call, touchedMs);
  const contextMs = withLateReports(call, turnStart(call, speechStart(call, fromMs)));
  if (contextMs <= call.first.atMs) return null;

  const cut = countBefore(call.evidence, contextMs);
  const facts = standingFacts(call, cut);
  const asked = askedBefore(call, fromMs, contextMs);
  const carried =
    asked.length > 0 ? [...new Set([...facts, ...asked])].sort(compareEvidence) : facts;
  const evidence = carried.concat(call.evidence.slice(cut));
  const { traceId } = call.first.origin;
  const isOwn = ({ origin }: Evidence) => origin.traceId === traceId || origin.traceId === null;
  return evidence.every(isOwn) ? { fromMs, traceId, evidence } : null;
}

/** When the speech began that something at `atMs` could bear on; just before then if there is none. */
function speechStart({ evidence, longestSpeechMs }: Divisible, atMs: number): number {
  const endedByMs = atMs - LOG_REACH_MS;
  const end = countBefore(evidence, atMs - CLOCK_SLACK_MS);
  for (let at = countBefore(evidence, endedByMs - longestSpeechMs); at < end; at++) {
    const piece = evidence[at] as Evidence;
    const isSpeech = piece.kind === "synthesis" || piece.kind === "transmission";
    if (isSpeech && piece.endMs >= endedByMs) return piece.atMs;
  }
  return atMs - CLOCK_SLACK_MS;
}

/** Goes back from a turn's start until no later reply could answer an earlier question. */
function withQuestionsAnswered(
  call: Divisible,
  sinceMs: number,
  fresh: readonly Evidence[],
): number {
  const { signals } = call;
  let fromMs = withLateReports(call, sinceMs);
  for (let at = signals.length - 1; at >= 0; at--) {
    const signal = signals[at] as DatedSignal;
    if (signal.atMs < fromMs - CLOCK_SLACK_MS) break;
    if (signal.kind !== "reply") continue;
    // A reply that has been judged was given to one of the questions known then.
    const answeredMs = earliestAnswered(call, signal, fresh.includes(signal) ? [] : fresh);
    if (answeredMs < fromMs) fromMs = withLateReports(call, answeredMs);
  }
  return fromMs;
}

/** The start of the earliest turn whose question a reply could answer. */
function earliestAnswered(
  call: Divisible,
  { atMs }: DatedSignal,
  ignored: readonly Evidence[],
): number {
  // Within a turn, the sources may disagree about which came first.
  const beforeMs = Math.min(turnStart(call, atMs), atMs - CLOCK_SLACK_MS);
  const question = questionBefore(call, beforeMs, ignored);
  if (!question) return Infinity;
  const askedMs = turnStart(call, question.atMs);
  // A late report of that question would put it after the reply.
  const next = between(call.signals, beforeMs, Infinity).find(({ kind }) => kind === "question");
  const isInDoubt = next !== undefined && turnStart(call, next.atMs - CLOCK_SLACK_MS) < atMs;
  const earlier = isInDoubt ? questionBefore(call, askedMs - CLOCK_SLACK_MS, ignored) : undefined;
  return earlier ? turnStart(call, earlier.atMs) : askedMs;
}

/** Goes back from a turn's start while a hook or a log line reports late on the turn before. */
function withLateReports(call: Divisible, sinceMs: number): number {
  const { evidence } = call;
  for (let fromMs = sinceMs; ; ) {
    const cut = countBefore(evidence, fromMs);
    const before = lastOfKind<Turn>(evidence, cut, "turn");
    const isLate = (piece: Evidence): boolean =>
      piece.kind === "question"
        ? piece.parentId === before?.id
        : piece.kind === "missing-audio" && (piece.atMs ?? 0) <= fromMs + CLOCK_SLACK_MS;
    if (!before || !evidence.slice(cut).some(isLate)) return fromMs;
    fromMs = before.atMs;
  }
}

/** What later turns depend on: the call's start, and the provider last used. */
function standingFacts({ evidence, first }: Divisible, cut: number): Evidence[] {
  const synthesis = lastOfKind<Synthesis>(evidence, cut, "synthesis");
  return synthesis && compareEvidence(first, synthesis) < 0 ? [first, synthesis] : [first];
}

/** The questions before the context that bear on what follows `fromMs`, with turns and replies. */
function askedBefore(call: Divisible, fromMs: number, contextMs: number): Evidence[] {
  const { evidence, signals, first } = call;
  const byMs = fromMs - CLOCK_SLACK_MS;
  const open = wasResolved(signals, byMs) ? undefined : questionBefore(call, byMs, []);
  const sinceMs = withQuestionsAnswered(call, open ? turnStart(call, open.atMs) : fromMs, []);
  const askedMs = Math.max(first.atMs, sinceMs);
  const asked = signals.slice(
    countBefore(signals, askedMs - CLOCK_SLACK_MS),
    countBefore(signals, contextMs),
  );
  const last = asked.findLast(({ kind }) => kind === "question");
  if (!last) return asked;
  const end = countBefore(evidence, Math.min(contextMs, last.atMs + CLOCK_SLACK_MS));
  const turns = evidence.slice(countBefore(evidence, askedMs), end);
  return [...turns.filter(({ kind }) => kind === "turn"), ...asked];
}

/** Whether the last question before a time had a reply by then, which cannot be an earlier one's. */
function wasResolved(signals: readonly DatedSignal[], byMs: number): boolean {
  for (let at = countBefore(signals, byMs) - 1; at > 0; at--) {
    const { kind, atMs } = signals[at] as DatedSignal;
    if (kind === "question") return false;
    if (atMs - (signals[at - 1] as DatedSignal).atMs > CLOCK_SLACK_MS) return true;
  }
  return false;
}

function questionBefore(
  { signals, first }: Divisible,
  beforeMs: number,
  ignored: readonly Evidence[],
): DatedSignal | undefined {
  for (let at = countBefore(signals, beforeMs) - 1; at >= 0; at--) {
    const signal = signals[at] as DatedSignal;
    if (signal.atMs < first.atMs - CLOCK_SLACK_MS) break;
    if (signal.kind === "question" && !ignored.includes(signal)) return signal;
  }
  return undefined;
}

/** When the latest turn before a time began; minus infinity if none had. */
function turnStart({ evidence }: Divisible, beforeMs: number): number {
  return lastOfKind<Turn>(evidence, countBefore(evidence, beforeMs), "turn")?.atMs ?? -Infinity;
}

function countBefore(pieces: readonly Evidence[], beforeMs: number): number {
  return countLeading(pieces, ({ atMs }) => (atMs ?? 0) < beforeMs);
}

function lastOfKind<Piece extends Evidence>(
  evidence: readonly Evidence[],
  end: number,
  kind: Piece["kind"],
): Piece | undefined {
  for (let at = end - 1; at >= 0; at--)
    if (evidence[at]?.kind === kind) return evidence[at] as Piece;
  return undefined;
}
