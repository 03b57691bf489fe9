import { setImmediate as nextTurn } from "node:timers/promises";
import { filterVerdicts, mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import { type CallRowKey, nameOf } from "./calls.js";
import { type Database, query } from "./database.js";
import { readStanding, readUnsplitStanding, standingOf } from "./standing.js";

/** Each is a few milliseconds of work, which is how long ingestion may have to wait. */
const CALLS_PER_BATCH = 100;

type Listed = [...key: CallRowKey, atMs: number, summary: Buffer | null, isUnsplit: number];

/** Most calls have a summary, and then need no other statement. */
const NEXT_CALLS = `
  SELECT calls.conversation, calls.trace_id, at_ms, summaries.body,
    CASE WHEN summaries.id IS NULL AND EXISTS (
      SELECT 1 FROM unsplit_revisions WHERE unsplit_revisions.conversation = calls.conversation
    ) THEN 1 ELSE 0 END
  FROM calls LEFT JOIN summaries
    ON summaries.conversation = calls.conversation AND summaries.trace_id = calls.trace_id
  WHERE (at_ms, calls.conversation, calls.trace_id) > (?, ?, ?) AND at_ms < ?
  ORDER BY at_ms, calls.conversation, calls.trace_id LIMIT ?`;

export async function* scanCalls(
  database: Database,
  fromMs: number,
  toMs: number,
): AsyncIterable<Verdicts> {
  // An unsplit conversation gives all of its calls when it is first met, so that it is read once.
  const givenEarly = new Set<string>();
  let after: Listed | undefined = [-1, "", fromMs, null, 0];
  while (after !== undefined) {
    const listed: Listed[] = await database.read(
      query<Listed>(NEXT_CALLS, after[2], after[0], after[1], toMs, CALLS_PER_BATCH),
    );
    after = listed[CALLS_PER_BATCH - 1];
    const wanted =
      givenEarly.size > 0 ? listed.filter((call) => !givenEarly.delete(nameOf(call))) : listed;

    // The unsplit come first, so that a conversation which is split meanwhile is not missed.
    const conversations = [...new Set(wanted.filter((call) => call[4]).map(([id]) => id))];
    const unsplit = await database.read(readUnsplitStanding(conversations));
    const whole = new Map(conversations.map((id, index) => [id, unsplit[index]]));
    const split = wanted.filter(([conversation]) => !whole.get(conversation));
    const standing = split.map(([, , , summary]) => summary && standingOf([summary]));
    const keys = split.filter((_, at) => !standing[at]).map(keyOf);
    const revised = await database.read(readStanding(keys));
    const batch = standing
      .map((verdicts) => verdicts ?? revised.shift())
      .filter((verdicts): verdicts is Verdicts => Boolean(verdicts?.calls.length));

    for (const [conversation, verdicts] of whole) {
      if (!verdicts) continue;
      const calls = verdicts.calls.filter(({ at_ms }) => at_ms >= fromMs && at_ms < toMs);
      const traceIds = new Set(calls.map((call) => call.trace_id));
      batch.push(filterVerdicts(verdicts, (verdict) => traceIds.has(verdict.trace_id)));
      for (const traceId of traceIds) givenEarly.add(nameOf([conversation, traceId ?? ""]));
    }
    if (whole.size > 0) for (const call of wanted) givenEarly.delete(nameOf(call));
    if (batch.length > 0) yield mergeVerdicts(batch);
    await nextTurn();
  }
}

function keyOf([conversation, traceId]: Listed): CallRowKey {
  return [conversation, traceId];
}
