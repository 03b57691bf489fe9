import { CLOCK_SLACK_MS, ROOTLESS_REACH_MS } from "../model/call.js";
import { type Evidence, endOf, isDated } from "../model/evidence.js";
import { countLeading } from "../model/order.js";
import { isReportOf, type Untraced } from "./matching.js";
import type { OpenCall } from "./open-call.js";
import { ALL_TIME, type StoredCall, type TimeRange } from "./stored.js";

// Which of a conversation's calls are kept at hand. A stored call that new evidence cannot concern
// is never read.

/** Each judging looks at all of a conversation's open calls, so it has no more than this. */
export const MAX_OPEN_CALLS = 2000;

/** Evidence with no time is matched among calls that are this close to one another. */
const UNDATED_REACH_MS = 3_600_000;

interface NewEvidence {
  /** Its trace ids that no open call has. */
  readonly traceIds: readonly string[];
  readonly range: TimeRange;
  readonly untraced: readonly Untraced[];
}

/**
 * A closed call is concerned by its own spans, and by any piece that could move to it or from it.
 * `stored` is in time order, and where there is no room for all, the latest are taken.
 */
export function callsToReadBack(
  stored: readonly StoredCall[],
  evidence: NewEvidence,
  open: readonly OpenCall[],
): Set<StoredCall> {
  const isNeeded = ({ isOpen, traceId }: StoredCall): boolean =>
    isOpen || evidence.traceIds.includes(traceId as string);
  const [byTime, byNoTime] = [datedConcern(evidence, open), undatedConcern(evidence, open)];
  const concerned = stored.filter((call) => isNeeded(call) || byTime(call) || byNoTime(call));
  return new Set(
    concerned.filter((call, at) => concerned.length - at <= MAX_OPEN_CALLS || isNeeded(call)),
  );
}

type Concern = (call: StoredCall) => boolean;

function datedConcern({ range, untraced }: NewEvidence, open: readonly OpenCall[]): Concern {
  const timesMs = [...untraced.map(({ piece }) => piece), ...open.flatMap(({ matched }) => matched)]
    .flatMap(({ atMs }) => atMs ?? [])
    .sort((left, right) => left - right);
  return (call) => {
    const nextMs = timesMs[countLeading(timesMs, (atMs) => atMs < call.range.fromMs)] ?? Infinity;
    const mayGain = range === ALL_TIME || nextMs <= call.range.toMs;
    return (mayGain || call.untraced !== "none") && distanceMs(call.range, range) <= 0;
  };
}

function undatedConcern(
  { traceIds, range, untraced }: NewEvidence,
  open: readonly OpenCall[],
): Concern {
  const hasUndated = untraced.some(
    ({ piece }) => piece.atMs === null && !open.some((one) => isReportOf(piece, one)),
  );
  const near = open.reduce((all, { call }) => union(all, call.range), range);
  const arrivedAtMs = untraced[0]?.arrival.arrivedAtMs ?? -Infinity;
  return (call) => {
    if (!hasUndated && !(call.untraced === "undated" && traceIds.length > 0)) return false;
    if (near.fromMs <= near.toMs) return distanceMs(call.range, near) <= UNDATED_REACH_MS;
    // Calls can be sent long after they were made, so with no time to go by, arrivals are compared.
    const lengthMs = Math.max(0, call.range.toMs - call.range.fromMs);
    return arrivedAtMs - (call.storedAtMs + lengthMs) <= UNDATED_REACH_MS;
  };
}

/** The quietest of those that are past the limit, which are closed early. */
export function callsWithNoRoom(open: readonly OpenCall[]): Set<OpenCall> | undefined {
  if (open.length <= MAX_OPEN_CALLS) return undefined;
  const byArrival = open.toSorted((left, right) => left.lastArrivedAtMs - right.lastArrivedAtMs);
  return new Set(byArrival.slice(0, -MAX_OPEN_CALLS));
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
