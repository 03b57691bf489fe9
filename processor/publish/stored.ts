import type { Evidence } from "../model/evidence.js";
import type { Verdicts } from "../model/verdict.js";

// What the judge of a running call asks the store, and what it has the store keep.

/** Names a call. A null trace id names the part of a conversation that fits none of its calls. */
export interface CallKey {
  readonly conversationId: string;
  readonly traceId: string | null;
}

/** A stretch of a call's own time, with both ends included. Either can be infinite. */
export interface TimeRange {
  readonly fromMs: number;
  readonly toMs: number;
}

/** Enough about a stored call to tell whether new evidence can concern it. */
export interface CallOutline {
  /** When it began, and the latest time at which an event or a log line can be its own. */
  readonly range: TimeRange;
  /** More is expected, so whoever owns the partition next has to close it if nothing comes. */
  readonly isOpen: boolean;
  /** Whether it holds evidence with no trace id, and whether any of that has no time either. */
  readonly untraced: "none" | "dated" | "undated";
}

export interface StoredCall extends CallOutline {
  readonly traceId: string | null;
}

/** However long ago they were, this many of a conversation's latest calls are always listed. */
export const LATEST_CALLS = 4;

/**
 * Asks for a conversation's calls that have one of these trace ids, are open, reach `fromMs` or
 * later, or are among its latest. What fits no call is listed whenever there is any.
 */
export interface CallsQuery {
  readonly conversationId: string;
  readonly traceIds: readonly string[];
  readonly fromMs: number;
}

/** Asks for the revisions of a call whose range meets this one. */
export interface HistoryQuery extends CallKey, TimeRange {
  /** Only this many of the newest. */
  readonly limit?: number;
}

/** One step in a call's history, as the judge reads it back. */
export interface Step {
  readonly evidence: readonly Evidence[];
  /** The `evidenceKey` of each piece with no trace id that has since proved to belong elsewhere. */
  readonly moved: readonly string[];
  readonly verdicts: Verdicts;
  readonly withdrawn: readonly string[];
}
