import { mapped } from "../../processor/model/order.js";
import {
  type CallsQuery,
  type HistoryQuery,
  LATEST_CALLS,
  type Step,
  type StoredCall,
} from "../../processor/publish/stored.js";
import { decodeRevision, decodeVerdictChange, isReadable } from "../codec/index.js";
import {
  IS_WANTED,
  KEY_COLUMNS,
  NO_CALL,
  OUTLINE_COLUMNS,
  type OutlineRow,
  outlineOf,
} from "./calls.js";
import { byFirstColumn, type Database, query, queryEach, type Row, type Work } from "./database.js";
import { IS_UNSPLIT, lockConversations } from "./unsplit.js";

// What the judge reads back. Each condition here has an index that leads straight to its rows, and
// `+ 0` keeps the planner from choosing another.

type Conversation = [name: string, id: number, isUnsplit: number, latestToMs: number | null];
type Conversations = ReadonlyMap<string, Conversation>;
type FoundCall = [asked: number, traceId: string, storedAtMs: number, ...OutlineRow];

const MS = "DOUBLE PRECISION";
const FOUND_CALLS = `SELECT asked, trace_id, since_ms, ${OUTLINE_COLUMNS} FROM wanted CROSS JOIN calls
  WHERE conversation = of_conversation`;

/** How far the earliest of the latest calls reaches. One that was set aside with no range is none. */
const LATEST_TO_MS = `(SELECT to_ms FROM calls
  WHERE conversation = conversations.id AND to_ms >= from_ms AND trace_id <> ''
  ORDER BY to_ms DESC LIMIT 1 OFFSET ${LATEST_CALLS - 1})`;

export async function readCalls(
  database: Database,
  queries: readonly CallsQuery[],
): Promise<StoredCall[][]> {
  const conversations = await splitConversations(database, queries, LATEST_TO_MS);
  if (conversations.size === 0) return mapped(queries, () => []);
  const found = byFirstColumn(await database.read(findCalls(queries, conversations)));
  return mapped(queries, (_query, asked) => {
    const calls = new Map<string, StoredCall>();
    for (const [, traceId, storedAtMs, ...outline] of found.get(asked) ?? []) {
      calls.set(traceId, {
        traceId: traceId === NO_CALL ? null : traceId,
        storedAtMs,
        ...outlineOf(outline),
      });
    }
    return [...calls.values()].sort((left, right) => left.range.fromMs - right.range.fromMs || 0);
  });
}

function* findCalls(
  queries: readonly CallsQuery[],
  conversations: Conversations,
): Work<FoundCall[]> {
  const [named, recent]: [Row[], Row[]] = [[], []];
  for (const [asked, { conversationId, traceIds, fromMs }] of queries.entries()) {
    const [, id, , latestToMs = null] = conversations.get(conversationId) ?? [];
    if (id === undefined) continue;
    recent.push([asked, id, Math.min(fromMs, latestToMs ?? -Infinity)]);
    // With so few calls, all are among the latest.
    for (const traceId of latestToMs === null ? [] : [NO_CALL, ...traceIds]) {
      named.push([asked, id, traceId]);
    }
  }
  const byName = yield* queryEach<FoundCall>(
    { asked: "BIGINT", ...KEY_COLUMNS },
    named,
    `${FOUND_CALLS} AND trace_id = of_trace`,
  );
  const byTime = yield* queryEach<FoundCall>(
    { asked: "BIGINT", of_conversation: "BIGINT", reach_ms: MS },
    recent,
    `${FOUND_CALLS} AND to_ms >= reach_ms
     UNION ALL ${FOUND_CALLS} AND is_open = 1 AND to_ms + 0 < reach_ms`,
  );
  return byName.concat(byTime);
}

export async function readHistory(
  database: Database,
  queries: readonly HistoryQuery[],
): Promise<(Step[] | Error)[]> {
  const conversations = await splitConversations(database, queries);
  if (conversations.size === 0) return mapped(queries, () => []);
  const found = byFirstColumn(await database.read(findRevisions(queries, conversations)));
  return mapped(queries, ({ isForVerdicts }, asked) => {
    const rows = (found.get(asked) ?? []).sort((left, right) => left[1] - right[1]);
    const steps = rows.map(([, , body]) =>
      isForVerdicts ? verdictsOf(body) : decodeRevision(body),
    );
    return steps.find((step) => step instanceof Error) ?? steps.filter(isReadable);
  });
}

function verdictsOf(body: Buffer): Step | Error {
  const change = decodeVerdictChange(body);
  if (!isReadable(change)) return change;
  return { evidence: [], moved: [], verdicts: change.verdicts, withdrawn: change.withdrawn };
}

type FoundRevision = [asked: number, id: number, body: Buffer];

function* findRevisions(
  queries: readonly HistoryQuery[],
  conversations: Conversations,
): Work<FoundRevision[]> {
  const limited: FoundRevision[] = [];
  const unlimited: Row[] = [];
  for (const [asked, { conversationId, traceId, fromMs, toMs, limit }] of queries.entries()) {
    const conversation = conversations.get(conversationId)?.[1];
    if (conversation === undefined) continue;
    const wanted = [conversation, traceId ?? NO_CALL, fromMs, toMs];
    if (limit === undefined) {
      unlimited.push([asked, ...wanted]);
      continue;
    }
    const rows = yield* query<[number, Buffer]>(
      `SELECT id, body FROM revisions WHERE id IN (
         SELECT revisions.id FROM calls CROSS JOIN revisions WHERE conversation = ? AND trace_id = ?
         AND call = calls.id AND revisions.to_ms >= ? AND revisions.from_ms <= ?
         ORDER BY revisions.id + 0 DESC LIMIT ?)`,
      ...wanted,
      limit,
    );
    for (const row of rows) limited.push([asked, ...row]);
  }
  return limited.concat(
    yield* queryEach<FoundRevision>(
      { asked: "BIGINT", ...KEY_COLUMNS, start_ms: MS, end_ms: MS },
      unlimited,
      `SELECT asked, revisions.id, body FROM wanted CROSS JOIN calls CROSS JOIN revisions
       WHERE ${IS_WANTED} AND call = calls.id
       AND revisions.to_ms >= start_ms AND revisions.from_ms <= end_ms`,
    ),
  );
}

/** Those of these conversations that are stored, once any from an earlier release have been split. */
async function splitConversations(
  database: Database,
  queries: readonly { conversationId: string }[],
  latestToMs = "NULL",
): Promise<Conversations> {
  if (queries.length === 0) return new Map();
  const rows = await database.read(
    query<Conversation>(
      `SELECT name, id, ${IS_UNSPLIT}, ${latestToMs} FROM conversations WHERE name IN ?`,
      queries.map(({ conversationId }) => conversationId),
    ),
  );
  const unsplit = rows.filter(([, , isUnsplit]) => isUnsplit === 1).map(([name]) => name);
  if (unsplit.length === 0) return new Map(rows.map((row) => [row[0], row]));
  await database.write(lockConversations(unsplit, database.engine));
  return splitConversations(database, queries, latestToMs);
}
