import type { Evidence } from "../processor/model/evidence.js";
import { groupBy } from "../processor/model/order.js";
import type { Arrival } from "../processor/publish/news.js";
import { MAX_EVIDENCE_PER_CALL } from "../processor/publish/open-call.js";
import type { PackedEvidence } from "../store/store.js";

// What has arrived for a conversation, and how much of it is judged at once.

/** One step judges no more than this of a conversation, as a sender can put any number under one id. */
const MAX_CALLS_PER_STEP = 250;
const MAX_EVIDENCE_PER_STEP = MAX_EVIDENCE_PER_CALL;

const NONE: readonly never[] = [];

export class PackedArrival implements Arrival {
  constructor(
    readonly packed: PackedEvidence,
    readonly position: number,
    readonly arrivedAtMs: number,
  ) {}

  get traceId(): string | null {
    return this.packed.traceId;
  }

  unpack(): Evidence[] {
    return this.packed.unpack();
  }
}

/**
 * A call's arrivals stay together where they can, since a part of them could look like a fault. So
 * what has no trace id goes first, and waits for its calls.
 */
export function splitOffStep(
  inbox: PackedArrival[],
): [step: PackedArrival[], rest: readonly PackedArrival[]] {
  if (inbox.length <= MAX_CALLS_PER_STEP && piecesIn(inbox) <= MAX_EVIDENCE_PER_STEP)
    return [inbox, NONE];
  const taken = new Set<PackedArrival>();
  let room = MAX_EVIDENCE_PER_STEP;
  const byCall = [...groupBy(inbox, ({ traceId }) => traceId)];
  const untracedFirst = byCall.sort(
    ([left], [right]) => Number(right === null) - Number(left === null),
  );
  for (const [, own] of untracedFirst.slice(0, MAX_CALLS_PER_STEP)) {
    if (taken.size > 0 && piecesIn(own) > room) break;
    for (const arrival of own) {
      if (room <= 0) break;
      room -= arrival.packed.size;
      taken.add(arrival);
    }
  }
  return [inbox.filter((one) => taken.has(one)), inbox.filter((one) => !taken.has(one))];
}

function piecesIn(arrivals: readonly PackedArrival[]): number {
  return arrivals.reduce((sum, { packed }) => sum + packed.size, 0);
}
