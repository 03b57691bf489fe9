/** Past this many, a conversation waits as a snapshot, or if it is short is read back from the store. */
export const MAX_CONVERSATIONS_IN_MEMORY = 1000;

/** A long one with no snapshot still stays, or each turn would cost more than the last, up to this. */
export const MAX_EVIDENCE_IN_MEMORY = 400_000;

/** Decides which conversations stay in memory between rounds. */
export class Residents {
  readonly #sizes = new Map<string, number>();
  #pieces = 0;

  /** Whether it may stay, now that it holds `size` pieces of evidence. */
  admit(conversationId: string, size: number, isLong: boolean): boolean {
    this.release(conversationId);
    const hasPlace = this.#sizes.size < MAX_CONVERSATIONS_IN_MEMORY || isLong;
    if (!hasPlace || this.#pieces + size > MAX_EVIDENCE_IN_MEMORY) return false;
    this.#sizes.set(conversationId, size);
    this.#pieces += size;
    return true;
  }

  release(conversationId: string): void {
    this.#pieces -= this.#sizes.get(conversationId) ?? 0;
    this.#sizes.delete(conversationId);
  }
}
