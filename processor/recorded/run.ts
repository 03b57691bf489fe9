import type { ToolOutcome } from "../model/evidence.js";
import type { Playback } from "../model/playback-report.js";

/**
 * A saved test run: what a test client observed in each turn, beside what the agent logged. Unlike
 * evidence it holds the agent's words, which are all that ties a logged event to a message.
 * `null` means "not recorded", and is never read as zero.
 */
export interface RecordedRun {
  readonly calls: readonly RecordedCall[];
}

export interface RecordedCall {
  /** The name of the test case. */
  readonly name: string;
  readonly conversationId: string | null;
  readonly agent: string | null;
  readonly channel: string | null;
  readonly frameworkVersion: string | null;
  readonly synthetic: boolean;
  readonly runStartedAtMs: number | null;
  /** Whether the run's own checks passed. */
  readonly passed: boolean | null;
  readonly turns: readonly RecordedTurn[];
  /** Requests for confirmation and replies, in order. Null if the run recorded no tool calls. */
  readonly steps: readonly Step[] | null;
  readonly missingAudio: readonly MissingAudioEvent[];
}

/** Milliseconds from the end of the caller's input; "never" if the client saw that none came. */
export type Onset = number | "never" | null;

export interface RecordedTurn {
  readonly trigger: "speech" | "dtmf" | "silence";
  readonly inputStartedAtMs: number | null;
  readonly inputEndedAtMs: number | null;
  readonly messages: readonly RecordedMessage[];
  /** All the audio that the client received in the turn, silence included. */
  readonly audioSeconds: number | null;
  readonly interruptions: number | null;
  readonly firstFrame: Onset;
  readonly firstSound: Onset;
  /** One for each marker that closed a message. Some are missing, so they may not match up. */
  readonly arrivals: readonly Arrival[];
  /** Only from a client that plays what it receives. */
  readonly played: Played | null;
}

/** The two waits to playback, which take the place of the waits to arrival. */
export interface Played {
  readonly firstAudioMs: number | null;
  readonly answerMs: number | null;
  readonly playback: Playback;
}

export interface RecordedMessage {
  readonly text: string;
  /** It was spoken beside a tool call. That is nearly always a filler, and sometimes the answer. */
  readonly filler: boolean;
}

/** When one message's audio began to arrive, and two stages of that wait. */
export interface Arrival {
  readonly afterMs: number | null;
  readonly processingMs: number | null;
  readonly firstByteMs: number | null;
}

export type Step = RequestStep | ReplyStep;

interface Placed {
  /** The turn's position, from 1. Null if the step fell outside the recorded turns. */
  readonly turn: number | null;
  readonly tool: string | null;
  /** Only a tracker times its steps. */
  readonly atMs?: number;
}

/** The agent paused a tool to ask for confirmation. */
export interface RequestStep extends Placed {
  readonly kind: "request";
}

/** The agent took the caller's input as a yes or a no. */
export interface ReplyStep extends Placed {
  readonly kind: "reply";
  readonly confirmed: boolean;
  readonly toolOutcome: ToolOutcome;
  /** It came from the turn's first input, and so before anything that the agent said in the turn. */
  readonly opensTurn: boolean;
  /** The entry as the file has it, to show a reviewer if it answers nothing. */
  readonly original: unknown;
}

/** The agent logged that a message had no audio. The event names no turn. */
export interface MissingAudioEvent {
  readonly text: string | null;
  readonly conversationId: string | null;
  readonly utteranceId: string | null;
  /** Its stated reason is that synthesis gave nothing and nobody barged in. */
  readonly blamesSynthesis: boolean;
  /** The event as the file has it, to show a reviewer if it binds to nothing. */
  readonly original: unknown;
}
