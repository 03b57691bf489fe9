import { accessSync, constants, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { migrationsFrom, requireCurrentSchema } from "../sql/schema.js";
import { runnerOn } from "./database.js";
import { damaged, explained } from "./explain.js";
import { missingPart } from "./missing-part.js";

export const STORE_FILE = "deadair.db";
const LOCK_FILE = "deadair.lock";
const FILES = [STORE_FILE, `${STORE_FILE}-wal`, `${STORE_FILE}-shm`, LOCK_FILE];

/** A revision is often a kilobyte or two, and would leave much of a 4 KiB page unused. */
const PAGE_BYTES = 8192;
/** The log is folded in at this size. Acknowledgements wait meanwhile, so it is kept small. */
const LOG_BYTES = 4 * 2 ** 20;

/**
 * Claims the folder until the returned function is called, and begins a store in one that never had
 * any. This is the operating system's file lock, taken through SQLite, so it ends with the process
 * however that ends.
 */
export function lockFolder(dataDir: string): () => void {
  explained(dataDir, () => mkdirSync(dataDir, { recursive: true, mode: 0o700 }));
  requireWritable(dataDir);
  // The lock file comes second, so that it shows a store to have been here should that be deleted.
  const files = filesIn(dataDir);
  if (files.length === 0) explained(dataDir, () => beginStore(join(dataDir, STORE_FILE)));
  else if (!files.includes(LOCK_FILE)) requireWholeStore(dataDir);
  const lock = explained(dataDir, () => new Sqlite(join(dataDir, LOCK_FILE), { timeout: 0 }));
  try {
    explained(dataDir, () => lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE"));
  } catch (error) {
    lock.close();
    if (codeOf(error) !== "SQLITE_BUSY") throw error;
    throw new Error(`The data folder ${dataDir} is in use by another deadair.`);
  }
  return () => lock.close();
}

/** Writes the file's header, so that an empty file is never a store of ours. */
function beginStore(path: string): void {
  const connection = new Sqlite(path);
  try {
    connection.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA journal_mode = WAL`);
  } catch (error) {
    // Busy means that another server is beginning it too. The lock will decide between them.
    if ((error as NodeJS.ErrnoException).code === "SQLITE_BUSY") return;
    rmSync(path, { force: true });
    throw error;
  } finally {
    connection.close();
  }
}

/** Opens the folder's store, and brings its schema up to date. The caller holds the lock. */
export function openForWriting(dataDir: string): Sqlite.Database {
  return open(dataDir, {}, (connection, version) => {
    const migrations = migrationsFrom(version, `The data folder ${dataDir}`);
    explained(dataDir, () => {
      connection.exec(`
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        PRAGMA temp_store = MEMORY;
        PRAGMA wal_autocheckpoint = ${LOG_BYTES / PAGE_BYTES};
        PRAGMA journal_size_limit = ${2 * LOG_BYTES};`);
      for (const [step, { script, fill }] of migrations.entries()) {
        connection.exec(`BEGIN; ${script("sqlite")}`);
        if (fill) runnerOn(connection)(fill());
        connection.exec(`PRAGMA user_version = ${version + step + 1}; COMMIT`);
      }
    });
  });
}

export function requireStore(dataDir: string): void {
  const files = filesIn(dataDir);
  if (files.length === 0) throw new Error(`The data folder ${dataDir} holds no deadair store.`);
  if (files.includes(STORE_FILE)) return;
  throw damaged(dataDir, `${STORE_FILE} is gone, though ${files[0]} shows that it was here`);
}

/** Call this before connecting: to close the file ends every lock that this process has on it. */
function requireWholeStore(dataDir: string): void {
  requireStore(dataDir);
  const missing = explained(dataDir, () => missingPart(join(dataDir, STORE_FILE)));
  if (missing) throw damaged(dataDir, `${STORE_FILE} ${missing}`);
}

/** SQLite would open a read-only file without a word, and fail at the first write. */
function requireWritable(dataDir: string): void {
  for (const name of ["", ...filesIn(dataDir)]) {
    explained(dataDir, () => accessSync(join(dataDir, name), constants.R_OK | constants.W_OK));
  }
}

function filesIn(dataDir: string): string[] {
  return explained(dataDir, () =>
    FILES.filter((name) => statSync(join(dataDir, name), { throwIfNoEntry: false })),
  );
}

export function openForReading(dataDir: string): Sqlite.Database {
  return open(dataDir, { readonly: true }, (connection, version) => {
    // The transaction keeps the schema as it is for this reader, should a server upgrade it.
    if (version === 1 || version === 2)
      connection.exec(`${viewsOfUnsplit(version)}; BEGIN; SELECT 1 FROM cursors`);
    else requireCurrentSchema(version, `The data folder ${dataDir}`);
  });
}

/** Lets a reader, who cannot migrate, see an earlier schema as one in which nothing is split yet. */
function viewsOfUnsplit(version: 1 | 2): string {
  const empty = "SELECT id, conversation, 0 AS call, body FROM main.revisions WHERE FALSE";
  return `
    PRAGMA temp_store = MEMORY;
    CREATE TEMP VIEW unsplit_revisions AS SELECT * FROM main.revisions;
    CREATE TEMP VIEW unsplit_summaries AS ${version === 1 ? empty : "SELECT * FROM main.summaries"};
    CREATE TEMP VIEW calls AS SELECT conversation AS id, * FROM main.calls;
    CREATE TEMP VIEW findings AS SELECT *, NULL AS tool, NULL AS tool_outcome,
      0 AS changed_part, 0 AS changed_commit FROM main.findings;
    CREATE TEMP VIEW reviews AS SELECT *, NULL AS disposition, NULL AS ticket FROM main.reviews;
    CREATE TEMP VIEW marks AS SELECT '' AS name, 0 AS at_ms WHERE FALSE;
    CREATE TEMP VIEW revisions AS ${empty};
    CREATE TEMP VIEW summaries AS ${empty}`;
}

/** A copy can be taken of any schema, and is most wanted just before an upgrade. */
export function openForCopying(dataDir: string): Sqlite.Database {
  return open(dataDir, { readonly: true }, () => {});
}

function open(
  dataDir: string,
  options: Sqlite.Options,
  prepare: (connection: Sqlite.Database, schemaVersion: number) => void,
): Sqlite.Database {
  requireWholeStore(dataDir);
  const connection = explained(dataDir, () => new Sqlite(join(dataDir, STORE_FILE), options));
  try {
    const version = explained(dataDir, () => connection.pragma("user_version", { simple: true }));
    prepare(connection, version as number);
    return connection;
  } catch (error) {
    connection.close();
    // Even a reader has to make the log's files, where no server has.
    if (/^SQLITE_(READONLY|CANTOPEN)/.test(codeOf(error))) requireWritable(dataDir);
    throw error;
  }
}

function codeOf(explainedError: unknown): string {
  return ((explainedError as Error).cause as NodeJS.ErrnoException | undefined)?.code ?? "";
}
