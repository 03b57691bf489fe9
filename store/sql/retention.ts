import { decodeRevision, encodeRevision } from "../codec/index.js";
import { planExpiry } from "../expiry.js";
import type { Retention } from "../store.js";
import { group } from "./calls.js";
import { type Database, query, type Work } from "./database.js";

const CONVERSATIONS_PER_STEP = 50;
const TABLES_BY_CALL = ["calls", "findings", "reviews"];

type StoredRevision = readonly [id: number, body: Buffer];

/** Removes what is due from a few conversations. True if there may be more. */
export function* expireStep(retention: Retention, engine: Database["engine"]): Work<boolean> {
  const { nowMs, keepMs, keepFindingsMs } = retention;
  // Another node may be committing to one of them, and a commit locks the same row.
  const lock = engine === "postgres" ? "FOR UPDATE SKIP LOCKED" : "";
  function* dueBy(column: string, cutoffMs: number): Work<number[]> {
    const sql = `SELECT id FROM conversations WHERE ${column} < ? ORDER BY ${column} LIMIT ? ${lock}`;
    return (yield* query<[number]>(sql, cutoffMs, CONVERSATIONS_PER_STEP)).flat();
  }
  const plain = yield* dueBy("plain_since_ms", nowMs - keepMs);
  const kept = yield* dueBy("kept_since_ms", nowMs - Math.max(keepMs, keepFindingsMs));
  const due = [...new Set([...plain, ...kept])];
  if (due.length === 0) return false;

  yield* query("DELETE FROM summaries WHERE conversation IN ?", due);
  const rows = yield* query<[number, number, Buffer]>(
    "SELECT conversation, id, body FROM revisions WHERE conversation IN ? ORDER BY id",
    due,
  );
  const revisions = group(
    rows.map(([conversation, ...revision]) => [conversation, revision] as const),
    (revision): StoredRevision => revision,
  );
  const emptied: number[] = [];
  for (const conversation of due) {
    const remains = yield* expireCalls(conversation, revisions.get(conversation) ?? [], retention);
    if (!remains) emptied.push(conversation);
  }
  for (const table of [...TABLES_BY_CALL, "unbound", "revisions"]) {
    yield* query(`DELETE FROM ${table} WHERE conversation IN ?`, emptied);
  }
  yield* query("DELETE FROM conversations WHERE id IN ?", emptied);
  return Math.max(plain.length, kept.length) === CONVERSATIONS_PER_STEP;
}

/** Removes a conversation's expired calls. If nothing would remain, it only says so. */
function* expireCalls(
  conversation: number,
  stored: readonly StoredRevision[],
  retention: Retention,
): Work<boolean> {
  const revisions = stored.map(([, body]) => decodeRevision(body));
  const plan = planExpiry(revisions, retention);
  if (plan.revisions.every((revision) => revision === null)) return false;

  const removed: number[] = [];
  for (const [index, [id]] of stored.entries()) {
    const revision = plan.revisions[index];
    if (!revision) removed.push(id);
    else if (revision !== revisions[index]) {
      yield* query("UPDATE revisions SET body = ? WHERE id = ?", encodeRevision(revision), id);
    }
  }
  if (removed.length > 0) yield* query("DELETE FROM revisions WHERE id IN ?", removed);
  for (const table of plan.traceIds.length > 0 ? TABLES_BY_CALL : []) {
    const sql = `DELETE FROM ${table} WHERE conversation = ? AND trace_id IN ?`;
    yield* query(sql, conversation, plan.traceIds);
  }
  if (plan.unboundKeys.length > 0) {
    const sql = "DELETE FROM unbound WHERE conversation = ? AND name IN ?";
    yield* query(sql, conversation, plan.unboundKeys);
  }
  yield* query(
    "UPDATE conversations SET plain_since_ms = ?, kept_since_ms = ? WHERE id = ?",
    plan.plainSinceMs,
    plan.keptSinceMs,
    conversation,
  );
  return true;
}
