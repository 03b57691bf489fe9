import { CLOCK_SLACK_MS } from "./model/call.js";
import type { Dated, Evidence, Question, Reply, Turn } from "./model/evidence.js";
import { countBefore, lastOfKind } from "./model/order.js";

// How far back new evidence can change a call's verdicts. When turn 9 arrives, and turn 4 asked a
// question that is still open:
//
//   turn 4 ... turn 7       turn 8     turn 9
//   ^ askedMs  ^ contextMs  ^ fromMs   ^ the change
//
// Turn 8 is judged again, since the caller may have cut in on it. That needs turn 7, and the question.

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

/** How far back a change goes. Each time is a turn's start, or minus infinity. */
export interface Reach {
  /** Verdicts from here on may change. */
  readonly fromMs: number;
  /** They rest on all the evidence from here on, */
  readonly contextMs: number;
  /** and on the questions and replies from here on. */
  readonly askedMs: number;
}

/** `fresh` is the evidence that has not been judged. None of it is from before `changedAtMs`. */
export function reachOf(call: Divisible, changedAtMs: number, fresh: readonly Evidence[]): Reach {
  const { signals } = call;
  const touchedMs = turnStart(call, speechStart(call, changedAtMs));
  const touchesSignals = (signals.at(-1)?.atMs ?? 0) >= changedAtMs - CLOCK_SLACK_MS;
  const fromMs = touchesSignals
    ? withQuestionsAnswered(call, touchedMs, fresh)
    : withLateReports(call, touchedMs);
  const contextMs = withLateReports(call, turnStart(call, speechStart(call, fromMs)));

  const byMs = fromMs - CLOCK_SLACK_MS;
  const open = wasResolved(signals, byMs) ? undefined : questionBefore(call, byMs, []);
  const askedMs = withQuestionsAnswered(call, open ? turnStart(call, open.atMs) : fromMs, []);
  return { fromMs, contextMs, askedMs };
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
    const unknownThen = fresh.includes(signal) ? [] : fresh;
    const answeredMs = earliestAnswered(call, signal, unknownThen);
    if (answeredMs < fromMs) fromMs = withLateReports(call, answeredMs);
  }
  return fromMs;
}

/** The start of the earliest turn whose question a reply could answer; infinity if there is none. */
function earliestAnswered(
  call: Divisible,
  reply: DatedSignal,
  ignored: readonly Evidence[],
): number {
  const beforeMs = reply.atMs - CLOCK_SLACK_MS;
  const question = questionBefore(call, beforeMs, ignored);
  if (!question) return Infinity;
  const turnStartMs = turnStart(call, question.atMs);
  const earlier = isReportedAfter(call, question, beforeMs)
    ? questionBefore(call, turnStartMs - CLOCK_SLACK_MS, ignored)
    : undefined;
  return earlier ? turnStart(call, earlier.atMs) : turnStartMs;
}

/** Whether another source may report the same question later, and so put it after its reply. */
function isReportedAfter(call: Divisible, question: DatedSignal, afterMs: number): boolean {
  const own = turnBefore(call, question.atMs);
  const next = turnBefore(call, question.atMs + CLOCK_SLACK_MS);
  const untilMs = Math.max(question.atMs, next?.endMs ?? 0) + CLOCK_SLACK_MS;
  return call.signals
    .slice(countBefore(call.signals, afterMs))
    .some(
      (other) =>
        other.kind === "question" &&
        (other.atMs <= untilMs || other.parentId === own?.id || other.parentId === next?.id),
    );
}

/** Goes back from a turn's start while a question or a log line may be of either turn. */
function withLateReports(call: Divisible, sinceMs: number): number {
  const { evidence } = call;
  for (let fromMs = sinceMs; ; ) {
    const before = turnBefore(call, fromMs);
    const isInDoubt = (piece: Evidence): boolean => {
      if (piece.kind === "missing-audio") return (piece.atMs ?? 0) <= fromMs + CLOCK_SLACK_MS;
      // A hook runs detached, and may report after the next turn has begun.
      return (
        piece.kind === "question" && ((piece.atMs ?? 0) < fromMs || piece.parentId === before?.id)
      );
    };
    const since = evidence.slice(countBefore(evidence, fromMs - CLOCK_SLACK_MS));
    if (!before || !since.some(isInDoubt)) return fromMs;
    fromMs = before.atMs;
  }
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

function turnStart(call: Divisible, beforeMs: number): number {
  return turnBefore(call, beforeMs)?.atMs ?? -Infinity;
}

function turnBefore({ evidence }: Divisible, beforeMs: number): Turn | undefined {
  return lastOfKind(evidence, countBefore(evidence, beforeMs), "turn");
}
