import { type Call, isDated } from "../calls.js";
import { type Asking, toolOf } from "../join/questions.js";
import type { Speech } from "../join/rasa/speech.js";
import type { JoinedTurn } from "../join/rasa/turns.js";
import { type Input, type Reply, SOURCES, type ToolOutcome } from "../model/evidence.js";
import { latestAt } from "../model/order.js";
import type {
  ConfirmationVerdict,
  MessageVerdict,
  Resolution,
  TurnVerdict,
} from "../model/verdict.js";
import type { CallerView } from "../playback/view.js";
import { audioInTurn, deliveredBeforeYes, isAcceptedUndelivered } from "./claims.js";
import { LOG_CONFLICT } from "./missing-audio.js";

/** When the agent took the caller's reply; null if it never did, or no source says when. */
export function resolvedAtMs({ replies }: Asking): number | null {
  return replies[0]?.atMs ?? null;
}

/** The message that asked the question. `next` is the asking after this one. */
export function findQuestion(
  asking: Asking,
  turn: JoinedTurn,
  next: Asking | undefined,
): Speech | undefined {
  const askedAgainAtMs = next && next.turn === asking.turn ? next.atMs : Infinity;
  const untilMs = resolvedAtMs(asking) ?? askedAgainAtMs;
  // A hook reports late, perhaps after a short question has ended, so the earliest source counts.
  const fromMs = Math.min(asking.atMs, ...asking.questions.map(({ atMs }) => atMs ?? Infinity));
  const candidates = turn.speech.filter(
    (speech) => !turn.fillers.includes(speech) && speech.endMs > fromMs && speech.atMs < untilMs,
  );
  const wordings = asking.questions.filter(isDated).filter(({ source }) => source === "wording");
  const hasWording = (speech: Speech) =>
    wordings.some(({ atMs }) => atMs >= speech.atMs && atMs < speech.endMs);
  return candidates.findLast(hasWording) ?? candidates.at(-1);
}

/** An asking, with the verdicts of its turn and question where they are known. */
export interface Asked {
  readonly id: string;
  readonly asking: Asking;
  readonly turn: TurnVerdict | undefined;
  readonly message: MessageVerdict | undefined;
  readonly replyInput: Input | undefined;
  readonly caller: CallerView | undefined;
}

export function confirmationVerdict(call: Call, asked: Asked): ConfirmationVerdict {
  const { asking, turn, message, caller } = asked;
  const signals = [...asking.questions, ...asking.replies];
  const resolution = resolutionOf(asking.replies);
  const delivery = message?.delivery ?? "unverified";
  const audio = audioInTurn(turn?.messages ?? [], caller?.gotAudio ?? null);
  const delivered = deliveredBeforeYes(delivery, endedBeforeReply(asked));
  return {
    conversation_id: call.origin.conversationId,
    trace_id: call.origin.traceId,
    id: asked.id,
    at_ms: Math.max(asking.atMs, turn?.at_ms ?? 0),
    call_id: call.origin.callId,
    confirmation_turn: turn?.turn ?? null,
    turn_id: turn?.id ?? null,
    message_id: message?.id ?? null,
    tool: toolOf(asking) ?? asking.replies.find(({ tool }) => tool !== null)?.tool ?? null,
    delivery,
    reason:
      message?.reason ??
      (turn
        ? "No speech span in its turn can be the question."
        : "The turn that asked it never arrived."),
    resolution,
    resolved_at_ms: resolvedAtMs(asking),
    accepted_undelivered: message !== undefined && isAcceptedUndelivered(resolution, message),
    tool_outcome:
      resolution === "declined" ? "not_run" : (knownOutcomes(asking.replies)[0] ?? "unknown"),
    claims: { audio_in_turn: audio.claim, delivered_before_yes: delivered.claim },
    claim_reasons: { audio_in_turn: audio.reason, delivered_before_yes: delivered.reason },
    tts_provider: message?.tts_provider ?? null,
    sources: SOURCES.filter((name) => signals.some(({ source }) => source === name)),
    conflicts: conflictsOf(asked),
  };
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
  call: Call,
  asking: Asking,
  turns: readonly JoinedTurn[],
): Input | undefined {
  const atMs = resolvedAtMs(asking) ?? -Infinity;
  const input = latestAt(call.inputs, atMs);
  const turn = turns.findLast(({ span }) => span.atMs <= atMs);
  if (!input || !turn) return undefined;
  // A turn can take in input while it runs, and the turn that this input started may be lost.
  if (input.atMs > turn.span.atMs) return input;
  return turn.span === asking.turn ? undefined : turn.input;
}

/** Spans can show that the reply began first. Only the caller's side can show that it did not. */
function endedBeforeReply({ asking, message, replyInput, caller }: Asked): boolean | null {
  if (!message || asking.replies.length === 0) return null;
  if (replyInput && replyInput.beganAtMs < (message.ended_at_ms ?? 0)) return false;
  return caller?.messages.get(message.id)?.endedBeforeReply ?? null;
}

function conflictsOf({ asking: { questions, replies }, message }: Asked): string[] {
  return [
    disagreement("the tool", [...questions, ...replies], ({ tool }) => tool),
    disagreement("the reply", replies, ({ confirmed }) => (confirmed ? "yes" : "no")),
    disagreement("what the tool did", replies, (reply) => knownOutcomes([reply])[0] ?? null),
    message?.reason === LOG_CONFLICT ? "The log and the spans disagree about its audio." : null,
  ].filter((conflict) => conflict !== null);
}

function disagreement<Signal extends Pick<Reply, "source">>(
  subject: string,
  signals: readonly Signal[],
  says: (signal: Signal) => string | null,
): string | null {
  const speakers = signals.filter((signal) => says(signal) !== null);
  if (speakers.every((signal) => says(signal) === says(speakers[0] as Signal))) return null;
  const accounts = new Set(speakers.map((signal) => `${says(signal)} (${signal.source})`));
  return `The sources disagree about ${subject}: ${[...accounts].join(", ")}.`;
}
