import { keyOf } from "../../processor/revision.js";
import { encode, encodeRevision } from "../codec/index.js";
import {
  type Commit,
  type ConversationUpdate,
  type Cursor,
  StaleCursorError,
  type Total,
} from "../store.js";
import { addCoverage } from "./coverage.js";
import { insert, query, type Row, type Work } from "./database.js";
import { retractFindings, saveFindings } from "./findings.js";

/** An update, with the id of its conversation's row. */
export type NumberedUpdate = readonly [conversation: number, update: ConversationUpdate];

export function* readCursor(partition: number): Work<Cursor> {
  const [[position, commits] = [-1, 0]] = yield* query<[number, number]>(
    "SELECT position, commits FROM cursors WHERE part = ?",
    partition,
  );
  return { partition, position, commits };
}

export function* applyCommit(commit: Commit, nowMs: number): Work<Cursor> {
  const { partition } = commit.from;
  const cursor = yield* swapCursor(commit.from, commit.position);
  const updates = yield* saveConversations(commit.conversations, partition, nowMs);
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

function* saveConversations(
  updates: readonly ConversationUpdate[],
  partition: number,
  nowMs: number,
): Work<NumberedUpdate[]> {
  if (updates.length === 0) return [];
  const rows = new Map<string, Row>();
  for (const { conversationId, open, revision } of updates) {
    const sinceMs = revision?.judgedAtMs ?? nowMs;
    rows.set(conversationId, [conversationId, partition, Number(open), sinceMs]);
  }
  yield* insert(
    "conversations (name, part, is_open, plain_since_ms)",
    [...rows.values()],
    `ON CONFLICT (name) DO UPDATE SET is_open = excluded.is_open,
       plain_since_ms = coalesce(conversations.plain_since_ms, excluded.plain_since_ms)
     WHERE conversations.is_open <> excluded.is_open OR conversations.plain_since_ms IS NULL`,
  );
  const ids = new Map(
    yield* query<[string, number]>("SELECT name, id FROM conversations WHERE name IN ?", [
      ...rows.keys(),
    ]),
  );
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
  const calls = new Map<string, Row>();
  const unbound = new Map<string, Row>();
  for (const [conversation, { revision }] of updates) {
    if (revision === null) continue;
    revisions.push([conversation, encodeRevision(revision)]);
    for (const { trace_id, call_id, at_ms } of revision.verdicts.calls) {
      calls.set(`${conversation}/${trace_id}`, [conversation, trace_id ?? "", call_id, at_ms]);
    }
    for (const event of revision.verdicts.unbound_events) {
      const key = keyOf("unbound_events", event);
      unbound.set(`${conversation}/${key}`, [conversation, key, event.at_ms, encode(event)]);
    }
  }
  yield* insert("revisions (conversation, body)", revisions);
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
