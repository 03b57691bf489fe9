import type { Reason } from "../model/reason.js";
import {
  type Claim,
  type ClaimName,
  type ConfirmationVerdict,
  type Delivery,
  isFault,
  type MessageVerdict,
} from "../model/verdict.js";
import { sentSpeech } from "./delivery.js";

export interface Decision {
  readonly claim: Claim;
  readonly reason: Reason;
}

/** Did the caller's side get audio in this turn? `callerGotAudio` is null unless it reported. */
export function audioInTurn(
  messages: readonly MessageVerdict[],
  callerGotAudio: boolean | null,
): Decision {
  if (callerGotAudio === false) {
    return { claim: "reject", reason: ["caller_got_none"] };
  }
  if (callerGotAudio) {
    return { claim: "accept", reason: ["caller_got_audio"] };
  }
  if (messages.length > 0 && messages.every((message) => sentSpeech(message) === false)) {
    return { claim: "reject", reason: ["turn_sent_none"] };
  }
  return { claim: "hold", reason: ["caller_unreported"] };
}

/** Did the whole question arrive before the reply? `endedFirst` is null where the order is unknown. */
export function deliveredBeforeYes(delivery: Delivery, endedFirst: boolean | null): Decision {
  if (isFault(delivery)) {
    return { claim: "reject", reason: ["question_missing"] };
  }
  if (delivery === "interrupted" || delivery === "caller_left") {
    return { claim: "reject", reason: ["question_cut"] };
  }
  if (endedFirst === false) {
    return { claim: "reject", reason: ["reply_first"] };
  }
  if (delivery !== "played") {
    return { claim: "hold", reason: ["question_unplayed"] };
  }
  return endedFirst
    ? { claim: "accept", reason: ["question_first"] }
    : { claim: "hold", reason: ["no_reply_known"] };
}

/** Whether the caller cannot have had this message. A yes to such a question is what pages. */
export function isUndelivered({
  delivery,
  sent_bytes,
}: Pick<MessageVerdict, "delivery" | "sent_bytes">): boolean {
  return isFault(delivery) || (delivery === "interrupted" && sent_bytes === 0);
}

const REPORT = "A complete playback report from the caller's side";

const TO_CHANGE_DELIVERY: Record<Delivery, string> = {
  no_first_audio:
    "Only evidence that the caller cut in as the question began, or that a later message asked it.",
  zero_playback:
    "Only evidence that the caller had already left, or that a later message asked it.",
  partial: "Only evidence that the caller cut in, or that a later message asked it.",
  interrupted: "Nothing for this question. One that is asked again is judged afresh.",
  caller_left: "Nothing: the call ended first.",
  sent: `${REPORT}, showing the question played to its end before the reply began.`,
  played: "A report from the caller's side of when the reply began.",
  turn_had_audio: `${REPORT} for this message, since the turn's audio may have been another's.`,
  unverified: "A record of the question's own audio, on which the sources agree.",
};

const TO_CHANGE_AUDIO: Record<Claim, string> = {
  accept: "Nothing: it was recorded at the caller's side.",
  reject: "A record from the caller's side of audio in this turn.",
  hold: `${REPORT} for this turn.`,
};

/** What further evidence would change each claim, in a sentence. */
export function evidenceToChange({
  delivery,
  claims,
}: Pick<ConfirmationVerdict, "delivery" | "claims">): Record<ClaimName, string> {
  const settled = claims.delivered_before_yes !== "hold" && ["sent", "played"].includes(delivery);
  return {
    audio_in_turn: TO_CHANGE_AUDIO[claims.audio_in_turn],
    delivered_before_yes: settled
      ? "Nothing: the order of the question and the reply was measured."
      : TO_CHANGE_DELIVERY[delivery],
  };
}
