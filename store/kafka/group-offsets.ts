import type { Consumer } from "@platformatic/kafka";
import type { Cursor } from "../store.js";
import { kafkaError } from "./client.js";
import type { Topic } from "./topic.js";

const HEARTBEATS_PER_COMMIT = 5;

/**
 * Copies the store's cursors to the consumer group, for Kafka's lag tools. Nothing reads them back.
 *
 * Cursors that are read after one heartbeat are sent straight after the next. At any other moment a
 * commit can meet a rebalance, and the client would then join again beside its own joining.
 */
export class GroupOffsets {
  readonly #topic: Topic;
  readonly #cursor: (partition: number) => Promise<Cursor>;
  readonly #onError: (error: Error) => void;
  #unsent: Cursor[] = [];
  #heartbeats = 0;
  #isReading = false;

  constructor(
    topic: Topic,
    cursor: (partition: number) => Promise<Cursor>,
    onError: (error: Error) => void,
  ) {
    this.#topic = topic;
    this.#cursor = cursor;
    this.#onError = onError;
  }

  onHeartbeat(member: Consumer, ownedPartitions: readonly number[]): void {
    const offsets = this.#unsent
      .splice(0)
      .filter(({ partition }) => ownedPartitions.includes(partition))
      // Kafka's offset is that of the next record to read.
      .map(({ partition, position }) => ({
        topic: this.#topic.name,
        partition,
        offset: BigInt(position + 1),
        leaderEpoch: -1,
      }));
    if (offsets.length > 0) {
      member.commit({ offsets }).catch((error) => this.#onError(kafkaError(error)));
    }
    if (this.#heartbeats++ % HEARTBEATS_PER_COMMIT === 0) void this.#read(ownedPartitions);
  }

  async #read(partitions: readonly number[]): Promise<void> {
    if (this.#isReading) return;
    this.#isReading = true;
    try {
      const cursors: Cursor[] = [];
      for (const partition of partitions) cursors.push(await this.#cursor(partition));
      this.#unsent = cursors;
    } catch {
      // The readers report a store that is down. The offsets stand still, and the lag grows.
    } finally {
      this.#isReading = false;
    }
  }
}
