import { mapped } from "../../processor/model/order.js";
import type { CallOutline, TimeRange } from "../../processor/publish/stored.js";
import { fromExcluded, insert, query, queryEach, type Row, type Work } from "./database.js";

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

const LISTING_COLUMNS = "call_id, at_ms";
const STATE_COLUMNS = `is_set_aside, ${OUTLINE_COLUMNS}`;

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

/** The ids of those of these calls that are stored, by `nameOf`. It reads only an index. */
export function* readCallIds(keys: readonly CallRowKey[]): Work<Map<string, number>> {
  const rows = yield* queryEach<[asked: number, id: number]>(
    { asked: "BIGINT", ...KEY_COLUMNS },
    mapped(keys, (key, asked) => [asked, key[0], key[1]]),
    `SELECT asked, id FROM wanted CROSS JOIN calls WHERE ${IS_WANTED}`,
  );
  return new Map(rows.map(([asked, id]) => [nameOf(keys[asked] as CallRowKey), id]));
}

export function* readCallRows(ids: readonly number[]): Work<Map<number, CallRow>> {
  if (ids.length === 0) return new Map();
  const rows = yield* query<[number, string | null, number, number, ...OutlineRow]>(
    `SELECT id, ${LISTING_COLUMNS}, ${STATE_COLUMNS} FROM calls WHERE id IN ?`,
    ids,
  );
  return new Map(
    rows.map(([id, callId, atMs, isSetAside, ...outline]) => [
      id,
      { callId, atMs, isSetAside: isSetAside === 1, outline: outlineOf(outline) },
    ]),
  );
}

/** `sinceMs` is an arrival of the call's evidence, and counts only for a call that has none. */
export type CallToSave = readonly [key: CallRowKey, row: CallRow, sinceMs: number];

/** Adds the calls or replaces their rows, and gives their ids by `nameOf`. */
export function* saveCallRows(calls: readonly CallToSave[]): Work<Map<string, number>> {
  const saved = yield* upsert<[...CallRowKey, id: number]>(
    calls,
    `${fromExcluded(`${LISTING_COLUMNS}, ${STATE_COLUMNS}`)},
     is_kept = coalesce(calls.is_kept, 0), since_ms = coalesce(calls.since_ms, excluded.since_ms)
     RETURNING conversation, trace_id, id`,
  );
  return new Map(saved.map((row) => [nameOf(row), row[2]]));
}

/** For stored calls that keep their time and channel id: to set a column rewrites its indexes. */
export function* saveCallStates(calls: readonly CallToSave[]): Work<void> {
  yield* upsert(calls, fromExcluded(STATE_COLUMNS));
}

function upsert<Columns extends Row>(calls: readonly CallToSave[], set: string): Work<Columns[]> {
  const rows = mapped(calls, ([key, { callId, atMs, isSetAside, outline }, sinceMs]): Row => {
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
  return insert<Columns>(
    `calls (conversation, trace_id, is_kept, since_ms, ${LISTING_COLUMNS}, ${STATE_COLUMNS})`,
    rows,
    `ON CONFLICT (conversation, trace_id) DO UPDATE SET ${set}`,
  );
}

export interface RevisionRow {
  readonly range: TimeRange;
  readonly judgedAtMs: number;
  readonly body: Buffer;
}

export function* saveRevisions(
  revisions: readonly (readonly [call: number, revision: RevisionRow])[],
): Work<void> {
  yield* insert(
    "revisions (call, from_ms, to_ms, judged_at_ms, body)",
    // A whole number takes less room in the index.
    mapped(revisions, ([call, { range, judgedAtMs, body }]) => [
      call,
      range.fromMs,
      Math.ceil(range.toMs),
      judgedAtMs,
      body,
    ]),
  );
}
