import type { Wait } from "../config/objectives.js";
import type { GuardDecision } from "../processor/model/evidence.js";
import type { Disposition } from "../processor/model/finding.js";
import type { Delivery, Outcome, Stage, Vantage } from "../processor/model/verdict.js";
import type { RateName } from "../processor/summary.js";
import type { Profile, WorkKind } from "./causes/profile-shape.js";

export { WAITS, type Wait } from "../config/objectives.js";
export {
  type Profile,
  QUANTITIES,
  type Quantity,
  type Sums,
  WORK_KINDS,
  type WorkKind,
  type WorkSums,
} from "./causes/profile-shape.js";

// A report is printed as JSON exactly as it stands here, hence the snake_case. Shares run from 0 to 1.

/** Where two dimensions explain a change equally well, the earlier one is named. */
export const DIMENSIONS = [
  "agent",
  "tts_provider",
  "asr_provider",
  "service_version",
  "tts_model",
  "channel",
  "language",
  "cache",
  "rasa_version",
  "voice",
] as const;
export type Dimension = (typeof DIMENSIONS)[number];

export const PERCENTILE_MEASURES = [
  "first_audio_p50",
  "first_audio_p95",
  "answer_p50",
  "answer_p95",
] as const;
export type PercentileMeasure = (typeof PERCENTILE_MEASURES)[number];

export const SHARE_MEASURES = ["unanswered", "abandoned", "unverified"] as const;
export type ShareMeasure = (typeof SHARE_MEASURES)[number];

/** What is compared between two periods. */
export const MEASURES = [...PERCENTILE_MEASURES, ...SHARE_MEASURES] as const;
export type Measure = (typeof MEASURES)[number];

/** Nearest rank. All but `n` are null when no turn was timed. */
export interface Percentiles {
  readonly n: number;
  readonly p50: number | null;
  readonly p90: number | null;
  readonly p95: number | null;
  readonly p99: number | null;
  readonly max: number | null;
}

export interface WaitFigures extends Percentiles {
  readonly mean: number | null;
}

export interface Interval {
  readonly low: number;
  readonly high: number;
}

/** All that a later comparison needs to know of how far these figures can be trusted. */
export interface Uncertainty {
  /** The normal quantile that the intervals are built on. */
  readonly z: number;
  /** Null where there are too few turns to bound the percentile. */
  readonly intervals_ms: Readonly<Record<PercentileMeasure, Interval | null>>;
  /** How many turns count as one, because turns of a call are alike. */
  readonly design_effects: Readonly<Record<ShareMeasure, number>>;
}

/** Some `speech` and `dtmf` turns of one vantage. */
export interface Figures {
  readonly calls: number;
  readonly turns: number;
  readonly first_audio_ms: WaitFigures;
  readonly answer_ms: WaitFigures;
  /** Turns that give no sample of the one wait, or of the other. */
  readonly no_audio: number;
  readonly no_answer: number;
  readonly outcomes: Readonly<Record<Exclude<Outcome, "untimed">, number>>;
  readonly uncertainty: Uncertainty;
}

/** `within_noise` also covers a change that is sure, and too small to matter. */
export type ChangeStatus = "worse" | "better" | "within_noise" | "too_few";

/** Milliseconds for a percentile, and a share for the rest. */
export interface MeasureChange {
  readonly baseline: number | null;
  readonly current: number | null;
  readonly change: number | null;
  readonly interval: Interval | null;
  readonly status: ChangeStatus;
}

export type Changes = Readonly<Record<Measure, MeasureChange>>;

export interface SplitRow extends Figures {
  /** Null where the evidence does not say. */
  readonly value: string | null;
}

export interface Split<Row = SplitRow> {
  readonly dimension: Dimension | "vantage";
  readonly rows: readonly Row[];
  /** Turns of values too rare to get a row. */
  readonly other_turns: number;
}

export interface ComparedRow extends SplitRow {
  /** The baseline did not have this value, so `changes` sets it against the baseline as a whole. */
  readonly new: boolean;
  readonly changes: Changes | null;
}

export interface WorkRow {
  readonly name: string | null;
  readonly runs: number;
  /** The mean part of the wait that one run took, and that all of them took of an answered turn's. */
  readonly run_ms: number;
  readonly turn_ms: number;
}

/** Where the wait for the answer went, as means over the answered turns. */
export interface AnswerParts {
  /** They add up to the mean wait. What a turn does not report is in `other`; null if none does. */
  readonly stages_ms: Readonly<Record<Stage, number | null>>;
  readonly turns_with_work: number;
  readonly turns_with_speech: number;
  readonly agents_without_work: readonly string[];
  /** Those that took longest in all, longest first. */
  readonly tools: readonly WorkRow[];
  readonly models: readonly WorkRow[];
}

/** One period, with all that is needed to use it as a baseline. */
export interface Period extends Figures {
  readonly vantage: Vantage;
  /** ISO times. `to` is not included. Null when the calls carry no time. */
  readonly from: string | null;
  readonly to: string | null;
  /** The release that was asked for. */
  readonly service_version: string | null;
  /** Retention has removed some of the period's calls, and left those with findings. */
  readonly past_retention: boolean;
  readonly splits: readonly Split[];
  /** Both are null in a report that an earlier release saved; the first also without answers. */
  readonly answer_parts: AnswerParts | null;
  readonly profile: Profile | null;
}

/** The turns that have one value of a dimension. */
export interface Scope {
  readonly dimension: Dimension;
  readonly value: string | null;
}

export type TurnLink = Pick<SlowTurn, "conversation_id" | "trace_id" | "turn" | "url">;

export interface Cause {
  readonly kind: WorkKind | "speech" | Dimension;
  /** The tool, model, speech provider or split's value. Null if it has no name, or for all providers. */
  readonly value: string | null;
  readonly measure: Measure;
  /** What it added to the mean wait. */
  readonly ms: number;
  /** It takes longer; it is new, and slower than the rest; or it is slow, and came up more often. */
  readonly change: "slower" | "new" | "more";
  /** Set if only these turns show it, while others of the same period do not. */
  readonly within: Scope | null;
  /** The release that it came with, unless that is the cause itself. */
  readonly service_version: string | null;
  readonly example: TurnLink | null;
}

export interface SplitCause {
  /** The value's own turns got worse; the value is new; or its share of the traffic changed. */
  readonly kind: "worse" | "new" | "mix";
  readonly dimension: Dimension;
  readonly value: string | null;
  readonly measure: Measure;
  readonly baseline_share: number;
  readonly current_share: number;
}

export interface Comparison {
  /** Only `no_regression` is a pass. */
  readonly verdict: "regression" | "no_regression" | "inconclusive";
  readonly reason: string;
  readonly baseline:
    | (Omit<Period, "splits" | "uncertainty" | "profile"> & {
        /** The baseline's file, or null for the previous period. */
        readonly file: string | null;
      })
    | null;
  readonly changes: Changes | null;
  /** Largest first. No millisecond is in two of them. */
  readonly causes: readonly Cause[];
  /** The split's value that a regression lies in, if its first cause points to one. */
  readonly cause: SplitCause | null;
}

export interface ObjectiveResult {
  readonly threshold_ms: number;
  readonly target: number;
  /** `unverified`: the unverified turns decide it. */
  readonly status: "met" | "missed" | "unverified" | "no_turns";
  readonly within: number;
  readonly missed: number;
  readonly unverified: number;
  /** The caller cut in before the threshold, so the turn counts neither way. */
  readonly excused: number;
  readonly share_within: number | null;
  /** Missed and unverified turns both spend it. Below zero, it is overspent. */
  readonly budget_left: number | null;
}

export interface Rate {
  readonly count: number;
  /** How many calls had at least one, and their share of the calls with spans. */
  readonly calls: number;
  readonly share_of_calls: number;
}

/** Means over the turns that report both stages. The three add up to their first-audio wait. */
export interface Stages {
  readonly n: number;
  readonly processing: number;
  readonly first_byte: number;
  readonly other: number;
}

export interface SeriesPoint {
  readonly at_ms: number;
  readonly turns: number;
  readonly first_audio_ms: Percentiles;
  readonly answer_ms: Percentiles;
}

export interface Series {
  readonly step_ms: number;
  /** Every step of the period, those without turns included. */
  readonly points: readonly SeriesPoint[];
}

/** Turns whose wait was above the bin before, and at most `up_to_ms`. The last bin has no limit. */
export interface Bin {
  readonly up_to_ms: number | null;
  readonly first_audio: number;
  readonly answer: number;
}

export interface SlowTurn {
  readonly conversation_id: string;
  readonly trace_id: string | null;
  readonly agent: string;
  readonly turn: number;
  readonly at_ms: number;
  readonly outcome: Outcome;
  /** The longest that the caller is known to have waited. */
  readonly waited_ms: number;
  readonly first_audio_ms: number | null;
  readonly answer_ms: number | null;
  readonly tts_provider: string | null;
  readonly url: string | null;
}

/** The two waits in one period, without splits or a comparison. */
export interface Latency extends Omit<Period, "splits" | "answer_parts" | "profile"> {
  /** What this vantage measures, and what it leaves out. */
  readonly scope: string;
  /** The agent that was asked for, and all that had calls in the period. */
  readonly agent: string | null;
  readonly agents: readonly string[];
  /** The environment that was asked for, and all that the chosen agents had calls in. */
  readonly environment: string | null;
  readonly environments: readonly string[];
  /** All that the chosen agents had calls of in the period. */
  readonly service_versions: readonly string[];
  readonly synthetic_calls: { readonly included: number; readonly left_out: number };
  readonly invalid_waits: number;
  /** What makes these figures less than they seem, in sentences. */
  readonly warnings: readonly string[];
  /** Why there are no turns; null if there are some. */
  readonly empty_reason: string | null;
  readonly series: Series;
  readonly distribution: readonly Bin[];
  readonly slowest_turns: readonly SlowTurn[];
}

/** The accepted undelivered confirmations by their latest review. `undecided` has no disposition. */
export type AcceptedReviews = Readonly<Record<Disposition | "undecided" | "open", number>>;

export interface Report extends Latency, Pick<Period, "answer_parts" | "profile"> {
  /** Marks the file as a report, and gives the version of this shape. */
  readonly deadair_report: 1;
  /** What changed and why, fit to paste into a chat, and the link to an example call. */
  readonly summary: { readonly text: string; readonly url: string | null };
  readonly comparison: Comparison;
  readonly objectives: Readonly<Record<Wait, ObjectiveResult>>;
  readonly stages_ms: Stages | null;
  readonly confirmations: Readonly<Record<Delivery, number>>;
  readonly accepted_undelivered: number;
  /** Null in a report on files, which have no reviews. */
  readonly accepted_reviews: AcceptedReviews | null;
  /** The yeses that reached the guard, by what it decided. */
  readonly guard: Readonly<Record<GuardDecision, number>>;
  /** Messages of any role that made no sound, or stopped short. */
  readonly findings: number;
  /** Null when no call has spans, as in a recorded run. */
  readonly rates: Readonly<Record<RateName, Rate>> | null;
  /** The one that moved most comes first. */
  readonly splits: readonly Split<ComparedRow>[];
}
