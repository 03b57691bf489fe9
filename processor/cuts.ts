import { CLOCK_SLACK_MS } from "./model/call.js";
import {
  BREATH_MS,
  type Dated,
  type Evidence,
  endOf,
  type Input,
  isDated,
  type Question,
  type Turn,
} from "./model/evidence.js";
import { isConfirmedTool } from "./rules/confirmed-tools.js";
import { LATE_REPORT_MS, latestTimeOf } from "./rules/report-times.js";

// A call is cut into blocks at quiet points, which its evidence alone decides:
//
//   ... turn 8 ───┐   input ┐ turn 9 ───┐   input ┐ turn 10
//                           ^ the cut               ^ seen up to here

/** The caller's side is matched to a call by its first block. The others can be one turn. */
const TURNS_IN_FIRST_BLOCK = 8;

/** A question with no reply for this many turns no longer keeps its block open. */
const TURNS_TO_REPLY = 16;

export interface Cut {
  /** The next block has all that is from this time on. */
  readonly atMs: number;
  /** No evidence from after this time can move it. */
  readonly seenToMs: number;
  /** How many of the pieces come before it. */
  readonly position: number;
}

/**
 * Where the block that begins at `start` ends; undefined if that cannot be told yet. `evidence` is
 * in order. A call with lines that have no time is never cut, as they can belong anywhere in it.
 */
export function findCut(
  evidence: readonly Evidence[],
  start: number,
  isFirst: boolean,
  confirmTools: readonly string[],
): Cut | undefined {
  const fewestTurns = isFirst ? TURNS_IN_FIRST_BLOCK : 1;
  let turns = 0;
  let lastTurn: Turn | undefined;
  let hasInput = false;
  let busyToMs = -Infinity;
  let askedAtTurn = -Infinity;
  for (let at = start; at < evidence.length; at++) {
    const piece = evidence[at] as Evidence;
    if (!isDated(piece)) return undefined;
    if (turns >= fewestTurns && piece.atMs > busyToMs && beginsTurn(piece, hasInput)) {
      const isPending = turns - askedAtTurn < TURNS_TO_REPLY;
      const seenToMs = standsAlone(evidence, at, { isPending, lastTurn, busyToMs, confirmTools });
      if (seenToMs !== undefined) return { atMs: piece.atMs, seenToMs, position: at };
    }
    const { kind } = piece;
    if (kind === "turn") {
      turns += 1;
      lastTurn = piece;
      hasInput = false;
    } else if (kind === "input") hasInput = true;
    else if (kind === "question") askedAtTurn = turns;
    else if (kind === "reply") askedAtTurn = -Infinity;
    busyToMs = Math.max(busyToMs, endOf(piece) + lingersMs(piece));
  }
  return undefined;
}

/** Another source may report the same thing a little later, and a caller may only be taking breath. */
function lingersMs(piece: Dated<Evidence>): number {
  const { kind } = piece;
  if (kind === "question" || kind === "reply")
    return latestTimeOf(piece) - piece.atMs + LATE_REPORT_MS;
  if (kind === "missing-audio") return CLOCK_SLACK_MS;
  return isPartOfInput(piece) ? BREATH_MS : 0;
}

/** The caller's voice, or its acceptance, where the two are reported apart. */
type PartOfInput = Input & { readonly acceptedAtMs: number | null };

function isPartOfInput(piece: Evidence | undefined): piece is PartOfInput {
  return piece?.kind === "input" && piece.acceptedAtMs !== undefined;
}

/** The position after the input at `start`; -1 if it was not accepted, or began over something. */
function pastInput(evidence: readonly Evidence[], start: number, busyToMs: number): number {
  if (!isPartOfInput(evidence[start])) return evidence[start]?.kind === "input" ? start + 1 : start;
  let accepted = 0;
  let at = start;
  for (let part = evidence[at]; isPartOfInput(part); part = evidence[++at]) {
    if (part.beganAtMs <= busyToMs) return -1;
    if (part.acceptedAtMs !== null) accepted += 1;
  }
  return accepted === 1 ? at : -1;
}

/** Typed input has no span, so there a turn begins by itself, if its framework numbers turns. */
function beginsTurn(piece: Evidence, hasInput: boolean): boolean {
  if (piece.kind === "input") return piece.via !== "silence";
  return piece.kind === "turn" && piece.index !== null && !hasInput;
}

interface Before {
  /** A question is waiting for its reply. */
  readonly isPending: boolean;
  readonly lastTurn: Turn | undefined;
  readonly busyToMs: number;
  readonly confirmTools: readonly string[];
}

/**
 * If the turn that begins at `start` owes nothing to the turns before it, when the one after it
 * begins. It has to make a sound, or a later yes could be to an earlier question.
 */
function standsAlone(
  evidence: readonly Evidence[],
  start: number,
  before: Before,
): number | undefined {
  const at = pastInput(evidence, start, before.busyToMs);
  const turn = evidence[at];
  if (turn?.kind !== "turn") return undefined;
  // The turns on either side of a missing one show what is missing, and whose speech is left over.
  if ((turn.index ?? 0) > (before.lastTurn?.index ?? Infinity) + 1) return undefined;
  let hasAsked = false;
  let hasSounded = false;
  for (let next = at + 1; next < evidence.length; next++) {
    const piece = evidence[next] as Dated<Evidence>;
    const { kind, atMs } = piece;
    // Where turns are not numbered, a handoff adds a span to one, and only input begins the next.
    const isNext = isPartOfInput(evidence[start])
      ? kind === "input" && piece.acceptedAtMs !== null
      : kind === "turn";
    if (isNext && atMs >= turn.endMs) {
      return hasSounded && (hasAsked || !before.isPending) ? atMs : undefined;
    }
    const looksBack =
      (kind === "reply" && !hasAsked) ||
      (kind === "missing-audio" && atMs - turn.atMs <= CLOCK_SLACK_MS) ||
      (kind === "question" && mayBeLate(piece, turn, before.lastTurn)) ||
      isConfirmedTool(piece, before.confirmTools);
    if (looksBack) return undefined;
    hasAsked ||= kind === "question";
    hasSounded ||=
      piece.kind === "transmission" && piece.firstSentAtMs !== null && piece.bytes !== 0;
  }
  return undefined;
}

/** Whether a question that was reported in one turn may have been asked in the turn before. */
function mayBeLate({ parentId, atMs }: Dated<Question>, turn: Turn, last: Turn | undefined) {
  if (!last || parentId === turn.id) return false;
  return parentId === last.id || atMs - last.endMs <= LATE_REPORT_MS;
}
