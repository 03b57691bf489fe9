import { inOrder } from "../model/order.js";
import type { TurnVerdict } from "../model/verdict.js";
import { isOf, isOpening, matchConnections } from "../playback/connections.js";
import { standingOf } from "../playback/standing.js";
import { callOfSignal } from "../routing.js";
import type { Bindable } from "../rules/unbound.js";
import type { Clock } from "./grace.js";
import type { Arrival } from "./news.js";
import type { OpenCall } from "./open-call.js";
import type { Reading } from "./stored.js";

// Gives each piece with no trace id to its open call, by the same rules as `splitIntoCalls`.

/** A new piece with no trace id. */
export interface Untraced {
  readonly piece: Bindable;
  readonly arrival: Arrival;
}

/** What a conversation has for such pieces to be matched with. */
export interface Candidates {
  readonly calls: readonly OpenCall[];
  /** It also has calls that are closed. */
  readonly hasOtherCalls: boolean;
  /** The earlier pieces that have fitted no call. */
  readonly unmatched: readonly Bindable[];
  /** Is told each call before it is touched, so that an error can be put down to it. */
  turnTo(traceId: string | null): void;
}

/** `left` now fit no call, and `found` are those of `unmatched` that now fit one. */
export function* matchUntraced(
  untraced: readonly Untraced[],
  candidates: Candidates,
  clock: Clock,
): Reading<{ left: Bindable[]; found: Set<Bindable> }> {
  const { calls, hasOtherCalls, unmatched, turnTo } = candidates;
  const ownerOf = (piece: Bindable): OpenCall | undefined =>
    piece.kind === "caller-report"
      ? calls.find((open) => isReportOf(piece, open))
      : callOfSignal(piece, calls, hasOtherCalls);
  const loose = untraced.map(({ piece }) => piece);
  for (const open of calls) {
    turnTo(open.traceId);
    for (const piece of open.matched) {
      if (piece.kind === "caller-report" || ownerOf(piece) === open) continue;
      yield* open.release(piece);
      loose.push(piece);
    }
  }

  // The events go first, since they have a part in where the first block ends.
  const left: Bindable[] = [];
  const found = new Set<Bindable>();
  for (const isReports of [false, true]) {
    if (isReports) yield* connect(loose, candidates);
    for (const [at, piece] of [...loose, ...unmatched].entries()) {
      if ((piece.kind === "caller-report") !== isReports) continue;
      const owner = ownerOf(piece);
      turnTo(owner?.traceId ?? null);
      if (owner) yield* owner.take(piece);
      else if (at < loose.length) left.push(piece);
      if (owner && at >= loose.length) found.add(piece);
    }
  }
  for (const { piece, arrival } of untraced) {
    const owner = ownerOf(piece);
    if (!owner || standingOf(piece) !== "trusted") continue;
    owner.lastArrivedAtMs = Math.max(owner.lastArrivedAtMs, arrival.arrivedAtMs);
    if (arrival.position > clock.graceEndedThrough)
      owner.grace.add(piece, arrival.position, false, []);
  }
  return { left, found };
}

/** Finds each call's connection, if that can have changed. What a call gives up goes to `loose`. */
function* connect(loose: Bindable[], { calls, unmatched, turnTo }: Candidates): Reading<void> {
  const isOpeningReport = (piece: Bindable) => piece.kind === "caller-report" && isOpening(piece);
  if (!loose.some(isOpeningReport) && calls.every(({ blocks }) => blocks.hasOpeningTurns)) return;
  const reports = [...loose, ...unmatched, ...calls.flatMap(({ matched }) => matched)].filter(
    (piece) => piece.kind === "caller-report",
  );
  if (reports.length === 0) return;
  const openingTurns = new Map<OpenCall, readonly TurnVerdict[]>();
  for (const open of calls) {
    turnTo(open.traceId);
    openingTurns.set(open, yield* open.blocks.openingTurns());
  }
  const connections = matchConnections(
    inOrder(reports),
    calls,
    (open) => openingTurns.get(open) ?? [],
  );
  for (const open of calls) {
    turnTo(open.traceId);
    for (const report of yield* open.connect(connections.get(open))) loose.push(report);
  }
}

export function isReportOf(piece: Bindable, { blocks }: OpenCall): boolean {
  return piece.kind === "caller-report" && isOf(piece, blocks.connection);
}
