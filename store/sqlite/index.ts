import type { JournalEvents } from "../follow.js";
import { createStore } from "../sql/store.js";
import type { Journal, RetainedReader, Store } from "../store.js";
import { sqliteDatabase } from "./database.js";
import { explained } from "./explain.js";
import { lockFolder, openForReading, openForWriting } from "./folder.js";
import { SqliteJournal } from "./journal.js";

export interface EmbeddedOptions extends JournalEvents {
  readonly now?: () => number;
}

/** Opens a data folder for its one server. Close the journal first, then the store. */
export async function openEmbedded(
  dataDir: string,
  { now = Date.now, ...events }: EmbeddedOptions = {},
): Promise<{ store: Store; journal: Journal }> {
  const unlock = lockFolder(dataDir);
  try {
    const connection = openForWriting(dataDir);
    const store = createStore(sqliteDatabase(connection, unlock), now);
    const journal = explained(dataDir, () => new SqliteJournal(connection, store, events));
    return { store, journal };
  } catch (error) {
    unlock();
    throw error;
  }
}

/** Opens a data folder to read, whether or not a server is running on it. */
export async function openEmbeddedReader(dataDir: string): Promise<RetainedReader> {
  return createStore(sqliteDatabase(openForReading(dataDir)), Date.now);
}
