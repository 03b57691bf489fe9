import { type Evidence, evidenceKey } from "../model/evidence.js";
import { SECTIONS, type Verdicts } from "../model/verdict.js";
import type { Publication } from "./published.js";
import type { CallKey, CallOutline, TimeRange } from "./stored.js";

/** One journal entry's evidence for one call, or that of a conversation which has no trace id. */
export interface Arrival {
  readonly traceId: string | null;
  readonly position: number;
  readonly arrivedAtMs: number;
  unpack(): Evidence[];
}

/** What judging changed of one call. */
export interface CallNews extends CallKey {
  /** Null if the store has all of its evidence and verdicts already. */
  readonly revision: Unsaved | null;
  readonly publication: Publication;
  readonly isOpen: boolean;
  /** Null if the stored one will do. */
  readonly outline: CallOutline | null;
  /** All of its verdicts: at most when it closes, or is judged again after that. */
  readonly standing: Verdicts | undefined;
}

/** The evidence that a call's next revision has to hold, and the time that the revision bears on. */
export class Unsaved implements TimeRange {
  /** Arrivals that were new in full, which can be stored as they came. */
  readonly arrivals: Arrival[] = [];
  readonly evidence: Evidence[] = [];
  readonly moved: string[] = [];
  fromMs = Infinity;
  toMs = -Infinity;

  cover(atMs: number): void {
    this.fromMs = Math.min(this.fromMs, atMs);
    this.toMs = Math.max(this.toMs, atMs);
  }

  add(piece: Evidence, atMs: number): void {
    this.evidence.push(piece);
    this.cover(atMs);
  }

  move(piece: Evidence, atMs: number): void {
    this.moved.push(evidenceKey(piece));
    this.cover(atMs);
  }

  /** Adds a publication. Null if there is then still nothing to store. */
  with({ added, removed }: Publication, fallbackAtMs: number): this | null {
    // A call's own verdict is only ever read back with the whole call.
    for (const section of SECTIONS) {
      if (section === "calls") continue;
      for (const { at_ms } of added[section]) this.cover(at_ms);
      for (const { at_ms } of removed[section]) this.cover(at_ms);
    }
    if (this.fromMs <= this.toMs) return this;
    this.cover(fallbackAtMs);
    return added.calls.length > 0 ? this : null;
  }
}
