import { insert, query, type Work } from "../sql/database.js";
import { migrationsFrom, requireCurrentSchema } from "../sql/schema.js";
import { createStore } from "../sql/store.js";
import type { RetainedReader, Store } from "../store.js";
import { type PostgresDatabase, postgresDatabase, SCHEMA } from "./database.js";

/** "dair" in ASCII. Advisory locks are numbers that the whole database shares. */
const SETUP_LOCK = 0x64616972;
const NO_TIMEOUT = 0;

/** Opens the store, creating or upgrading its tables. Any number of nodes may do so at once. */
export async function openPostgres(url: string, now: () => number = Date.now): Promise<Store> {
  return createStore(await connectAndUpgrade(url), now);
}

/** Opens the store without changing it, so a role that may only read is enough. */
export async function openPostgresReader(url: string): Promise<RetainedReader> {
  const database = postgresDatabase(url);
  await closingOnFailure(database, async () => {
    requireCurrentSchema(await database.read(schemaVersion()), database.place);
  });
  return createStore(database, Date.now);
}

export async function connectAndUpgrade(url: string): Promise<PostgresDatabase> {
  // An upgrade copies and indexes whole tables, which in a large store outlasts any time limit.
  const patient = postgresDatabase(url, NO_TIMEOUT);
  await patient.write(upgrade(patient.place)).finally(patient.close);
  return postgresDatabase(url);
}

export async function closingOnFailure<Result>(
  resource: { close(): Promise<void> },
  action: () => Promise<Result>,
): Promise<Result> {
  try {
    return await action();
  } catch (error) {
    await resource.close();
    throw error;
  }
}

/** Makes others who set the cluster up wait until this transaction ends. */
export function* lockSetup(): Work<void> {
  yield* query("SELECT pg_advisory_xact_lock(?)", SETUP_LOCK);
}

function* schemaVersion(): Work<number> {
  const tables = yield* query(
    "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'schema_versions'",
    SCHEMA,
  );
  if (tables.length === 0) return 0;
  const [row] = yield* query<[number]>(`SELECT max(version) FROM ${SCHEMA}.schema_versions`);
  return row?.[0] ?? 0;
}

function* upgrade(place: string): Work<void> {
  yield* lockSetup();
  const version = yield* schemaVersion();
  const migrations = migrationsFrom(version, place);
  if (version === 0) {
    // IF NOT EXISTS would still need the right to create, which a schema made for us spares.
    const schemas = yield* query("SELECT 1 FROM pg_namespace WHERE nspname = ?", SCHEMA);
    if (schemas.length === 0) yield* query(`CREATE SCHEMA ${SCHEMA}`);
    yield* query("CREATE TABLE schema_versions (version INTEGER PRIMARY KEY)");
  }
  for (const [step, { script, fill }] of migrations.entries()) {
    yield* query(script("postgres"));
    if (fill) yield* fill();
    yield* insert("schema_versions (version)", [[version + step + 1]]);
  }
}
