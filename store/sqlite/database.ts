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

export function sqliteDatabase(connection: Sqlite.Database, afterClose?: () => void): Database {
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

  function execute(statement: Statement): Row[] {
    if ("rows" in statement) {
      const { into, rows, onConflict } = statement;
      const places = rows[0]?.map(() => "?").join(", ");
      const insert = prepare(`INSERT INTO ${into} VALUES (${places}) ${onConflict}`);
      for (const row of rows) insert.run(...row.map(toStored));
      return [];
    }
    const query = prepare(statement.sql);
    const values = statement.parameters.map(bind);
    if (query.reader) return fromStored(query.all(...values));
    query.run(...values);
    return [];
  }

  function run<Result>(work: Work<Result>): Result {
    let step = work.next();
    while (!step.done) step = work.next(execute(step.value));
    return step.value;
  }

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

function bind(parameter: Parameter): unknown {
  return Array.isArray(parameter) ? JSON.stringify(parameter.map(toStored)) : toStored(parameter);
}
