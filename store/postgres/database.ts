import pg from "pg";
import {
  type Database,
  fromStored,
  type Parameter,
  type Row,
  type Statement,
  toStored,
  type Work,
} from "../sql/database.js";

/** Our tables have a schema to themselves, so they can share a database with anyone else's. */
export const SCHEMA = "deadair";

const CONNECTIONS = 10;
const CONNECT_TIMEOUT_MS = 5000;
/** For a server that has vanished without closing the connection. */
const STATEMENT_TIMEOUT_MS = 60_000;
/** The protocol allows 65,535 parameters, and our widest row has 17. */
const ROWS_PER_STATEMENT = 2000;

// A node that freezes or vanishes in mid-commit holds its partition's row lock. These make the
// server drop it by the time that Kafka has given the partition to another node.
const SESSION = `
  SET search_path = ${SCHEMA};
  SET idle_in_transaction_session_timeout = '10s';
  SET tcp_keepalives_idle = 5;
  SET tcp_keepalives_interval = 2;
  SET tcp_keepalives_count = 3;
  SET extra_float_digits = 3;`;

const TYPES = new pg.TypeOverrides();
TYPES.setTypeParser(pg.types.builtins.INT8, Number);

export interface PostgresDatabase extends Database {
  /** Names the database in messages, without its user or password. */
  readonly place: string;
}

/** Connects only when it is first used, and again after any failure. */
export function postgresDatabase(
  url: string,
  statementTimeoutMs = STATEMENT_TIMEOUT_MS,
): PostgresDatabase {
  const place = placeOf(url);
  const pool = new pg.Pool({
    connectionString: url,
    fallback_application_name: "deadair",
    max: CONNECTIONS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: statementTimeoutMs,
    keepAlive: true,
    types: TYPES,
  });
  // A lost connection also fails the statement that needs it, which is where it is reported.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  const ready = new WeakSet<pg.PoolClient>();

  /** Only the message is kept: the driver's errors can carry the URL and rows of data. */
  function explain(error: NodeJS.ErrnoException): never {
    throw new Error(`${place}: ${error.message || error.code}`);
  }

  async function run<Result>(work: Work<Result>, isTransaction: boolean): Promise<Result> {
    const client = await (async () => pool.connect())().catch(explain);
    try {
      if (!ready.has(client)) await client.query(SESSION).catch(explain);
      ready.add(client);
      if (isTransaction) await client.query("BEGIN").catch(explain);
      let step = work.next();
      while (!step.done) step = work.next(await execute(client, step.value).catch(explain));
      if (isTransaction) await client.query("COMMIT").catch(explain);
      client.release();
      return step.value;
    } catch (error) {
      // Closing the connection rolls back, and works whatever state it is in.
      client.release(true);
      throw error;
    }
  }

  return {
    engine: "postgres",
    place,
    read: (work) => run(work, false),
    write: (work) => run(work, true),
    close: async () => (pool.ending ? undefined : pool.end()),
  };
}

function placeOf(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : null;
  // An unescaped / ? or # in a password would move the rest of it to where it gets printed.
  const isAmbiguous = parsed !== null && !parsed.username && url.includes("@");
  if (parsed === null || isAmbiguous || !/^postgres(ql)?:$/.test(parsed.protocol)) {
    throw new Error(
      "--postgres must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.",
    );
  }
  return `PostgreSQL at ${parsed.host}${parsed.pathname}`;
}

async function execute(client: pg.PoolClient, statement: Statement): Promise<Row[]> {
  if ("sql" in statement) return send(client, statement.sql, statement.parameters);
  const { opening, places, rows, ending } = statement;
  const returned: Row[] = [];
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    const some = rows.slice(start, start + ROWS_PER_STATEMENT);
    const sql = `${opening} VALUES ${some.map(() => `(${places})`).join()} ${ending}`;
    for (const row of await send(client, sql, some.flat())) returned.push(row);
  }
  return returned;
}

async function send(
  client: pg.PoolClient,
  sql: string,
  parameters: readonly Parameter[],
): Promise<Row[]> {
  let count = 0;
  const result = await client.query({
    text: sql.replaceAll("IN ?", "= ANY(?)").replaceAll("?", () => `$${++count}`),
    values: parameters.map((value) =>
      Array.isArray(value) ? value.map(toStored) : toStored(value),
    ),
    rowMode: "array",
  });
  // A script of several statements gives a list of results, none of which is wanted.
  return fromStored(result.rows ?? []);
}
