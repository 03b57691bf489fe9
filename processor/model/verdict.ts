import type { InEnvironment } from "./environment.js";
import type { Cache, Framework, GuardDecision, Source, ToolOutcome } from "./evidence.js";
import { compareText } from "./order.js";
import type { Playback } from "./playback-report.js";
import type { Reason } from "./reason.js";

// Verdicts are served as JSON with their reasons in words, hence the snake_case. Fields that end in
// `_at_ms` are epoch milliseconds, and other `_ms` fields are durations.

export const ROLES = ["filler", "answer", "confirmation"] as const;
export type Role = (typeof ROLES)[number];

/** The deliveries that make a message a finding. */
export const FAULTS = ["no_first_audio", "zero_playback", "partial"] as const;

export const DELIVERIES = [
  ...FAULTS,
  "interrupted",
  "caller_left",
  "sent",
  "played",
  "turn_had_audio",
  "unverified",
] as const;
export type Delivery = (typeof DELIVERIES)[number];

export const TRIGGERS = ["speech", "dtmf", "silence", "greeting"] as const;
export type Trigger = (typeof TRIGGERS)[number];

export const OUTCOMES = ["answered", "unanswered", "abandoned", "unverified", "untimed"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const VANTAGES = ["server", "caller"] as const;
export type Vantage = (typeof VANTAGES)[number];

export const RESOLUTIONS = ["confirmed", "declined", "none"] as const;
export type Resolution = (typeof RESOLUTIONS)[number];
export type Claim = "accept" | "reject" | "hold";
export type ClaimName = "audio_in_turn" | "delivered_before_yes";

export function isFault(delivery: Delivery): boolean {
  return delivery === "no_first_audio" || delivery === "zero_playback" || delivery === "partial";
}

/** What every verdict has. */
export interface Verdict {
  readonly conversation_id: string;
  /** Null in a recorded run, and for evidence that belongs to no call. */
  readonly trace_id: string | null;
  /** Unique among the call's verdicts of one kind, and the same in every revision. */
  readonly id: string;
  /** When it happened, or began. */
  readonly at_ms: number;
}

export interface CallVerdict extends Verdict, InEnvironment {
  readonly call_id: string | null;
  readonly agent: string;
  readonly synthetic: boolean;
  readonly service_version: string | null;
  readonly rasa_version: string | null;
  readonly voice: string | null;
  /** This and the next three fields come from the root span, and are null until it arrives. */
  readonly ended_at_ms: number | null;
  readonly channel: string | null;
  readonly asr_provider: string | null;
  readonly language: string | null;
  /** Recognition or synthesis failed at least once, a failed connection included. */
  readonly speech_failed: boolean;
  readonly framework: Framework;
}

export interface MessageVerdict {
  readonly id: string;
  readonly role: Role;
  readonly delivery: Delivery;
  readonly reason: Reason;
  /** The three times are null in a recorded run, which does not place its messages. */
  readonly started_at_ms: number | null;
  readonly first_audio_at_ms: number | null;
  readonly ended_at_ms: number | null;
  readonly generated_bytes: number | null;
  readonly sent_bytes: number | null;
  readonly tts_provider: string | null;
  readonly cache: Cache | null;
  readonly error_type: string | null;
}

/**
 * One turn from one vantage. A turn that the caller's side also reported has a second verdict with
 * the same `turn`, which lists no messages. A server verdict's `id` is the turn's span id.
 */
export interface TurnVerdict extends Verdict {
  readonly turn: number;
  readonly trigger: Trigger;
  readonly vantage: Vantage;
  readonly outcome: Outcome;
  readonly reason: Reason;
  readonly first_audio_ms: number | null;
  readonly answer_ms: number | null;
  /** How many of the two waits were negative or absurd, and so left null. */
  readonly invalid_waits: number;
  /** For an abandoned turn, how long the caller had waited when they cut in. */
  readonly abandoned_after_ms: number | null;
  /** Two stages of `first_audio_ms`; what they leave is the third. */
  readonly processing_ms: number | null;
  readonly first_byte_ms: number | null;
  readonly input_started_at_ms: number | null;
  /** Where both waits start. */
  readonly input_ended_at_ms: number | null;
  readonly ended_at_ms: number | null;
  /** These four describe the answer's speech, or failing that the turn's first message. */
  readonly tts_provider: string | null;
  readonly tts_model: string | null;
  readonly language: string | null;
  readonly cache: Cache | null;
  readonly messages: readonly MessageVerdict[];
  readonly playback: Playback | null;
  /** Each is empty for a turn that ran none, and for an agent that reports no work. */
  readonly tools: readonly WorkCall[];
  readonly models: readonly WorkCall[];
  /** Null unless there is an `answer_ms`, and in a turn that an earlier release judged. */
  readonly answer_stages_ms: Stages | null;
}

/** One run of a tool, or one call of a model. */
export interface WorkCall {
  readonly name: string | null;
  readonly ms: number;
  readonly outcome: ToolOutcome;
  readonly started_at_ms: number;
  /** Its part of the server's wait for the answer; null if there was no answer to time. */
  readonly waited_ms: number | null;
}

export const STAGES = ["tools", "model", "speech", "other"] as const;
export type Stage = (typeof STAGES)[number];

/** They add up to the answer's wait. Null is a stage that is not reported, and so is within `other`. */
export interface Stages {
  readonly tools: number | null;
  readonly model: number | null;
  readonly speech: number | null;
  readonly other: number;
}

export interface ConfirmationVerdict extends Verdict {
  readonly call_id: string | null;
  /** Null when the asking turn's span was lost. */
  readonly confirmation_turn: number | null;
  /** The asking turn's `id`, and the question's. */
  readonly turn_id: string | null;
  readonly message_id: string | null;
  readonly tool: string | null;
  readonly delivery: Delivery;
  readonly reason: Reason;
  readonly resolution: Resolution;
  readonly resolved_at_ms: number | null;
  readonly accepted_undelivered: boolean;
  readonly tool_outcome: ToolOutcome;
  readonly claims: Readonly<Record<ClaimName, Claim>>;
  /** The evidence for each claim. */
  readonly claim_reasons: Readonly<Record<ClaimName, Reason>>;
  readonly tts_provider: string | null;
  readonly sources: readonly (Source | "recording")[];
  /** Each way in which the sources contradict one another. */
  readonly conflicts: readonly Reason[];
  /** Present where the evidence can neither page nor clear it. `reason` says why. */
  readonly in_doubt?: true;
  /** Present where the guard was on for the tool, and a yes reached it. */
  readonly guard?: GuardDecision;
}

export type MomentKind = "barge_in" | "suppressed_input" | "silence_timeout" | "failure";

/** Something that happened in a call, apart from its turns and messages. */
export interface Moment extends Verdict {
  readonly kind: MomentKind;
  /**
   * A barge-in's decision; a failure's stage (`recognition`, `synthesis`, `playback` or `channel`);
   * or `question_pending` for input that was suppressed while a confirmation awaited its reply.
   */
  readonly detail: string | null;
  readonly provider: string | null;
  readonly error_type: string | null;
}

export const GAP_KINDS = [
  "turn_without_speech",
  "orphaned_speech",
  "unknown_span",
  "missing_attribute",
  "missing_turn",
  "missing_root",
  "pending_without_root",
  "conflicting_spans",
  "lost_events",
  "outdated_hook",
  "no_agent_file",
] as const;
export type GapKind = (typeof GAP_KINDS)[number];

/** Something that deadair should have seen and did not, or saw and did not understand. */
export interface Gap extends Verdict {
  readonly kind: GapKind;
  /** The span, attribute or tool concerned. */
  readonly name: string | null;
}

/** Evidence that belongs to no call, turn or question. `at_ms` is 0 if it carried no time. */
export interface UnboundEvent extends Verdict {
  readonly kind: "question" | "reply" | "missing-audio" | "caller-report";
  readonly source: Source | "caller";
  readonly tool: string | null;
  readonly reason: Reason;
  /** Only a reply has it, and not one that an earlier release stored. */
  readonly resolution?: Exclude<Resolution, "none">;
  /** For a log line that would fit a call in another time zone: how far ahead of that call it is. */
  readonly ahead_minutes?: number;
}

/** Each list is in time order within a conversation. */
export interface Verdicts {
  readonly calls: readonly CallVerdict[];
  readonly turns: readonly TurnVerdict[];
  readonly confirmations: readonly ConfirmationVerdict[];
  readonly moments: readonly Moment[];
  readonly gaps: readonly Gap[];
  readonly unbound_events: readonly UnboundEvent[];
}

export type Section = keyof Verdicts;

export function byTime(left: Verdict, right: Verdict): number {
  return left.at_ms - right.at_ms || compareText(left.id, right.id);
}

/** Builds a set of verdicts list by list. */
export function bySection(
  build: <Name extends Section>(section: Name) => Verdicts[Name],
): Verdicts {
  return {
    calls: build("calls"),
    turns: build("turns"),
    confirmations: build("confirmations"),
    moments: build("moments"),
    gaps: build("gaps"),
    unbound_events: build("unbound_events"),
  };
}

export const NO_VERDICTS: Verdicts = bySection(() => []);

export const SECTIONS = Object.keys(NO_VERDICTS) as readonly Section[];

export function mergeVerdicts(parts: readonly Verdicts[]): Verdicts {
  if (parts.length === 1 && parts[0]) return parts[0];
  return bySection(<Name extends Section>(section: Name) => {
    const merged: Verdict[] = [];
    for (const part of parts) for (const verdict of part[section]) merged.push(verdict);
    return merged as unknown as Verdicts[Name];
  });
}

export function filterVerdicts(
  verdicts: Verdicts,
  keep: (verdict: Verdict, section: Section) => boolean,
): Verdicts {
  return bySection(<Name extends Section>(section: Name) => {
    const all: readonly Verdict[] = verdicts[section];
    return all.filter((verdict) => keep(verdict, section)) as unknown as Verdicts[Name];
  });
}
