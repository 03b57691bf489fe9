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
//                     ^ a cut               ^ a cut
//
// A cut rests only on how the block before it ends, and on the turn that follows it. So a new turn
// can be judged with none of the earlier ones at hand.

/** A question with no reply for this many turns no longer keeps its block open. */
const TURNS_TO_REPLY = 16;

/** All that a cut needs to know of the block before it. */
export interface Ending {
  /** Nothing in it reaches past this. Infinity if a line has no time, as that can belong anywhere. */
  busyToMs: number;
  lastTurn: Pick<Turn, "id" | "index" | "endMs"> | null;
  /** It ends in input or a report, which the next turn's number is needed to place. */
  needsNextTurn: boolean;
  /** How many more turns a question will wait for its reply. */
  turnsToReply: number;
}

/** Where the block that begins at `start` ends, and how. `mayCutAt` can rule a time out. */
export function findCut(
  evidence: readonly Evidence[],
  start: number,
  confirmTools: readonly string[],
  mayCutAt: (atMs: number) => boolean = () => true,
): { end: number; ending: Ending } {
  const ending: Ending = {
    busyToMs: -Infinity,
    lastTurn: null,
    needsNextTurn: false,
    turnsToReply: 0,
  };
  let askedToMs = -Infinity;
  let end = start;
  for (; end < evidence.length; end++) {
    const piece = evidence[end] as Evidence;
    if (isCut(ending, evidence, end, confirmTools) && mayCutAt(piece.atMs as number)) break;
    const { kind } = piece;
    if (kind === "turn") {
      ending.lastTurn = { id: piece.id, index: piece.index, endMs: piece.endMs };
      ending.needsNextTurn = false;
      ending.turnsToReply = Math.max(0, ending.turnsToReply - 1);
    }
    const isReport = kind === "question" || kind === "reply";
    ending.needsNextTurn ||=
      kind === "input" || (isReport && Number(piece.atMs) > Number(ending.lastTurn?.endMs));
    const toMs = isDated(piece) ? endOf(piece) + lingersMs(piece) : Infinity;
    if (kind === "question") {
      ending.turnsToReply = TURNS_TO_REPLY;
      askedToMs = toMs;
    }
    // A reply that comes sooner may be a late report of the one to the question before.
    if (kind === "reply" && Number(piece.atMs) > askedToMs) ending.turnsToReply = 0;
    ending.busyToMs = Math.max(ending.busyToMs, toMs);
  }
  return { end, ending };
}

/** Whether a new block begins with the piece at `start`, after one that ends as `before` says. */
export function isCut(
  before: Ending,
  evidence: readonly Evidence[],
  start: number,
  confirmTools: readonly string[],
): boolean {
  if (!before.lastTurn || before.needsNextTurn) return false;
  const piece = evidence[start];
  if (!piece || !isDated(piece) || piece.atMs <= before.busyToMs) return false;
  return beginsTurn(piece) && standsAlone(before, evidence, start, confirmTools);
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
function beginsTurn(piece: Evidence): boolean {
  if (piece.kind === "input") return piece.via !== "silence";
  return piece.kind === "turn" && piece.index !== null;
}

/**
 * Whether the turn that begins at `start` owes nothing to the turns before it. It has to make a
 * sound, or a later yes could be to an earlier question.
 */
function standsAlone(
  before: Ending,
  evidence: readonly Evidence[],
  start: number,
  confirmTools: readonly string[],
): boolean {
  const at = pastInput(evidence, start, before.busyToMs);
  const turn = evidence[at];
  if (turn?.kind !== "turn") return false;
  // The turns on either side of a missing one show what is missing, and whose speech is left over.
  if ((turn.index ?? 0) > (before.lastTurn?.index ?? Infinity) + 1) return false;
  let hasAsked = false;
  let hasSounded = false;
  for (let next = at + 1; next < evidence.length; next++) {
    const piece = evidence[next] as Dated<Evidence>;
    const { kind, atMs } = piece;
    // Where turns are not numbered, a handoff adds a span to one, and only input begins the next.
    const isNext =
      kind === "input"
        ? piece.acceptedAtMs !== null
        : kind === "turn" && !isPartOfInput(evidence[start]);
    if (isNext && atMs >= turn.endMs) break;
    const looksBack =
      kind === "reply" ||
      (kind === "missing-audio" && atMs - turn.atMs <= CLOCK_SLACK_MS) ||
      (kind === "question" && mayBeLate(piece, turn, before)) ||
      isConfirmedTool(piece, confirmTools);
    if (looksBack) return false;
    hasAsked ||= kind === "question";
    hasSounded ||=
      piece.kind === "transmission" && piece.firstSentAtMs !== null && piece.bytes !== 0;
  }
  return hasSounded && (hasAsked || before.turnsToReply === 0);
}

/** Whether a question that was reported in one turn may have been asked in the turn before. */
function mayBeLate({ parentId, atMs }: Dated<Question>, turn: Turn, { lastTurn: last }: Ending) {
  if (!last || parentId === turn.id) return false;
  return parentId === last.id || atMs - last.endMs <= LATE_REPORT_MS;
}
