import type { UnboundEvent } from "../../processor/model/verdict.js";
import { decode } from "../codec/index.js";
import type { Store } from "../store.js";
import { findConversations, readRevisions, scanCalls } from "./calls.js";
import { applyCommit, readCursor } from "./commit.js";
import { readCoverage } from "./coverage.js";
import { type Database, type Parameter, query, type Row } from "./database.js";
import { addReview, countOpenFindings, listFindings, listReviews, readFacets } from "./findings.js";
import { readPage } from "./paging.js";
import { expireStep } from "./retention.js";

/** The store, on either engine. */
export function createStore(database: Database, now: () => number): Store {
  const select = <Columns extends Row>(sql: string, ...values: Parameter[]): Promise<Columns[]> =>
    database.read(query<Columns>(sql, ...values));

  return {
    cursor: (partition) => database.read(readCursor(partition)),
    commit: (commit) =>
      database.write(applyCommit(commit, { nowMs: now(), engine: database.engine })),
    expire: (retention) => database.write(expireStep(retention, database.engine)),
    close: () => database.close(),

    revisions: (conversationIds) => database.read(readRevisions(conversationIds)),
    findConversations: (id) => findConversations(database, id),
    scanCalls: (fromMs, toMs) => scanCalls(database, fromMs, toMs),
    coverage: () => database.read(readCoverage()),

    findings: (wanted, page) => database.read(listFindings(wanted, page)),
    findingFacets: () => database.read(readFacets()),
    openFindings: (sinceMs) => database.read(countOpenFindings(sinceMs)),
    addReview: (review) => database.write(addReview(review)),
    reviews: (conversationId) => database.read(listReviews(conversationId)),

    async unboundEvents(page) {
      const listing = { table: "unbound", columns: "body", order: ["at_ms", "id"], filters: [] };
      const { items, next } = await database.read(readPage<[Buffer]>(listing, page));
      return { items: items.map(([body]) => decode<UnboundEvent>(body)), next };
    },

    async openConversations(partition) {
      const sql = "SELECT name FROM conversations WHERE is_open = 1 AND part = ?";
      return (await select<[string]>(sql, partition)).flat();
    },

    async totals(partition) {
      const sql = "SELECT series, amount FROM totals WHERE part = ? ORDER BY series";
      const rows = await select<[string, number]>(sql, partition);
      return rows.map(([series, amount]) => ({ series, amount }));
    },

    async peekOutbox(channel, limit) {
      const sql = "SELECT id, queued_at_ms, body FROM outbox WHERE channel = ? ORDER BY id LIMIT ?";
      const rows = await select<[number, number, string]>(sql, channel, limit);
      return rows.map(([id, queuedAtMs, body]) => ({ id, channel, queuedAtMs, body }));
    },

    async removeFromOutbox(ids) {
      if (ids.length > 0) await database.write(query("DELETE FROM outbox WHERE id IN ?", ids));
    },

    async outboxDepth(channel) {
      const [row] = await select<[number]>(
        "SELECT count(*) FROM outbox WHERE channel = ?",
        channel,
      );
      return row?.[0] ?? 0;
    },
  };
}
