import { type Dated, type Evidence, endOf, type Origin, type Root } from "./evidence.js";
import { compareEvidence } from "./order.js";

/** How far one source's time for an event may be from another's: a log may keep whole seconds. */
export const CLOCK_SLACK_MS = 1000;

/** How long after its last span a call with no root may still be running, as in a slow tool. */
export const ROOTLESS_REACH_MS = 120_000;

export type PausedCall = [named: Dated<Evidence>, atMs: number, lastMs: number, root: Root | null];

/** What is true of a whole call. It comes out the same in whatever order its spans are noted. */
export class Call {
  atMs: number;
  /** The latest time that any of its spans reaches. */
  lastMs: number;
  root: Root | null = null;
  origin: Origin;
  /** False while it has only work, which any service that calls a model can send. */
  hasVoiceSpans: boolean;
  /** The piece that those two are from. */
  #named: Dated<Evidence>;

  constructor(first: Dated<Evidence>) {
    this.#named = first;
    this.origin = first.origin;
    this.hasVoiceSpans = first.kind !== "work";
    this.atMs = first.atMs;
    this.lastMs = first.atMs;
    this.note(first);
  }

  static resume([named, atMs, lastMs, root]: PausedCall): Call {
    const call = new Call(named);
    call.atMs = atMs;
    call.lastMs = lastMs;
    call.root = root;
    return call;
  }

  pause(): PausedCall {
    return [this.#named, this.atMs, this.lastMs, this.root];
  }

  /** The times at which an event or a log line can be this call's. */
  get range(): { fromMs: number; toMs: number } {
    const reachMs = this.root ? CLOCK_SLACK_MS : ROOTLESS_REACH_MS;
    return { fromMs: this.atMs - CLOCK_SLACK_MS, toMs: this.lastMs + reachMs };
  }

  /** Takes in a piece that has the call's trace id. */
  note(piece: Dated<Evidence>): void {
    this.atMs = Math.min(this.atMs, piece.atMs);
    this.lastMs = Math.max(this.lastMs, endOf(piece));
    if (piece.kind === "root") this.root = this.root ? mergeRoots(this.root, piece) : piece;
    if (piece === this.#named) return;
    // Work may be another service's, and a hook's spans do not carry the channel's id for the call.
    const byKind = Number(this.hasVoiceSpans) - Number(piece.kind !== "work");
    const byId = Number(piece.origin.callId === null) - Number(this.origin.callId === null);
    if ((byKind || byId || compareEvidence(piece, this.#named)) >= 0) return;
    this.#named = piece;
    this.origin = piece.origin;
    this.hasVoiceSpans = piece.kind !== "work";
  }
}

function mergeRoots(one: Root, other: Root): Root {
  const first = compareEvidence(one, other) <= 0 ? one : other;
  const disconnectMs = Math.min(one.disconnectMs ?? Infinity, other.disconnectMs ?? Infinity);
  return disconnectMs === Infinity ? first : { ...first, disconnectMs };
}
