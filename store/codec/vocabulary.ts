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
  `conversation_id trace_id id at_ms call_id confirmation_turn turn_id message_id tool delivery
   reason resolution resolved_at_ms accepted_undelivered tool_outcome claims claim_reasons
   tts_provider sources conflicts`,
  "audio_in_turn delivered_before_yes",
  "conversation_id trace_id id at_ms kind detail provider error_type",
  "conversation_id trace_id id at_ms kind name",
  `id conversation_id trace_id call_id agent synthetic at_ms turn role delivery reason tts_provider
   accepted_undelivered tool resolution tool_outcome`,
  "kind id origin atMs stage provider errorType",
  "kind id origin atMs source",
  `kind id origin atMs trusted session sequence complete clientBuild bytesPerSecond inputStartedMs
   inputEndedMs nextInputStartedMs endedMs firstMarkerMs firstAudioMs firstAudibleMs underruns
   overlaps interruptions segments stretches`,
  "receivedMs playedMs audible soundedMs finishedMs cut",
  "startedMs endedMs",
  "complete received_ms played_ms underruns overlaps interruptions client_build stretches",
  "started_at_ms ended_at_ms",
].map(split);

const NAMES = split(`
  root turn synthesis transmission input barge-in suppressed-input failure question reply heartbeat
  speech dtmf silence greeting hit miss streamed accepted ignored hook events logs wording
  succeeded failed not_run unknown filler answer confirmation no_first_audio zero_playback partial
  interrupted caller_left sent played unverified answered unanswered abandoned untimed server caller
  confirmed declined none accept reject hold barge_in suppressed_input silence_timeout
  call caller-report question_pending recognition playback channel en en-US browser_audio
  twilio_media_streams deepgram cartesia azure
`);

const SENTENCES = [
  "All of it was sent.",
  "All of it was sent, and the caller barged in while its audio was still active.",
  "An answer was sent.",
  "No input was waiting on it.",
  "Its answer had no audio.",
  "Nothing from the caller's side shows what it received.",
  "Nothing shows that the whole question played.",
  "The caller cut in before the question ended.",
  "The question's audio was missing, in whole or in part.",
  "The caller's side played all of it.",
  "The caller's side recorded audio in this turn.",
  "An answer played at the caller's side.",
  "The whole question played before the caller began to reply.",
];

export const WORDS: readonly string[] = [...NAMES, ...SENTENCES];
