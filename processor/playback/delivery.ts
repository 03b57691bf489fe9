import { type Delivery, isFault, type MessageVerdict } from "../model/verdict.js";
import type { JudgedDelivery } from "../rules/delivery.js";
import { fits, type Portion, type Received, sum } from "./layout.js";
import { type Pair, wasWatched } from "./pairing.js";

/** Less than a syllable: losing this much is no finding. */
const NEGLIGIBLE_MS = 100;

export interface ReportedDelivery extends JudgedDelivery {
  /** Whether playback ended before the caller next began to speak; null if that is unknown. */
  readonly endedBeforeReply: boolean | null;
}

/** What the caller's side shows of one message. */
export interface ReportedMessage {
  readonly message: MessageVerdict;
  /** Whether any of its speech arrived; null where that cannot be told. */
  readonly arrived: boolean | null;
  /** Whether any of it played; null where that cannot be told. */
  readonly sounded: boolean | null;
  /** When it began to; null if it did not, or if it cannot be told from the message before. */
  readonly soundedMs: number | null;
  /** Null leaves the spans' delivery to stand. */
  readonly judged: ReportedDelivery | null;
}

/**
 * `calibrated` says that some message of the call was exactly as long as its bytes. Until one is,
 * audio that seems short may only have been reported at the wrong sample rate.
 */
export function reportedMessages(
  pair: Pair,
  portion: Portion,
  calibrated: boolean,
): ReportedMessage[] {
  const { messages, segments, surplusMs } = portion;
  const whole = fits(portion);
  const watched = messages.every((message) => wasWatched(pair, message));
  const short = watched && calibrated && messages.length === 1 && surplusMs < -NEGLIGIBLE_MS;
  const speech = segments.filter(({ audible }) => audible);
  const soundedMs = speech.find((segment) => segment.soundedMs !== null)?.soundedMs ?? null;
  const silent = soundedMs === null;
  const unplayedMs = sum(speech, ({ receivedMs, playedMs }) => receivedMs - playedMs);
  const allPlayed = whole && !silent && unplayedMs <= NEGLIGIBLE_MS;
  const alone = messages.length === 1 && (whole || short);

  const judge = (): JudgedDelivery | null => {
    if (allPlayed) return { delivery: "played", reason: ["all_played"] };
    if (speech.some(({ cut }) => cut)) return alone ? judgeCut(pair) : null;
    if (silent) return whole || watched ? judgeSilence(speech) : null;
    return alone ? judgeShortfall(unplayedMs - surplusMs) : null;
  };
  const judged = pair.reports.every(({ complete }) => complete) ? judge() : null;
  const knownSilent = silent && (whole || watched);
  const knownAbsent = speech.length === 0 && watched;
  return messages.map((message, position) => ({
    message,
    arrived: whole || alone || knownAbsent ? speech.length > 0 : null,
    sounded: allPlayed || alone || knownSilent ? !silent : null,
    soundedMs: position === 0 && (allPlayed || alone) ? soundedMs : null,
    judged:
      judged && mayOverrule(message.delivery, judged.delivery)
        ? { ...judged, endedBeforeReply: allPlayed ? endedBeforeReply(pair, speech) : null }
        : null,
  }));
}

/**
 * A report refines `sent`, and never clears what the spans found. It can also show that nothing had
 * played when the caller cut in, which makes their cutting in a result of the fault and no excuse.
 */
function mayOverrule(bySpans: Delivery, byCaller: Delivery): boolean {
  return bySpans === "sent" || (byCaller === "zero_playback" && !isFault(bySpans));
}

function judgeCut({ reports }: Pair): JudgedDelivery {
  return reports.some(({ interruptions }) => interruptions > 0)
    ? { delivery: "interrupted", reason: ["playback_interrupted"] }
    : { delivery: "caller_left", reason: ["playback_ended"] };
}

function judgeSilence(speech: readonly Received[]): JudgedDelivery {
  const reason: JudgedDelivery["reason"] = speech.length === 0 ? ["none_arrived"] : ["none_played"];
  return { delivery: "zero_playback", reason };
}

function judgeShortfall(missingMs: number): JudgedDelivery {
  return {
    delivery: "partial",
    reason: ["part_played", Math.round(missingMs)],
  };
}

function endedBeforeReply({ reply }: Pair, speech: readonly Received[]): boolean | null {
  const { report } = speech.at(-1) as Received;
  if (report.nextInputStartedMs === null) return null;
  const finishedMs = Math.max(...speech.map((segment) => segment.finishedMs ?? 0));
  if (finishedMs <= report.nextInputStartedMs) return true;
  // A sound over the question counts as the reply only if the agent took it for one.
  return reply?.sequence === report.sequence + 1 ? false : null;
}
