import type { Claim } from "../model/verdict.js";
import type { RecordedTurn } from "./run.js";

/** What the client got in a turn. Absent or contradictory figures make it `unknown`. */
export type TurnAudio = "silent" | "received" | "unknown";

export const AUDIO_IN_TURN: Readonly<Record<TurnAudio, Claim>> = {
  received: "accept",
  silent: "reject",
  unknown: "hold",
};

export function audioOf(turn: RecordedTurn | undefined): TurnAudio {
  if (!turn) return "unknown";
  const { audioSeconds, interruptions, firstFrame, firstSound } = turn;
  if (Number(audioSeconds) > 0 && typeof firstFrame === "number") return "received";
  const nothingCame = audioSeconds === 0 && firstFrame === "never" && firstSound === "never";
  return nothingCame && interruptions === 0 ? "silent" : "unknown";
}

/** The evidence for `audioOf`, in a sentence. */
export function describeAudio(turn: RecordedTurn | undefined): string {
  if (!turn) return "No span or recorded turn shows its audio.";
  switch (audioOf(turn)) {
    case "silent":
      return "The client received no audio in this turn, and nothing interrupted it.";
    case "received": {
      const received = `The client received ${turn.audioSeconds} s of audio in this turn`;
      return turn.firstSound === "never"
        ? `${received}, all of it silence, with no audible sample.`
        : `${received}, which may have been another message.`;
    }
    default:
      return turn.interruptions
        ? "Playback was interrupted, and the client's figures show no audio in this turn."
        : "The client's audio figures for this turn are absent or disagree.";
  }
}
