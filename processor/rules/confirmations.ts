import type { JoinedTurn, Message } from "../join/joined.js";
import type { Block } from "../model/block.js";
import { type Input, isDated, type Reply, SOURCES, type ToolOutcome } from "../model/evidence.js";
import { latestAt } from "../model/order.js";
import type { Reason } from "../model/reason.js";
import type {
  ConfirmationVerdict,
  MessageVerdict,
  Resolution,
  TurnVerdict,
} from "../model/verdict.js";
import type { CallerView } from "../playback/caller-view.js";
import { audioInTurn, deliveredBeforeYes, isAcceptedUndelivered } from "./claims.js";
import { isFiller } from "./fillers.js";
import { type Confirmation, toolOf } from "./questions.js";

/** When the agent took the caller's reply; null if it never did, or no source says when. */
function resolvedAtMs({ replies }: Confirmation): number | null {
  return replies[0]?.atMs ?? null;
}

/** The message that asked the question. `next` is the confirmation after this one. */
export function findQuestion(
  confirmation: Confirmation,
  next: Confirmation | undefined,
): Message | undefined {
  const { turn, questions } = confirmation;
  if (!turn) return undefined;
  const askedAgainAtMs = next?.turn === turn ? next.atMs : Infinity;
  const untilMs = resolvedAtMs(confirmation) ?? askedAgainAtMs;
  // A hook reports late, perhaps after a short question has ended, so the earliest source counts.
  const fromMs = Math.min(confirmation.atMs, ...questions.map(({ atMs }) => atMs ?? Infinity));
  const candidates = turn.messages.filter(
    (message) => !isFiller(message, turn) && message.endMs > fromMs && message.atMs < untilMs,
  );
  const wordings = questions.filter(isDated).filter(({ source }) => source === "wording");
  const hasWording = (message: Message) =>
    wordings.some(({ atMs }) => atMs >= message.atMs && atMs < message.endMs);
  return candidates.findLast(hasWording) ?? candidates.at(-1);
}

/** A confirmation, with the verdicts of its turn and question where they are known. */
export interface Asked {
  readonly id: string;
  readonly confirmation: Confirmation;
  readonly turn: TurnVerdict | undefined;
  readonly message: MessageVerdict | undefined;
  readonly replyInput: Input | undefined;
  readonly caller: CallerView | undefined;
  /** The message may be no question, but a reply to the first part of the yes. */
  readonly mayBeTwoBreaths: boolean;
}

export function confirmationVerdict(
  { call: { origin } }: Block,
  asked: Asked,
): ConfirmationVerdict {
  const { confirmation, turn, message, caller, mayBeTwoBreaths } = asked;
  const { questions, replies } = confirmation;
  const signals = [...questions, ...replies];
  const resolution = resolutionOf(replies);
  const delivery = message?.delivery ?? "unverified";
  const audio = audioInTurn(turn?.messages ?? [], caller?.gotAudio ?? null);
  const delivered = deliveredBeforeYes(delivery, endedBeforeReply(asked));
  return {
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
    reason: reasonOf(asked),
    resolution,
    resolved_at_ms: resolvedAtMs(confirmation),
    accepted_undelivered:
      message !== undefined && !mayBeTwoBreaths && isAcceptedUndelivered(resolution, message),
    tool_outcome: resolution === "declined" ? "not_run" : (knownOutcomes(replies)[0] ?? "unknown"),
    claims: { audio_in_turn: audio.claim, delivered_before_yes: delivered.claim },
    claim_reasons: { audio_in_turn: audio.reason, delivered_before_yes: delivered.reason },
    tts_provider: message?.tts_provider ?? null,
    sources: SOURCES.filter((name) => signals.some(({ source }) => source === name)),
    conflicts: conflictsOf(asked),
  };
}

function reasonOf({ confirmation, turn, message, mayBeTwoBreaths }: Asked): Reason {
  if (message) return mayBeTwoBreaths ? ["and", message.reason, ["two_breaths"]] : message.reason;
  if (turn) return ["no_message"];
  return confirmation.questions.length > 0 ? ["no_turn"] : ["no_exchange"];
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

/** The input that the agent took as the reply; undefined if it was typed, or is not known. */
export function findReplyInput(
  { inputs }: Block,
  turns: readonly JoinedTurn[],
  confirmation: Confirmation,
): Input | undefined {
  const atMs = resolvedAtMs(confirmation) ?? -Infinity;
  const input = latestAt(inputs, atMs);
  const turn = latestAt(turns, atMs);
  if (!input || !turn) return undefined;
  // A turn can take in input while it runs, and the turn that this input started may be lost.
  if (input.atMs > turn.atMs) return input;
  return turn === confirmation.turn ? undefined : turn.input;
}

/** Spans can show that the reply began first. Only the caller's side can show that it did not. */
function endedBeforeReply({ confirmation, message, replyInput, caller }: Asked): boolean | null {
  if (!message || confirmation.replies.length === 0) return null;
  if (replyInput && replyInput.beganAtMs < (message.ended_at_ms ?? 0)) return false;
  return caller?.messages.get(message.id)?.endedBeforeReply ?? null;
}

function conflictsOf({ confirmation: { questions, replies }, message }: Asked): Reason[] {
  const conflicts = [
    disagreement("the tool", [...questions, ...replies], ({ tool }) => tool),
    disagreement("the reply", replies, ({ confirmed }) => (confirmed ? "yes" : "no")),
    disagreement("what the tool did", replies, (reply) => knownOutcomes([reply])[0] ?? null),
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
