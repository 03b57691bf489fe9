// Every name that deadair expects of Rasa, as read from the source of rasa-pro 3.21.0. A Rasa release
// that renames something needs an edit here alone.

import { type OriginKeys, SERVICE } from "../origins.js";

export const VOICE_SCOPE = "rasa.voice";

export const SPAN = {
  call: "voice call",
  turn: "handle turn",
  synthesize: "synthesize speech",
  play: "play audio",
  transcribe: "transcribe audio",
  bargeIn: "handle barge-in",
  dtmf: "handle dtmf",
  silence: "handle silence",
  connectAsr: "connect asr",
  connectTts: "connect tts",
  disconnectAsr: "disconnect asr",
  disconnectTts: "disconnect tts",
  channelMessage: "process channel message",
  composeEvent: "compose event",
  storeRecording: "store call recording",
} as const;

export const ATTRIBUTE = {
  conversationId: "rasa.conversation.id",
  callId: "voice.channel.call_id",
  channel: "voice.channel.name",
  locale: "voice.locale",
  asrProvider: "voice.asr.provider",
  ttsProvider: "voice.tts.provider",
  ttsModel: "voice.tts.model",
  ttsLanguage: "voice.tts.language",
  cacheHit: "voice.tts.cache_hit",
  audioSource: "voice.tts.audio_source",
  turnIndex: "voice.turn.index",
  processingMs: "voice.latency.rasa_processing_ms",
  userPerceivedMs: "voice.latency.user_perceived_ms",
  firstByteMs: "voice.latency.tts_first_byte_ms",
  interrupted: "voice.interrupted",
  bytes: "audio.bytes.total",
  audioWasActive: "voice.barge_in.audio_was_active",
  turnEventType: "voice.turn_event.type",
  errorType: "error.type",
} as const;

/** Present only with content capture on, and decoded only when there is wording to match. */
export const TEXT_ATTRIBUTE = {
  synthesized: "voice.tts.text",
  played: "voice.playback.text",
} as const;

export const SPAN_EVENT = {
  disconnect: "voice.disconnect",
  hangupRequested: "voice.hangup_requested",
  finalTranscript: "voice.final_transcript",
  asrError: "voice.asr_error",
  fillerSent: "voice.filler_sent",
  cacheHit: "voice.tts_cache_hit",
  firstAudio: "voice.tts_first_audio_generated",
  ttsError: "voice.tts_error",
  playbackStart: "voice.playback_start",
  playbackInterrupted: "voice.playback_interrupted",
  playbackCancelled: "voice.playback_cancelled",
  bargeInAccepted: "voice.barge_in_accepted",
  bargeInIgnored: "voice.barge_in_ignored",
  bargeInFailed: "voice.barge_in_failed",
  dtmfAccepted: "voice.dtmf_accepted",
  silenceAccepted: "voice.silence_accepted",
  turnEventEnqueued: "voice.turn_event_enqueued",
} as const;

export const FALLBACK_AUDIO_SOURCE = "fallback";
export const SUPPRESSED_INPUT_TYPE = "UserInputSuppressedInteractionEvent";

/** Its version comes from OTEL_RESOURCE_ATTRIBUTES. */
export const RESOURCE = { ...SERVICE, frameworkVersion: "rasa.version" } as const;

export const ORIGIN_KEYS: OriginKeys = {
  conversationId: ATTRIBUTE.conversationId,
  callId: ATTRIBUTE.callId,
  frameworkVersion: RESOURCE.frameworkVersion,
};

/** The CALM engine's own spans, which are in the scopes of its modules. */
export const CALM_SPAN = {
  /** Only Mantle writes `handle turn`. This is around the same part of a call. */
  turn: "MessageProcessor.handle_message",
  action: "MessageProcessor._run_action",
  mcpTool: /(^|\.)mcp_tool_executor\._execute_mcp_tool_call$/,
  /** These begin with the name of a class, which may be the project's own. */
  model: /\.(_?invoke_llm|_generate_llm_response)$/,
} as const;

export const CALM_ATTRIBUTE = {
  conversationId: "sender_id",
  action: "action_name",
  mcpTool: "tool_id",
  model: "llm_model",
} as const;

export const RESPONSE_PREFIX = "utter_";

/** CALM's own actions, which steer the dialogue or speak: `DEFAULT_ACTION_NAMES`. */
export const BUILT_IN_ACTIONS: ReadonlySet<string> = new Set(
  `agent_request_user_input back cancel_flow cancel_interrupted_flows clarify_flows clean_stack
  continue_interrupted_flow correct_flow_slot deactivate_loop default_ask_affirmation
  default_ask_rephrase default_capabilities default_fallback extract_slots handoff_metric hangup
  listen repeat_bot_messages reset_routing restart revert_fallback_events run_slot_rejections
  send_text send_text_update session_start trigger_chitchat trigger_search two_stage_fallback
  unlikely_intent`
    .split(/\s+/)
    .map((name) => `action_${name}`),
);

export const HOOK_FILE = "deadair_hook.py";
/** The first hook gave no version. */
export const HOOK_VERSION = 2;

export const TRACKER_EVENT = {
  user: "user",
  toolExecuted: "tool_executed",
  memorySet: "memory_set",
  action: "action",
  mcpToolExecuted: "mcp_tool_executed",
} as const;

/** In the metadata of an `action` event. */
export const ACTION_SUCCESS_KEY = "execution_success";

export const PENDING_CONFIRMATION_KEY = "system.pending_tool_confirmation";
/** The `metadata.source` of a tool that a reply resumed. */
export const RESUMED_TOOL_SOURCE = "tool_confirmation";

export const TOOL_STATUS = {
  awaitingConfirmation: "awaiting_confirmation",
  declined: "declined",
} as const;

/** A tool's own words for a failure that it returned rather than raised. */
export const FAILED_STATUSES: readonly unknown[] = ["blocked", "error", "failed"];

/** The resolver's result after a yes to the built-in `cancel`, which has no event of its own. */
export const CONFIRMED_CANCEL = {
  status: "cancelled",
  errorStart: "User confirmed cancel",
} as const;

/** The engine's own tool, which repeats the result of the one that it resumed. */
export const RESOLVE_TOOL = "resolve_tool_confirmation";

export const LOG_EVENT = {
  paused: "mantle.tool_confirmation.paused",
  confirmed: "mantle.tool_confirmation.confirmed",
  declined: "mantle.tool_confirmation.declined",
  audioMissing: "voice_channel.audio_missing",
} as const;
