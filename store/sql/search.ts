import { setImmediate as nextTurn } from "node:timers/promises";
import type { Revision } from "../../processor/model/revision.js";
import type { CallKey } from "../../processor/publish/stored.js";
import { decodeRevision, isReadable } from "../codec/index.js";
import { NO_CALL } from "./calls.js";
import { byFirstColumn, type Database, query, type Work } from "./database.js";
import { readUnsplit } from "./unsplit.js";

// Finding calls for people and commands. Nothing here writes, so an unsplit conversation is split in
// memory. It is looked for first, so that one which is split meanwhile is not missed.

const CONVERSATIONS_PER_BATCH = 100;

export function* readRevisions(
  conversationId: string,
  callId?: string,
): Work<{ revisions: Revision[]; unreadable: number }> {
  const sql = "SELECT id FROM conversations WHERE name = ?";
  const [conversation] = (yield* query<[number]>(sql, conversationId)).flat();
  if (conversation === undefined) return { revisions: [], unreadable: 0 };
  const bodies = yield* readBodies(conversation, callId);
  const revisions = bodies.map(decodeRevision).filter(isReadable);
  // The empty rows that a split leaves all stand for one row, which counts unless it is here too.
  const marks = bodies.filter((body) => body.length === 0).length;
  return {
    revisions: revisions.map(({ moved: _moved, ...revision }) => revision),
    unreadable: bodies.length - revisions.length - marks || Math.min(marks, 1),
  };
}

function* readBodies(conversation: number, callId: string | undefined): Work<Buffer[]> {
  const named =
    callId === undefined
      ? null
      : yield* query<[string]>(
          "SELECT trace_id FROM calls WHERE conversation = ? AND call_id = ?",
          conversation,
          callId,
        );
  const traceIds = named && [NO_CALL, callId as string, ...named.flat()];
  const unsplit = (yield* readUnsplit([conversation])).get(conversation);
  if (unsplit) {
    const wanted = unsplit.revisions.filter(({ traceId }) => traceIds?.includes(traceId) ?? true);
    return wanted.map(({ body }) => body);
  }
  const rows = yield* query<[Buffer]>(
    `SELECT body FROM calls CROSS JOIN revisions WHERE call = calls.id AND conversation = ?
     ${traceIds ? "AND trace_id IN ?" : ""} ORDER BY revisions.id + 0`,
    conversation,
    ...(traceIds ? [traceIds] : []),
  );
  return rows.map(([body]) => body);
}

export async function* listCalls(
  database: Database,
  which: "all" | "set-aside",
): AsyncIterable<(CallKey & { partition: number })[]> {
  const condition = which === "all" ? "TRUE" : "is_set_aside = 1";
  const among =
    which === "all" ? "" : `AND id IN (SELECT conversation FROM calls WHERE ${condition})`;
  let after: number | undefined = -1;
  while (after !== undefined) {
    const sql = `SELECT id, name, part FROM conversations WHERE id > ? ${among} ORDER BY id LIMIT ?`;
    const conversations: [number, string, number][] = await database.read(
      query<[number, string, number]>(sql, after, CONVERSATIONS_PER_BATCH),
    );
    after = conversations[CONVERSATIONS_PER_BATCH - 1]?.[0];
    const ids = conversations.map(([id]) => id);
    const unsplit = await database.read(readUnsplit(ids));
    const split = byFirstColumn(
      await database.read(
        query<[number, string]>(
          `SELECT conversation, trace_id FROM calls WHERE conversation IN ? AND ${condition} ORDER BY 1, 2`,
          ids,
        ),
      ),
    );
    const batch = conversations.flatMap(([id, conversationId, partition]) => {
      const traceIds = unsplit.get(id)?.calls.keys() ?? split.get(id)?.map((row) => row[1]) ?? [];
      return [...traceIds].map((traceId) => ({
        conversationId,
        traceId: traceId === NO_CALL ? null : traceId,
        partition,
      }));
    });
    if (batch.length > 0) yield batch;
    await nextTurn();
  }
}
