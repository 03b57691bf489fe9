import type { Joined, JoinedTurn, Message } from "../join/joined.js";
import { latestAt } from "../model/order.js";
import type { Reason } from "../model/reason.js";
import type { MessageVerdict, TurnVerdict } from "../model/verdict.js";
import { isUndelivered } from "./claims.js";
import { isFiller } from "./fillers.js";
import { type Confirmation, requestedAtMs } from "./questions.js";
import { inputAfter, type TakenReply } from "./replies.js";

// What keeps a yes from being either paged or cleared. Each doubt sends it to review, and says why.

/** A turn for input that was kept waiting starts within this long of the end of the turn before. */
const QUEUED_MS = 500;

/** A turn that went on for longer than this after a message may have said more. */
const WIND_DOWN_MS = 100;

/** Inputs further apart than this each began a turn. */
const ONE_INPUT_MS = 2000;

/** A question that has not begun this long after its request may have lost its spans. */
const ASKING_MS = 2000;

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
  const { turn, question, reply } = exchange;
  const repliedAtMs = inputAfter(turn, reply)?.atMs ?? reply.latestMs;
  if (repliedAtMs < beganAtMs(question))
    return isSurelyFirst(exchange, repliedAtMs) ? "first" : "maybe_first";
  // Stryker disable next-line StringLiteral: "after" is only ever told by being neither of the others
  return isWaitingInputLost(exchange) || mayBeEarlierInput(exchange) ? "maybe_first" : "after";
}

function beganAtMs({ firstSentAtMs, atMs }: Message): number {
  return firstSentAtMs ?? atMs;
}

function isQueuedBehind(turn: JoinedTurn, next: JoinedTurn | undefined): boolean {
  return next !== undefined && next.atMs - turn.endMs <= QUEUED_MS;
}

/** An input from before the question may also be a backchannel, and the real reply's may be lost. */
function isSurelyFirst({ confirmation, turn, reply }: Exchange, repliedAtMs: number): boolean {
  if (confirmation.rivals.some((rival) => rival !== reply.turn)) return false;
  if (reply.turn !== turn) return isQueuedBehind(turn, reply.turn);
  return repliedAtMs - requestedAtMs(confirmation) <= ASKING_MS;
}

/** The reply's turn was waiting for the question's to end, and nothing shows since when. */
function isWaitingInputLost({ joined, turn, reply }: Exchange): boolean {
  const isInputLost = joined.inputs.length > 0 && !reply.input;
  return isInputLost && reply.turn !== turn && isQueuedBehind(turn, reply.turn);
}

/** The question may be a later message than the one found, or the reply an earlier input. */
function mayBeEarlierInput({ joined, turn, question, reply }: Exchange): boolean {
  const last = turn.messages.findLast((one) => one.atMs < reply.atMs && !isFiller(one, turn));
  const early = latestAt(joined.inputs, beganAtMs(last ?? question));
  if (!early || early.atMs <= turn.atMs) return false;
  const taker = joined.turns.find(({ input }) => input === early) ?? turn;
  return early === reply.input || taker.endMs >= reply.earliestMs;
}

/** Why a yes that would page may not have followed silence. */
export function doubtOfPage(exchange: Exchange): Reason | null {
  if (lacksEvidenceBetween(exchange)) return ["turn_missing"];
  if (!saidBetween(exchange).every(isUndelivered)) return ["replied_between"];
  const inTool = saidInTool(exchange).filter(({ role }) => role !== "filler");
  return inTool.every(isUndelivered) ? null : ["asked_in_tool"];
}

/** Why a yes that would be cleared may not have followed its question. */
export function doubtOfClearing(exchange: Exchange, order: ReplyOrder): Reason | null {
  const { confirmation, turn, question } = exchange;
  if (order === "maybe_first") return ["maybe_yes_first"];
  if (lacksEvidenceBetween(exchange)) return ["turn_missing"];
  const saidLater = [...saidBetween(exchange), ...saidUnprompted(exchange)];
  if (saidLater.some(mayBeUndelivered)) return ["silent_between"];
  if (saidBefore(exchange).some(mayBeUndelivered)) return ["silent_before"];
  if (saidInTool(exchange).some(mayBeUndelivered)) return ["asked_in_tool"];

  const isRivalSilent = (rival: JoinedTurn | undefined): boolean =>
    !rival ||
    repliesOf(exchange, rival).some((one) => one.role === "answer" && mayBeUndelivered(one));
  if (confirmation.rivals.some(isRivalSilent)) return ["other_turn_silent"];
  const askedAtMs = requestedAtMs(confirmation);
  const isAskedAfter = askedAtMs >= question.endMs && askedAtMs < turn.endMs;
  return isAskedAfter && turn.endMs - question.endMs > WIND_DOWN_MS ? ["asked_after_speech"] : null;
}

function mayBeUndelivered(message: MessageVerdict): boolean {
  return isUndelivered(message) || message.delivery === "unverified";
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
  return saidUntilReply(exchange, ({ trigger }) => trigger !== "silence");
}

/** With no timeout to show that it is a silence prompt, such a line may be the unreported question. */
function saidUnprompted(exchange: Exchange): MessageVerdict[] {
  if (exchange.confirmation.questions.length > 0) return [];
  return saidUntilReply(exchange, ({ trigger, input }) => trigger === "silence" && !input);
}

function saidUntilReply(
  exchange: Exchange,
  isWanted: (turn: JoinedTurn) => boolean,
): MessageVerdict[] {
  const { input, turn, atMs } = exchange.reply;
  const untilMs = (input ?? turn)?.atMs ?? atMs;
  return laterTurns(exchange)
    .filter(isWanted)
    .flatMap((later) => repliesOf(exchange, later))
    .filter(({ started_at_ms }) => Number(started_at_ms) < untilMs);
}

/**
 * An app can follow a failed question with a line of its own, such as an apology, which is then
 * taken for the question. Where the framework reports the question, it also says it last.
 */
function saidBefore(exchange: Exchange): MessageVerdict[] {
  const { confirmation, turn, question } = exchange;
  if (!confirmation.questions.every(({ isExact }) => isExact)) return [];
  const fromMs = requestedAtMs(confirmation);
  return unmarkedOf(exchange, turn, ({ atMs, endMs }) => atMs < question.atMs && endMs > fromMs);
}

/** A confirmed tool can ask for itself. This is what it said before input that came while it ran. */
function saidInTool(exchange: Exchange): MessageVerdict[] {
  const { joined, confirmation, reply } = exchange;
  const run = reply.turn?.work.find((one) => confirmation.replies.some(({ id }) => id === one.id));
  if (!run || confirmation.questions.length > 0) return [];
  const { turns } = joined;
  return turns
    .slice(
      0,
      turns.findLastIndex((one) => one.atMs < run.endMs && one.trigger !== "silence"),
    )
    .flatMap((one) => unmarkedOf(exchange, one, ({ atMs }) => atMs >= run.atMs));
}

/** A message that is a filler only by its timing may yet be a question. */
function unmarkedOf(
  { joined, verdicts }: Exchange,
  turn: JoinedTurn,
  isWanted: (message: Message) => boolean,
): MessageVerdict[] {
  const { messages } = verdicts[joined.turns.indexOf(turn)] as TurnVerdict;
  return messages.filter((_, at) => {
    const message = turn.messages[at] as Message;
    return (!message.isMarkedFiller || message.isMarkInferred) && isWanted(message);
  });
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
  // Where a filler's spans are lost, its mark falls on the message after it.
  return isFiller(last, turn) && !turn.cutIn;
}
