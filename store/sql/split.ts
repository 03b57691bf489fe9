import { evidenceByCall } from "../../processor/judge.js";
import { Call } from "../../processor/model/call.js";
import { type Evidence, evidenceKey, isDated, ownTraceId } from "../../processor/model/evidence.js";
import { groupBy } from "../../processor/model/order.js";
import { keyOf } from "../../processor/model/revision.js";
import { filterVerdicts, SECTIONS } from "../../processor/model/verdict.js";
import {
  ALL_TIME,
  type CallOutline,
  LATEST_CALLS,
  type TimeRange,
} from "../../processor/publish/stored.js";
import { decodeRevision, encodeRevision, isReadable } from "../codec/index.js";
import { NO_CALL, type RevisionRow, traceIdIn } from "./calls.js";

/** A call that ended longer than this before its conversation's last news has nothing left to tell. */
const RECENT_MS = 3_600_000;

/** A conversation as an earlier release stored it. */
interface OldConversation {
  readonly bodies: readonly Buffer[];
  /** The calls that its other rows name, each with when it began if they say. */
  readonly knownCalls: ReadonlyMap<string, number | null>;
  readonly isOpen: boolean;
  /** When some of it arrived. */
  readonly sinceMs: number;
}

interface SplitRevision extends RevisionRow {
  readonly traceId: string;
}

export interface Split {
  readonly revisions: readonly SplitRevision[];
  readonly calls: ReadonlyMap<string, { outline: CallOutline; sinceMs: number }>;
  /** When the unbound event with this key was last judged. */
  unboundSinceMs(key: string): number;
}

/** Gives each call its own share of every revision, with the untraced evidence that is its own. */
export function splitByCall({ bodies, knownCalls, isOpen, sinceMs }: OldConversation): Split {
  const decoded = bodies.map(decodeRevision);
  const readable = decoded.filter(isReadable);
  const filed = new Map<string, readonly Evidence[]>();
  const owners = new Map<string, string>();
  for (const [traceId, pieces] of filedByCall(readable.flatMap(({ evidence }) => evidence))) {
    filed.set(traceId ?? NO_CALL, pieces);
    for (const piece of pieces.filter(isUntraced))
      owners.set(evidenceKey(piece), traceId ?? NO_CALL);
  }
  const ownerOf = (piece: Evidence): string =>
    ownTraceId(piece) ?? owners.get(evidenceKey(piece)) ?? NO_CALL;

  const revisions: SplitRevision[] = [];
  const arrivals = new Map<string, number>();
  const lastArrivals = new Map<string, number>();
  const unboundArrivals = new Map<string, number>();
  for (const revision of readable) {
    const { judgedAtMs } = revision;
    const traceIds = new Set([
      ...revision.evidence.map(ownerOf),
      ...revision.withdrawn.map(traceIdIn),
    ]);
    for (const section of SECTIONS) {
      for (const verdict of revision.verdicts[section]) traceIds.add(verdict.trace_id ?? NO_CALL);
    }
    for (const traceId of traceIds) {
      const evidence = revision.evidence.filter((piece) => ownerOf(piece) === traceId);
      const verdicts = filterVerdicts(
        revision.verdicts,
        (verdict) => (verdict.trace_id ?? NO_CALL) === traceId,
      );
      const withdrawn = revision.withdrawn.filter((key) => traceIdIn(key) === traceId);
      const body = encodeRevision({ ...revision, evidence, verdicts, withdrawn, packed: [] });
      const isWhole = traceId !== NO_CALL || withdrawn.length > 0;
      const range = isWhole ? ALL_TIME : rangeOf(evidence, verdicts.unbound_events);
      revisions.push({ traceId, range, judgedAtMs, body });
      if (!arrivals.has(traceId)) arrivals.set(traceId, judgedAtMs);
      if (evidence.length > 0) lastArrivals.set(traceId, judgedAtMs);
    }
    for (const event of revision.verdicts.unbound_events) {
      unboundArrivals.set(keyOf("unbound_events", event), judgedAtMs);
    }
  }

  const lastMs = readable.reduce((ms, { judgedAtMs }) => Math.max(ms, judgedAtMs), sinceMs);
  for (const traceId of knownCalls.keys())
    if (!arrivals.has(traceId)) arrivals.set(traceId, lastMs);
  const unreadable = bodies.filter((_body, index) => !isReadable(decoded[index]));
  if (unreadable.length > 0) {
    if (arrivals.size === 0) arrivals.set(NO_CALL, lastMs);
    // They could be of any call. The newest keeps their bytes, and an empty row marks each other.
    const newest = [...arrivals.keys()].at(-1);
    for (const [traceId, arrivedAtMs] of arrivals) {
      const judgedAtMs = traceId === newest ? lastMs : arrivedAtMs;
      for (const body of traceId === newest ? unreadable : [Buffer.alloc(0)]) {
        revisions.push({ traceId, range: ALL_TIME, judgedAtMs, body });
      }
    }
  }

  const ranges = [...arrivals.keys()].map((traceId) => {
    const pieces = filed.get(traceId) ?? [];
    const range =
      traceId === NO_CALL ? rangeOf(pieces) : callRange(pieces, knownCalls.get(traceId) ?? null);
    return { traceId, pieces, range };
  });
  ranges.sort((left, right) => left.range.fromMs - right.range.fromMs || 0);
  const latest = ranges.filter(({ traceId }) => traceId !== NO_CALL).slice(-LATEST_CALLS);
  const calls = ranges.map((call) => {
    const { traceId, pieces, range } = call;
    const isRecent = lastMs - (lastArrivals.get(traceId) ?? lastMs) <= RECENT_MS;
    const mayGoOn =
      (isRecent && latest.includes(call)) || !pieces.some(({ kind }) => kind === "root");
    const outline = { range, isOpen: isOpen && mayGoOn, untraced: untracedIn(pieces) };
    return [traceId, { outline, sinceMs: arrivals.get(traceId) as number }] as const;
  });
  return {
    revisions,
    calls: new Map(calls),
    unboundSinceMs: (key) => unboundArrivals.get(key) ?? lastMs,
  };
}

/** Evidence that the judge fails on must not stop the others in its batch, or retention. */
function filedByCall(evidence: readonly Evidence[]): Map<string | null, Evidence[]> {
  try {
    return evidenceByCall(evidence);
  } catch {
    return groupBy(evidence, ownTraceId);
  }
}

function isUntraced(piece: Evidence): boolean {
  return ownTraceId(piece) === null;
}

function untracedIn(pieces: readonly Evidence[]): CallOutline["untraced"] {
  const untraced = pieces.filter(isUntraced);
  if (untraced.length === 0) return "none";
  return untraced.some(({ atMs }) => atMs === null) ? "undated" : "dated";
}

/** A call whose evidence cannot be read is known only by when it began. */
function callRange(pieces: readonly Evidence[], atMs: number | null): TimeRange {
  const traced = pieces.filter(isDated).filter((piece) => !isUntraced(piece));
  if (traced[0] === undefined) return atMs === null ? ALL_TIME : { fromMs: atMs, toMs: atMs };
  const call = new Call(traced[0]);
  for (const piece of traced) call.note(piece);
  return call.range;
}

/** An unbound event that carried no time has 0 for it. */
function rangeOf(
  pieces: readonly Evidence[],
  events: readonly { at_ms: number }[] = [],
): TimeRange {
  let [fromMs, toMs] = [Infinity, -Infinity];
  for (const atMs of [
    ...pieces.map((piece) => piece.atMs),
    ...events.map((event) => event.at_ms || null),
  ]) {
    fromMs = Math.min(fromMs, atMs ?? -Infinity);
    toMs = Math.max(toMs, atMs ?? Infinity);
  }
  return fromMs <= toMs ? { fromMs, toMs } : ALL_TIME;
}
