import { setImmediate as nextTurn } from "node:timers/promises";
import { ProtocolError, protocolErrors } from "@platformatic/kafka";
import {
  type Batch,
  entriesOf,
  type Follower,
  followPartition,
  inBatches,
  type JournalEvents,
  pause,
  RETRY_MS,
} from "../follow.js";
import type { Cursor, Journal, JournalEntry, OpenReader } from "../store.js";
import { type ClientOptions, kafkaError } from "./client.js";
import { type Fetched, Fetcher } from "./fetcher.js";
import { GroupOffsets } from "./group-offsets.js";
import { joinGroup } from "./membership.js";
import type { Topic } from "./topic.js";
import { TopicWriter } from "./writer.js";

const REPEAT_REPORT_MS = 10_000;

export interface KafkaJournalEvents extends JournalEvents {
  /** The group was shared out again, or this node lost touch with it. */
  onRebalance?(ownedPartitions: readonly number[]): void;
  /** Kafka no longer has the records that follow the cursor, and reading goes on at `resumedAt`. */
  onGap?(gap: { partition: number; expected: number; resumedAt: number }): void;
}

export interface KafkaJournalOptions extends KafkaJournalEvents {
  readonly client: ClientOptions;
  readonly topic: Topic;
  /** Positions live in the store, beside what was made of the records. Kafka gets only a copy. */
  cursor(partition: number): Promise<Cursor>;
  now(): number;
}

/** Any node appends to any partition, and a consumer group decides which node reads each. */
export class KafkaJournal implements Journal {
  readonly #options: KafkaJournalOptions;
  readonly #writer: TopicWriter;
  readonly #fetcher: Fetcher;
  readonly #followers = new Map<number, Follower>();
  readonly #stalledSinceMs = new Map<number | "group", number>();
  /** Changes of ownership happen one after another, so a partition never has two readers here. */
  #reassigning = Promise.resolve();
  #membership: { leave(): Promise<void> } | undefined;
  #isClosed = false;
  #lastReport = { message: "", atMs: 0 };

  constructor(options: KafkaJournalOptions) {
    this.#options = options;
    this.#writer = new TopicWriter(options.client, options.topic, options.now);
    this.#fetcher = new Fetcher(options.client, options.topic);
  }

  get fault(): string | null {
    return this.#writer.fault;
  }

  get stalledMs(): number {
    const nowMs = this.#options.now();
    return nowMs - Math.min(nowMs, ...this.#stalledSinceMs.values());
  }

  append: Journal["append"] = (evidence, arrivedAtMs) => this.#writer.append(evidence, arrivedAtMs);

  async follow(open: OpenReader): Promise<void> {
    const reassign = (partitions: readonly number[]): void => {
      if (this.#isClosed) return;
      this.#options.onRebalance?.(partitions);
      this.#reassigning = this.#reassigning.then(() => this.#own(partitions, open));
    };
    const { client, topic, cursor } = this.#options;
    const offsets = new GroupOffsets(topic, cursor, (error) => this.#report(error));
    this.#membership = joinGroup(client, topic, {
      onAssignment: (partitions) => {
        this.#stalledSinceMs.delete("group");
        reassign(partitions);
      },
      onLapse: () => {
        this.#noteStall("group");
        reassign([]);
      },
      onHeartbeat: (member) => offsets.onHeartbeat(member, [...this.#followers.keys()]),
      onError: (error) => {
        this.#report(error);
        this.#writer.check();
      },
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#reassigning;
    // The readers finish first, so that whoever is next starts from their last commits.
    await Promise.all([...this.#followers.values()].map((follower) => follower.stop()));
    await Promise.all([this.#membership?.leave(), this.#writer.close(), this.#fetcher.close()]);
  }

  async #own(partitions: readonly number[], open: OpenReader): Promise<void> {
    const lost = [...this.#followers].filter(([partition]) => !partitions.includes(partition));
    for (const [partition] of lost) {
      this.#followers.delete(partition);
      this.#stalledSinceMs.delete(partition);
    }
    for (const partition of partitions) {
      if (this.#followers.has(partition)) continue;
      const source = {
        cursor: (): Promise<Cursor> => this.#options.cursor(partition),
        batchesAfter: (position: number, signal: AbortSignal): AsyncIterable<Batch> =>
          this.#batchesFrom(partition, position + 1, signal),
      };
      const events = { onRetry: (error: Error): void => this.#report(error) };
      this.#followers.set(partition, followPartition(source, open, events));
    }
    await Promise.all(lost.map(([, follower]) => follower.stop()));
  }

  /** Kafka's failures are waited out here, so that the reader keeps what it holds. */
  async *#batchesFrom(partition: number, first: number, signal: AbortSignal): AsyncIterable<Batch> {
    let offset = first;
    let wasAtHead = false;
    while (!signal.aborted) {
      let fetched: Fetched;
      try {
        fetched = await this.#fetcher.fetch(partition, offset);
        if (fetched.errorCode === protocolErrors.OFFSET_OUT_OF_RANGE?.code) {
          const resumedAt = await this.#fetcher.earliestOffset(partition);
          this.#options.onGap?.({ partition, expected: offset, resumedAt });
          offset = resumedAt;
          continue;
        }
        if (fetched.errorCode !== 0) throw new ProtocolError(fetched.errorCode);
      } catch (error) {
        if (signal.aborted) return;
        this.#report(kafkaError(error));
        this.#noteStall(partition);
        // The rest of a turn may be among what cannot be read, so its grace must not run out.
        if (wasAtHead) yield { entries: [], atHead: false };
        wasAtHead = false;
        await pause(RETRY_MS, signal);
        continue;
      }
      if (signal.aborted) return;
      this.#stalledSinceMs.delete(partition);
      const entries = this.#entriesOf(fetched, offset);
      const last = fetched.records?.at(-1);
      if (last) offset = Number(last.firstOffset) + last.lastOffsetDelta + 1;
      const atHead = offset >= Number(fetched.highWatermark);
      for (const batch of inBatches(entries, () => atHead)) {
        if (batch.entries.length > 0 || atHead !== wasAtHead) yield batch;
        await nextTurn();
      }
      wasAtHead = atHead;
    }
  }

  *#entriesOf(
    { partitionIndex: partition, records = [] }: Fetched,
    from: number,
  ): Iterable<JournalEntry> {
    const nowMs = this.#options.now();
    for (const batch of records) {
      for (const { offsetDelta, timestampDelta, value } of batch.records) {
        const position = Number(batch.firstOffset) + offsetDelta;
        if (position < from) continue;
        // Another node's clock may be ahead, which must not stretch the grace.
        const arrivedAtMs = Math.min(nowMs, Number(batch.firstTimestamp + timestampDelta));
        yield* entriesOf(
          value ?? Buffer.alloc(0),
          { partition, position, arrivedAtMs },
          this.#options,
        );
      }
    }
  }

  #noteStall(what: number | "group"): void {
    if (!this.#stalledSinceMs.has(what)) this.#stalledSinceMs.set(what, this.#options.now());
  }

  /** An outage fails every partition once a second, which is one piece of news. */
  #report(error: Error): void {
    const atMs = this.#options.now();
    const isRepeat = error.message === this.#lastReport.message;
    if (isRepeat && atMs - this.#lastReport.atMs < REPEAT_REPORT_MS) return;
    this.#lastReport = { message: error.message, atMs };
    this.#options.onRetry?.(error);
  }
}
