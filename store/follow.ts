import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { MAX_CALLS_PER_RECORD, MAX_PIECES_PER_RECORD, readRecord } from "./codec/records.js";
import type { Cursor, JournalEntry, OpenReader, PartitionReader } from "./store.js";

export const RETRY_MS = 1000;
/** A batch ends once it holds as much as this many full records. */
const RECORDS_PER_BATCH = 4;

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

/**
 * A record's entries: one, unless an earlier release wrote it larger than records now are. One that
 * cannot be read is reported, and must not block those behind it.
 */
export function* entriesOf(
  body: Buffer,
  {
    partition,
    position,
    arrivedAtMs,
  }: { partition: number; position: number; arrivedAtMs: number },
  events: JournalEvents,
): Iterable<JournalEntry> {
  try {
    for (const { evidence, isLast } of readRecord(body)) {
      yield { position: isLast ? position : position - 1, arrivedAtMs, evidence };
    }
  } catch (error) {
    events.onUnreadable?.({ partition, position, error: (error as Error).message });
    yield { position, arrivedAtMs, evidence: [] };
  }
}

/** Cuts entries into batches of bounded size. Only the last, which always comes, can be at the head. */
export function* inBatches(
  entries: Iterable<JournalEntry>,
  isAtHead: () => boolean,
): Iterable<Batch> {
  let batch: JournalEntry[] = [];
  let records = 0;
  for (const entry of entries) {
    if (records >= RECORDS_PER_BATCH) {
      yield { entries: batch, atHead: false };
      [batch, records] = [[], 0];
    }
    batch.push(entry);
    records += Math.max(
      piecesIn(entry) / MAX_PIECES_PER_RECORD,
      entry.evidence.length / MAX_CALLS_PER_RECORD,
    );
  }
  yield { entries: batch, atHead: isAtHead() };
}

export function piecesIn({ evidence }: JournalEntry): number {
  return evidence.reduce((sum, { size }) => sum + size, 0);
}
