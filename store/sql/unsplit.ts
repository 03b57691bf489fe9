import { NO_VERDICT_MS, nameOf, saveCallRows, saveRevisions, traceIdIn } from "./calls.js";
import { byFirstColumn, type Database, query, queryEach, type Work } from "./database.js";
import { type Split, splitByCall } from "./split.js";

// Up to schema 2, revisions belonged to a conversation and could mix its calls. Such a conversation
// is split by call before anything is added to it or taken from it.

/** 1 or 0, for a row of `conversations`. */
export const IS_UNSPLIT = "CAST(coalesce(plain_since_ms, kept_since_ms) IS NOT NULL AS INTEGER)";

type OldCall = [conversation: number, traceId: string, callId: string | null, atMs: number];

interface Unsplit extends Split {
  readonly listed: readonly OldCall[];
  readonly unboundKeys: readonly string[];
}

/**
 * Makes conversations ready to be changed, and gives the ids of those that exist. The lock keeps out
 * retention, which may be running on another node.
 */
export function* lockConversations(
  names: readonly string[],
  engine: Database["engine"],
): Work<Map<string, number>> {
  if (names.length === 0) return new Map();
  const rows = yield* query<[string, number, number]>(
    `SELECT name, id, ${IS_UNSPLIT} FROM conversations WHERE name IN ?
     ${engine === "postgres" ? "ORDER BY id FOR UPDATE" : ""}`,
    names,
  );
  yield* splitLocked(rows.filter(([, , isUnsplit]) => isUnsplit === 1).map(([, id]) => id));
  return new Map(rows.map(([name, id]) => [name, id]));
}

/** What splitting would make of those of these conversations that have unsplit revisions. */
export function* readUnsplit(ids: readonly number[]): Work<Map<number, Unsplit>> {
  const conversations = yield* query<[number, number, number]>(
    `SELECT id, is_open, coalesce(plain_since_ms, kept_since_ms) FROM conversations
     WHERE id IN ? AND ${IS_UNSPLIT} = 1`,
    ids,
  );
  const unsplit = new Map<number, Unsplit>();
  if (conversations.length === 0) return unsplit;
  function* rowsOf<Columns extends [number, ...(string | number | Buffer | null)[]]>(
    table: string,
    columns: string,
  ): Work<Map<number, Columns[]>> {
    const sql = `SELECT conversation, ${columns} FROM ${table} WHERE conversation IN ? ORDER BY 1, 2`;
    return byFirstColumn(
      yield* query<Columns>(
        sql,
        conversations.map(([id]) => id),
      ),
    );
  }
  const calls = yield* rowsOf<OldCall>("calls", "trace_id, call_id, at_ms");
  const unbound = yield* rowsOf<[number, string]>("unbound", "name");
  const revisions = yield* rowsOf<[number, number, Buffer]>("unsplit_revisions", "id, body");
  for (const [id, isOpen, sinceMs] of conversations) {
    const bodies = revisions.get(id)?.map(([, , body]) => body);
    if (!bodies) continue;
    const listed = calls.get(id) ?? [];
    const unboundKeys = unbound.get(id)?.map(([, key]) => key) ?? [];
    const knownCalls = new Map([
      ...unboundKeys.map((key) => [traceIdIn(key), null] as const),
      ...listed.map(([, traceId, , atMs]) => [traceId, atMs] as const),
    ]);
    const split = splitByCall({ bodies, knownCalls, isOpen: isOpen === 1, sinceMs });
    unsplit.set(id, { ...split, listed, unboundKeys });
  }
  return unsplit;
}

export function* splitLocked(ids: readonly number[]): Work<void> {
  if (ids.length === 0) return;
  const unsplit = [...(yield* readUnsplit(ids))];
  for (const table of ["unsplit_revisions", "unsplit_summaries"]) {
    yield* query(`DELETE FROM ${table} WHERE conversation IN ?`, ids);
  }
  const callIds = yield* saveCallRows(
    unsplit.flatMap(([id, { calls, listed }]) => {
      const byTraceId = new Map(listed.map((call) => [call[1], call]));
      return [...calls].map(([traceId, { outline, sinceMs }]) => {
        const [, , callId = null, atMs = NO_VERDICT_MS] = byTraceId.get(traceId) ?? [];
        return [[id, traceId], { callId, atMs, outline, isSetAside: false }, sinceMs] as const;
      });
    }),
  );
  // What is listed with no revision behind it has been given no range.
  yield* query("DELETE FROM calls WHERE conversation IN ? AND to_ms IS NULL", ids);
  yield* saveRevisions(
    unsplit.flatMap(([id, { revisions }]) =>
      revisions.map((one) => [callIds.get(nameOf([id, one.traceId])) as number, one] as const),
    ),
  );
  yield* queryEach(
    { of_conversation: "BIGINT", of_name: "TEXT", of_trace: "TEXT", since_ms: "DOUBLE PRECISION" },
    unsplit.flatMap(([id, { unboundKeys, unboundSinceMs }]) =>
      unboundKeys.map((key) => [id, key, traceIdIn(key), unboundSinceMs(key)]),
    ),
    `UPDATE unbound SET trace_id = of_trace, judged_at_ms = since_ms FROM wanted
     WHERE conversation = of_conversation AND name = of_name`,
  );
  yield* query(
    "UPDATE conversations SET is_open = 0, plain_since_ms = NULL, kept_since_ms = NULL WHERE id IN ?",
    ids,
  );
}
