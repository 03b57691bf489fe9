import type { Joined, JoinedTurn, Message } from "../join/joined.js";
import { latestAt } from "../model/order.js";
import type { Reason } from "../model/reason.js";
import type { MessageVerdict, TurnVerdict } from "../model/verdict.js";
import { isUndelivered } from "./claims.js";
import { isFiller } from "./fillers.js";
import { type Confirmation, requestedAtMs } from "./questions.js";
import type { TakenReply } from "./replies.js";

// What keeps a yes from being either paged or cleared. Each doubt sends it to review, and says why.

/** A turn for input that was kept waiting starts within this long of the end of the turn before. */
const QUEUED_MS = 500;

/** A turn that went on for longer than this after a message may have said more. */
const WIND_DOWN_MS = 100;

/** Inputs further apart than this each began a turn. */
const ONE_INPUT_MS = 2000;

/** How far the agent's own figure for a turn's first output may be from its first message. */
const FIRST_OUTPUT_SLACK_MS = 1000;

/** A question that was found, and the reply to it. */
export interface Exchange {
  readonly joined: Joined;
  /** The verdicts of the joined turns, in the same order. */
  readonly verdicts: readonly TurnVerdict[];
  readonly confirmation: Confirmation;
  readonly turn: JoinedTurn;
  readonly question: Message;
  readonly reply: TakenReply;
}

export type ReplyOrder = "first" | "maybe_first" | "after";

/** Whether the reply ended before the question began. */
export function orderOfReply(exchange: Exchange): ReplyOrder {
  const { joined, confirmation, turn, question, reply } = exchange;
  const beganAtMs = question.firstSentAtMs ?? question.atMs;
  const input = reply.input === turn.input ? undefined : reply.input;
  if ((input?.atMs ?? reply.latestMs) < beganAtMs) {
    const isQueued = reply.turn !== undefined && reply.turn.atMs - turn.endMs <= QUEUED_MS;
    const isSure = isQueued && confirmation.rivals.length === 0 && !lacksFirstSpeech(exchange);
    return isSure ? "first" : "maybe_first";
  }

  const next = joined.turns[joined.turns.indexOf(turn) + 1];
  const isQueuedUnseen =
    next && reply.turn === next && !input && joined.inputs.length > 0 && next.atMs - turn.endMs <= QUEUED_MS;
  // The question may be a later message than the one found, and the reply an earlier input.
  const last = turn.messages.findLast((one) => one.atMs < reply.atMs && !isFiller(one, turn));
  const early = latestAt(joined.inputs, Math.max(beganAtMs, last?.atMs ?? 0)) ?? input;
  const taker = next && next.input === early ? next : turn;
  const mayBeEarly =
    early &&
    early.atMs > turn.atMs &&
    early.atMs < Math.max(beganAtMs, last?.atMs ?? 0) &&
    (early === input || taker.endMs >= reply.earliestMs);
  return isQueuedUnseen || mayBeEarly ? "maybe_first" : "after";
}

/** A turn that took in the reply itself, and spoke before its first message in evidence. */
function lacksFirstSpeech({ turn, question, reply }: Exchange): boolean {
  const spokeAtMs = (turn.input ?? turn).atMs + (turn.reportedWaitMs ?? Infinity);
  const isFirst = reply.turn === turn && question === turn.messages[0];
  return isFirst && question.atMs - spokeAtMs > FIRST_OUTPUT_SLACK_MS;
}

/** Why a yes that would page may not have followed silence. */
export function doubtOfPage(exchange: Exchange): Reason | null {
  if (lacksEvidenceBetween(exchange)) return ["turn_missing"];
  const mayHaveRepeated = saidBetween(exchange).some((message) => !isUndelivered(message));
  return mayHaveRepeated ? ["replied_between"] : null;
}

/** Why a yes that would be cleared may not have followed its question. */
export function doubtOfClearing(exchange: Exchange, order: ReplyOrder): Reason | null {
  const { confirmation, turn, question } = exchange;
  if (order === "maybe_first") return ["maybe_yes_first"];
  if (lacksEvidenceBetween(exchange)) return ["turn_missing"];
  if (saidBetween(exchange).some(mayBeUndelivered)) return ["silent_between"];

  const isRivalSilent = (rival: JoinedTurn | undefined): boolean =>
    !rival ||
    repliesOf(exchange, rival).some((one) => one.role === "answer" && mayBeUndelivered(one));
  if (confirmation.rivals.some(isRivalSilent)) return ["other_turn_silent"];
  const askedAtMs = requestedAtMs(confirmation);
  const isAskedAfter = askedAtMs >= question.endMs && askedAtMs < turn.endMs;
  return isAskedAfter && wentOnAfter(turn, question) ? ["asked_after_speech"] : null;
}

function mayBeUndelivered(message: MessageVerdict): boolean {
  return isUndelivered(message) || message.delivery === "unverified";
}

function wentOnAfter(turn: JoinedTurn, message: Message): boolean {
  return turn.endMs - message.endMs > WIND_DOWN_MS;
}

/** A turn's messages that are not fillers. */
function repliesOf({ joined, verdicts }: Exchange, turn: JoinedTurn): MessageVerdict[] {
  const { messages } = verdicts[joined.turns.indexOf(turn)] as TurnVerdict;
  return messages.filter(({ role }) => role !== "filler");
}

/** The turns after the question, up to the last that had begun by the reply. */
function laterTurns({ joined: { turns }, turn, reply }: Exchange): JoinedTurn[] {
  return turns.slice(turns.indexOf(turn) + 1, turns.indexOf(reply.lastTurn) + 1);
}

/** What the caller was told in reply to anything that they said between the question and the yes. */
function saidBetween(exchange: Exchange): MessageVerdict[] {
  const { input, turn, atMs } = exchange.reply;
  const untilMs = (input ?? turn)?.atMs ?? atMs;
  return laterTurns(exchange)
    .filter(({ trigger }) => trigger !== "silence")
    .flatMap((later) => repliesOf(exchange, later))
    .filter(({ started_at_ms }) => Number(started_at_ms) < untilMs);
}

/** The reply's own turn may be lost, and nothing else between it and the question. */
function lacksEvidenceBetween(exchange: Exchange): boolean {
  const { joined, turn, reply } = exchange;
  const later = laterTurns(exchange);
  const { lastTurn, input } = reply;
  if (lastTurn.number - turn.number > later.length) return true;
  if (later.some((one) => one !== reply.turn && mayLackSpeech(one))) return true;
  if (reply.turn) return false;

  if (Number(lastTurn.turnsLostAfter) > 1) return true;
  if (!input) return false;
  const isBetween = ({ atMs }: { atMs: number }, untilMs: number) =>
    atMs > lastTurn.endMs && atMs < untilMs;
  return (
    joined.orphans.some((orphan) => isBetween(orphan, input.atMs)) ||
    (lastTurn.turnsLostAfter === null &&
      joined.inputs.some((other) => isBetween(other, input.beganAtMs - ONE_INPUT_MS)))
  );
}

function mayLackSpeech(turn: JoinedTurn): boolean {
  if (turn.trigger === "silence") return false;
  const last = turn.messages.at(-1);
  if (!last) return turn.hasLostSpeech;
  return isFiller(last, turn) && !turn.cutIn && wentOnAfter(turn, last);
}
