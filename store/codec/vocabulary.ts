// What format 1 can name in one byte. Stored blobs refer to these lists by position, so they are
// copies on purpose: they must not follow the types as those change. Anything that is missing here
// is still stored exactly, only less compactly.

function split(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** The keys of common objects, in the order in which those objects have them. */
export const SHAPES: readonly (readonly string[])[] = [
  "conversationId traceId callId agent serviceVersion frameworkVersion voice synthetic",
  "kind id origin atMs",
  "kind id origin atMs endMs disconnectMs channel asrProvider ttsProvider language",
  "kind id origin atMs endMs index processingMs reportedWaitMs cancelled fillersAtMs",
  `kind id origin atMs endMs parentId bytes firstByteMs fallback errorType cache provider model
   language`,
  "kind id origin atMs endMs parentId bytes firstSentAtMs stopped errorType",
  "kind id origin atMs via beganAtMs",
  "kind id origin atMs decision audioWasActive",
  "kind id origin atMs source parentId tool",
  "kind id origin atMs source confirmed tool toolOutcome",
  "calls turns confirmations moments gaps unbound_events",
  `conversation_id trace_id id at_ms call_id agent synthetic service_version rasa_version voice
   ended_at_ms channel asr_provider language speech_failed`,
  `conversation_id trace_id id at_ms turn trigger vantage outcome reason first_audio_ms answer_ms
   invalid_waits abandoned_after_ms processing_ms first_byte_ms input_started_at_ms
   input_ended_at_ms ended_at_ms tts_provider tts_model language cache messages playback`,
  `id role delivery reason started_at_ms first_audio_at_ms ended_at_ms generated_bytes sent_bytes
   tts_provider cache error_type`,
].map(split);

export const WORDS: readonly string[] = split(`
  root turn synthesis transmission input barge-in suppressed-input failure question reply heartbeat
  speech dtmf silence greeting hit miss streamed accepted ignored hook events logs wording
  succeeded failed not_run unknown filler answer confirmation no_first_audio zero_playback partial
  interrupted caller_left sent played unverified answered unanswered abandoned untimed server caller
  confirmed declined none accept reject hold barge_in suppressed_input silence_timeout
`);
