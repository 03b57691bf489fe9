import { setImmediate as nextTurn } from "node:timers/promises";
import { Consumer, FetchIsolationLevels, type fetchV17 } from "@platformatic/kafka";
import { type ClientOptions, discard } from "./client.js";
import type { Topic } from "./topic.js";

/** Fewer, larger fetches cost less, and this wait is small beside the grace. */
const MIN_BYTES = 128 * 1024;
const MAX_WAIT_MS = 200;
const MAX_PARTITION_BYTES = 256 * 1024;
const REQUEST_TIMEOUT_MS = 10_000;
const EARLIEST = -2n;

export type Fetched = fetchV17.FetchResponsePartition;

interface Request {
  readonly partition: number;
  readonly offset: number;
  resolve(fetched: Fetched): void;
  reject(error: unknown): void;
}

/**
 * Lets each partition be read at its own pace. A broker answers a connection's requests in turn,
 * so those for one broker are gathered into a single fetch.
 */
export class Fetcher {
  readonly #client: ClientOptions;
  readonly #topic: Topic;
  /** By broker. A broker is listed for as long as its loop runs. */
  readonly #waiting = new Map<number, Request[]>();
  #consumer: Consumer | undefined;
  #isClosed = false;

  constructor(client: ClientOptions, topic: Topic) {
    this.#client = client;
    this.#topic = topic;
  }

  /** What the partition has from the offset on, which may be nothing. */
  async fetch(partition: number, offset: number): Promise<Fetched> {
    const { name, id } = this.#topic;
    const { topics } = await this.#ask((consumer) => consumer.metadata({ topics: [name] }));
    const topic = topics.get(name);
    if (topic?.id !== id) throw new Error(`the topic ${name} was replaced. Restart this node.`);
    const leader = topic.partitions[partition]?.leader ?? -1;
    return new Promise((resolve, reject) => {
      if (!this.#waiting.has(leader)) {
        this.#waiting.set(leader, []);
        void this.#fetchAllFrom(leader);
      }
      this.#waiting.get(leader)?.push({ partition, offset, resolve, reject });
    });
  }

  /** The first offset that the partition still has. */
  async earliestOffset(partition: number): Promise<number> {
    const { name } = this.#topic;
    const offsets = await this.#ask((consumer) =>
      consumer.listOffsets({
        topics: [name],
        partitions: { [name]: [partition] },
        timestamp: EARLIEST,
      }),
    );
    return Number(offsets.get(name)?.[partition]);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#consumer) await discard(this.#consumer);
  }

  async #fetchAllFrom(broker: number): Promise<void> {
    for (;;) {
      await nextTurn();
      const requests = this.#waiting.get(broker)?.splice(0) ?? [];
      if (requests.length === 0) break;
      // A reader that was replaced may have left a request behind, and only the newest counts.
      const newest = new Map(requests.map((request) => [request.partition, request]));
      try {
        for (const fetched of await this.#fetchFrom(broker, [...newest.values()])) {
          newest.get(fetched.partitionIndex)?.resolve(fetched);
        }
        for (const { reject } of requests) reject(new Error("a fetch went unanswered."));
      } catch (error) {
        for (const { reject } of requests) reject(error);
      }
    }
    this.#waiting.delete(broker);
  }

  /** An error of one partition is left in its `errorCode`, so that it does not stop the others. */
  async #fetchFrom(node: number, requests: readonly Request[]): Promise<Fetched[]> {
    const partitions = requests.map(({ partition, offset }) => ({
      partition,
      fetchOffset: BigInt(offset),
      partitionMaxBytes: MAX_PARTITION_BYTES,
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
    }));
    const { responses } = await this.#ask((consumer) =>
      consumer
        .fetch({ node, topics: [{ topicId: this.#topic.id, partitions }] })
        .catch((error: { response?: fetchV17.FetchResponse }) => {
          if (error.response?.errorCode !== 0) throw error;
          consumer.clearMetadata();
          return error.response;
        }),
    );
    return responses.flatMap((response) => response.partitions);
  }

  async #ask<Answer>(question: (consumer: Consumer) => Promise<Answer>): Promise<Answer> {
    if (this.#isClosed) throw new Error("the journal is closed.");
    // This consumer never joins its group.
    this.#consumer ??= new Consumer({
      ...this.#client,
      retries: 0,
      groupId: this.#topic.name,
      minBytes: MIN_BYTES,
      maxWaitTime: MAX_WAIT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      isolationLevel: FetchIsolationLevels.READ_UNCOMMITTED,
    });
    const consumer = this.#consumer;
    try {
      return await question(consumer);
    } catch (error) {
      if (this.#consumer === consumer) this.#consumer = undefined;
      void discard(consumer);
      throw error;
    }
  }
}
