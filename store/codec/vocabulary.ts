// The strings that a blob can name by number. Blobs refer to these by position, so they are copies
// on purpose. Any other string is stored exactly, only less compactly.

function split(text: string): string[] {
  return text.trim().split(/\s+/);
}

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

/** The commonest come first, since only the first 128 words of all take a single byte. */
const SINCE_FORMAT_2 = split(`
  rasa livekit work model tool hang-up and all_sent talked_over cut no_input answer_sent
  answer_silent cut_before_answer no_answer all_played answer_played caller_unreported
  caller_got_audio question_unplayed question_missing question_cut question_first turn_sent_none
  fallback_silence made_not_sent failed_silent none_made failed_midway failed_at_once stopped_short
  sent_unknown made_unknown sent_not_made spans_differ log_agrees log_differs playback_interrupted
  playback_ended none_arrived none_played part_played answer_unknown answer_unreported
  answer_unplayed cut_before_playback no_message no_turn no_exchange two_breaths sources_differ
  log_and_spans_differ caller_got_none reply_first no_reply_known fits_no_call no_time
  no_question_waiting no_message_ended untrusted_report rival_report fits_no_turn
  unticketed_report
  too_few_bytes no_question reply_before_question maybe_yes_first turn_missing replied_between
  silent_between other_turn_silent asked_after_speech other_zone
  guard_refused allowed refused would_refuse failed_open output_off
  pipecat no_agent_file
  environment production staging
  silent_before asked_in_tool
`);

/** V8 keeps one copy of each key and literal, and compares two of those by address alone. */
function asKey(word: string): string {
  return Object.keys({ [word]: null })[0] as string;
}

export const WORDS: readonly string[] = [...NAMES, ...SENTENCES, ...SINCE_FORMAT_2].map(asKey);
