import type { Conversation } from "../processor/conversation.js";
import type { Evidence, Origin } from "../processor/evidence.js";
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
  const doubtful: { position: number; pieces: Evidence[] }[] = [];
  for (const delivered of inbox) {
    const { position } = delivered;
    const pieces: Evidence[] = [];
    for (const piece of unpack(delivered)) {
      shareOrigin(piece, origins);
      if (position > ripeThrough && mayWait(piece)) pieces.push(piece);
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

function mayWait({ kind }: Evidence): boolean {
  return kind === "reply" || kind === "synthesis" || kind === "transmission";
}

/** Each entry brings its own copy of an origin, which would otherwise be kept and stored again. */
function shareOrigin(piece: { origin: Origin }, known: Origin[]): void {
  const { origin } = piece;
  for (const other of known) {
    if (!isSame(other, origin)) continue;
    piece.origin = other;
    return;
  }
  if (known.unshift(origin) > MAX_KNOWN_ORIGINS) known.pop();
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
