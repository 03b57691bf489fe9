import { type Conversation, type Holdable, isHoldable } from "../processor/conversation.js";
import type { Evidence, Origin } from "../processor/model/evidence.js";
import { type Packed, pack, unpack } from "../store/codec/parcels.js";

/** A call has about three: its own spans', its hook's, and its events'. */
const MAX_KNOWN_ORIGINS = 4;

/** What one journal entry had for a conversation. */
export interface Delivered extends Packed {
  readonly position: number;
}

/** Hands over all that has arrived, young evidence too. Returns what the conversation holds back. */
export function emptyInbox(
  inbox: readonly Delivered[],
  ripeThrough: number,
  conversation: Conversation,
  add: (piece: Evidence, position: number) => void,
): Delivered[] {
  const origins: Origin[] = [];
  const doubtful: { position: number; pieces: Holdable[] }[] = [];
  for (const delivered of inbox) {
    const { position } = delivered;
    const pieces: Holdable[] = [];
    const evidence = unpack(delivered);
    shareOrigins(evidence, origins);
    for (const piece of evidence) {
      if (position > ripeThrough && isHoldable(piece)) pieces.push(piece);
      else add(piece, position);
    }
    if (pieces.length > 0) doubtful.push({ position, pieces });
  }

  const held: Delivered[] = [];
  for (const { position, pieces } of doubtful) {
    const waiting: Evidence[] = [];
    for (const piece of pieces) {
      if (conversation.holdsBack(piece, position)) waiting.push(piece);
      else add(piece, position);
    }
    if (waiting.length > 0) held.push({ position, ...pack(waiting) });
  }
  return held;
}

/** Each entry brings its own copy of an origin, which would otherwise be kept and stored again. */
function shareOrigins(evidence: readonly { origin: Origin }[], known: Origin[]): void {
  let own: Origin | undefined;
  let shared: Origin | undefined;
  for (const piece of evidence) {
    if (piece.origin !== own) {
      own = piece.origin;
      shared = equalOf(own, known);
    }
    if (shared) piece.origin = shared;
  }
}

/** Undefined for an origin that is new, which is then known. */
function equalOf(origin: Origin, known: Origin[]): Origin | undefined {
  for (const other of known) if (isSame(other, origin)) return other;
  if (known.push(origin) > MAX_KNOWN_ORIGINS) known.shift();
  return undefined;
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
