import type { Call } from "../calls.js";
import { type CutIn, firstCutIn } from "../join/rasa/cut-ins.js";
import type { Speech } from "../join/rasa/speech.js";
import type { JoinedTurn } from "../join/rasa/turns.js";
import {
  isFault,
  type MessageVerdict,
  type Outcome,
  type Role,
  type TurnVerdict,
} from "../model/verdict.js";
import { type Ruling, sentSpeech } from "./delivery.js";
import { checkWaits, validWait } from "./waits.js";

export function messageVerdict(speech: Speech, role: Role, ruling: Ruling): MessageVerdict {
  const { transmission } = speech;
  const silent = transmission?.bytes === 0 || speech.generatedBytes === 0 || speech.fallback;
  return {
    id: speech.id,
    role,
    delivery: ruling.delivery,
    reason: ruling.reason,
    started_at_ms: speech.atMs,
    first_audio_at_ms: silent ? null : (transmission?.firstSentAtMs ?? null),
    ended_at_ms: speech.endMs,
    generated_bytes: speech.generatedBytes,
    sent_bytes: transmission?.bytes ?? null,
    tts_provider: speech.provider,
    cache: speech.synthesis?.cache ?? null,
    error_type: speech.errorType,
  };
}

/** The server's view of a turn. `messages` are the verdicts of `turn.speech`, in the same order. */
export function turnVerdict(
  call: Call,
  turn: JoinedTurn,
  messages: readonly MessageVerdict[],
): TurnVerdict {
  const { span, input, trigger } = turn;
  const timed = trigger === "speech" || trigger === "dtmf";
  const startMs = timed ? (input?.atMs ?? span.atMs) : null;
  const since = (atMs: number | null = null) =>
    atMs === null || startMs === null ? null : atMs - startMs;

  // A message that may have had audio ends the search, since a later one would overstate the wait.
  const answers = messages.filter(({ role }) => role !== "filler");
  const first = messages.find((message) => sentSpeech(message) !== false);
  const answer = answers.find((message) => sentSpeech(message) !== false);
  const waits = checkWaits(since(first?.first_audio_at_ms), since(answer?.first_audio_at_ms));
  const staged = waits.first_audio_ms !== null;

  const speechOf = (message: MessageVerdict | undefined) =>
    message && turn.speech[messages.indexOf(message)];
  const described = speechOf(answer ?? answers[0] ?? messages[0]);
  const { outcome, reason, cutIn } = timed ? outcomeOf(call, turn, answers) : UNTIMED;
  return {
    conversation_id: call.origin.conversationId,
    trace_id: call.origin.traceId,
    id: span.id,
    at_ms: span.atMs,
    turn: turn.number,
    trigger,
    vantage: "server",
    outcome,
    reason,
    first_audio_ms: waits.first_audio_ms,
    answer_ms: waits.answer_ms,
    invalid_waits: waits.invalid_waits,
    abandoned_after_ms: validWait(since(cutIn?.atMs)),
    processing_ms: staged ? validWait(span.processingMs) : null,
    first_byte_ms: staged ? validWait(speechOf(first)?.synthesis?.firstByteMs ?? null) : null,
    input_started_at_ms: timed ? (input?.beganAtMs ?? null) : null,
    input_ended_at_ms: startMs,
    ended_at_ms: span.endMs,
    tts_provider: described?.provider ?? null,
    tts_model: described?.synthesis?.model ?? null,
    language: described?.synthesis?.language ?? null,
    cache: described?.synthesis?.cache ?? null,
    messages,
    playback: null,
  };
}

interface Ending {
  readonly outcome: Outcome;
  readonly reason: string;
  readonly cutIn?: CutIn;
}

const UNTIMED: Ending = { outcome: "untimed", reason: "No input was waiting on it." };

function outcomeOf(call: Call, turn: JoinedTurn, answers: readonly MessageVerdict[]): Ending {
  const { span, speech } = turn;
  if (answers.some((answer) => answer.delivery !== "unverified" && sentSpeech(answer))) {
    return { outcome: "answered", reason: "An answer was sent." };
  }
  if (answers.some(({ delivery }) => isFault(delivery))) {
    return { outcome: "unanswered", reason: "Its answer had no audio." };
  }
  if (answers.some(({ delivery }) => delivery === "unverified") || lostItsSpeech(turn)) {
    return { outcome: "unverified", reason: "The spans do not show whether its answer had audio." };
  }
  const endMs = Math.max(span.endMs, speech.at(-1)?.endMs ?? 0);
  const cutIn = firstCutIn(call, span, span.atMs, endMs);
  return cutIn
    ? { outcome: "abandoned", reason: `A ${cutIn.by} came before any answer.`, cutIn }
    : { outcome: "unanswered", reason: "It ended with no answer to send." };
}

/** The agent reported output, and there are no speech spans to go with it. */
export function lostItsSpeech({ span, speech }: JoinedTurn): boolean {
  return speech.length === 0 && span.reportedWaitMs !== null;
}
