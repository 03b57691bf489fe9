import { setImmediate as nextTurn } from "node:timers/promises";
import { currentVerdicts, type Revision } from "../../processor/model/revision.js";
import { filterVerdicts, mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import { decodeRevision, decodeVerdictChange, type VerdictChange } from "../codec/index.js";
import { type Database, query, type Work } from "./database.js";

/** Each is a few milliseconds of work, which is how long ingestion may have to wait. */
const CALLS_PER_BATCH = 100;
const CONVERSATIONS_PER_SEARCH_STEP = 20_000;

/** Groups `[key, value]` rows by key, in order. */
export function group<Key, Stored, Item>(
  rows: readonly (readonly [Key, Stored])[],
  read: (stored: Stored) => Item,
): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const [key, stored] of rows) {
    const items = groups.get(key);
    if (items) items.push(read(stored));
    else groups.set(key, [read(stored)]);
  }
  return groups;
}

export function* readRevisions(names: readonly string[]): Work<Map<string, Revision[]>> {
  if (names.length === 0) return new Map();
  const rows = yield* query<[string, Buffer]>(
    `SELECT name, body FROM conversations JOIN revisions ON conversation = conversations.id
     WHERE name IN ? ORDER BY revisions.id`,
    names,
  );
  return group(rows, decodeRevision);
}

export async function findConversations(database: Database, id: string): Promise<string[]> {
  const names = await database.read(
    query<[string]>(
      `SELECT name FROM conversations WHERE name = ?
       AND EXISTS (SELECT 1 FROM revisions WHERE conversation = conversations.id)`,
      id,
    ),
  );
  if (names.length > 0) return [id];
  const [[first, last] = [0, 0]] = await database.read(
    query<[number, number]>(
      `SELECT coalesce((SELECT min(id) FROM conversations), 0),
              coalesce((SELECT max(id) FROM conversations), 0)`,
    ),
  );
  // Only PostgreSQL has these ids indexed.
  const step = database.engine === "sqlite" ? CONVERSATIONS_PER_SEARCH_STEP : last + 1;
  // Newest first, since an alert links to a recent trace, and a trace has only one conversation.
  for (let to = last; to >= first && id !== ""; to -= step) {
    const found = await database.read(
      query<[string, string]>(
        `SELECT name, trace_id FROM calls JOIN conversations ON conversations.id = conversation
         WHERE conversation > ? AND conversation <= ? AND (trace_id = ? OR call_id = ?)
         ORDER BY conversation DESC`,
        to - step,
        to,
        id,
        id,
      ),
    );
    for (const [name] of found) names.push([name]);
    if (found.some(([, traceId]) => traceId === id)) break;
    await nextTurn();
  }
  return [...new Set(names.flat())];
}

export async function* scanCalls(
  database: Database,
  fromMs: number,
  toMs: number,
): AsyncIterable<Verdicts> {
  // A conversation gives all of its calls when it is first met, so that it is read only once.
  const givenWithLaterCalls = new Set<number>();
  let after: readonly [atMs: number, conversation: number] | undefined = [fromMs, -1];
  while (after !== undefined) {
    const calls: [number, number][] = await database.read(
      query<[number, number]>(
        `SELECT at_ms, conversation FROM calls WHERE (at_ms, conversation) > (?, ?) AND at_ms < ?
         ORDER BY at_ms, conversation LIMIT ?`,
        ...after,
        toMs,
        CALLS_PER_BATCH,
      ),
    );
    after = calls[CALLS_PER_BATCH - 1];
    const unread = calls.map(([, id]) => id).filter((id) => !givenWithLaterCalls.has(id));
    const changes = await database.read(readChanges(unread));
    const batch = [...changes].map(([conversation, history]) => {
      const verdicts = callsWithin(currentVerdicts(history), fromMs, toMs);
      if (verdicts.calls.length > 1) givenWithLaterCalls.add(conversation);
      return verdicts;
    });
    if (batch.length > 0) yield mergeVerdicts(batch);
    await nextTurn();
  }
}

/** Each conversation's summary, or failing that its revisions. */
function* readChanges(conversations: readonly number[]): Work<Map<number, VerdictChange[]>> {
  const summaries = yield* query<[number, Buffer]>(
    "SELECT conversation, body FROM summaries WHERE conversation IN ?",
    conversations,
  );
  const summarised = new Set(summaries.map(([conversation]) => conversation));
  const revisions = yield* query<[number, Buffer]>(
    "SELECT conversation, body FROM revisions WHERE conversation IN ? ORDER BY conversation, id",
    conversations.filter((conversation) => !summarised.has(conversation)),
  );
  const rows = [...summaries, ...revisions].sort(([left], [right]) => left - right);
  return group(rows, decodeVerdictChange);
}

function callsWithin(verdicts: Verdicts, fromMs: number, toMs: number): Verdicts {
  const calls = verdicts.calls.filter(({ at_ms }) => at_ms >= fromMs && at_ms < toMs);
  // Only an unbound event can be of no call.
  if (
    calls.length === verdicts.calls.length &&
    calls.length > 0 &&
    verdicts.unbound_events.length === 0
  )
    return verdicts;
  const traceIds = new Set(calls.map((call) => call.trace_id));
  return filterVerdicts(verdicts, (verdict) => traceIds.has(verdict.trace_id));
}
