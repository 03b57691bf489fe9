import type { Page, PageRequest } from "../store.js";
import { type Parameter, query, type Row, type Work } from "./database.js";

/** A condition, and the value for its `?`. It is left out if the value is undefined. */
export type Filter = readonly [condition: string, value: Parameter | undefined];

interface Listing {
  readonly table: string;
  readonly columns: string;
  /** Numeric columns, the last of them unique. Rows are listed from the highest down. */
  readonly order: readonly string[];
  readonly filters: readonly Filter[];
}

const SEPARATOR = "_";

export function where(filters: readonly Filter[]): [condition: string, ...parameters: Parameter[]] {
  const used = filters.filter(([, value]) => value !== undefined);
  const condition = used.map(([part]) => part).join(" AND ") || "TRUE";
  return [condition, ...used.map(([, value]) => value as Parameter)];
}

/** The `after` that lists what follows the row with these values of `order`. */
export function pageKey(values: Row): string {
  return values.join(SEPARATOR);
}

/** Pages by key, so that a late page costs no more than the first and new rows shift nothing. */
export function* readPage<Columns extends Row>(
  { table, columns, order, filters }: Listing,
  { limit, after }: PageRequest,
): Work<Page<Columns>> {
  const [condition, ...parameters] = where(filters);
  const conditions = [condition];
  if (after !== undefined) {
    conditions.push(`(${order.join(", ")}) < (${order.map(() => "?").join(", ")})`);
    parameters.push(...parseKey(after, order));
  }
  const rows = yield* query<Columns>(
    `SELECT ${columns}, ${order.join(", ")} FROM ${table}
     WHERE ${conditions.join(" AND ")}
     ORDER BY ${order.map((column) => `${column} DESC`).join(", ")} LIMIT ?`,
    ...parameters,
    limit + 1,
  );
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), next: last ? pageKey(last.slice(-order.length)) : null };
}

function parseKey(text: string, order: readonly string[]): number[] {
  const key = text.split(SEPARATOR).map(Number);
  const fits = (column: string, index: number): boolean => {
    const value = key[index];
    if (column === "id") return Number.isSafeInteger(value);
    return column.endsWith("_ms") ? Number.isFinite(value) : value === 0 || value === 1;
  };
  if (key.length === order.length && pageKey(key) === text && order.every(fits)) return key;
  throw new RangeError("after is not the `next` value of any page.");
}
