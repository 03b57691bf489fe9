import { z } from "zod";
import { LOG_EVENT } from "../rasa/names.js";

// Runs differ in what they record, so nearly every field may be absent or null. A field of the
// wrong type is an error: reading it as absent could turn a finding into a pass.

const text = z.string().nullish();
// Python writes these for a figure that it could not work out, and they reach here as text.
const NOT_FIGURES: readonly unknown[] = ["NaN", "Infinity", "-Infinity"];
const number = z
  .preprocess((value) => (NOT_FIGURES.includes(value) ? undefined : value), z.number().nullish())
  .optional();
const flag = z.boolean().nullish();

const endMarker = z.object({
  at_ms: number,
  rasa_processing_latency_ms: number,
  tts_first_byte_latency_ms: number,
  tts_complete_latency_ms: number,
});

// The test caller adds this, and `barged_in`.
const playback = z.object({
  complete: z.boolean(),
  played_s: z.number(),
  underruns: number,
  overlaps: number,
  first_audio_ms: number,
  answer_ms: number,
});

const observations = z.object({
  mode: text,
  speech_s: number,
  speech_off_epoch: number,
  eos_to_first_audio_ms: number,
  eos_to_first_audible_ms: number,
  bot_audio_s: number,
  interrupts: number,
  end_markers: z.array(endMarker).nullish(),
  heard: z.array(z.unknown()).nullish(),
  barged_in: flag,
  playback: playback.nullish(),
});

// Rasa's tutorials keep some of the same observations in the turn itself, and list confirmations in
// `audit`. Other runs use these names for other things, and nothing in them can clear a question.
const ifItFits = <Shape extends z.ZodType>(shape: Shape) => shape.optional().catch(undefined);

const turn = z
  .object({
    bot: z.array(text).nullish(),
    extra: observations.nullish(),
    heard: ifItFits(observations.shape.heard),
    end_markers: ifItFits(observations.shape.end_markers),
    latency: ifItFits(
      observations.pick({ eos_to_first_audio_ms: true, eos_to_first_audible_ms: true }),
    ),
  })
  .transform(({ bot, extra, latency, ...rest }) => {
    const observed: Observations = extra ?? { ...rest, ...latency };
    return { bot, extra: observed };
  });

const auditEntry = z.object({
  kind: ifItFits(text),
  tool: ifItFits(text),
  after_user_turn: ifItFits(number),
  arguments: ifItFits(z.object({ confirmed: flag })),
  state: ifItFits(z.object({ question: z.string() })),
});

// What a tool returns is its author's choice, so the status can be anything.
const toolCall = z.object({
  tool: text,
  after_user_turn: number,
  source: text,
  is_error: flag,
  result_status: z.unknown().optional(),
});

const conversation = z.object({
  id: text,
  conversation_id: text,
  passed: flag,
  turns: z.array(turn),
  tool_calls: z.array(toolCall).nullish(),
  audit: ifItFits(z.array(auditEntry)),
  metrics: z.object({ filler_messages: z.array(text).nullish() }).nullish(),
  log_event_details: z
    .object({ [LOG_EVENT.audioMissing]: z.array(z.record(z.string(), z.unknown())).nullish() })
    .nullish(),
});

export const resultsFile = z.object({
  build: text,
  channel: text,
  started_at: text,
  synthetic: flag,
  pricing: z.object({ rasa_pro_version: text }).nullish(),
  conversations: z.array(conversation),
});

export type ResultsFile = z.infer<typeof resultsFile>;
export type SavedConversation = z.infer<typeof conversation>;
export type SavedTurn = z.infer<typeof turn>;
export type Observations = z.infer<typeof observations>;
export type EndMarker = z.infer<typeof endMarker>;
