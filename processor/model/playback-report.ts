import type { Piece } from "./evidence.js";

/**
 * What the caller's side measured from the end of one input to the end of the next. The first
 * report of a call starts when the client connects, and holds the greeting.
 *
 * `atMs` is null because the client's clock cannot be compared with the agent's. Every other time
 * counts from the moment at which the client connected.
 */
export interface CallerReport extends Piece<"caller-report", null> {
  /** False for a report from a browser, which anyone can send. */
  readonly trusted: boolean;
  /** The server asked browsers for a ticket, and this had no valid one. It can only ask for review. */
  readonly unticketed?: true;
  /** The client's own id for one connection. It tells apart calls that share a conversation id. */
  readonly session: string;
  /** The turn's position in the call, from 1, as the client counts. */
  readonly sequence: number;
  /** False when the client could not see the turn to its end. */
  readonly complete: boolean;
  readonly clientBuild: string | null;
  /** How many bytes the agent's spans count for one second of this audio. */
  readonly bytesPerSecond: number;
  readonly inputStartedMs: number;
  readonly inputEndedMs: number;
  /** When the caller next began to speak; null if they never did. */
  readonly nextInputStartedMs: number | null;
  /** When the next input ended, or the call did. */
  readonly endedMs: number;
  /** When the first marker, the first audio and the first non-zero sample arrived. */
  readonly firstMarkerMs: number | null;
  readonly firstAudioMs: number | null;
  readonly firstAudibleMs: number | null;
  readonly underruns: number;
  readonly overlaps: number;
  readonly interruptions: number;
  /** All the audio that arrived, in order. */
  readonly segments: readonly Segment[];
  /** Each unbroken run of playback. */
  readonly stretches: readonly { readonly startedMs: number; readonly endedMs: number }[];
}

/** The audio between two markers. A message is a whole number of segments. */
export interface Segment {
  readonly receivedMs: number;
  readonly playedMs: number;
  /** It has a sample that is not zero. */
  readonly audible: boolean;
  /** When its first such sample played; null if none did. */
  readonly soundedMs: number | null;
  /** When its playback ended; null if none of it played. */
  readonly finishedMs: number | null;
  /** An interruption or a hang-up discarded some of it while the speaker was working. */
  readonly cut: boolean;
}

/** What a `vantage: caller` turn says about playback. */
export interface Playback {
  /** False when the client could not see the turn to its end. */
  readonly complete: boolean;
  readonly received_ms: number | null;
  readonly played_ms: number | null;
  readonly underruns: number;
  readonly overlaps: number;
  readonly interruptions: number;
  readonly client_build: string | null;
  /** When sound played, moved onto the agent's clock so that it can be drawn beside the spans. */
  readonly stretches: readonly { readonly started_at_ms: number; readonly ended_at_ms: number }[];
}
