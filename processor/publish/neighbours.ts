import { CLOCK_SLACK_MS, ROOTLESS_REACH_MS } from "../model/call.js";
import { type Evidence, endOf, isDated } from "../model/evidence.js";
import { countLeading } from "../model/order.js";
import { ALL_TIME, type StoredCall, type TimeRange } from "./stored.js";

// Which of a conversation's stored calls new evidence can concern. The rest are never read.

/** Evidence with no time is matched among calls that are this close to one another. */
const UNDATED_REACH_MS = 3_600_000;

interface NewEvidence {
  /** Its trace ids that no open call has. */
  readonly traceIds: readonly string[];
  readonly range: TimeRange;
  /** The same, with the open calls' ranges. It is empty if there is no time to go by. */
  readonly near: TimeRange;
  /** The times, in order, of the pieces with no trace id that it or an open call has. */
  readonly untracedAtMs: readonly number[];
  /** It has a piece with no time, which no open call is known to own. */
  readonly hasUndated: boolean;
  /** When its first piece with no trace id arrived; minus infinity if it has none. */
  readonly arrivedAtMs: number;
}

/** A closed call is concerned by its own spans, and by any piece that could move to it or from it. */
export function isConcerned(call: StoredCall, evidence: NewEvidence): boolean {
  const { traceIds, range, near, untracedAtMs, hasUndated, arrivedAtMs } = evidence;
  if (call.isOpen || traceIds.some((traceId) => traceId === call.traceId)) return true;
  const nextMs = untracedAtMs[countLeading(untracedAtMs, (atMs) => atMs < call.range.fromMs)];
  const mayGainOrLose =
    call.untraced !== "none" || range === ALL_TIME || (nextMs ?? Infinity) <= call.range.toMs;
  if (mayGainOrLose && distanceMs(call.range, range) <= 0) return true;
  const canMove = hasUndated || (call.untraced === "undated" && traceIds.length > 0);
  if (!canMove) return false;
  if (near.fromMs <= near.toMs) return distanceMs(call.range, near) <= UNDATED_REACH_MS;
  // Calls can be sent long after they were made, so with no time to go by, arrivals are compared.
  const lengthMs = Math.max(0, call.range.toMs - call.range.fromMs);
  return arrivedAtMs - (call.storedAtMs + lengthMs) <= UNDATED_REACH_MS;
}

/** The times at which new evidence can change which call an event belongs to. */
export function rangeOf(unpacked: readonly Evidence[][]): TimeRange {
  let fromMs = Infinity;
  let toMs = -Infinity;
  for (const evidence of unpacked) {
    for (const piece of evidence) {
      if (!isDated(piece) || piece.kind === "heartbeat") continue;
      fromMs = Math.min(fromMs, piece.atMs - CLOCK_SLACK_MS);
      toMs = Math.max(toMs, endOf(piece) + ROOTLESS_REACH_MS);
    }
  }
  return { fromMs, toMs };
}

export function union(left: TimeRange, right: TimeRange): TimeRange {
  return { fromMs: Math.min(left.fromMs, right.fromMs), toMs: Math.max(left.toMs, right.toMs) };
}

/** Zero or less where they meet. */
function distanceMs(left: TimeRange, right: TimeRange): number {
  return Math.max(left.fromMs - right.toMs, right.fromMs - left.toMs);
}
