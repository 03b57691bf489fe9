import type Sqlite from "better-sqlite3";
import { partitionOf } from "./partition.js";
import { connectAndUpgrade, lockSetup } from "./postgres/index.js";
import { fromStored, insert, query, type Row, type Value, type Work } from "./sql/database.js";
import { lockFolder, openForWriting, requireStore } from "./sqlite/folder.js";

/** Totals and coverage stay under partition 0: only their sums over partitions mean anything. */
const KEYED_TABLES = ["totals", "coverage", "journal", "marks"] as const;
const NUMBERED_TABLES = [
  "conversations",
  "calls",
  "revisions",
  "summaries",
  "unsplit_revisions",
  "unsplit_summaries",
  "findings",
  "reviews",
  "unbound",
  "outbox",
] as const;
const ROWS_PER_STEP = 500;

export type RowCounts = Record<
  (typeof KEYED_TABLES)[number] | (typeof NUMBERED_TABLES)[number],
  number
>;

export interface Migration {
  readonly dataDir: string;
  readonly postgresUrl: string;
  readonly partitions: number;
}

/** Copies a stopped server's store into an unused database, whole or not at all. */
export async function migrate({ dataDir, postgresUrl, partitions }: Migration): Promise<RowCounts> {
  requireStore(dataDir);
  const unlock = lockFolder(dataDir);
  let source: Sqlite.Database | undefined;
  try {
    source = openForWriting(dataDir);
    const target = await connectAndUpgrade(postgresUrl);
    return await target.write(copyAll(source, target.place, partitions)).finally(target.close);
  } finally {
    source?.close();
    unlock();
  }
}

function* copyAll(source: Sqlite.Database, place: string, partitions: number): Work<RowCounts> {
  yield* lockSetup();
  if ((yield* query("SELECT 1 FROM topic")).length > 0) {
    throw new Error(`${place} already holds a deadair store. Migrate into a database without one.`);
  }
  yield* insert("topic (partitions)", [[partitions]]);
  const counts: Partial<RowCounts> = {};
  for (const table of [...KEYED_TABLES, ...NUMBERED_TABLES]) {
    counts[table] = yield* copyTable(source, table, partitions);
    yield* query(`ANALYZE ${table}`);
  }
  for (const table of NUMBERED_TABLES) {
    yield* query(`SELECT setval(pg_get_serial_sequence('${table}', 'id'), max(id)) FROM ${table}`);
  }
  const [[calls] = [0]] = yield* query<[number]>("SELECT count(*) FROM calls WHERE trace_id <> ''");
  return { ...counts, calls } as RowCounts;
}

function* copyTable(source: Sqlite.Database, table: string, partitions: number): Work<number> {
  // The journal may still hold the row with which it tested a full disk.
  const wanted = table === "journal" ? "position >= 0" : "TRUE";
  const select = source.prepare<[], Value[]>(`SELECT * FROM ${table} WHERE ${wanted}`).raw();
  const columns = select.columns().map(({ name }) => name);
  const into = `${table} (${columns.join(", ")})`;
  const rows: Row[] = [];
  let count = 0;
  for (const row of select.iterate()) {
    fromStored([row]);
    if (table === "conversations") {
      row[columns.indexOf("part")] = partitionOf(String(row[columns.indexOf("name")]), partitions);
    }
    // The cursors are not copied, so the count of commits begins again.
    if (table === "findings") row[columns.indexOf("changed_commit")] = 0;
    rows.push(row);
    count += 1;
    if (rows.length === ROWS_PER_STEP) yield* insert(into, rows.splice(0));
  }
  yield* insert(into, rows);
  return count;
}
