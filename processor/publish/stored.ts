import { type Evidence, evidenceKey } from "../model/evidence.js";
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
  /** When some of its evidence was stored, by the server's clock. */
  readonly storedAtMs: number;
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
  /** Their evidence is not wanted, and is left empty. */
  readonly isForVerdicts?: boolean;
}

/** One step in a call's history, as the judge reads it back. */
export interface Step {
  readonly evidence: readonly Evidence[];
  /** The `evidenceKey` of each piece with no trace id that has since proved to belong elsewhere. */
  readonly moved: readonly string[];
  readonly verdicts: Verdicts;
  readonly withdrawn: readonly string[];
}

/** The judge does no I/O: it yields what it needs to read, and is resumed with the answer. */
export type Reading<Result> = Generator<Read, Result, StoredCall[] | Step[]>;
export type Read = { readonly calls: CallsQuery } | { readonly history: HistoryQuery };

export function* readCalls(calls: CallsQuery): Reading<StoredCall[]> {
  return (yield { calls }) as StoredCall[];
}

export function* readHistory(history: HistoryQuery): Reading<Step[]> {
  return (yield { history }) as Step[];
}

export const ALL_TIME: TimeRange = { fromMs: -Infinity, toMs: Infinity };

/** The evidence that is still there after these steps. */
export function evidenceAfter(steps: readonly Step[]): Evidence[] {
  let evidence: Evidence[] = [];
  for (const step of steps) {
    const moved = new Set(step.moved);
    if (moved.size > 0) evidence = evidence.filter((piece) => !moved.has(evidenceKey(piece)));
    for (const piece of step.evidence) evidence.push(piece);
  }
  return evidence;
}
