import type { Evidence, Origin } from "../processor/evidence.js";

/** A call has about three: its own spans', its hook's, and its events'. */
const MAX_KNOWN = 4;

/**
 * Points a conversation's new evidence at the equal origins that it already has. Each batch brings
 * its own copy, which would otherwise take as much memory as the evidence does.
 */
export function shareOrigins(evidence: readonly Evidence[], known: Origin[]): void {
  for (const piece of evidence) {
    const same = known.find((origin) => isSame(origin, piece.origin));
    if (same) (piece as { origin: Origin }).origin = same;
    else if (known.unshift(piece.origin) > MAX_KNOWN) known.pop();
  }
}

function isSame(left: Origin, right: Origin): boolean {
  return (
    left.traceId === right.traceId &&
    left.callId === right.callId &&
    left.agent === right.agent &&
    left.serviceVersion === right.serviceVersion &&
    left.frameworkVersion === right.frameworkVersion &&
    left.voice === right.voice &&
    left.synthetic === right.synthetic
  );
}
