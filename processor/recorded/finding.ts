import type { Delivery } from "../model/verdict.js";
import { audioOf, describeAudio } from "./audio.js";
import { eventsAbout, obstacleToBinding } from "./binding.js";
import type { RecordedCall, RecordedMessage, RecordedTurn } from "./run.js";
import type { RecordedFinding } from "./verdict.js";

export const DELIVERY_OF: Readonly<Record<RecordedFinding, Delivery>> = {
  missing_audio_corroborated: "no_first_audio",
  conflicting_or_incomplete_evidence: "unverified",
  audio_recorded_in_turn: "turn_had_audio",
  delivery_unverified: "unverified",
};

const LOGGED = "The agent logged that this message had no audio";

/**
 * Judges one message by the agent's log and the client's audio. It takes both to show that audio
 * was missing. With no message to go by, the turn's audio decides.
 */
export function findingFor(
  message: RecordedMessage | undefined,
  turn: RecordedTurn | undefined,
  call: RecordedCall,
): { finding: RecordedFinding; reason: string } {
  const [event, repeat] = eventsAbout(message, call);
  const audio = audioOf(turn);
  const observed = describeAudio(turn);
  if (!event) {
    return audio === "received"
      ? { finding: "audio_recorded_in_turn", reason: observed }
      : {
          finding: "delivery_unverified",
          reason: `${observed} No logged event corroborates a fault.`,
        };
  }
  const obstacle = repeat ? "more than one event has its text" : obstacleToBinding(event, call);
  if (obstacle) {
    const reason = `${LOGGED}, but ${obstacle}. ${observed}`;
    return { finding: "conflicting_or_incomplete_evidence", reason };
  }
  return {
    finding:
      audio === "silent" ? "missing_audio_corroborated" : "conflicting_or_incomplete_evidence",
    reason: `${LOGGED}. ${observed}`,
  };
}
