import { groupBy } from "../../processor/model/order.js";

// The store's logic is written once, as generators that yield SQL. SQLite runs one to its end
// without a pause, so nothing can slip into its transaction; PostgreSQL awaits each statement.

export type Value = string | number | Buffer | null;
export type Row = readonly Value[];
/** A list goes with `IN ?`. */
export type Parameter = Value | readonly string[] | readonly number[];

export type Statement =
  { readonly sql: string; readonly parameters: readonly Parameter[] } | RowsStatement;

/** A statement around a VALUES list, which a driver may run for a few of the rows at a time. */
interface RowsStatement {
  readonly opening: string;
  /** The placeholders of one row. */
  readonly places: string;
  readonly rows: readonly Row[];
  readonly ending: string;
}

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
  if (rows[0] === undefined) return [];
  const places = rows[0].map(() => "?").join();
  return (yield { opening: `INSERT INTO ${into}`, places, rows, ending }) as Columns[];
}

/** For ON CONFLICT DO UPDATE SET: each of these columns takes its new value. */
export function fromExcluded(columns: string): string {
  return columns.replace(/\w+/g, "$& = excluded.$&");
}

/**
 * Runs a statement for many rows at once. It sees them as the table `wanted`, with these columns
 * and their types. Put that first in a CROSS JOIN, which SQLite then takes in the order given.
 */
export function* queryEach<Columns extends Row>(
  columns: Readonly<Record<string, "BIGINT" | "TEXT" | "DOUBLE PRECISION">>,
  rows: readonly Row[],
  sql: string,
): Work<Columns[]> {
  if (rows.length === 0) return [];
  const places = Object.values(columns).map((type) => `CAST(? AS ${type})`);
  const opening = `WITH wanted (${Object.keys(columns).join()}) AS (`;
  return (yield { opening, places: places.join(), rows, ending: `) ${sql}` }) as Columns[];
}

/** Groups rows by their first column, in order. */
export function byFirstColumn<Columns extends Row>(
  rows: readonly Columns[],
): Map<Columns[0], Columns[]> {
  return groupBy(rows, (row) => row[0] as Columns[0]);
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
