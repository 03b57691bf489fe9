import { setImmediate as nextTurn } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import type { Evidence } from "../../processor/model/evidence.js";
import { packRecords } from "../codec/records.js";
import {
  type Batch,
  entriesOf,
  type Follower,
  followPartition,
  inBatches,
  type JournalEvents,
  piecesIn,
  RETRY_MS,
} from "../follow.js";
import type { Journal, JournalEntry, OpenReader, Store } from "../store.js";

const PARTITION = 0;
/** A reader that falls further behind than this is fed from disk, so memory stays bounded. */
const MAX_PIECES_IN_MEMORY = 50_000;
const REPLAY_BYTES_PER_READ = 256 * 1024;
/** A fault clears only once there is room for some real traffic. */
const PROBE_BYTES = 256 * 1024;

/** How many turns of the event loop it takes to read a request that has arrived. */
const TURNS_TO_READ = 3;
const MAX_GATHER_MS = 5;

type JournalRow = [position: number, arrivedAtMs: number, body: Buffer];

interface Append {
  readonly evidence: readonly Evidence[];
  readonly arrivedAtMs: number;
  resolve(): void;
  reject(error: Error): void;
}

/** One row for each record. A trigger deletes the rows that the cursor has passed. */
export class SqliteJournal implements Journal {
  fault: string | null = null;

  readonly #connection: Sqlite.Database;
  readonly #store: Store;
  readonly #events: JournalEvents;
  readonly #insert: Sqlite.Statement<JournalRow>;
  readonly #writeAll: (pieces: readonly Evidence[], arrivedAtMs: number) => number;
  #lastPosition: number;
  #waiting: Append[] = [];
  /** The newest durable entries, which the reader has yet to take. They need no reading back. */
  #fresh: JournalEntry[] = [];
  #freshPieces = 0;
  #wakeReader: () => void = () => {};
  #follower: Follower | undefined;
  #probeTimer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(connection: Sqlite.Database, store: Store, events: JournalEvents) {
    this.#connection = connection;
    this.#store = store;
    this.#events = events;
    this.#insert = connection.prepare("INSERT INTO journal VALUES (?, ?, ?)");
    this.#writeAll = connection.transaction(this.#write.bind(this));
    this.#lastPosition = connection
      .prepare(
        `SELECT max(coalesce((SELECT max(position) FROM journal), -1),
                    coalesce((SELECT max(position) FROM cursors), -1))`,
      )
      .pluck()
      .get() as number;
  }

  get lastPosition(): number {
    return this.#lastPosition;
  }

  async append(evidence: readonly Evidence[], arrivedAtMs: number): Promise<void> {
    if (this.#isClosed) throw new Error("The journal is closed.");
    if (this.fault !== null) throw new Error(this.fault);
    if (evidence.length === 0) return;
    await new Promise<void>((resolve, reject) => {
      const count = this.#waiting.push({ evidence, arrivedAtMs, resolve, reject });
      if (count === 1) void this.#gatherAndFlush();
    });
  }

  async follow(open: OpenReader): Promise<void> {
    this.#follower = followPartition(
      {
        cursor: () => this.#store.cursor(PARTITION),
        batchesAfter: (position, signal) => this.#batchesAfter(position, signal),
      },
      open,
      this.#events,
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#flush();
    clearInterval(this.#probeTimer);
    await this.#follower?.stop();
  }

  /** Requests that are being read together share records, and one sync to disk. */
  async #gatherAndFlush(): Promise<void> {
    const untilMs = performance.now() + MAX_GATHER_MS;
    for (let quietTurns = 0; quietTurns < TURNS_TO_READ && performance.now() < untilMs; ) {
      const count = this.#waiting.length;
      await nextTurn();
      quietTurns = this.#waiting.length > count ? 0 : quietTurns + 1;
    }
    this.#flush();
  }

  #flush(): void {
    const appends = this.#waiting.splice(0);
    const arrivedAtMs = appends.at(-1)?.arrivedAtMs;
    if (arrivedAtMs === undefined) return;
    const evidence = ([] as Evidence[]).concat(...appends.map((append) => append.evidence));
    try {
      this.#lastPosition = this.#writeAll(evidence, arrivedAtMs);
    } catch (cause) {
      this.#takeFresh();
      this.fault = `The data folder cannot be written to: ${(cause as Error).message}`;
      this.#probeTimer = setInterval(() => this.#probe(), RETRY_MS).unref();
      for (const { reject } of appends) reject(new Error(this.fault, { cause }));
      return;
    }
    for (const { resolve } of appends) resolve();
    this.#wakeReader();
  }

  /** Returns the position of the last record. */
  #write(pieces: readonly Evidence[], arrivedAtMs: number): number {
    let position = this.#lastPosition;
    for (const { body, evidence } of packRecords(pieces)) {
      this.#insert.run(++position, arrivedAtMs, body);
      if (this.#freshPieces > MAX_PIECES_IN_MEMORY) this.#takeFresh();
      const entry = { position, arrivedAtMs, evidence };
      this.#fresh.push(entry);
      this.#freshPieces += piecesIn(entry);
    }
    return position;
  }

  /** Writes and removes a row that no cursor reaches, to learn whether there is room again. */
  #probe(): void {
    try {
      this.#connection.exec(`
        DELETE FROM journal WHERE position = -1;
        INSERT INTO journal VALUES (-1, 0, zeroblob(${PROBE_BYTES}));
        DELETE FROM journal WHERE position = -1;`);
      this.fault = null;
      clearInterval(this.#probeTimer);
    } catch {
      this.#reuseLog();
    }
  }

  /** If the store has free pages for what the log holds, the log can start again from its top. */
  #reuseLog(): void {
    try {
      this.#connection.pragma("wal_checkpoint(PASSIVE)");
    } catch {
      // There is no room for that either, which `fault` already says.
    }
  }

  async *#batchesAfter(start: number, signal: AbortSignal): AsyncIterable<Batch> {
    signal.addEventListener("abort", () => this.#wakeReader());
    let position = start;
    if (position >= this.#lastPosition) yield { entries: [], atHead: true };
    while (!signal.aborted) {
      if (position >= this.#lastPosition) {
        await new Promise<void>((resolve) => {
          this.#wakeReader = resolve;
        });
        await nextTurn();
        continue;
      }
      const { entries, lastPosition = this.#lastPosition } = this.#entriesAfter(position);
      position = lastPosition;
      for (const batch of inBatches(entries, () => lastPosition >= this.#lastPosition)) {
        yield batch;
        // Acknowledgements go out before the reader's work begins, and a long replay blocks nothing.
        await nextTurn();
      }
    }
  }

  #takeFresh(): JournalEntry[] {
    this.#freshPieces = 0;
    return this.#fresh.splice(0);
  }

  #entriesAfter(after: number): { entries: Iterable<JournalEntry>; lastPosition?: number } {
    if ((this.#fresh[0]?.position ?? Infinity) <= after + 1) {
      return { entries: this.#takeFresh().filter(({ position }) => position > after) };
    }
    const sql = "SELECT position, arrived_at_ms, body FROM journal WHERE position > ? ORDER BY 1";
    const rows: JournalRow[] = [];
    let byteCount = 0;
    for (const row of this.#connection.prepare<[number], JournalRow>(sql).raw().iterate(after)) {
      rows.push(row);
      byteCount += row[2].length;
      if (byteCount >= REPLAY_BYTES_PER_READ) break;
    }
    return { entries: this.#replay(rows), lastPosition: rows.at(-1)?.[0] };
  }

  *#replay(rows: readonly JournalRow[]): Iterable<JournalEntry> {
    for (const [position, arrivedAtMs, body] of rows) {
      yield* entriesOf(body, { partition: PARTITION, position, arrivedAtMs }, this.#events);
    }
  }
}
