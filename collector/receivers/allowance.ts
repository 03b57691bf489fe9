export interface AllowanceLimits {
  readonly totalBytes: number;
  readonly conversationBytes: number;
}

/** The judge holds a conversation's reports until it has been quiet for 5 minutes and a grace. */
export const HELD_MS = 360_000;

/**
 * Bounds the bytes that a route has put into the judge's memory. A rate alone would not, since a
 * trickle keeps a conversation open: its bytes count until it has been quiet for `HELD_MS`.
 */
export class Allowance {
  readonly #limits: AllowanceLimits;
  readonly #now: () => number;
  /** The quietest first. Each has bytes that count, so the total bounds how many there are. */
  readonly #held = new Map<string, { bytes: number; atMs: number }>();
  #totalBytes = 0;

  constructor(limits: AllowanceLimits, now: () => number) {
    this.#limits = limits;
    this.#now = now;
  }

  /** Counts the bytes against each conversation, or else none of them and says which limit is met. */
  take(conversationIds: ReadonlySet<string>, bytes: number): "conversation" | "route" | null {
    for (const [id, held] of this.#held) {
      if (this.#now() - held.atMs < HELD_MS) break;
      this.#add(id, -held.bytes);
    }
    const { conversationBytes, totalBytes } = this.#limits;
    for (const id of conversationIds) {
      if ((this.#held.get(id)?.bytes ?? 0) + bytes > conversationBytes) return "conversation";
    }
    if (this.#totalBytes + bytes * conversationIds.size > totalBytes) return "route";
    for (const id of conversationIds) this.#add(id, bytes);
    return null;
  }

  /** For what was taken, and then could not be kept. */
  giveBack(conversationIds: ReadonlySet<string>, bytes: number): void {
    for (const id of conversationIds) this.#add(id, -bytes);
  }

  #add(id: string, change: number): void {
    const before = this.#held.get(id)?.bytes ?? 0;
    const bytes = Math.max(0, before + change);
    this.#totalBytes += bytes - before;
    this.#held.delete(id);
    if (bytes > 0) this.#held.set(id, { bytes, atMs: this.#now() });
  }
}
