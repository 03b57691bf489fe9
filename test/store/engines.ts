import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { afterAll, afterEach, beforeAll, beforeEach, describe } from "vitest";
import { openPostgres } from "../../store/postgres/index.js";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import type { Store } from "../../store/store.js";
import { EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { type Postgres, startPostgres } from "../support/programs/index.js";
import { postgres } from "../support/programs/needs.js";
import { oldDataDir, restoreOldDatabase } from "./old-store.js";

export const now = () => EPOCH_MS + 1;

interface StoreUnderTest {
  /** Each test has a new one behind this object. */
  readonly store: Store;
  /** Runs a statement behind the store's back, and gives its rows. */
  sql(statement: string): Promise<unknown[][]>;
}

/** Runs tests on each engine: on an empty store, or on the one that commit 0fa9d98 wrote. */
export function describeStores(
  title: string,
  tests: (subject: StoreUnderTest) => void,
  { isOld = false } = {},
) {
  function run(open: () => Promise<StoreUnderTest>) {
    const store = {} as Store;
    let opened: StoreUnderTest;
    beforeEach(async () => {
      opened = await open();
      Object.assign(store, opened.store);
    });
    afterEach(() => store.close());
    tests({ store, sql: (statement) => opened.sql(statement) });
  }

  describe(`${title}, on SQLite`, () => {
    run(async () => {
      const dir = isOld ? oldDataDir() : scratchDir();
      const { store } = await openEmbedded(dir, { now });
      return { store, sql: async (statement) => runInSqlite(dir, statement) };
    });
  });

  describeNeeding([postgres], `${title}, on PostgreSQL`, () => {
    let server: Postgres;
    beforeAll(async () => {
      server = await startPostgres({ fsync: "off" });
    });
    afterAll(() => server?.close());
    run(async () => {
      const url = await server.createDatabase();
      if (isOld) await restoreOldDatabase(url);
      return { store: await openPostgres(url, now), sql: (text) => runInPostgres(url, text) };
    });
  });
}

function runInSqlite(dir: string, sql: string) {
  const connection = new Sqlite(join(dir, STORE_FILE));
  try {
    const statement = connection.prepare(sql);
    if (statement.reader) return statement.raw().all() as unknown[][];
    statement.run();
    return [];
  } finally {
    connection.close();
  }
}

async function runInPostgres(url: string, text: string) {
  const client = new pg.Client({ connectionString: url, options: "-c search_path=deadair" });
  await client.connect();
  return (await client.query({ text, rowMode: "array" }).finally(() => client.end())).rows;
}
