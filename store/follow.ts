import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Contents, NO_CONTENTS, openRecord } from "./codec/parcels.js";
import type { Cursor, JournalEntry, OpenReader, PartitionReader } from "./store.js";

export const RETRY_MS = 1000;

/** What a journal tells its owner about, for the log and the metrics. */
export interface JournalEvents {
  /** A record could not be read, and was passed on as empty. Nothing of its content is given. */
  onUnreadable?(record: { partition: number; position: number; error: string }): void;
  /** Something failed that the journal will try again by itself. */
  onRetry?(error: Error): void;
}

export interface Batch {
  readonly entries: readonly JournalEntry[];
  readonly atHead: boolean;
}

export interface PartitionSource {
  cursor(): Promise<Cursor>;
  /** Everything after the position, as it comes, until the signal. */
  batchesAfter(position: number, signal: AbortSignal): AsyncIterable<Batch>;
}

export interface Follower {
  /** Closes the reader, without waiting for a `take` that is blocked. */
  stop(): Promise<void>;
}

/** Keeps one reader fed from a partition, starting again from the stored cursor after a failure. */
export function followPartition(
  source: PartitionSource,
  open: OpenReader,
  events: JournalEvents,
): Follower {
  const stopping = new AbortController();
  let attempt = new AbortController();

  async function feed(reader: PartitionReader, from: Cursor, signal: AbortSignal): Promise<void> {
    for await (const { entries, atHead } of source.batchesAfter(from.position, signal)) {
      if (signal.aborted) return;
      await reader.take(entries, atHead);
    }
  }

  async function readUntilAborted(current: AbortController): Promise<void> {
    const aborted = once(current.signal, "abort").then(() => null);
    const cursor = await Promise.race([source.cursor(), aborted]);
    if (cursor === null) return;
    const reader = open(cursor, () => current.abort());
    try {
      await Promise.race([feed(reader, cursor, current.signal), aborted]);
    } finally {
      current.abort();
      await reader.close();
    }
  }

  async function run(): Promise<void> {
    while (!stopping.signal.aborted) {
      attempt = new AbortController();
      try {
        await readUntilAborted(attempt);
      } catch (error) {
        events.onRetry?.(error as Error);
        await pause(RETRY_MS, stopping.signal);
      }
    }
  }

  const finished = run();
  return {
    stop() {
      stopping.abort();
      attempt.abort();
      return finished;
    },
  };
}

/** Waits, but no longer than until the signal. */
export function pause(durationMs: number, signal: AbortSignal): Promise<void> {
  return sleep(durationMs, undefined, { signal }).catch(() => {});
}

/** A record that cannot be read is reported, and must not block those behind it. */
export function readRecord(
  body: Buffer,
  record: { partition: number; position: number },
  events: JournalEvents,
): Contents {
  try {
    return openRecord(body);
  } catch (error) {
    events.onUnreadable?.({ ...record, error: (error as Error).message });
    return NO_CONTENTS;
  }
}
