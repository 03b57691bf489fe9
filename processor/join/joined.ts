import type { Cache, Input, Work } from "../model/evidence.js";
import type { CutBy } from "../model/reason.js";
import type { Trigger } from "../model/verdict.js";

// What each framework's joining hands to the rules. Null always means that the spans do not say.

export interface Joined {
  /** In time order. */
  readonly turns: readonly JoinedTurn[];
  /** Any input that a turn may have taken in as it ran, or whose turn may be missing, in order. */
  readonly inputs: readonly Input[];
  /** Speech whose turn is still running, or was lost. */
  readonly orphans: readonly Message[];
  /** The first turn after each gap in the framework's own numbering. */
  readonly afterMissingTurns: readonly { readonly id: string; readonly atMs: number }[];
  /** These two go on to the next block. */
  readonly turnNumber: number;
  readonly provider: string | null;
  /** The turn that owns a span which began then, with that parent. */
  turnOwning(atMs: number, parentId: string | null): JoinedTurn | undefined;
  /** The framework's spans cannot show delivery, and our file's are not among them. */
  readonly lacksAgentFile?: true;
}

/** The agent's response to one input. */
export interface JoinedTurn {
  /** That of one of its spans. It must not change as more of them arrive. */
  readonly id: string;
  readonly number: number;
  readonly trigger: Trigger;
  readonly atMs: number;
  readonly endMs: number;
  /** Undefined for a greeting and for typed input. */
  readonly input: Input | undefined;
  /** Both in time order. */
  readonly messages: readonly Message[];
  readonly work: readonly Work[];
  /** The first time that the caller cut in on it, or had already left. */
  readonly cutIn: CutIn | undefined;
  readonly processingMs: number | null;
  /** How many turns the framework's numbering shows to be missing next; null if none follows. */
  readonly turnsLostAfter: number | null;
  /** The agent had output, and there are no speech spans to go with it. */
  readonly hasLostSpeech: boolean;
  /** The spans show that more of it is to come, so its verdict is not told yet. */
  readonly isRunning: boolean;
}

export interface CutIn {
  readonly by: CutBy;
  readonly atMs: number;
}

/** One thing that the agent said. */
export interface Message {
  readonly id: string;
  readonly atMs: number;
  readonly endMs: number;
  /** When its first audio left the agent. */
  readonly firstSentAtMs: number | null;
  /** How much speech was made. `fallback` is silence that stands in for it. */
  readonly made: "some" | "none" | "fallback" | null;
  /** None was made, because the agent had turned its own audio off. */
  readonly isOutputOff?: boolean;
  /** How much of what was made left the agent. */
  readonly sent: "all" | "part" | "none" | null;
  /** The same two, where they were counted. */
  readonly generatedBytes: number | null;
  readonly sentBytes: number | null;
  /** Null unless making or sending it failed. */
  readonly errorType: string | null;
  /** While it was being produced. */
  readonly cutIn: CutIn | undefined;
  /** All of it was sent, and then a barge-in came while it was still playing. */
  readonly wasTalkedOver: boolean;
  /** The framework says that it is a filler. */
  readonly isMarkedFiller: boolean;
  /** That mark is only the joining's reading of what came around it. */
  readonly isMarkInferred?: boolean;
  /** One of its spans has a namesake with other content. */
  readonly isConflicting: boolean;
  readonly firstByteMs: number | null;
  readonly provider: string | null;
  readonly model: string | null;
  readonly language: string | null;
  readonly cache: Cache | null;
}
