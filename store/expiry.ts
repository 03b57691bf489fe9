import type { Evidence } from "../processor/model/evidence.js";
import { needsReview } from "../processor/model/finding.js";
import { currentVerdicts, keyOf, type Revision } from "../processor/model/revision.js";
import { filterVerdicts, SECTIONS, type Verdict } from "../processor/model/verdict.js";
import type { Retention } from "./store.js";

/** An event or log this close to a call's spans goes with that call, as clocks may differ. */
const CALL_MARGIN_MS = 60_000;

export interface ExpiryPlan {
  /** For each revision: itself if it is untouched, what is left of it, or null. */
  readonly revisions: readonly (Revision | null)[];
  /** The calls that go. */
  readonly traceIds: readonly string[];
  readonly unboundKeys: readonly string[];
  /** The earliest arrival among what stays, for each of the two periods. */
  readonly plainSinceMs: number | null;
  readonly keptSinceMs: number | null;
}

/** What expires as one: a call, or the part of one revision that belongs to no call. */
interface Unit {
  arrivedAtMs: number;
  fromMs: number;
  toMs: number;
  hasFinding: boolean;
}

/** Decides what retention leaves of one conversation. A call stays or goes whole. */
export function planExpiry(revisions: readonly Revision[], retention: Retention): ExpiryPlan {
  const standing = currentVerdicts(revisions);
  const calls = callsIn(revisions);
  for (const { trace_id } of standing.confirmations.filter(needsReview)) {
    const call = calls.get(trace_id ?? "");
    if (call) call.hasFinding = true;
  }
  const isDue = ({ arrivedAtMs, hasFinding }: Unit): boolean =>
    arrivedAtMs <
    retention.nowMs - Math.max(retention.keepMs, hasFinding ? retention.keepFindingsMs : 0);

  const staying = new Set<Unit>();
  const keys = new Set<string>();
  const left = revisions.map((revision) => {
    const loose = newUnit(revision.judgedAtMs);
    let [hasKept, hasDropped] = [false, false];
    const stays = (unit: Unit = loose): boolean => {
      if (isDue(unit)) {
        hasDropped = true;
        return false;
      }
      hasKept = true;
      staying.add(unit);
      return true;
    };
    const evidence = revision.evidence.filter((piece) => stays(callOf(piece, revision, calls)));
    const verdicts = filterVerdicts(revision.verdicts, (verdict) =>
      stays(calls.get(verdict.trace_id ?? "")),
    );
    // A withdrawal has to last as long as the verdict that it withdraws, and no longer.
    const withdrawn = revision.withdrawn.filter((key) => keys.has(key));
    for (const section of SECTIONS) {
      for (const verdict of verdicts[section]) keys.add(keyOf(section, verdict));
    }
    if (!hasKept && withdrawn.length === 0) return null;
    const isWhole = !hasDropped && withdrawn.length === revision.withdrawn.length;
    return isWhole ? revision : { ...revision, evidence, verdicts, withdrawn };
  });

  const since = (hasFinding: boolean): number | null =>
    [...staying]
      .filter((unit) => unit.hasFinding === hasFinding)
      .reduce<number | null>((ms, unit) => Math.min(ms ?? Infinity, unit.arrivedAtMs), null);
  return {
    revisions: left,
    traceIds: [...calls].filter(([, call]) => isDue(call)).map(([traceId]) => traceId),
    unboundKeys: standing.unbound_events
      .map((event) => keyOf("unbound_events", event))
      .filter((key) => !keys.has(key)),
    plainSinceMs: since(false),
    keptSinceMs: since(true),
  };
}

function newUnit(arrivedAtMs: number): Unit {
  return { arrivedAtMs, fromMs: Infinity, toMs: -Infinity, hasFinding: false };
}

/** Each call by its trace id, with its latest arrival and the time that it spans. */
function callsIn(revisions: readonly Revision[]): Map<string, Unit> {
  const calls = new Map<string, Unit>();
  for (const { judgedAtMs, evidence, verdicts } of revisions) {
    const note = (traceId: string | null, fromMs: number | null, toMs: number | null): void => {
      if (traceId === null) return;
      const call = calls.get(traceId) ?? newUnit(judgedAtMs);
      call.arrivedAtMs = Math.max(call.arrivedAtMs, judgedAtMs);
      call.fromMs = Math.min(call.fromMs, fromMs ?? Infinity);
      call.toMs = Math.max(call.toMs, toMs ?? -Infinity);
      calls.set(traceId, call);
    };
    for (const piece of evidence) {
      note(piece.origin.traceId, piece.atMs, "endMs" in piece ? piece.endMs : piece.atMs);
    }
    for (const section of SECTIONS) {
      for (const verdict of verdicts[section] as readonly Verdict[]) {
        note(verdict.trace_id, null, null);
      }
    }
  }
  return calls;
}

/** Evidence without a trace id goes with the nearest call: by its time, or else by its arrival. */
function callOf(
  piece: Evidence,
  { judgedAtMs }: Revision,
  calls: ReadonlyMap<string, Unit>,
): Unit | undefined {
  if (piece.origin.traceId !== null) return calls.get(piece.origin.traceId);
  let nearest: Unit | undefined;
  let nearestMs = CALL_MARGIN_MS;
  for (const call of calls.values()) {
    const distanceMs =
      piece.atMs === null
        ? Math.abs(call.arrivedAtMs - judgedAtMs) - Math.max(0, call.toMs - call.fromMs)
        : Math.max(call.fromMs - piece.atMs, piece.atMs - call.toMs);
    if (distanceMs <= nearestMs) [nearest, nearestMs] = [call, distanceMs];
  }
  return nearest;
}
