import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { migrationsFrom, requireCurrentSchema } from "../sql/schema.js";

export const STORE_FILE = "deadair.db";
const LOCK_FILE = "deadair.lock";

/** A revision is often a kilobyte or two, and would leave much of a 4 KiB page unused. */
const PAGE_BYTES = 8192;
/** The log is folded in at this size. Acknowledgements wait meanwhile, so it is kept small. */
const LOG_BYTES = 8 * 2 ** 20;

/**
 * Claims the folder until the returned function is called. This is the operating system's file
 * lock, taken through SQLite, so it ends with the process however that ends.
 */
export function lockFolder(dataDir: string): () => void {
  const lock = explained(dataDir, () => {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    return new Sqlite(join(dataDir, LOCK_FILE), { timeout: 0 });
  });
  try {
    explained(dataDir, () => lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE"));
  } catch (error) {
    lock.close();
    if (((error as Error).cause as { code?: string }).code !== "SQLITE_BUSY") throw error;
    throw new Error(`The data folder ${dataDir} is in use by another deadair.`);
  }
  return () => lock.close();
}

/** Opens the folder's store, creating or upgrading it. The caller holds the lock. */
export function openForWriting(dataDir: string): Sqlite.Database {
  return open(dataDir, {}, (connection, version) => {
    const migrations = migrationsFrom(version, "sqlite", `The data folder ${dataDir}`);
    explained(dataDir, () => {
      connection.exec(`
        PRAGMA page_size = ${PAGE_BYTES};
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        PRAGMA temp_store = MEMORY;
        PRAGMA wal_autocheckpoint = ${LOG_BYTES / PAGE_BYTES};
        PRAGMA journal_size_limit = ${2 * LOG_BYTES};`);
      for (const [step, script] of migrations.entries()) {
        connection.exec(`BEGIN; ${script}; PRAGMA user_version = ${version + step + 1}; COMMIT`);
      }
    });
  });
}

export function requireStore(dataDir: string): void {
  if (existsSync(join(dataDir, STORE_FILE))) return;
  throw new Error(`The data folder ${dataDir} holds no deadair store.`);
}

export function openForReading(dataDir: string): Sqlite.Database {
  requireStore(dataDir);
  return open(dataDir, { readonly: true }, (connection, version) => {
    // The transaction keeps the schema as it is for this reader, should a server upgrade it.
    if (version === 1 || version === 2)
      connection.exec(`${viewsOfUnsplit(version)}; BEGIN; SELECT 1 FROM cursors`);
    else requireCurrentSchema(version, "sqlite", `The data folder ${dataDir}`);
  });
}

/** Lets a reader, who cannot migrate, see an earlier schema as one in which nothing is split yet. */
function viewsOfUnsplit(version: 1 | 2): string {
  const empty = "SELECT id, conversation, '' AS trace_id, body FROM main.revisions WHERE FALSE";
  return `
    PRAGMA temp_store = MEMORY;
    CREATE TEMP VIEW unsplit_revisions AS SELECT * FROM main.revisions;
    CREATE TEMP VIEW unsplit_summaries AS ${version === 1 ? empty : "SELECT * FROM main.summaries"};
    CREATE TEMP VIEW revisions AS ${empty};
    CREATE TEMP VIEW summaries AS ${empty}`;
}

/** A copy can be taken of any schema, and is most wanted just before an upgrade. */
export function openForCopying(dataDir: string): Sqlite.Database {
  requireStore(dataDir);
  return open(dataDir, { readonly: true }, () => {});
}

function open(
  dataDir: string,
  options: Sqlite.Options,
  prepare: (connection: Sqlite.Database, schemaVersion: number) => void,
): Sqlite.Database {
  const connection = explained(dataDir, () => new Sqlite(join(dataDir, STORE_FILE), options));
  try {
    const version = explained(dataDir, () => connection.pragma("user_version", { simple: true }));
    prepare(connection, version as number);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** SQLite's own errors do not say which file they are about. */
function explained<Result>(dataDir: string, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw new Error(`Cannot use the data folder ${dataDir}: ${(cause as Error).message}`, {
      cause,
    });
  }
}
