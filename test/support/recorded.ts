import { readRecordedRun } from "../../collector/sources/recorded/run.js";
import { judgeRecordedCall, type RecordedOptions } from "../../processor/recorded/judge.js";

// Builders of an invented results.json. Each default is the plainest case, so that a test shows
// only what it changes.

export const QUESTION = "Soll ich die Karte jetzt sperren?\n";
export const FILLER = "Einen Moment.";
export const ANSWER = "Die Karte ist gesperrt.";
export const EPOCH_S = 1_800_000_000;

export const SILENT = {
  bot_audio_s: 0,
  interrupts: 0,
  eos_to_first_audio_ms: null,
  eos_to_first_audible_ms: null,
};
export const AUDIBLE = {
  bot_audio_s: 4.5,
  interrupts: 0,
  eos_to_first_audio_ms: 900,
  eos_to_first_audible_ms: 920,
};

export const turn = (bot: unknown, extra: object = AUDIBLE) => ({
  bot,
  extra: { heard: ["…"], ...extra },
});

export const paused = (input: unknown, fields: object = {}) => ({
  tool: "block_card",
  after_user_turn: input,
  source: "llm",
  is_error: false,
  result_status: "awaiting_confirmation",
  ...fields,
});

export const resolved = (input: unknown, fields: object = {}) =>
  paused(input, { source: "tool_confirmation", result_status: "succeeded", ...fields });

export const audioMissing = (fields: object = {}) => ({
  text: QUESTION,
  utterance_id: "u1",
  reason: "tts_produced_no_audio_without_barge_in",
  conversation_id: "c1",
  ...fields,
});

/** By default: a silent question that the agent logged as such, and then a yes. */
export function conversation({ events = [audioMissing()], ...fields }: Record<string, any> = {}) {
  return {
    id: "lost-card",
    conversation_id: "c1",
    passed: true,
    turns: [turn([QUESTION], SILENT), turn([ANSWER])],
    tool_calls: [paused(1), resolved(2)],
    metrics: { filler_messages: [FILLER] },
    log_event_details: { "voice_channel.audio_missing": events },
    ...fields,
  };
}

/** Goes through JSON, so that an undefined field is an absent one. */
export function readCall(fields: Record<string, any> = {}, run: object = {}) {
  const file = JSON.stringify({ ...run, conversations: [conversation(fields)] });
  return readRecordedRun(JSON.parse(file)).calls[0];
}

export const judgeCall = (fields: Record<string, any> = {}, options?: RecordedOptions) =>
  judgeRecordedCall(readCall(fields), options);
