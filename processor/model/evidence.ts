import type { InEnvironment } from "./environment.js";
import type { CallerReport } from "./playback-report.js";
import type { TestCall } from "./test-call.js";

/**
 * Evidence is all that deadair knows about a call: ids, times, counts, flags and names. It never
 * holds what anyone said. Times are epoch milliseconds, and `null` always means "not reported".
 */
export type Evidence = SpanEvidence | Signal | CallerReport | TestCall;

/** Evidence from the agent's own spans, which always has a trace id and a time. */
export type SpanEvidence =
  | Root
  | Turn
  | Synthesis
  | Transmission
  | Work
  | Input
  | BargeIn
  | SuppressedInput
  | Failure
  | Drift;

/** Evidence about confirmations. Events and logs have no trace id, and a log may have no time. */
export type Signal = Question | Reply | MissingAudio | Heartbeat;

export const FRAMEWORKS = ["rasa", "livekit", "pipecat"] as const;
export type Framework = (typeof FRAMEWORKS)[number];

/** Where evidence came from. One object is shared by all of a call's evidence in a batch. */
export interface Origin extends InEnvironment {
  readonly conversationId: string;
  readonly traceId: string | null;
  /** The channel's own id for the call. */
  readonly callId: string | null;
  readonly agent: string | null;
  readonly serviceVersion: string | null;
  /** The version of the framework that the agent runs on. */
  readonly frameworkVersion: string | null;
  readonly voice: string | null;
  readonly synthetic: boolean;
  /** Whose spans these are. Absent means Rasa's. */
  readonly framework?: Framework;
}

export interface Piece<Kind extends string, Time = number> {
  readonly kind: Kind;
  /** With the kind, trace id and time, this tells a duplicate. For a span, its span id. */
  readonly id: string;
  readonly origin: Origin;
  /** When it happened, or began. */
  readonly atMs: Time;
}

/**
 * The span around the whole call. It comes last, and never after a crash. A framework may have a
 * second one, around the call's closing, to say when the caller hung up.
 */
export interface Root extends Piece<"root"> {
  readonly endMs: number;
  /** When the caller hung up. Null if the agent did, or if the call just closed. */
  readonly disconnectMs: number | null;
  readonly channel: string | null;
  readonly asrProvider: string | null;
  readonly ttsProvider: string | null;
  readonly language: string | null;
}

export interface Turn extends Piece<"turn"> {
  readonly endMs: number;
  readonly index: number | null;
  readonly processingMs: number | null;
  /** The agent's own figure for the wait. It shows that there was output, and is never a sample. */
  readonly reportedWaitMs: number | null;
  /** The turn was cancelled, as by a hang-up. */
  readonly cancelled: boolean;
  /** When the agent announced each filler. */
  readonly fillersAtMs: readonly number[];
  /** The last three are not Rasa's. Other frameworks say on the turn how its speech ended. */
  readonly ending?: TurnEnding;
  /** How much of its last message had been sent when it was cut short. */
  readonly playedMs?: number | null;
  /** It replies to the caller's words, spoken or typed. False if the agent withholds that. */
  readonly hasInput?: boolean;
}

/** `stopped` is by the agent's own code, which includes closing the call after a hang-up. */
export type TurnEnding = "finished" | "barge-in" | "stopped" | "failed" | "unknown";

export type Cache = "hit" | "miss" | "streamed";

/** The making of one message's speech. */
export interface Synthesis extends Piece<"synthesis"> {
  readonly endMs: number;
  readonly parentId: string | null;
  readonly bytes: number | null;
  readonly firstByteMs: number | null;
  /** The bytes are silence that stands in for speech which could not be made. */
  readonly fallback: boolean;
  /** Set whenever the span failed; "unknown" if it did not say how. */
  readonly errorType: string | null;
  readonly cache: Cache;
  readonly provider: string | null;
  readonly model: string | null;
  readonly language: string | null;
  /** The last two are Pipecat's, whose turn spans do not say so. */
  readonly isFiller?: true;
  readonly wasInterrupted?: true;
}

/** One attempt to write a message's audio to the channel. Sent is not played. */
export interface Transmission extends Piece<"transmission"> {
  readonly endMs: number;
  readonly parentId: string | null;
  readonly bytes: number | null;
  readonly firstSentAtMs: number | null;
  /** It was marked as cancelled or interrupted, rather than finished. */
  readonly stopped: boolean;
  /** Set whenever the span failed; "unknown" if it did not say how. */
  readonly errorType: string | null;
  /** The agent had turned its own audio off. */
  readonly isOutputOff?: true;
}

/** A model call or a tool call. */
export interface Work extends Piece<"work"> {
  readonly endMs: number;
  readonly parentId: string | null;
  readonly operation: "model" | "tool";
  /** The model's, or the tool's. */
  readonly name: string | null;
  readonly outcome: ToolOutcome;
  /** Its parent is known to be its turn's span. */
  readonly isStep?: true;
  /** The tool ran only for the guard to refuse it. */
  readonly isRefused?: true;
}

/** A final transcript, a completed keypad entry or a silence timeout. `atMs` is when it ended. */
export interface Input extends Piece<"input"> {
  readonly via: "speech" | "dtmf" | "silence";
  readonly beganAtMs: number;
  /**
   * Present where a framework reports the caller's voice apart from taking it as input. It is null
   * on a stretch of voice, which may be a cough, and a time on the piece that accepts the voice.
   */
  readonly acceptedAtMs?: number | null;
}

/** Stretches of the caller's voice that are no further apart than this are one utterance. */
export const BREATH_MS = 1000;

export interface BargeIn extends Piece<"barge-in"> {
  readonly decision: "accepted" | "ignored" | "failed";
  readonly audioWasActive: boolean | null;
}

export type SuppressedInput = Piece<"suppressed-input">;

/** A failure outside any message: a provider's connection, recognition, or the channel. */
export interface Failure extends Piece<"failure"> {
  readonly stage: "recognition" | "synthesis" | "channel";
  readonly provider: string | null;
  readonly errorType: string;
}

/** A sign that the agent's spans are not the ones that deadair was written against. */
export interface Drift extends Piece<"drift"> {
  readonly problem: "unknown_span" | "missing_attribute" | "lost_events" | "outdated_hook";
  /** The name of the span, attribute or hook concerned. */
  readonly name: string;
}

/** From the most exact to the least. `tool` is a confirmed tool, whose running is the yes. */
export const SOURCES = ["hook", "events", "logs", "wording", "tool"] as const;
export type Source = (typeof SOURCES)[number];

export const TOOL_OUTCOMES = ["succeeded", "failed", "not_run", "unknown"] as const;
export type ToolOutcome = (typeof TOOL_OUTCOMES)[number];

/**
 * The agent paused a tool to ask for confirmation. A source may say so twice in a row. From
 * `wording`, `atMs` and `parentId` are those of the speech span whose text matched.
 */
export interface Question extends Piece<"question", number | null> {
  readonly source: Source;
  readonly parentId: string | null;
  readonly tool: string | null;
  /** It was reported as it happened, where other reports can run late. */
  readonly isExact?: true;
  /** The guard will say whether a yes to it may run the tool. */
  readonly isGuarded?: true;
}

/** `would_refuse` is from a guard that only watches, and `failed_open` from one that cannot tell. */
export const GUARD_DECISIONS = ["allowed", "refused", "would_refuse", "failed_open"] as const;
export type GuardDecision = (typeof GUARD_DECISIONS)[number];

/** The agent took the caller's input as a yes or a no. */
export interface Reply extends Piece<"reply", number | null> {
  readonly source: Source;
  readonly confirmed: boolean;
  readonly tool: string | null;
  readonly toolOutcome: ToolOutcome;
  /** As on a question. Each such report is of a reply of its own. */
  readonly isExact?: true;
  readonly guard?: GuardDecision;
}

/** The agent logged that a whole message had no audio, at about the time that message ended. */
export type MissingAudio = Piece<"missing-audio", number | null>;

/** A source is connected, and would have reported a confirmation had there been one. */
export interface Heartbeat extends Piece<"heartbeat", number | null> {
  readonly source: Source;
}

export type Dated<Item> = Item & { readonly atMs: number };

export function isDated<Item extends Evidence>(piece: Item): piece is Dated<Item> {
  return piece.atMs !== null;
}

export function endOf(piece: Dated<Evidence>): number {
  return "endMs" in piece ? piece.endMs : piece.atMs;
}

export function hasSource(piece: Evidence): piece is Question | Reply | Heartbeat {
  const { kind } = piece;
  return kind === "question" || kind === "reply" || kind === "heartbeat";
}

/** The call that a piece names. Null if it has to be matched to one, or is of no call. */
export function ownTraceId({ kind, atMs, origin }: Evidence): string | null {
  return atMs === null || kind === "heartbeat" ? null : origin.traceId;
}

/** Names a piece within its conversation. */
export function evidenceKey({ kind, id, atMs }: Evidence): string {
  return `${kind}/${id}/${atMs}`;
}
