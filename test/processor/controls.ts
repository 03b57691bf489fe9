import type { BargeIn, Turn } from "../../processor/model/evidence.js";
import type { ReportedDelivery } from "../../processor/playback/delivery.js";
import { audioInTurn, deliveredBeforeYes } from "../../processor/rules/claims.js";
import { CallScript, confirmedCall, type Said } from "../support/call.js";

/**
 * One condition of the delivery and claim rules. `run` builds the same case with the condition true
 * or false and nothing else changed, so the condition alone decides between the two results.
 */
export interface Control {
  condition: string;
  control: string;
  /** Whether Rasa is known to reach the state in which the condition is true. */
  reachable: boolean;
  run: (holds: boolean) => unknown;
  whenTrue: unknown;
  whenFalse: unknown;
}

const asked = (call: CallScript) => call.judge().confirmations[0];
const delivery = (call: CallScript) => asked(call)?.delivery;
const question = (said: Said) => delivery(confirmedCall(said));
const SILENT = { sent: 0 };
const ERROR = { errorType: "TTSError" };

/** A question from 6 s to `end`, in a turn with no reply. */
const lastTurn = (said: Said, turn: Partial<Turn> = {}, end = 7000, turnEnd = end + 10) =>
  new CallScript().greeting().input(5000).turn(5020, turnEnd, turn).ask(5990).say(6000, end, said);

const talkedOver = (at: number, bargeIn: Partial<BargeIn> = {}) =>
  delivery(confirmedCall().bargeIn(at, bargeIn));

const messagesOf = (call: CallScript) => call.judge().turns[1]?.messages ?? [];

const beforeYes = (reported: Pick<ReportedDelivery, "delivery" | "endedBeforeReply">) =>
  deliveredBeforeYes(reported.delivery, reported.endedBeforeReply).claim;

const control = (
  condition: string,
  text: string,
  run: Control["run"],
  [whenTrue, whenFalse]: [unknown, unknown],
  reachable = true,
): Control => ({ condition, control: text, run, whenTrue, whenFalse, reachable });

export const CONTROLS: Control[] = [
  control(
    "The audio is fallback silence",
    "8,000 bytes sent, with and without the mark",
    (holds) => question({ synthesis: { fallback: holds } }),
    ["no_first_audio", "sent"],
    false,
  ),
  control(
    "The sent count is missing",
    "The same spans, with and without it",
    (holds) => question({ generated: 0, sent: holds ? null : 0 }),
    ["unverified", "no_first_audio"],
    false,
  ),
  control(
    "Sending failed with no count",
    "With and without an error",
    (holds) => question({ sent: null, transmission: holds ? ERROR : {} }),
    ["no_first_audio", "unverified"],
    false,
  ),
  control(
    "That failure came after a first chunk",
    "With and without one",
    (holds) => question({ sent: null, firstSent: holds ? 6200 : null, transmission: ERROR }),
    ["partial", "no_first_audio"],
    false,
  ),
  control(
    "The caller cut in on that failure",
    "With and without a barge-in",
    (holds) =>
      delivery(confirmedCall({ sent: null, transmission: ERROR }).bargeIn(holds ? 6500 : 5500)),
    ["unverified", "no_first_audio"],
    false,
  ),
  control(
    "The sending span is missing",
    "Speech made, alone and in its pair",
    (holds) => question({ transmission: holds ? false : {} }),
    ["unverified", "sent"],
  ),
  control(
    "Nothing was made, so no sending span is needed",
    "A synthesis alone; zero bytes or some",
    (holds) => question({ generated: holds ? 0 : 8000, transmission: false }),
    ["no_first_audio", "unverified"],
  ),
  control(
    "Too little was made to hold a word",
    "1,999 bytes made and sent, or 2,000",
    (holds) => question({ sent: holds ? 1999 : 2000 }),
    ["no_first_audio", "sent"],
  ),
  control(
    "No more than that little was sent",
    "44 bytes made; 44 or 8,000 sent",
    (holds) => question({ generated: 44, sent: holds ? 44 : 8000 }),
    ["no_first_audio", "sent"],
    false,
  ),
  control(
    "The few bytes sent were all that there was",
    "No synthesis span; finished or failed",
    (holds) => question({ sent: 44, synthesis: false, transmission: holds ? {} : ERROR }),
    ["no_first_audio", "partial"],
  ),
  control(
    "Sending those few bytes was not cancelled",
    "No synthesis span; without and with the mark",
    (holds) => question({ sent: 44, synthesis: false, transmission: { stopped: !holds } }),
    ["no_first_audio", "partial"],
  ),
  control(
    "Cutting in excuses the few bytes",
    "3 s into the message, or 1 ms later",
    (holds) => delivery(lastTurn({ sent: 44 }, {}, 12_000).bargeIn(holds ? 9000 : 9001)),
    ["interrupted", "no_first_audio"],
  ),
  control(
    "Nothing was sent",
    "8,000 bytes made; none or all sent",
    (holds) => question({ generated: 8000, sent: holds ? 0 : 8000 }),
    ["zero_playback", "sent"],
  ),
  control(
    "Speech was produced",
    "Nothing sent; 8,000 bytes or none made",
    (holds) => question({ generated: holds ? 8000 : 0, sent: 0 }),
    ["zero_playback", "no_first_audio"],
  ),
  control(
    "The provider failed before any audio",
    "Nothing sent and no synthesis span; with and without an error",
    (holds) => question({ sent: 0, synthesis: false, transmission: holds ? ERROR : {} }),
    ["no_first_audio", "unverified"],
  ),
  control(
    "Zero bytes were measured",
    "Nothing sent; the provider's count zero or missing",
    (holds) => question({ sent: 0, generated: holds ? 0 : null }),
    ["no_first_audio", "unverified"],
  ),
  control(
    "More was sent than none made",
    "Bytes sent; the provider's count zero or missing",
    (holds) => question({ generated: holds ? 0 : null }),
    ["unverified", "sent"],
    false,
  ),
  control(
    "Sending failed after some audio",
    "All bytes sent; with and without an error",
    (holds) => question({ transmission: holds ? ERROR : {} }),
    ["partial", "sent"],
  ),
  control(
    "Synthesis failed after some audio",
    "All bytes sent; with and without an error",
    (holds) => question({ synthesis: holds ? ERROR : {} }),
    ["partial", "sent"],
    false,
  ),
  control(
    "Less was sent than made",
    "One byte short, or none",
    (holds) => question({ generated: holds ? 8001 : 8000 }),
    ["partial", "sent"],
  ),
  control(
    "Sending was cancelled",
    "All bytes sent; with and without the mark",
    (holds) => question({ transmission: { stopped: holds } }),
    ["partial", "sent"],
  ),
  control(
    "The barge-in was accepted",
    "In a silent message; accepted or ignored",
    (holds) =>
      delivery(confirmedCall(SILENT).bargeIn(6500, { decision: holds ? "accepted" : "ignored" })),
    ["interrupted", "no_first_audio"],
  ),
  control(
    "It came once the message had begun",
    "At its start, or 1 ms before",
    (holds) => delivery(confirmedCall(SILENT).bargeIn(holds ? 6000 : 5999)),
    ["interrupted", "no_first_audio"],
  ),
  control(
    "It came before the zero was measured",
    "At the message's end, or 1 ms after",
    (holds) => delivery(confirmedCall(SILENT).bargeIn(holds ? 7000 : 7001)),
    ["interrupted", "no_first_audio"],
  ),
  control(
    "It came within the tolerance",
    "3 s into a silent message, or 1 ms later",
    (holds) => delivery(lastTurn(SILENT, {}, 12_000).bargeIn(holds ? 9000 : 9001)),
    ["interrupted", "no_first_audio"],
  ),
  control(
    "Audio had been sent, so no tolerance applies",
    "A barge-in 5 s in; with and without audio",
    (holds) =>
      delivery(lastTurn({ generated: 8000, sent: holds ? 10 : 0 }, {}, 12_000).bargeIn(11_000)),
    ["interrupted", "zero_playback"],
  ),
  control(
    "The turn was cancelled",
    "Nothing sent; with and without the mark",
    (holds) => delivery(lastTurn({ generated: 8000, sent: 0 }, { cancelled: holds })),
    ["caller_left", "zero_playback"],
  ),
  control(
    "The message ended with the cancelled turn",
    "100 ms before it, or 101 ms",
    (holds) => delivery(lastTurn(SILENT, { cancelled: true }, 7000, holds ? 7100 : 7101)),
    ["caller_left", "no_first_audio"],
  ),
  control(
    "The root shows a hang-up in the message",
    "At its end, or 1 ms after",
    (holds) => delivery(lastTurn(SILENT).root(9000, { disconnect: holds ? 7000 : 7001 })),
    ["caller_left", "no_first_audio"],
  ),
  control(
    "The hang-up came within the tolerance",
    "3 s into a silent message, or 1 ms later",
    (holds) => delivery(lastTurn(SILENT, { cancelled: true }, 12_000, holds ? 9000 : 9001)),
    ["caller_left", "no_first_audio"],
  ),
  control(
    "The barge-in came before the hang-up",
    "With it, or 1 ms after",
    (holds) =>
      delivery(
        lastTurn({})
          .root(9000, { disconnect: 6500 })
          .bargeIn(holds ? 6500 : 6501),
      ),
    ["interrupted", "caller_left"],
  ),
  control(
    "A later barge-in met active audio",
    "After all was sent; active or not",
    (holds) => talkedOver(8000, { audioWasActive: holds }),
    ["interrupted", "sent"],
  ),
  control(
    "That barge-in was accepted",
    "After all was sent; accepted or ignored",
    (holds) => talkedOver(8000, { decision: holds ? "accepted" : "ignored" }),
    ["interrupted", "sent"],
  ),
  control(
    "It came before the next turn",
    "At that turn's start, or 1 ms after",
    (holds) => talkedOver(holds ? 11_020 : 11_021),
    ["interrupted", "sent"],
  ),
  control(
    "It came before a lost turn's speech",
    "At that speech's start, or 1 ms after",
    (holds) =>
      delivery(
        lastTurn({})
          .input(9000)
          .lostTurn()
          .say(10_000, 11_000)
          .bargeIn(holds ? 10_000 : 10_001),
      ),
    ["interrupted", "sent"],
  ),
  control(
    "The message was the turn's last",
    "With and without another after it",
    (holds) => {
      const call = lastTurn({}, {}, 7000, 9000).bargeIn(10_000);
      return messagesOf(holds ? call : call.say(8000, 8900))[0]?.delivery;
    },
    ["interrupted", "sent"],
  ),
  control(
    "The log contradicts the spans",
    "Audio sent; with and without a missing-audio line",
    (holds) => delivery(holds ? confirmedCall().logMissingAudio(7000) : confirmedCall()),
    ["unverified", "sent"],
    false,
  ),
  control(
    "`audio_in_turn`: the caller's side got audio",
    "Reported some, or no report",
    (holds) => audioInTurn(messagesOf(confirmedCall()), holds || null).claim,
    ["accept", "hold"],
  ),
  control(
    "`audio_in_turn`: the caller's side got none",
    "Reported none, or no report",
    (holds) => audioInTurn(messagesOf(confirmedCall()), holds ? false : null).claim,
    ["reject", "hold"],
  ),
  control(
    "`audio_in_turn`: no message sent speech",
    "A silent question, after a silent or a sent message",
    (holds) =>
      asked(confirmedCall(SILENT).say(5100, 5900, holds ? SILENT : {}))?.claims.audio_in_turn,
    ["reject", "hold"],
  ),
  control(
    "`audio_in_turn`: the bytes were fallback silence",
    "With and without the mark",
    (holds) => asked(confirmedCall({ synthesis: { fallback: holds } }))?.claims.audio_in_turn,
    ["reject", "hold"],
    false,
  ),
  control(
    "`audio_in_turn`: the zero was measured",
    "The sent count zero or missing",
    (holds) => asked(confirmedCall({ sent: holds ? 0 : null }))?.claims.audio_in_turn,
    ["reject", "hold"],
  ),
  control(
    "`audio_in_turn`: the turn has messages",
    "A silent one, or no speech spans",
    (holds) =>
      asked(confirmedCall(holds ? SILENT : { synthesis: false, transmission: false }))?.claims
        .audio_in_turn,
    ["reject", "hold"],
  ),
  control(
    "`delivered_before_yes`: the question is a finding",
    "Cut short, or sent",
    (holds) =>
      asked(confirmedCall({ generated: holds ? 9000 : 8000 }))?.claims.delivered_before_yes,
    ["reject", "hold"],
  ),
  control(
    "`delivered_before_yes`: it was interrupted",
    "Interrupted, or sent",
    (holds) => beforeYes({ delivery: holds ? "interrupted" : "sent", endedBeforeReply: null }),
    ["reject", "hold"],
  ),
  control(
    "`delivered_before_yes`: the caller left",
    "Hung up on, or sent",
    (holds) => beforeYes({ delivery: holds ? "caller_left" : "sent", endedBeforeReply: null }),
    ["reject", "hold"],
  ),
  control(
    "`delivered_before_yes`: the reply began first",
    "1 ms before the question was all sent, or as it was",
    (holds) =>
      asked(
        lastTurn({})
          .input(8000, { began: holds ? 6999 : 7000 })
          .turn(8020, 9000)
          .reply(8500),
      )?.claims.delivered_before_yes,
    ["reject", "hold"],
  ),
  control(
    "`delivered_before_yes`: it played",
    "Ended before the reply; played or only sent",
    (holds) => beforeYes({ delivery: holds ? "played" : "sent", endedBeforeReply: true }),
    ["accept", "hold"],
  ),
  control(
    "`delivered_before_yes`: it ended first",
    "Played; the order known or not",
    (holds) => beforeYes({ delivery: "played", endedBeforeReply: holds || null }),
    ["accept", "hold"],
  ),
  control(
    "Pages: the reply was a yes",
    "To a silent question; yes or no",
    (holds) => asked(lastTurn(SILENT).reply(9000, { confirmed: holds }))?.accepted_undelivered,
    [true, false],
  ),
  control(
    "Pages: the question is a finding",
    "A yes; cut short or sent",
    (holds) => asked(confirmedCall({ generated: holds ? 9000 : 8000 }))?.accepted_undelivered,
    [true, false],
  ),
  control(
    "Pages: it was interrupted before any speech",
    "A yes; no bytes or some sent",
    (holds) => asked(confirmedCall({ sent: holds ? 0 : 10 }).bargeIn(6500))?.accepted_undelivered,
    [true, false],
  ),
  control(
    "Pages: the yes ended before the question began",
    "1 ms before its first audio, or at it",
    (holds) =>
      asked(
        lastTurn({})
          .input(holds ? 6199 : 6200)
          .turn(7020, 9000)
          .reply(7500),
      )?.accepted_undelivered,
    [true, false],
  ),
  control(
    "Pages: no turn is missing before the yes",
    "A silent question; the yes in turn 3, or turn 4",
    (holds) =>
      asked(
        lastTurn(SILENT)
          .input(11_000)
          .turn(11_020, 13_000, { index: holds ? 3 : 4 })
          .reply(11_500),
      )?.accepted_undelivered,
    [true, false],
  ),
  control(
    "Pages: the caller got no reply before the yes",
    "A silent question; a silence prompt between, or a reply",
    (holds) => {
      const call = lastTurn(SILENT).input(9000, { via: holds ? "silence" : "speech" });
      call.turn(9020, 10_000).say(9500, 9990).input(15_000).turn(15_020, 17_000);
      return asked(call.reply(15_500))?.accepted_undelivered;
    },
    [true, false],
  ),
  control(
    "Pages: the empty question was interrupted",
    "A yes; interrupted or unverified",
    (holds) => {
      const call = confirmedCall({ sent: 0, synthesis: false });
      return asked(holds ? call.bargeIn(6500) : call)?.accepted_undelivered;
    },
    [true, false],
  ),
];
