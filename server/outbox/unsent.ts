import type { Logger } from "pino";
import type { OutboxChannel, QueuedMessage, Store } from "../../store/store.js";

export type OutboxStore = Pick<
  Store,
  "peekOutbox" | "outboxIds" | "outboxDepth" | "removeFromOutbox"
>;

/**
 * One channel's messages in the store. Those that are finished, and that a full disk will not let
 * go, are hidden until it does: so sending goes on, and repeats nothing.
 */
export class Unsent {
  readonly #store: OutboxStore;
  readonly #channel: OutboxChannel;
  readonly #log: Pick<Logger, "warn">;
  readonly #finished = new Set<number>();
  #highestFinishedId = 0;

  constructor(store: OutboxStore, channel: OutboxChannel, log: Pick<Logger, "warn">) {
    this.#store = store;
    this.#channel = channel;
    this.#log = log;
  }

  /** The oldest that follow `afterId`, and all that is finished. */
  async oldest(limit: number, afterId = 0): Promise<QueuedMessage[]> {
    await this.#removeFinished().catch(() => {});
    return this.#store.peekOutbox(this.#channel, limit, Math.max(afterId, this.#highestFinishedId));
  }

  async get(id: number): Promise<QueuedMessage | undefined> {
    const [message] = await this.#store.peekOutbox(this.#channel, 1, id - 1);
    return message?.id === id ? message : undefined;
  }

  async ids(): Promise<number[]> {
    return (await this.#store.outboxIds(this.#channel)).filter((id) => !this.#finished.has(id));
  }

  /** `throughId` must be no lower than any that is finished. */
  async depth(throughId?: number): Promise<number> {
    const stored = await this.#store.outboxDepth(this.#channel, throughId);
    return Math.max(0, stored - this.#finished.size);
  }

  async finish(ids: readonly number[]): Promise<void> {
    const wasFailing = this.#finished.size > 0;
    for (const id of ids) {
      this.#finished.add(id);
      this.#highestFinishedId = Math.max(this.#highestFinishedId, id);
    }
    await this.#removeFinished().catch((error: unknown) => {
      if (wasFailing) return;
      const details = { channel: this.#channel, problem: String(error) };
      this.#log.warn(details, "Sent messages cannot be removed from the outbox; sending goes on");
    });
  }

  async #removeFinished(): Promise<void> {
    if (this.#finished.size > 0) await this.#store.removeFromOutbox([...this.#finished]);
    this.#finished.clear();
    this.#highestFinishedId = 0;
  }
}
