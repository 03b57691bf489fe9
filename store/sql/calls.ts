import type { CallOutline } from "../../processor/publish/stored.js";
import { fromExcluded, insert, queryEach, type Row, type Work } from "./database.js";

// The rows that name a call, and say what is known of it without reading its revisions.

/** Stands for the null trace id of what fits no call, since a key cannot be null. */
export const NO_CALL = "";
/** The `at_ms` of a call that has no verdict of its own, which no range of time takes in. */
export const NO_VERDICT_MS = Infinity;

export type CallRowKey = readonly [conversation: number, traceId: string];

export const KEY_COLUMNS = { of_conversation: "BIGINT", of_trace: "TEXT" } as const;
export const IS_WANTED = "conversation = of_conversation AND trace_id = of_trace";

export interface CallRow {
  readonly callId: string | null;
  readonly atMs: number;
  readonly outline: CallOutline;
  readonly isSetAside: boolean;
}

export const OUTLINE_COLUMNS = "from_ms, to_ms, is_open, untraced";
export type OutlineRow = [
  fromMs: number,
  toMs: number,
  isOpen: number,
  untraced: CallOutline["untraced"],
];

const COLUMNS = `call_id, at_ms, is_set_aside, ${OUTLINE_COLUMNS}`;

export function outlineOf([fromMs, toMs, isOpen, untraced]: OutlineRow): CallOutline {
  return { range: { fromMs, toMs }, isOpen: isOpen === 1, untraced };
}

export function nameOf([conversation, traceId]: readonly [number, string, ...unknown[]]): string {
  return `${conversation}/${traceId}`;
}

/** The trace id in the key of a verdict. */
export function traceIdIn(verdictKey: string): string {
  return verdictKey.split("/")[1] ?? NO_CALL;
}

/** Those of these calls that are stored, by `nameOf`. */
export function* readCallRows(keys: readonly CallRowKey[]): Work<Map<string, CallRow>> {
  const rows = yield* queryEach<[...CallRowKey, string | null, number, number, ...OutlineRow]>(
    KEY_COLUMNS,
    keys,
    `SELECT conversation, trace_id, ${COLUMNS} FROM wanted CROSS JOIN calls WHERE ${IS_WANTED}`,
  );
  const calls = new Map<string, CallRow>();
  for (const row of rows) {
    const outline = outlineOf(row.slice(5) as OutlineRow);
    calls.set(nameOf(row), { callId: row[2], atMs: row[3], isSetAside: row[4] === 1, outline });
  }
  return calls;
}

/** `sinceMs` is an arrival of the call's evidence, and counts only for a call that is new. */
export function* saveCallRows(
  calls: readonly (readonly [key: CallRowKey, row: CallRow, sinceMs: number])[],
): Work<void> {
  const rows = calls.map(([key, { callId, atMs, isSetAside, outline }, sinceMs]): Row => {
    const { range, isOpen, untraced } = outline;
    return [
      key[0],
      key[1],
      0,
      sinceMs,
      callId,
      atMs,
      Number(isSetAside),
      range.fromMs,
      range.toMs,
      Number(isOpen),
      untraced,
    ];
  });
  yield* insert(
    `calls (conversation, trace_id, is_kept, since_ms, ${COLUMNS})`,
    rows,
    `ON CONFLICT (conversation, trace_id) DO UPDATE SET ${fromExcluded(COLUMNS)}`,
  );
}

export function* deleteRowsOf(table: string, keys: readonly CallRowKey[]): Work<void> {
  const sql = `DELETE FROM ${table} WHERE (conversation, trace_id) IN (SELECT of_conversation, of_trace FROM wanted)`;
  yield* queryEach(KEY_COLUMNS, keys, sql);
}

export const REVISIONS = "revisions (conversation, trace_id, from_ms, to_ms, judged_at_ms, body)";
