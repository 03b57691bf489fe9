import { type Delivery, isFault, type MessageVerdict } from "../model/verdict.js";
import { type Ruling, seconds } from "../rules/delivery.js";
import { fits, type Portion, type Received, sum } from "./layout.js";
import { type Pair, wasWatched } from "./pairing.js";
import type { CallerRuling } from "./view.js";

/** Less than a syllable: losing this much is no finding. */
const NEGLIGIBLE_MS = 100;

/** What the caller's side shows of one message. */
export interface Sighting {
  readonly message: MessageVerdict;
  /** Whether any of its speech arrived; null where that cannot be told. */
  readonly arrived: boolean | null;
  /** Whether any of it played; null where that cannot be told. */
  readonly sounded: boolean | null;
  /** When it began to; null if it did not, or if it cannot be told from the message before. */
  readonly soundedMs: number | null;
  /** Null leaves the spans' ruling to stand. */
  readonly ruling: CallerRuling | null;
}

/**
 * `calibrated` says that some message of the call was exactly as long as its bytes. Until one is,
 * audio that seems short may only have been reported at the wrong sample rate.
 */
export function sight(pair: Pair, portion: Portion, calibrated: boolean): Sighting[] {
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

  const rule = (): Ruling | null => {
    if (allPlayed) return { delivery: "played", reason: "The caller's side played all of it." };
    if (speech.some(({ cut }) => cut)) return alone ? ruleOnCut(pair) : null;
    if (silent) return whole || watched ? ruleOnSilence(speech) : null;
    return alone ? ruleOnShortfall(unplayedMs - surplusMs) : null;
  };
  const ruling = pair.reports.every(({ complete }) => complete) ? rule() : null;
  const knownSilent = silent && (whole || watched);
  const knownAbsent = speech.length === 0 && watched;
  return messages.map((message, position) => ({
    message,
    arrived: whole || alone || knownAbsent ? speech.length > 0 : null,
    sounded: allPlayed || alone || knownSilent ? !silent : null,
    soundedMs: position === 0 && (allPlayed || alone) ? soundedMs : null,
    ruling:
      ruling && mayOverrule(message.delivery, ruling.delivery)
        ? { ...ruling, endedBeforeReply: allPlayed ? endedBeforeReply(pair, speech) : null }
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

function ruleOnCut({ reports }: Pair): Ruling {
  return reports.some(({ interruptions }) => interruptions > 0)
    ? { delivery: "interrupted", reason: "An interruption stopped it at the caller's side." }
    : { delivery: "caller_left", reason: "The call ended before it had finished playing." };
}

function ruleOnSilence(speech: readonly Received[]): Ruling {
  const reason =
    speech.length === 0
      ? "It was sent, and none of its speech reached the caller's side."
      : "It reached the caller's side, and none of its speech played.";
  return { delivery: "zero_playback", reason };
}

function ruleOnShortfall(missingMs: number): Ruling {
  return {
    delivery: "partial",
    reason: `All of it was sent, and ${seconds(missingMs)} never played at the caller's side.`,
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
