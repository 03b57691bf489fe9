// The store's logic is written once, as generators that yield SQL. SQLite runs one to its end
// without a pause, so nothing can slip into its transaction; PostgreSQL awaits each statement.

export type Value = string | number | Buffer | null;
export type Row = readonly Value[];
/** A list goes with `IN ?`. */
export type Parameter = Value | readonly string[] | readonly number[];

export type Statement =
  | { readonly sql: string; readonly parameters: readonly Parameter[] }
  | { readonly into: string; readonly rows: readonly Row[]; readonly ending: string };

export type Work<Result> = Generator<Statement, Result, Row[]>;

export interface Database {
  readonly engine: "sqlite" | "postgres";
  read<Result>(work: Work<Result>): Promise<Result>;
  /** Runs the work as one durable transaction. */
  write<Result>(work: Work<Result>): Promise<Result>;
  close(): Promise<void>;
}

/** Runs one statement, with `?` for each parameter, and gives its rows as tuples. */
export function* query<Columns extends Row>(
  sql: string,
  ...parameters: Parameter[]
): Work<Columns[]> {
  return (yield { sql, parameters }) as Columns[];
}

/**
 * Inserts any number of rows `into` a `table (columns)`. No two of them may share a key. `ending`
 * takes ON CONFLICT or RETURNING.
 */
export function* insert<Columns extends Row>(
  into: string,
  rows: readonly Row[],
  ending = "",
): Work<Columns[]> {
  return rows.length > 0 ? ((yield { into, rows, ending }) as Columns[]) : [];
}

// PostgreSQL refuses a NUL in text, and both engines alter half a surrogate pair. One such id would
// fail its commit for ever, so the drivers store it as marked JSON.
const MARK = "\x01";
const UNSTORABLE = /\0|\p{Surrogate}/u;

export function toStored<Given>(value: Given): Given | string {
  if (typeof value !== "string") return value;
  return value.startsWith(MARK) || UNSTORABLE.test(value) ? MARK + JSON.stringify(value) : value;
}

/** Undoes `toStored`, in place. */
export function fromStored(rows: Value[][]): Row[] {
  for (const row of rows) {
    for (let column = 0; column < row.length; column++) {
      const value = row[column];
      if (typeof value !== "string" || !value.startsWith(MARK)) continue;
      row[column] = JSON.parse(value.slice(MARK.length));
    }
  }
  return rows;
}
