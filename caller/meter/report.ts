/**
 * What the meter measured from the end of one input to the end of the next. It holds no audio and
 * no text. Times are milliseconds since the meter was made.
 */
export interface TurnReport {
  conversationId: string;
  /** 32 random hex digits, the same for every report of one meter. */
  session: string;
  /** From 1. The first report starts at 0 ms and holds the greeting. */
  sequence: number;
  /** False when the connection was lost before the turn could be seen to its end. */
  complete: boolean;
  build: string | null;
  sampleRate: number;
  inputStartedMs: number;
  /** The end of the caller's voice. */
  inputEndedMs: number;
  nextInputStartedMs: number | null;
  endedMs: number;
  /** These three are arrival times. Playback times are in `segments`. */
  firstMarkerMs: number | null;
  firstAudioMs: number | null;
  firstAudibleMs: number | null;
  underruns: number;
  overlaps: number;
  interruptions: number;
  segments: Segment[];
  /** Each unbroken run of playback. */
  stretches: { startedMs: number; endedMs: number }[];
}

/** The audio between two markers. */
export interface Segment {
  receivedMs: number;
  playedMs: number;
  /** It has a sample that is not zero. */
  audible: boolean;
  /** When its first such sample played. */
  soundedMs: number | null;
  /** When its playback ended. */
  finishedMs: number | null;
  /** An interruption or a hang-up discarded some of it while the speaker was working. */
  cut: boolean;
}

/** With these, a report stays under the 64 KiB that a page may send as it closes. */
export const MAX_SEGMENTS = 300;
export const MAX_STRETCHES = 100;
