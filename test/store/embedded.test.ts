import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createStore } from "../../store/sql/store.js";
import { sqliteDatabase } from "../../store/sqlite/database.js";
import { openForWriting, STORE_FILE } from "../../store/sqlite/folder.js";
import {
  type EmbeddedOptions,
  openEmbedded,
  openEmbeddedReader,
} from "../../store/sqlite/index.js";
import { SqliteJournal } from "../../store/sqlite/journal.js";
import type { Journal } from "../../store/store.js";
import { EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";
import { formatOneRecord } from "./format.js";
import {
  commit,
  DAY_MS,
  expireAll,
  healthyCall,
  judged,
  PATIENT,
  record,
  save,
} from "./support.js";

async function open(dir = scratchDir(), options: EmbeddedOptions = {}) {
  const { store, journal } = await openEmbedded(dir, options);
  const close = () => journal.close().then(store.close);
  onTestFinished(close);
  return { dir, store, journal, close };
}

function editByHand(dir: string, sql: string) {
  new Sqlite(join(dir, STORE_FILE)).exec(sql).close();
}

const { evidence } = healthyCall("c1");
const positions = (reader?: { entries: { position: number }[] }) =>
  reader?.entries.map(({ position }) => position);

describe("the embedded journal", () => {
  it("says that it is at its head while idle, and then hands over appends in order", async () => {
    const { journal } = await open();
    const readers = await record(journal);
    await expect.poll(() => readers[0]?.atHead, PATIENT).toBe(true);
    await journal.append(evidence, 0);
    await Promise.all([1, 2].map((atMs) => journal.append(evidence.slice(atMs), atMs)));
    await expect
      .poll(() => readers[0]?.entries, PATIENT)
      .toEqual([
        { position: 0, arrivedAtMs: 0, evidence },
        // Those that came together share an entry, and the later time, so that no grace is cut short.
        { position: 1, arrivedAtMs: 2, evidence: [...evidence.slice(1), ...evidence.slice(2)] },
      ]);
  });

  it("replays after a restart only what the cursor has not passed", async () => {
    const first = await open();
    for (const atMs of [1, 2, 3]) await first.journal.append(evidence, atMs);
    await commit(first.store, { position: 1 });
    await first.close();
    const readers = await record((await open(first.dir)).journal);
    await expect
      .poll(() => readers[0]?.entries, PATIENT)
      .toEqual([{ position: 2, arrivedAtMs: 3, evidence }]);
  });

  it("never reuses a position, though every entry has been removed", async () => {
    const first = await open();
    await first.journal.append(evidence, 1);
    await commit(first.store, { position: 0 });
    await first.close();
    const { journal } = await open(first.dir);
    const readers = await record(journal);
    await journal.append(evidence, 2);
    await expect.poll(() => positions(readers[0]), PATIENT).toEqual([1]);
  });

  it("gives a reader that fell far behind every entry once, from disk and then memory", async () => {
    const { journal, dir } = await open();
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const readers = await record(journal, () => released);
    const large = Array.from({ length: 100 }, () => evidence).flat();
    for (let atMs = 0; atMs < 80; atMs++) await journal.append(large, atMs);
    // Only an entry that is read from disk shows this.
    editByHand(dir, "UPDATE journal SET arrived_at_ms = -1");
    release();
    await expect.poll(() => positions(readers[0]), PATIENT).toEqual([...Array(80).keys()]);
    expect(new Set(readers[0]?.entries.map((entry) => JSON.stringify(entry.evidence)))).toEqual(
      new Set([JSON.stringify(large)]),
    );
    expect([0, 79].map((at) => readers[0]?.entries[at]?.arrivedAtMs)).toEqual([-1, 79]);
  });

  const manyCalls = Array.from({ length: 6000 }, (_, n) =>
    healthyCall(`c${n}`).evidence.slice(0, 1),
  );

  async function followInBatches(journal: Journal) {
    const batches: { calls: number; atHead: boolean }[] = [];
    const readers = await record(journal, async (entries, atHead) => {
      batches.push({ calls: entries.flatMap((entry) => entry.evidence).length, atHead });
    });
    await expect.poll(() => readers[0]?.atHead, PATIENT).toBe(true);
    expect(batches).toEqual([false, false, true].map((atHead) => ({ calls: 2000, atHead })));
    expect(readers[0].entries.flatMap((entry) => entry.evidence)).toEqual(manyCalls.flat());
    return positions(readers[0]);
  }

  it("stores a large request as many records, and hands them over a few at a time", async () => {
    const { journal } = await open();
    await journal.append(manyCalls.flat(), 1);
    expect(await followInBatches(journal)).toEqual([...Array(12).keys()]);
  });

  it("keeps none of a request whose later records cannot be written", async () => {
    const { journal, dir } = await open();
    editByHand(
      dir,
      "CREATE TRIGGER full BEFORE INSERT ON journal WHEN new.position = 5 BEGIN SELECT raise(FAIL, 'full'); END",
    );
    await expect(journal.append(manyCalls.flat(), 1)).rejects.toThrow("full");
    await expect.poll(() => journal.fault, PATIENT).toBeNull();
    await journal.append(evidence, 2);
    const readers = await record(journal);
    await expect
      .poll(() => readers[0]?.entries, PATIENT)
      .toEqual([{ position: 0, arrivedAtMs: 2, evidence }]);
  });

  it("reads an earlier release's oversized record in parts, and passes it only with the last", async () => {
    const first = await open();
    await first.close();
    editByHand(
      first.dir,
      `INSERT INTO journal VALUES (7, 1, x'${formatOneRecord(manyCalls).toString("hex")}')`,
    );
    expect(await followInBatches((await open(first.dir)).journal)).toEqual([
      ...Array(11).fill(6),
      7,
    ]);
  });

  it("starts a new reader from the stored cursor when asked to", async () => {
    const { journal, store } = await open();
    const readers = await record(journal);
    for (const atMs of [1, 2]) await journal.append(evidence, atMs);
    await expect.poll(() => positions(readers[0]), PATIENT).toEqual([0, 1]);
    await commit(store, { position: 0 });
    readers[0]?.reopen();
    await expect.poll(() => positions(readers[1]), PATIENT).toEqual([1]);
    expect(readers[0]?.isClosed).toBe(true);
  });

  it("gives the same entries to a new reader after one fails", async () => {
    const onRetry = vi.fn();
    const { journal } = await open(scratchDir(), { onRetry });
    await journal.append(evidence, 1);
    const readers = await record(journal, vi.fn().mockRejectedValueOnce(new Error("broken")));
    await expect.poll(() => positions(readers[1]), PATIENT).toEqual([0]);
    expect(onRetry.mock.calls).toEqual([[new Error("broken")]]);
  });

  it("closes while a reader is blocked, and keeps an append that was under way", async () => {
    const first = await open();
    const readers = await record(first.journal, () => new Promise(() => {}));
    await expect.poll(() => readers.length, PATIENT).toBe(1);
    await Promise.all([first.journal.append(evidence, 1), first.close()]);
    await expect(first.journal.append(evidence, 2)).rejects.toThrow("closed");
    const later = await record((await open(first.dir)).journal);
    await expect.poll(() => positions(later[0]), PATIENT).toEqual([0]);
  });

  it("reports a damaged entry without its content, and goes on", async () => {
    const first = await open();
    for (const atMs of [1, 2]) await first.journal.append(evidence, atMs);
    await first.close();
    editByHand(first.dir, "UPDATE journal SET body = substr(body, 1, 9) WHERE position = 0");
    const onUnreadable = vi.fn();
    const readers = await record((await open(first.dir, { onUnreadable })).journal);
    await expect
      .poll(() => readers[0]?.entries.map((entry) => entry.evidence), PATIENT)
      .toEqual([[], evidence]);
    const error = expect.stringMatching(/^The record is damaged at byte \d+\.$/);
    expect(onUnreadable.mock.calls).toEqual([[{ partition: 0, position: 0, error }]]);
  });

  it("refuses while the store is full, loses nothing, and recovers with no one appending", async () => {
    const { dir, close } = await open();
    await close();
    const connection = openForWriting(dir);
    const store = createStore(sqliteDatabase(connection), Date.now);
    const journal = new SqliteJournal(connection, store, {});
    onTestFinished(() => journal.close().then(store.close));
    connection.pragma(`max_page_count = ${connection.pragma("page_count", { simple: true })}`);

    let acknowledged = 0;
    await expect(async () => {
      for (;;) await journal.append(evidence, acknowledged).then(() => acknowledged++);
    }).rejects.toThrow("disk is full");
    expect(journal.fault).toContain("disk is full");

    connection.pragma("max_page_count = 100000");
    await expect.poll(() => journal.fault, PATIENT).toBeNull();
    await journal.append(evidence, acknowledged);
    const readers = await record(journal);
    await expect
      .poll(() => readers[0]?.entries.map(({ arrivedAtMs }) => arrivedAtMs), PATIENT)
      .toEqual([...Array(acknowledged + 1).keys()]);
  });
});

describe("the data folder", () => {
  it("has one server at a time, and any number of readers beside it", async () => {
    const first = await open();
    await expect(openEmbedded(first.dir)).rejects.toThrow("in use by another deadair");
    const reader = await openEmbeddedReader(first.dir);
    onTestFinished(reader.close);
    await save(first.store, judged(healthyCall("c1")));
    expect(await reader.findConversations("c1")).toEqual(["c1"]);
    await first.close();
    expect(await (await open(first.dir)).store.findConversations("c1")).toEqual(["c1"]);
  });

  it("is refused, and left alone, if its schema is newer", async () => {
    const { dir, close } = await open();
    await close();
    editByHand(dir, "PRAGMA user_version = 99");
    for (const opener of [openEmbedded, openEmbedded, openEmbeddedReader]) {
      await expect(opener(dir)).rejects.toThrow("schema version 99, newer than this deadair's");
    }
  });

  it("is named in the error when it is no store, or no folder", async () => {
    const dir = scratchDir();
    await expect(openEmbeddedReader(dir)).rejects.toThrow(`${dir} holds no deadair store`);
    const file = join(dir, STORE_FILE);
    writeFileSync(file, "This is not a database, though it is long enough to have a header.");
    await expect(openEmbedded(dir)).rejects.toThrow(
      `${dir} is damaged: deadair.db is not a database`,
    );
    await expect(openEmbedded(file)).rejects.toThrow(`Cannot use the data folder ${file}`);
  });

  it("stops growing once retention removes as much as arrives", async () => {
    const dir = scratchDir();
    const sizes: number[] = [];
    for (let round = 0; round < 6; round++) {
      const { store, journal, close } = await open(dir);
      const nowMs = EPOCH_MS + round * 40 * DAY_MS;
      const calls = Array.from({ length: 500 }, (_, n) => healthyCall(`${n}/${round}`, nowMs));
      await expireAll(store, nowMs);
      await journal.append(
        calls.flatMap((call) => call.evidence),
        nowMs,
      );
      const readers = await record(journal);
      await expect.poll(() => readers[0]?.atHead, PATIENT).toBe(true);
      const position = positions(readers[0])?.at(-1);
      await commit(store, { updates: calls.map((call) => judged(call)), position });
      await close();
      sizes.push(statSync(join(dir, STORE_FILE)).size);
    }
    expect(sizes[5]).toBeLessThan(1.1 * (sizes[0] as number));
  });
});
