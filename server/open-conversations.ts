import type { Clock } from "../processor/publish/grace.js";
import type { Reading } from "../processor/publish/stored.js";
import type { PackedEvidence } from "../store/store.js";
import { Conversation } from "./conversation.js";
import { PackedArrival } from "./inbox.js";
import type { Round } from "./round.js";

/**
 * How long a call must be quiet before nothing more is expected of it. A live call is never quiet
 * for this long, since an agent's silence timeout starts a turn.
 */
export const IDLE_MS = 300_000;

/**
 * Past either of these, a conversation is packed into bytes between its turns. As objects, thousands
 * of them would have each full collection of garbage hold up acknowledgements.
 */
export const MAX_CONVERSATIONS_IN_MEMORY = 1000;
export const MAX_EVIDENCE_IN_MEMORY = 100_000;
/** Until this, one in mid-turn is packed with its last turns, which then need no reading back. */
export const MAX_PAUSED_BYTES = 64 * 2 ** 20;

/** Past this, the quietest are closed early. One that goes on is opened again. */
export const MAX_OPEN_CONVERSATIONS = 200_000;

const ORDER_MS = 10_000;

/** The conversations of one partition that are in progress, within a bounded memory. */
export class OpenConversations {
  /** The quietest first, to within `ORDER_MS`. */
  readonly #open = new Map<string, Conversation>();
  /** How many pieces each of those in memory holds. */
  readonly #sizes = new Map<Conversation, number>();
  #totalSize = 0;
  #pausedBytes = 0;
  #latestAtMs = -Infinity;

  get size(): number {
    return this.#open.size;
  }

  /** Notes that a conversation was heard from, with `packed` if that is why. */
  touch(id: string, position: number, arrivedAtMs: number, packed?: PackedEvidence): Conversation {
    const known = this.#open.get(id);
    const conversation = known ?? new Conversation(id);
    // To move it to the end costs more than the rest, and the order need not be exact.
    if (
      !known ||
      Math.floor(arrivedAtMs / ORDER_MS) !== Math.floor(known.lastArrivedAtMs / ORDER_MS)
    ) {
      if (known) this.#open.delete(id);
      this.#open.set(id, conversation);
    }
    conversation.lastPosition = position;
    conversation.lastArrivedAtMs = arrivedAtMs;
    this.#latestAtMs = Math.max(this.#latestAtMs, arrivedAtMs);
    if (packed) conversation.inbox.push(new PackedArrival(packed, position, arrivedAtMs));
    return conversation;
  }

  /** After the clock steps back, one that was heard from before would hold up all that are idle. */
  followClockBack(nowMs: number): void {
    if (this.#latestAtMs <= nowMs) return;
    this.#latestAtMs = nowMs;
    for (const one of this.#open.values())
      one.lastArrivedAtMs = Math.min(one.lastArrivedAtMs, nowMs);
  }

  /** Up to `limit` with nothing after `position`, that have been quiet since then or must make room. */
  idle(quietSinceMs: number, position: number, limit: number): Conversation[] {
    const idle: Conversation[] = [];
    const excess = this.#open.size - MAX_OPEN_CONVERSATIONS;
    for (const conversation of this.#open.values()) {
      const isQuiet = conversation.lastArrivedAtMs <= quietSinceMs || idle.length < excess;
      if (!isQuiet || conversation.lastPosition > position || idle.length >= limit) break;
      idle.push(conversation);
    }
    return idle;
  }

  /** Judges one. It then forgets it, or as much of it as there is no room for. */
  *judge(conversation: Conversation, round: Round, clock: Clock): Reading<void> {
    this.#pausedBytes -= conversation.pausedBytes;
    this.#totalSize -= this.#sizes.get(conversation) ?? 0;
    this.#sizes.delete(conversation);
    yield* conversation.judge(round, clock);
    const { state } = conversation;
    const size = state?.size ?? 0;
    if (!state?.isOpen) {
      if (conversation.inbox.length === 0 && !conversation.hasCallSetAside)
        this.#open.delete(conversation.id);
      // Even a dead object, being old, would have the collector keep all that it points to.
      conversation.state = null;
    } else if (
      this.#sizes.size < MAX_CONVERSATIONS_IN_MEMORY &&
      this.#totalSize + size <= MAX_EVIDENCE_IN_MEMORY
    ) {
      this.#sizes.set(conversation, size);
      this.#totalSize += size;
    } else {
      if (!state.isMidTurn || this.#pausedBytes > MAX_PAUSED_BYTES) state.leaveMemory();
      conversation.pause();
      this.#pausedBytes += conversation.pausedBytes;
    }
  }
}
