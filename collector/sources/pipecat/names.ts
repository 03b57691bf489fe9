// Every name that deadair expects of Pipecat, as read from the source of pipecat-ai 1.15.0. A
// release that renames something needs an edit here and in otel-collector.yaml.

export const SERVICE_SCOPE = "pipecat";
export const TURN_SCOPE = "pipecat.turn";

export const SPAN = {
  conversation: "conversation",
  turn: "turn",
  recognition: "stt",
  model: "llm",
  synthesis: "tts",
} as const;

/** A speech-to-speech model's spans, such as `llm_response`. They are no drift, and show nothing. */
export const SPEECH_TO_SPEECH_SPAN = /^llm_\w+$/;

export const ATTRIBUTE = {
  /** On the conversation and its turns only, so it cannot file the spans that end before those. */
  conversationId: "conversation.id",
  turnNumber: "turn.number",
  turnInterrupted: "turn.was_interrupted",
  reportedWaitS: "turn.user_bot_latency_seconds",
  firstByteS: "metrics.ttfb",
  synthesisInterrupted: "tts.interrupted",
} as const;

// What agents/deadair_pipecat.py writes besides the hook spans that every framework has.

export const FILE_SPAN = {
  input: "caller input",
  turn: "agent turn",
  message: "agent message",
} as const;

export const FILE_ATTRIBUTE = {
  via: "deadair.input",
  voiceMs: "deadair.voice_ms",
  turnNumber: "deadair.turn_number",
  hasInput: "deadair.has_input",
  cutBy: "deadair.cut_by",
  filler: "deadair.filler",
  madeBytes: "deadair.made_bytes",
  sentBytes: "deadair.sent_bytes",
  firstByteMs: "deadair.first_byte_ms",
  firstSentMs: "deadair.first_sent_ms",
  stoppedShort: "deadair.stopped_short",
} as const;
