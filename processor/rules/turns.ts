import type { CutIn, JoinedTurn, Message } from "../join/joined.js";
import type { Origin } from "../model/evidence.js";
import { isFault, type MessageVerdict, type Role, type TurnVerdict } from "../model/verdict.js";
import { type JudgedDelivery, sentSpeech } from "./delivery.js";
import { splitWait } from "./stages.js";
import { checkWaits, validStage, validWait } from "./waits.js";

export function messageVerdict(
  message: Message,
  role: Role,
  judged: JudgedDelivery,
): MessageVerdict {
  const { made, sent } = message;
  const isSilent =
    sent === "none" ||
    made === "none" ||
    made === "fallback" ||
    judged.delivery === "no_first_audio";
  return {
    id: message.id,
    role,
    delivery: judged.delivery,
    reason: judged.reason,
    started_at_ms: message.atMs,
    first_audio_at_ms: isSilent ? null : message.firstSentAtMs,
    ended_at_ms: message.endMs,
    generated_bytes: message.generatedBytes,
    sent_bytes: message.sentBytes,
    tts_provider: message.provider,
    cache: message.cache,
    error_type: message.errorType,
  };
}

/** The server's view of a turn. `messages` are the verdicts of its messages, in the same order. */
export function turnVerdict(
  origin: Origin,
  turn: JoinedTurn,
  messages: readonly MessageVerdict[],
  reportsWork: boolean,
): TurnVerdict {
  const { input, trigger } = turn;
  const timed = trigger === "speech" || trigger === "dtmf";
  const startMs = timed ? (input?.atMs ?? turn.atMs) : null;
  const since = (atMs: number | null = null) =>
    atMs === null || startMs === null ? null : atMs - startMs;

  // A message that may have had audio ends the search, since a later one would overstate the wait.
  const answers = messages.filter(({ role }) => role !== "filler");
  const first = messages.find((message) => sentSpeech(message) !== false);
  const answer = answers.find((message) => sentSpeech(message) !== false);
  const waits = checkWaits(since(first?.first_audio_at_ms), since(answer?.first_audio_at_ms));

  const joinedOf = (message: MessageVerdict | undefined) =>
    message && turn.messages[messages.indexOf(message)];
  const described = joinedOf(answer ?? answers[0] ?? messages[0]);
  const wait =
    startMs === null || waits.answer_ms === null
      ? null
      : { fromMs: startMs, ms: waits.answer_ms, speechFromMs: answer?.started_at_ms ?? Infinity };
  const { tools, models, answer_stages_ms } = splitWait(turn.work, wait, reportsWork);
  const { outcome, reason, cutIn } = timed ? outcomeOf(turn, answers) : UNTIMED;
  return {
    conversation_id: origin.conversationId,
    trace_id: origin.traceId,
    id: turn.id,
    at_ms: turn.atMs,
    turn: turn.number,
    trigger,
    vantage: "server",
    outcome,
    reason,
    first_audio_ms: waits.first_audio_ms,
    answer_ms: waits.answer_ms,
    invalid_waits: waits.invalid_waits,
    abandoned_after_ms: validWait(since(cutIn?.atMs)),
    processing_ms: validStage(turn.processingMs, waits.first_audio_ms),
    first_byte_ms: validStage(joinedOf(first)?.firstByteMs ?? null, waits.first_audio_ms),
    input_started_at_ms: timed ? (input?.beganAtMs ?? null) : null,
    input_ended_at_ms: startMs,
    ended_at_ms: turn.endMs,
    tts_provider: described?.provider ?? null,
    tts_model: described?.model ?? null,
    language: described?.language ?? null,
    cache: described?.cache ?? null,
    messages,
    playback: null,
    tools,
    models,
    answer_stages_ms,
  };
}

interface Ending extends Pick<TurnVerdict, "outcome" | "reason"> {
  readonly cutIn?: CutIn;
}

const UNTIMED: Ending = { outcome: "untimed", reason: ["no_input"] };
const ANSWERED: Ending = { outcome: "answered", reason: ["answer_sent"] };

function outcomeOf(
  { hasLostSpeech, cutIn }: JoinedTurn,
  answers: readonly MessageVerdict[],
): Ending {
  if (answers.some((answer) => answer.delivery !== "unverified" && sentSpeech(answer)))
    return ANSWERED;
  if (answers.some(({ delivery }) => isFault(delivery))) {
    return { outcome: "unanswered", reason: ["answer_silent"] };
  }
  if (answers.some(({ delivery }) => delivery === "unverified") || hasLostSpeech) {
    return { outcome: "unverified", reason: ["answer_unknown"] };
  }
  return cutIn
    ? { outcome: "abandoned", reason: ["cut_before_answer", cutIn.by], cutIn }
    : { outcome: "unanswered", reason: ["no_answer"] };
}
