// Names that Rasa 3.21.0 writes and deadair never reads. Simulated calls carry them, so that they
// weigh what real ones do.

export const UNREAD_ATTRIBUTE = {
  asrModel: "voice.asr.model",
  asrLanguage: "voice.asr.language",
  partialTranscripts: "partial_transcript.count",
  chunks: "audio.chunk.count",
  reconnect: "voice.connect.reconnect",
  bargeInReason: "voice.barge_in.reason",
  fillerName: "voice.filler.response_name",
} as const;

export const UNREAD_EVENT = {
  callStarted: "voice.call_started",
  callEnded: "voice.call_ended",
  ttsRequest: "voice.tts_request",
  ttsComplete: "voice.tts_complete",
  playbackFinished: "voice.playback_finished",
  bargeInAttempted: "voice.barge_in_attempted",
  dtmfStarted: "voice.dtmf_started",
  dtmfDigit: "voice.dtmf_digit",
  silenceDetected: "voice.silence_detected",
} as const;
