import type Sqlite from "better-sqlite3";
import {
  type Database,
  fromStored,
  type Parameter,
  type Row,
  type Statement,
  toStored,
  type Value,
  type Work,
} from "../sql/database.js";

/** Rows cost less together, and each size is one more prepared statement. */
const ROWS_PER_STATEMENT = [32, 4, 1];

export function sqliteDatabase(connection: Sqlite.Database, afterClose?: () => void): Database {
  const run = runnerOn(connection);
  const transaction = connection.transaction(run).immediate as typeof run;
  return {
    engine: "sqlite",
    read: async (work) => run(work),
    write: async (work) => transaction(work),
    async close() {
      connection.close();
      afterClose?.();
    },
  };
}

/** Runs work to its end at once, in whatever transaction the connection is in. */
export function runnerOn(connection: Sqlite.Database): <Result>(work: Work<Result>) => Result {
  // The store has a fixed set of statements, so this stays small.
  const prepared = new Map<string, Sqlite.Statement<unknown[], Value[]>>();

  function prepare(sql: string): Sqlite.Statement<unknown[], Value[]> {
    let statement = prepared.get(sql);
    if (statement === undefined) {
      statement = connection.prepare(sql.replaceAll("IN ?", "IN (SELECT value FROM json_each(?))"));
      prepared.set(sql, statement.reader ? statement.raw() : statement);
    }
    return statement;
  }

  function send(statement: Sqlite.Statement<unknown[], Value[]>, values: unknown[]): Row[] {
    if (statement.reader) return fromStored(statement.all(...values));
    statement.run(...values);
    return [];
  }

  function execute(statement: Statement): Row[] {
    if ("sql" in statement) return send(prepare(statement.sql), statement.parameters.map(bind));
    const { places, rows, ending } = statement;
    // OR FAIL spares SQLite a copy of each page to undo the statement with. Any failure undoes the
    // whole transaction anyway.
    const opening = statement.opening.replace("INSERT", "INSERT OR FAIL");
    const returned: Row[] = [];
    let next = 0;
    for (const count of ROWS_PER_STATEMENT) {
      if (rows.length - next < count) continue;
      const sql = `${opening} VALUES ${new Array(count).fill(`(${places})`).join()} ${ending}`;
      const ofCount = prepare(sql);
      for (; rows.length - next >= count; next += count) {
        const values: unknown[] = [];
        for (const row of rows.slice(next, next + count)) {
          for (const value of row) values.push(toStored(value));
        }
        for (const row of send(ofCount, values)) returned.push(row);
      }
    }
    return returned;
  }

  return function run<Result>(work: Work<Result>): Result {
    let step = work.next();
    while (!step.done) step = work.next(execute(step.value));
    return step.value;
  };
}

function bind(parameter: Parameter): unknown {
  return Array.isArray(parameter) ? JSON.stringify(parameter.map(toStored)) : toStored(parameter);
}
