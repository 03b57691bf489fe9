import { setImmediate as nextTurn } from "node:timers/promises";
import { type Database, query, type Work } from "./database.js";
import { ROWS_PER_BUCKET } from "./schema.js";

// Looks up the ids that people give, by the indexes that `idIndexes` and `numberedCalls` make.

const BUCKETS_PER_STEP = 200;

/** A stored id, and the conversation that has it. */
type Match = [id: string, conversation: string];

/** Null on PostgreSQL, whose indexes have none. */
type Buckets = readonly number[] | null;

const HAS_EVIDENCE = `(EXISTS (SELECT 1 FROM calls WHERE conversation = conversations.id)
  OR EXISTS (SELECT 1 FROM unsplit_revisions WHERE conversation = conversations.id))`;

const IN_ANY_CASE = "IN (lower(?), lower(?), lower(?))";

export async function findConversations(database: Database, id: string): Promise<string[]> {
  const sql = `SELECT name FROM conversations WHERE name = ? AND ${HAS_EVIDENCE}`;
  if ((await database.read(query(sql, id))).length > 0) return [id];
  const matches = await search(database, "calls", (buckets) => matchCalls(id, buckets));
  return [...new Set(matches.filter(([stored]) => stored === id).map(([, name]) => name))];
}

export async function findSpellings(database: Database, id: string): Promise<string[]> {
  let matches = await search(database, "conversations", (buckets) =>
    matchConversations(id, buckets),
  );
  if (matches.length === 0)
    matches = await search(database, "calls", (buckets) => matchCalls(id, buckets));
  return [...new Set(matches.map(([stored]) => stored))];
}

/** Newest first, with the event loop free between steps. */
async function search(
  database: Database,
  table: "calls" | "conversations",
  match: (buckets: Buckets) => Work<Match[]>,
): Promise<Match[]> {
  if (database.engine === "postgres") return database.read(match(null));
  const [[first, last] = [0, 0]] = await database.read(
    query<[number, number]>(
      `SELECT coalesce((SELECT min(id) FROM ${table}), 0) / ${ROWS_PER_BUCKET},
              coalesce((SELECT max(id) FROM ${table}), 0) / ${ROWS_PER_BUCKET}`,
    ),
  );
  const steps: Match[][] = [];
  for (let newest = last; newest >= first; newest -= BUCKETS_PER_STEP) {
    const length = Math.min(BUCKETS_PER_STEP, newest - first + 1);
    steps.push(await database.read(match(Array.from({ length }, (_, back) => newest - back))));
    await nextTurn();
  }
  return steps.flat();
}

function matchConversations(id: string, buckets: Buckets): Work<Match[]> {
  return query<Match>(
    `SELECT name, name FROM conversations
     WHERE ${inBuckets("id", buckets)} AND lower(name) ${IN_ANY_CASE} AND ${HAS_EVIDENCE}
     ORDER BY id + 0 DESC`,
    ...(buckets ? [buckets] : []),
    ...casesOf(id),
  );
}

function* matchCalls(id: string, buckets: Buckets): Work<Match[]> {
  if (id === "") return [];
  const matching = (column: string, condition: string, values: string[]): Work<Match[]> =>
    query<Match>(
      `SELECT ${column}, name FROM calls CROSS JOIN conversations
       WHERE ${inBuckets("calls.id", buckets)} AND ${condition} AND conversations.id = conversation
       ORDER BY calls.id + 0 DESC`,
      ...(buckets ? [buckets] : []),
      ...values,
    );
  return [
    // A trace id is stored in lower case.
    ...(yield* matching("trace_id", "trace_id IN (?, ?)", [id, id.toLowerCase()])),
    ...(yield* matching("call_id", `lower(call_id) ${IN_ANY_CASE}`, casesOf(id))),
  ];
}

function inBuckets(column: string, buckets: Buckets): string {
  return buckets ? `${column} / ${ROWS_PER_BUCKET} IN ?` : "TRUE";
}

/** SQL's `lower` may know only A to Z, so other letters are tried in each case. */
function casesOf(id: string): string[] {
  return [id, id.toLowerCase(), id.toUpperCase()];
}
