import { setImmediate as nextTurn } from "node:timers/promises";
import { filterVerdicts, mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import { type CallRowKey, IS_WANTED, nameOf } from "./calls.js";
import { type Database, query } from "./database.js";
import { readStanding } from "./standing.js";

/** Each is a few milliseconds of work, which is how long ingestion may have to wait. */
const CALLS_PER_BATCH = 100;

type Listed = [...key: CallRowKey, atMs: number];

export async function* scanCalls(
  database: Database,
  fromMs: number,
  toMs: number,
): AsyncIterable<Verdicts> {
  // An unsplit conversation gives all of its calls when it is first met, so that it is read once.
  const givenEarly = new Set<string>();
  let after: Listed | undefined = [-1, "", fromMs];
  while (after !== undefined) {
    const listed: Listed[] = await database.read(
      query<Listed>(
        `SELECT conversation, trace_id, at_ms FROM calls
         WHERE (at_ms, conversation, trace_id) > (?, ?, ?) AND at_ms < ?
         ORDER BY at_ms, conversation, trace_id LIMIT ?`,
        after[2],
        after[0],
        after[1],
        toMs,
        CALLS_PER_BATCH,
      ),
    );
    after = listed[CALLS_PER_BATCH - 1];
    const keys = listed
      .filter((call) => !givenEarly.delete(nameOf(call)))
      .map(([conversation, traceId]): CallRowKey => [conversation, traceId]);
    // The unsplit come first, so that a conversation which is split meanwhile is not missed.
    const conversations = [...new Set(keys.map(([conversation]) => conversation))];
    const unsplitKeys = conversations.map((conversation): CallRowKey => [conversation, ""]);
    const unsplit = await database.read(
      readStanding(unsplitKeys, "unsplit_", "conversation = of_conversation"),
    );
    const whole = new Map(conversations.map((id, index) => [id, unsplit[index]]));
    const splitKeys = keys.filter(([conversation]) => !whole.get(conversation));
    const batch = (await database.read(readStanding(splitKeys, "", IS_WANTED))).flatMap(
      (verdicts) => (verdicts?.calls.length ? [verdicts] : []),
    );
    const names = new Set(keys.map(nameOf));
    for (const [conversation, verdicts] of whole) {
      if (!verdicts) continue;
      const calls = verdicts.calls.filter(({ at_ms }) => at_ms >= fromMs && at_ms < toMs);
      const traceIds = new Set(calls.map((call) => call.trace_id));
      batch.push(filterVerdicts(verdicts, (verdict) => traceIds.has(verdict.trace_id)));
      for (const traceId of traceIds) {
        const name = nameOf([conversation, traceId ?? ""]);
        if (!names.has(name)) givenEarly.add(name);
      }
    }
    if (batch.length > 0) yield mergeVerdicts(batch);
    await nextTurn();
  }
}
