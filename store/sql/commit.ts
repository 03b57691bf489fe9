import { keyOf } from "../../processor/model/revision.js";
import { encode } from "../codec/index.js";
import {
  type Commit,
  type ConversationUpdate,
  type Cursor,
  StaleCursorError,
  type Total,
} from "../store.js";
import { addCoverage } from "./coverage.js";
import { type Database, insert, query, type Row, type Work } from "./database.js";
import { retractFindings, saveFindings } from "./findings.js";

/** An update, with the id of its conversation's row. */
export type NumberedUpdate = readonly [conversation: number, update: ConversationUpdate];

interface Circumstances {
  readonly nowMs: number;
  readonly engine: Database["engine"];
}

export function* readCursor(partition: number): Work<Cursor> {
  const [[position, commits] = [-1, 0]] = yield* query<[number, number]>(
    "SELECT position, commits FROM cursors WHERE part = ?",
    partition,
  );
  return { partition, position, commits };
}

export function* applyCommit(commit: Commit, circumstances: Circumstances): Work<Cursor> {
  const { nowMs } = circumstances;
  const { partition } = commit.from;
  const cursor = yield* swapCursor(commit.from, commit.position);
  const updates = yield* saveConversations(commit.conversations, partition, circumstances);
  yield* withdraw(updates);
  yield* saveRevisions(updates);
  yield* retractFindings(commit.conversations.flatMap((update) => update.retractedFindingIds));
  yield* saveFindings(updates, nowMs);
  yield* addTotals(partition, commit.totals);
  yield* addCoverage(partition, commit.coverage);
  yield* insert(
    "outbox (channel, queued_at_ms, body)",
    commit.outbox.map(({ channel, body }) => [channel, nowMs, body]),
  );
  return cursor;
}

/** This comes first, so that its row lock makes a rival wait and then find the cursor moved. */
function* swapCursor({ partition, commits }: Cursor, position: number): Work<Cursor> {
  if (commits === 0) {
    const start = [partition, -1, 0];
    yield* insert("cursors (part, position, commits)", [start], "ON CONFLICT DO NOTHING");
  }
  const swapped = yield* query(
    `UPDATE cursors SET position = ?, commits = commits + 1 WHERE part = ? AND commits = ?
     RETURNING commits`,
    position,
    partition,
    commits,
  );
  if (swapped.length === 0) {
    throw new StaleCursorError(`Partition ${partition} has been committed to by someone else.`);
  }
  return { partition, position, commits: commits + 1 };
}

/** Most revisions find their conversation's row as it should be, and write nothing to it. */
function* saveConversations(
  updates: readonly ConversationUpdate[],
  partition: number,
  { nowMs, engine }: Circumstances,
): Work<NumberedUpdate[]> {
  if (updates.length === 0) return [];
  const unknown = new Map(updates.map((update) => [update.conversationId, update]));
  const sinceMs = (update?: ConversationUpdate): number => update?.revision?.judgedAtMs ?? nowMs;
  // The lock keeps out retention, which may be running on another node.
  const known = yield* query<[string, number, number, number | null]>(
    `SELECT name, id, is_open, plain_since_ms FROM conversations WHERE name IN ?
     ${engine === "postgres" ? "FOR UPDATE" : ""}`,
    [...unknown.keys()],
  );
  const ids = new Map<string, number>();
  const toggled: number[] = [];
  const wereClosed: number[] = [];
  for (const [name, id, isOpen, plainSinceMs] of known) {
    const update = unknown.get(name);
    unknown.delete(name);
    ids.set(name, id);
    if (Number(update?.open) !== isOpen) toggled.push(id);
    if (isOpen === 0) wereClosed.push(id);
    if (plainSinceMs !== null) continue;
    yield* query("UPDATE conversations SET plain_since_ms = ? WHERE id = ?", sinceMs(update), id);
  }
  if (wereClosed.length > 0)
    yield* query("DELETE FROM summaries WHERE conversation IN ?", wereClosed);
  if (toggled.length > 0) {
    yield* query("UPDATE conversations SET is_open = 1 - is_open WHERE id IN ?", toggled);
  }
  const added = yield* insert<[string, number]>(
    "conversations (name, part, is_open, plain_since_ms)",
    [...unknown].map(([name, update]) => [name, partition, Number(update.open), sinceMs(update)]),
    "RETURNING name, id",
  );
  for (const [name, id] of added) ids.set(name, id);
  return updates.map((update) => [ids.get(update.conversationId) as number, update]);
}

/** Takes withdrawn calls and unbound events off the lists that index them. */
function* withdraw(updates: readonly NumberedUpdate[]): Work<void> {
  for (const [conversation, { revision }] of updates) {
    for (const key of revision?.withdrawn ?? []) {
      const [section, traceId = ""] = key.split("/");
      if (section === "unbound_events") {
        yield* query("DELETE FROM unbound WHERE conversation = ? AND name = ?", conversation, key);
      } else if (section === "calls") {
        const sql = "DELETE FROM calls WHERE conversation = ? AND trace_id = ?";
        yield* query(sql, conversation, traceId);
      }
    }
  }
}

function* saveRevisions(updates: readonly NumberedUpdate[]): Work<void> {
  const revisions: Row[] = [];
  const summaries: Row[] = [];
  const calls = new Map<string, Row>();
  const unbound = new Map<string, Row>();
  for (const [conversation, { revision, summary, open }] of updates) {
    if (summary && !open) summaries.push([conversation, summary]);
    if (revision === null) continue;
    revisions.push([conversation, revision.body]);
    for (const { trace_id, call_id, at_ms } of revision.calls) {
      calls.set(`${conversation}/${trace_id}`, [conversation, trace_id ?? "", call_id, at_ms]);
    }
    for (const event of revision.unboundEvents) {
      const key = keyOf("unbound_events", event);
      unbound.set(`${conversation}/${key}`, [conversation, key, event.at_ms, encode(event)]);
    }
  }
  yield* insert("revisions (conversation, body)", revisions);
  yield* insert("summaries (conversation, body)", summaries);
  yield* insert(
    "calls (conversation, trace_id, call_id, at_ms)",
    [...calls.values()],
    `ON CONFLICT (conversation, trace_id)
     DO UPDATE SET call_id = excluded.call_id, at_ms = excluded.at_ms`,
  );
  yield* insert(
    "unbound (conversation, name, at_ms, body)",
    [...unbound.values()],
    "ON CONFLICT (conversation, name) DO UPDATE SET at_ms = excluded.at_ms, body = excluded.body",
  );
}

function* addTotals(partition: number, totals: readonly Total[]): Work<void> {
  const sums = new Map<string, number>();
  for (const { series, amount } of totals) sums.set(series, (sums.get(series) ?? 0) + amount);
  yield* insert(
    "totals (part, series, amount)",
    [...sums].map(([series, amount]) => [partition, series, amount]),
    "ON CONFLICT (part, series) DO UPDATE SET amount = totals.amount + excluded.amount",
  );
}
