import type { Joined, Message } from "../join/joined.js";
import type { Block } from "../model/block.js";
import { isDated, type Reply, SOURCES, type ToolOutcome } from "../model/evidence.js";
import { and, type Reason } from "../model/reason.js";
import type {
  ConfirmationVerdict,
  MessageVerdict,
  Resolution,
  TurnVerdict,
} from "../model/verdict.js";
import type { CallerView } from "../playback/caller-view.js";
import { audioInTurn, deliveredBeforeYes, isUndelivered } from "./claims.js";
import { mayBeTwoBreaths } from "./confirmed-tools.js";
import { doubtOfClearing, doubtOfPage, type Exchange, orderOfReply } from "./doubts.js";
import { isFiller } from "./fillers.js";
import { guardDecision } from "./guard.js";
import { type Confirmation, requestedAtMs, toolOf } from "./questions.js";
import { inputAfter, type TakenReply, takenReply } from "./replies.js";

/** The message that asked the question of one of a block's confirmations. */
export function findQuestion(
  joined: Joined,
  confirmations: readonly Confirmation[],
  position: number,
): Message | undefined {
  const confirmation = confirmations[position] as Confirmation;
  const { turn, questions } = confirmation;
  if (!turn) return undefined;
  const [previous, next] = [confirmations[position - 1], confirmations[position + 1]];
  const fromMs = previous?.turn === turn ? requestedAtMs(confirmation) : -Infinity;
  const spoken = turn.messages.filter((one) => !isFiller(one, turn) && one.endMs > fromMs);
  // Stryker disable next-line MethodExpression: wording is always dated
  const wordings = questions.filter(isDated).filter(({ source }) => source === "wording");
  const hasWording = (message: Message) =>
    wordings.some(({ atMs }) => atMs >= message.atMs && atMs < message.endMs);
  const before = (untilMs: number) => spoken.filter(({ atMs }) => atMs < untilMs);
  const lastOf = (messages: Message[]) => messages.findLast(hasWording) ?? messages.at(-1);
  const reply = takenReply(joined, confirmation.replies);
  if (!reply) return lastOf(before(next?.turn === turn ? next.atMs : Infinity));

  const isTakenIn = reply.turn === turn;
  if (!isTakenIn && questions.length > 0) return lastOf(spoken);
  // What began after the caller's input may be the response to it, if the reply is dated late.
  const inputAtMs = inputAfter(turn, reply)?.atMs ?? Infinity;
  const surelyByMs = isTakenIn ? Math.max(inputAtMs, reply.earliestMs) : inputAtMs;
  return (
    lastOf(before(Math.min(surelyByMs, reply.atMs))) ??
    lastOf(before(reply.latestMs)) ??
    lastOf(spoken)
  );
}

/** A confirmation, with its question and reply, and their verdicts, where those are known. */
export interface Asked {
  readonly id: string;
  readonly confirmation: Confirmation;
  readonly question: Message | undefined;
  readonly reply: TakenReply | undefined;
  readonly turn: TurnVerdict | undefined;
  readonly message: MessageVerdict | undefined;
  readonly caller: CallerView | undefined;
}

/** `verdicts` are those of the joined turns, in the same order. */
export function confirmationVerdict(
  { call: { origin } }: Block,
  joined: Joined,
  verdicts: readonly TurnVerdict[],
  asked: Asked,
): ConfirmationVerdict {
  const { confirmation, turn, message, caller } = asked;
  const { questions, replies } = confirmation;
  const signals = [...questions, ...replies];
  const resolution = resolutionOf(replies);
  const delivery = message?.delivery ?? "unverified";
  const guard = guardDecision(replies);
  const isRefused = guard === "refused";
  const weighed = weigh(joined, verdicts, asked, resolution);
  const { isReplyFirst } = weighed;
  const doubt = isRefused ? null : weighed.doubt;
  const remark: Reason | null = isRefused ? ["guard_refused"] : doubt;
  const hasNotRun = isRefused || resolution === "declined";
  const audio = audioInTurn(turn?.messages ?? [], caller?.gotAudio ?? null);
  const delivered = deliveredBeforeYes(delivery, isReplyFirst ? false : endedBeforeReply(asked));
  const found = isReplyFirst ? and(reasonOf(asked), ["reply_before_question"]) : reasonOf(asked);
  const verdict: ConfirmationVerdict = {
    conversation_id: origin.conversationId,
    trace_id: origin.traceId,
    id: asked.id,
    at_ms: Math.max(confirmation.atMs, turn?.at_ms ?? 0),
    call_id: origin.callId,
    confirmation_turn: turn?.turn ?? null,
    turn_id: turn?.id ?? null,
    message_id: message?.id ?? null,
    tool: toolOf(confirmation) ?? replies.find(({ tool }) => tool !== null)?.tool ?? null,
    delivery,
    reason: remark ? and(found, remark) : found,
    resolution,
    resolved_at_ms: replies[0]?.atMs ?? null,
    accepted_undelivered: weighed.pages && !doubt && !isRefused,
    tool_outcome: hasNotRun ? "not_run" : (knownOutcomes(replies)[0] ?? "unknown"),
    claims: { audio_in_turn: audio.claim, delivered_before_yes: delivered.claim },
    claim_reasons: { audio_in_turn: audio.reason, delivered_before_yes: delivered.reason },
    tts_provider: message?.tts_provider ?? null,
    sources: SOURCES.filter((name) => signals.some(({ source }) => source === name)),
    conflicts: conflictsOf(asked, isRefused),
  };
  const doubted: ConfirmationVerdict = doubt ? { ...verdict, in_doubt: true } : verdict;
  return guard ? { ...doubted, guard } : doubted;
}

interface Weighed {
  /** The reply ended before the question began. */
  readonly isReplyFirst: boolean;
  /** Unless there is a doubt. */
  readonly pages: boolean;
  readonly doubt: Reason | null;
}

function weigh(
  joined: Joined,
  verdicts: readonly TurnVerdict[],
  { confirmation, question, reply, message }: Asked,
  resolution: Resolution,
): Weighed {
  const { turn } = confirmation;
  const isYes = resolution === "confirmed";
  const isMissing = message !== undefined && isUndelivered(message);
  if (!turn || !question || !reply)
    return { isReplyFirst: false, pages: isYes && isMissing, doubt: null };

  const exchange: Exchange = { joined, verdicts, confirmation, turn, question, reply };
  const order = orderOfReply(exchange);
  const isReplyFirst = order === "first";
  if (!isYes) return { isReplyFirst, pages: false, doubt: null };
  if (!isMissing && !isReplyFirst)
    return { isReplyFirst, pages: false, doubt: doubtOfClearing(exchange, order) };
  const isTwoBreaths = mayBeTwoBreaths(confirmation, message, verdicts, joined.turns.indexOf(turn));
  return {
    isReplyFirst,
    pages: true,
    doubt: isTwoBreaths ? ["two_breaths"] : doubtOfPage(exchange),
  };
}

function reasonOf({ confirmation: { questions, replies }, turn, message }: Asked): Reason {
  if (message) return message.reason;
  if (turn) return ["no_message"];
  if (questions.length > 0) return ["no_turn"];
  // Stryker disable next-line OptionalChaining: with no question, there is a reply
  return replies[0]?.source === "tool" ? ["no_exchange"] : ["no_question"];
}

/** Where sources disagree the yes stands, because the tool may have run. */
function resolutionOf(replies: readonly Reply[]): Resolution {
  if (replies.length === 0) return "none";
  return replies.some(({ confirmed }) => confirmed) ? "confirmed" : "declined";
}

function knownOutcomes(replies: readonly Reply[]): ToolOutcome[] {
  return replies
    .filter((reply) => reply.confirmed && reply.toolOutcome !== "unknown")
    .map(({ toolOutcome }) => toolOutcome);
}

/** Spans can show that the reply began first. Only the caller's side can show that it did not. */
function endedBeforeReply({ confirmation, message, reply, caller }: Asked): boolean | null {
  if (!message || confirmation.replies.length === 0) return null;
  const input = inputAfter(confirmation.turn, reply);
  if (input && input.beganAtMs < (message.ended_at_ms ?? 0)) return false;
  return caller?.messages.get(message.id)?.endedBeforeReply ?? null;
}

function conflictsOf(
  { confirmation: { questions, replies }, message }: Asked,
  isRefused: boolean,
): Reason[] {
  // To any source but the guard, a tool that returned a refusal has run.
  const outcomes = isRefused ? [] : replies;
  const conflicts = [
    disagreement("the tool", [...questions, ...replies], ({ tool }) => tool),
    disagreement("the reply", replies, ({ confirmed }) => (confirmed ? "yes" : "no")),
    disagreement("what the tool did", outcomes, (reply) => knownOutcomes([reply])[0] ?? null),
  ].filter((conflict) => conflict !== null);
  if (message?.reason[0] === "log_differs") conflicts.push(["log_and_spans_differ"]);
  return conflicts;
}

function disagreement<Signal extends Pick<Reply, "source">>(
  subject: string,
  signals: readonly Signal[],
  says: (signal: Signal) => string | null,
): Reason | null {
  const speakers = signals.filter((signal) => says(signal) !== null);
  if (speakers.every((signal) => says(signal) === says(speakers[0] as Signal))) return null;
  const accounts = new Set(speakers.map((signal) => `${says(signal)} (${signal.source})`));
  return ["sources_differ", subject, [...accounts].join(", ")];
}
