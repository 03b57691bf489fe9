/** Past either of these, a long conversation waits as a snapshot and a short one is read back. */
export const MAX_CONVERSATIONS_IN_MEMORY = 1000;
export const MAX_EVIDENCE_IN_MEMORY = 100_000;

/** Past this, a long one is read back too, and each of its turns costs more than the last. */
export const MAX_SNAPSHOT_BYTES = 128 * 2 ** 20;

/** Decides which conversations stay in memory between rounds, within a count and a total size. */
export class Residents {
  readonly #sizes = new Map<string, number>();
  readonly #maxTotal: number;
  readonly #maxCount: number;
  #total = 0;

  constructor(maxTotal: number, maxCount = Infinity) {
    this.#maxTotal = maxTotal;
    this.#maxCount = maxCount;
  }

  /** Whether it may stay, now that it has this size. */
  admit(conversationId: string, size: number): boolean {
    this.release(conversationId);
    if (this.#sizes.size >= this.#maxCount || this.#total + size > this.#maxTotal) return false;
    this.#sizes.set(conversationId, size);
    this.#total += size;
    return true;
  }

  release(conversationId: string): void {
    this.#total -= this.#sizes.get(conversationId) ?? 0;
    this.#sizes.delete(conversationId);
  }
}
