/**
 * Why a verdict is what it is: a code and its figures, put into words only when it is shown. A
 * recorded run's reasons are sentences, as are those that older stores hold.
 */
export type Reason = string | CodedReason | readonly ["and", Reason, Reason];

type Wording = typeof WORDING;

// Stores hold these codes, so a code keeps its name and the order of its figures for good.
type CodedReason = {
  [Code in keyof Wording]: readonly [Code, ...Parameters<Wording[Code]>];
}[keyof Wording];

export type CutBy = "barge-in" | "hang-up";

export const seconds = (durationMs: number): string => `${(durationMs / 1000).toFixed(1)} s`;

const progress = (sentBytes: number | null): string =>
  sentBytes === null ? "its first chunk" : `${sentBytes} bytes`;

const unexcused = (by: CutBy | null, afterMs: number): string =>
  by ? `the caller waited ${seconds(afterMs)} before the ${by}` : "no barge-in came first";

const DELIVERY = {
  all_sent: () => "All of it was sent.",
  talked_over: () =>
    "All of it was sent, and the caller barged in while its audio was still active.",
  cut: (by: CutBy, intoMs: number, sentBytes: number | null) => {
    const sent = sentBytes === null ? "with some of it sent" : `with ${sentBytes} bytes sent`;
    const how = sentBytes === 0 ? "before any of its speech was sent" : sent;
    const when = intoMs < 0 ? "before it began" : `${seconds(intoMs)} into it, ${how}`;
    return `The caller ${by === "barge-in" ? "barged in" : "hung up"} ${when}.`;
  },
  fallback_silence: () => "Synthesis failed, and fallback silence was sent in place of speech.",
  output_off: () => "The agent's audio output was off, so no speech was made.",
  made_not_sent: (bytes: number | null, by: CutBy | null, afterMs: number) =>
    `The provider returned ${bytes === null ? "speech" : `${bytes} bytes`}, none was sent, and ${unexcused(by, afterMs)}.`,
  failed_silent: (errorType: string, tookMs: number, by: CutBy | null, afterMs: number) =>
    `The provider failed (${errorType}) after ${seconds(tookMs)} with nothing sent, and ${unexcused(by, afterMs)}.`,
  none_made: (tookMs: number, by: CutBy | null, afterMs: number) =>
    `The provider returned 0 bytes in ${seconds(tookMs)}, and ${unexcused(by, afterMs)}.`,
  too_few_bytes: (bytes: number) => `The provider returned ${bytes} bytes, too few to hold a word.`,
  failed_midway: (errorType: string, sentBytes: number | null) =>
    `It failed (${errorType}) after ${progress(sentBytes)}${sentBytes === null ? "" : ", and the caller did not cut in"}.`,
  failed_at_once: (errorType: string) => `It failed (${errorType}) before its first chunk.`,
  stopped_short: (sentBytes: number | null) =>
    `It stopped short after ${progress(sentBytes)}, and the caller did not cut in.`,
  sent_unknown: () => "No span says how much of its audio was sent.",
  made_unknown: () => "Nothing was sent, but no span says whether there was any speech to send.",
  sent_not_made: (sentBytes: number | null) =>
    `The spans conflict: ${sentBytes ?? "some"} bytes were sent, and the provider returned none.`,
  spans_differ: () => "Two of its spans have one id and different content.",
  log_agrees: () => "The agent also logged that it had no audio.",
  log_differs: () => "The spans show audio sent, and the agent logged that there was none.",
};

const PLAYBACK = {
  all_played: () => "The caller's side played all of it.",
  playback_interrupted: () => "An interruption stopped it at the caller's side.",
  playback_ended: () => "The call ended before it had finished playing.",
  none_arrived: () => "It was sent, and none of its speech reached the caller's side.",
  none_played: () => "It reached the caller's side, and none of its speech played.",
  part_played: (missingMs: number) =>
    `All of it was sent, and ${seconds(missingMs)} never played at the caller's side.`,
};

const OUTCOME = {
  no_input: () => "No input was waiting on it.",
  answer_sent: () => "An answer was sent.",
  answer_silent: () => "Its answer had no audio.",
  answer_unknown: () => "The spans do not show whether its answer had audio.",
  cut_before_answer: (by: CutBy) => `A ${by} came before any answer.`,
  no_answer: () => "It ended with no answer to send.",
  answer_played: () => "An answer played at the caller's side.",
  answer_unreported: () => "The report does not show whether its answer played.",
  answer_unplayed: () => "Its answer was sent, and none of it played.",
  cut_before_playback: () => "The caller cut in before its answer played.",
};

const CONFIRMATION = {
  no_message: () => "No speech span in its turn can be the question.",
  no_turn: () => "The turn that asked it never arrived.",
  no_exchange: () => "The tool ran, and no turn before the caller's input can have asked.",
  two_breaths: () =>
    "It may be a reply to the first part of a yes, as the message before it was delivered.",
  no_question: () => "The agent took a yes, and no report of its question arrived.",
  reply_before_question: () => "The caller's reply ended before the question began.",
  maybe_yes_first: () => "The input that was taken as the yes may have come before the question.",
  turn_missing: () =>
    "A turn between the question and the yes is missing, in whole or in part, and may have asked again.",
  replied_between: () =>
    "The caller spoke again before the yes and got a reply, which may have repeated the question.",
  silent_between: () =>
    "A later message before the yes may have asked again, and is not known to have had audio.",
  silent_before: () =>
    "An earlier message of its turn may have been the question, and is not known to have had audio.",
  asked_in_tool: () =>
    "The tool spoke and took input while it ran, so the question may be a message with another delivery.",
  other_turn_silent: () =>
    "By the time of its report another turn may have asked, which is not known to have had audio.",
  asked_after_speech: () =>
    "It ended before the request was reported, so the question may be a later or a lost message.",
  guard_refused: () => "The guard refused the yes, so the tool did not run.",
  sources_differ: (subject: string, accounts: string) =>
    `The sources disagree about ${subject}: ${accounts}.`,
  log_and_spans_differ: () => "The log and the spans disagree about its audio.",
  caller_got_none: () => "The caller's side recorded no audio in this turn.",
  caller_got_audio: () => "The caller's side recorded audio in this turn.",
  turn_sent_none: () => "None of the turn's messages sent any speech.",
  caller_unreported: () => "Nothing from the caller's side shows what it received.",
  question_missing: () => "The question's audio was missing, in whole or in part.",
  question_cut: () => "The caller cut in before the question ended.",
  reply_first: () => "The caller began to reply before the question ended.",
  question_unplayed: () => "Nothing shows that the whole question played.",
  question_first: () => "The whole question played before the caller began to reply.",
  no_reply_known: () => "The whole question played, and no reply is known to follow it.",
};

const UNBOUND = {
  fits_no_call: () => "It matches no one call of its conversation.",
  other_zone: (aheadMinutes: number) =>
    `It misses a call of its conversation by ${Math.abs(aheadMinutes) / 60} h, being that much ${aheadMinutes > 0 ? "later" : "earlier"}. If the log is in local time, give its zone with --log-zone.`,
  no_time: () => "It has no time, and nothing else shows where it belongs.",
  no_question_waiting: () => "No question was waiting for this reply.",
  no_message_ended: () => "No message ended when it was logged.",
  untrusted_report: () =>
    "It came from a browser, and a trusted sender reported on the same conversation.",
  rival_report: () => "Another report with other figures claims the same turn.",
  fits_no_turn: () => "Its audio matches no turn of its call.",
  unticketed_report: () =>
    "A browser reported that audio was missing, and had no ticket for the conversation.",
};

const WORDING = { ...DELIVERY, ...PLAYBACK, ...OUTCOME, ...CONFIRMATION, ...UNBOUND };

export const REASON_CODES: readonly string[] = ["and", ...Object.keys(WORDING)];

export function and(first: Reason, second: Reason): Reason {
  return ["and", first, second];
}

export function inWords(reason: Reason): string {
  if (typeof reason === "string") return reason;
  if (reason[0] === "and") return `${inWords(reason[1])} ${inWords(reason[2])}`;
  const [code, ...figures] = reason;
  return (WORDING[code] as (...figures: unknown[]) => string)(...figures);
}

/** The same value with each of its reasons as a sentence, which is how the world is given it. */
export type Worded<Value> =
  Value extends Exclude<Reason, string>
    ? string
    : Value extends object
      ? { readonly [Key in keyof Value]: Worded<Value[Key]> }
      : Value;
