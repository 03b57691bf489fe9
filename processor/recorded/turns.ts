import type { MessageVerdict, Outcome, Role, TurnVerdict } from "../model/verdict.js";
import { withOther } from "../rules/stages.js";
import { checkWaits, validStage, type Waits } from "../rules/waits.js";
import { audioOf, describeAudio } from "./audio.js";
import { DELIVERY_OF, findingFor } from "./finding.js";
import type { RecordedCall, RecordedMessage, RecordedTurn } from "./run.js";

/** The client rounds its times, so two readings of one moment can differ by this much. */
const ROUNDING_MS = 1;

export const conversationIdOf = (call: RecordedCall): string => call.conversationId ?? call.name;

export const turnId = (position: number): string => `turn-${position}`;

export const messageId = (position: number, index: number): string =>
  `${turnId(position)}-message-${index + 1}`;

export const timeOf = (turn: RecordedTurn | undefined, call: RecordedCall): number =>
  turn?.inputEndedAtMs ?? call.runStartedAtMs ?? 0;

export function judgeTurns(
  call: RecordedCall,
  questions: ReadonlySet<RecordedMessage | undefined>,
): TurnVerdict[] {
  const roleOf = (message: RecordedMessage): Role => {
    if (questions.has(message)) return "confirmation";
    return message.filler ? "filler" : "answer";
  };
  return call.turns.map((turn, index): TurnVerdict => {
    const messages = turn.messages.map((message, nth): MessageVerdict => {
      const { finding, reason } = findingFor(message, turn, call);
      const id = messageId(index + 1, nth);
      return { id, role: roleOf(message), delivery: DELIVERY_OF[finding], reason, ...UNPLACED };
    });
    const waits = waitsOf(turn, messages);
    return {
      conversation_id: conversationIdOf(call),
      trace_id: null,
      id: turnId(index + 1),
      at_ms: timeOf(turn, call),
      turn: index + 1,
      trigger: turn.trigger,
      vantage: "caller",
      ...outcomeOf(turn, waits.answer_ms),
      ...waits,
      ...stagesOf(turn, waits.first_audio_ms),
      abandoned_after_ms: null,
      input_started_at_ms: turn.inputStartedAtMs,
      input_ended_at_ms: turn.inputEndedAtMs,
      ended_at_ms: null,
      tts_provider: null,
      tts_model: null,
      language: null,
      cache: null,
      messages,
      playback: turn.played?.playback ?? null,
      tools: [],
      models: [],
      answer_stages_ms: waits.answer_ms === null ? null : withOther(waits.answer_ms, null),
    };
  });
}

const UNPLACED = {
  started_at_ms: null,
  first_audio_at_ms: null,
  ended_at_ms: null,
  generated_bytes: null,
  sent_bytes: null,
  tts_provider: null,
  cache: null,
  error_type: null,
} as const;

type Stages = Pick<TurnVerdict, "processing_ms" | "first_byte_ms">;

function waitsOf(turn: RecordedTurn, messages: readonly MessageVerdict[]): Waits {
  if (turn.trigger === "silence") return checkWaits(null, null);
  if (turn.played) return checkWaits(turn.played.firstAudioMs, turn.played.answerMs);
  // A marker is not audio: it times the answer only in a turn that had sound.
  if (typeof turn.firstSound !== "number") return checkWaits(null, null);
  const firstSoundMs = isTooSoon(turn.firstSound, turn) ? null : turn.firstSound;
  const arrivalMs = turn.arrivals[messages.findIndex(({ role }) => role !== "filler")]?.afterMs;
  const linesUp =
    turn.arrivals.length === messages.length &&
    // Audio cannot arrive before the turn's first frame, so such a marker is another turn's.
    (arrivalMs ?? -Infinity) >= Number(turn.firstFrame) - ROUNDING_MS;
  const answerMs = Math.max(turn.firstSound, Number(arrivalMs));
  return checkWaits(firstSoundMs, linesUp && !isTooSoon(answerMs, turn) ? answerMs : null);
}

/** Audio that came before the agent can have processed this input is left over from the last. */
function isTooSoon(afterMs: number, { arrivals }: RecordedTurn): boolean {
  const timed = arrivals.flatMap(({ processingMs }) => processingMs ?? []);
  // A negative wait is counted as invalid instead.
  return afterMs >= 0 && timed.length > 0 && afterMs < Math.min(...timed) - ROUNDING_MS;
}

/** The stages are those of whichever message brought the turn's first frame. */
function stagesOf({ arrivals, firstFrame }: RecordedTurn, waitMs: number | null): Stages {
  const first = arrivals.find(
    ({ afterMs }) => Math.abs((afterMs ?? Infinity) - Number(firstFrame)) <= ROUNDING_MS,
  );
  return {
    processing_ms: validStage(first?.processingMs ?? null, waitMs),
    first_byte_ms: validStage(first?.firstByteMs ?? null, waitMs),
  };
}

function outcomeOf(
  turn: RecordedTurn,
  answerMs: number | null,
): { outcome: Outcome; reason: string } {
  if (turn.trigger === "silence") {
    return { outcome: "untimed", reason: "The caller stayed silent, so no wait began." };
  }
  if (answerMs !== null) {
    return { outcome: "answered", reason: "The answer's audio reached the client." };
  }
  if (typeof turn.firstSound === "number") {
    const reason =
      "Sound reached the client, and the run does not show when or whether an answer did.";
    return { outcome: "unverified", reason };
  }
  if (turn.firstSound === "never" && turn.interruptions) {
    return { outcome: "abandoned", reason: "Playback was interrupted before any sound came." };
  }
  const soundless = turn.firstSound === "never" && audioOf(turn) !== "unknown";
  return { outcome: soundless ? "unanswered" : "unverified", reason: describeAudio(turn) };
}
