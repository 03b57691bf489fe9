import { existsSync } from "node:fs";
import { mkdir, open, rename, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { damaged, isDamage } from "./explain.js";
import { openForCopying, STORE_FILE } from "./folder.js";

/** The most that one step can take. In several steps, each write by the server would restart it. */
const ALL_PAGES = 0x7fffffff;

/** Copies a store as of one moment, whether or not its server runs. The copy is a data folder. */
export async function backUp(dataDir: string, backupDir: string): Promise<void> {
  const finished = join(backupDir, STORE_FILE);
  const unfinished = `${finished}.partial`;
  // A log that was left there would be applied to the copy, and damage it.
  if (existsSync(finished) || existsSync(`${finished}-wal`)) {
    throw new Error(`${backupDir} already holds a deadair store. Back up to a new folder.`);
  }
  const source = openForCopying(dataDir);
  const isNewFolder = !existsSync(backupDir);
  try {
    await mkdir(backupDir, { recursive: true, mode: 0o700 });
    await rm(unfinished, { force: true });
    await source.backup(unfinished, { progress: () => ALL_PAGES });
    checkIntegrity(unfinished);
    const file = await open(unfinished, "r+");
    await file.sync().finally(() => file.close());
    await rename(unfinished, finished);
  } catch (error) {
    await rm(unfinished, { force: true }).catch(() => {});
    if (isNewFolder) await rmdir(backupDir).catch(() => {});
    const { message } = error as Error;
    if (isDamage(error)) throw damaged(dataDir, `${message}, so no backup was made`);
    throw new Error(`Cannot back up to ${backupDir}: ${message}`);
  } finally {
    source.close();
  }
}

/** Pages are copied unread, damaged or not. Reading the copy keeps the server's log from growing. */
function checkIntegrity(path: string): void {
  const copy = new Sqlite(path);
  try {
    const result = String(copy.pragma("integrity_check(1)", { simple: true }));
    if (result === "ok") return;
    const fault = result.split("\n").at(-1);
    throw new Sqlite.SqliteError(`${STORE_FILE} fails SQLite's check (${fault})`, "SQLITE_CORRUPT");
  } finally {
    copy.close();
  }
}
