import type { Retention } from "../store.js";
import { type CallRowKey, NO_CALL } from "./calls.js";
import { type Database, query, queryEach, type Row, type Work } from "./database.js";
import { advanceMark, RETAINED_FROM } from "./marks.js";
import { splitLocked } from "./unsplit.js";

const ROWS_PER_STEP = 50;

type DueCall = readonly [...key: CallRowKey, id: number];

/** Removes a few of the calls that are due, without decoding them. True if there may be more. */
export function* expireStep(retention: Retention, engine: Database["engine"]): Work<boolean> {
  const plainBeforeMs = retention.nowMs - retention.keepMs;
  const keptBeforeMs = Math.min(plainBeforeMs, retention.nowMs - retention.keepFindingsMs);
  // Another node may be committing to one of them, and a commit locks the conversation's row.
  const limit = `LIMIT ${ROWS_PER_STEP} ${engine === "postgres" ? "FOR UPDATE SKIP LOCKED" : ""}`;
  let isMoreDue = false;
  const conversations: number[] = [];
  for (const [isKept, beforeMs] of [plainBeforeMs, keptBeforeMs].entries()) {
    const column = isKept ? "kept_since_ms" : "plain_since_ms";
    const sql = `SELECT id FROM conversations WHERE ${column} < ? ORDER BY ${column} ${limit}`;
    const unsplit = (yield* query<[number]>(sql, beforeMs)).flat();
    yield* splitLocked(unsplit);
    const due = yield* query<DueCall>(
      `SELECT conversation, trace_id, calls.id FROM calls CROSS JOIN conversations
       WHERE conversations.id = conversation AND is_kept = ? AND since_ms < ? ORDER BY since_ms ${limit}`,
      isKept,
      beforeMs,
    );
    yield* expireCalls(due, plainBeforeMs, keptBeforeMs);
    conversations.push(...unsplit, ...due.map(([conversation]) => conversation));
    isMoreDue ||= Math.max(unsplit.length, due.length) === ROWS_PER_STEP;
  }
  if (conversations.length === 0) return false;
  const emptied = yield* query<[number]>(
    `DELETE FROM conversations WHERE id IN ?
     AND NOT EXISTS (SELECT 1 FROM calls WHERE conversation = conversations.id) RETURNING id`,
    conversations,
  );
  // SQLite gives an id out again, so nothing may be left under it.
  for (const table of ["findings", "reviews", "unbound"]) {
    yield* query(`DELETE FROM ${table} WHERE conversation IN ?`, emptied.flat());
  }
  return isMoreDue;
}

/** A call stays or goes whole, by its last arrival. What fits no call goes a revision at a time. */
function* expireCalls(
  due: readonly DueCall[],
  plainBeforeMs: number,
  keptBeforeMs: number,
): Work<void> {
  if (due.length === 0) return;
  const ofNoCall = due.filter(([, traceId]) => traceId === NO_CALL);
  if (ofNoCall.length > 0) {
    yield* query(
      "DELETE FROM revisions WHERE call IN ? AND judged_at_ms < ?",
      ofNoCall.map(([, , id]) => id),
      plainBeforeMs,
    );
    yield* query(
      "DELETE FROM unbound WHERE conversation IN ? AND trace_id = '' AND judged_at_ms < ?",
      ofNoCall.map(([conversation]) => conversation),
      plainBeforeMs,
    );
  }
  const ages = yield* query<[number, string, number | null, number | null, number]>(
    `SELECT id, trace_id,
       (SELECT min(judged_at_ms) FROM revisions WHERE call = calls.id),
       (SELECT max(judged_at_ms) FROM revisions WHERE call = calls.id),
       (SELECT count(*) FROM findings WHERE conversation = calls.conversation
        AND trace_id = calls.trace_id AND role = 'confirmation')
     FROM calls WHERE id IN ?`,
    due.map(([, , id]) => id),
  );
  const expired: number[] = [];
  const staying: Row[] = [];
  for (const [id, traceId, firstMs, lastMs, findings] of ages) {
    const isKept = traceId !== NO_CALL && findings > 0;
    const sinceMs = (traceId === NO_CALL ? firstMs : lastMs) ?? -Infinity;
    if (sinceMs < (isKept ? keptBeforeMs : plainBeforeMs)) expired.push(id);
    else staying.push([id, Number(isKept), sinceMs]);
  }
  yield* markRemoval(expired, plainBeforeMs);
  yield* deleteCalls(expired);
  yield* queryEach(
    { of_id: "BIGINT", kept: "BIGINT", arrived_at_ms: "DOUBLE PRECISION" },
    staying,
    "UPDATE calls SET is_kept = kept, since_ms = arrived_at_ms FROM wanted WHERE id = of_id",
  );
}

function* deleteCalls(ids: readonly number[]): Work<void> {
  const keys = "SELECT conversation, trace_id FROM calls WHERE id IN ?";
  for (const table of ["findings", "reviews", "unbound"]) {
    yield* query(`DELETE FROM ${table} WHERE (conversation, trace_id) IN (${keys})`, ids);
  }
  for (const table of ["revisions", "summaries"]) {
    yield* query(`DELETE FROM ${table} WHERE call IN ?`, ids);
  }
  yield* query("DELETE FROM calls WHERE id IN ?", ids);
}

/** Lets a report tell a range that has lost calls from one whose old calls arrived lately. */
function* markRemoval(expired: readonly number[], plainBeforeMs: number): Work<void> {
  const sql = "SELECT at_ms FROM calls WHERE id IN ? AND trace_id <> ''";
  const beganAtMs = (yield* query<[number]>(sql, expired)).flat();
  if (beganAtMs.length === 0) return;
  // An agent's clock can be ahead, but no call began after it arrived.
  yield* advanceMark(RETAINED_FROM, Math.min(Math.max(...beganAtMs) + 1, plainBeforeMs));
}
