import type { UnboundEvent } from "../../processor/model/verdict.js";
import { decodeListed } from "../codec/index.js";
import type { Store } from "../store.js";
import { countAcceptedCalls } from "./accepted-calls.js";
import { beginCommit, readCursor } from "./commit.js";
import { readCoverage } from "./coverage.js";
import { type Database, type Parameter, query, type Row } from "./database.js";
import { summariseFindings } from "./finding-summary.js";
import {
  countOpenFindings,
  findingAfter,
  findingsOf,
  listFindings,
  readFacets,
} from "./findings.js";
import { readCalls, readHistory } from "./history.js";
import { findConversations, findSpellings } from "./ids.js";
import { claim, isSignedOut, RETAINED_FROM, readMark, signOut } from "./marks.js";
import { readPage } from "./paging.js";
import { expireStep } from "./retention.js";
import { addReview, listReviews, reviewFindings } from "./reviews.js";
import { scanCalls, scanSummaries } from "./scan.js";
import { listCalls, readRevisions } from "./search.js";

const CALLS_OF_PARTITION =
  "calls CROSS JOIN conversations WHERE conversations.id = conversation AND part = ?";

/** The store, on either engine. */
export function createStore(database: Database, now: () => number): Store {
  const select = <Columns extends Row>(sql: string, ...values: Parameter[]): Promise<Columns[]> =>
    database.read(query<Columns>(sql, ...values));

  return {
    cursor: (partition) => database.read(readCursor(partition)),
    begin: () => beginCommit(database, now),
    expire: (retention) => database.write(expireStep(retention, database.engine)),
    retainedFromMs: () => database.read(readMark(RETAINED_FROM)),
    claimedThroughMs: (schedule) => database.read(readMark(schedule)),
    claim: (schedule, atMs, messages) => database.write(claim(schedule, atMs, messages, now())),
    signOut: (id, expiresAtMs) => database.write(signOut(id, expiresAtMs, now())),
    isSignedOut: (id) => database.read(isSignedOut(id)),
    close: () => database.close(),

    calls: (queries) => readCalls(database, queries),
    history: (queries) => readHistory(database, queries),
    listCalls: (which) => listCalls(database, which),
    revisions: (conversationId, callId) => database.read(readRevisions(conversationId, callId)),
    findConversations: (id) => findConversations(database, id),
    findSpellings: (id) => findSpellings(database, id),
    scanCalls: (fromMs, toMs) => scanCalls(database, fromMs, toMs),
    scanSummaries: (fromMs, toMs) => scanSummaries(database, fromMs, toMs),
    coverage: () => database.read(readCoverage()),

    findings: (wanted, page) => database.read(listFindings(wanted, page)),
    findingsOf: (conversationId) => database.read(findingsOf(conversationId)),
    findingAfter: (wanted, id) => database.read(findingAfter(wanted, id)),
    findingSummary: (wanted) => database.read(summariseFindings(wanted)),
    findingFacets: () => database.read(readFacets()),
    acceptedCalls: (sinceMs) => database.read(countAcceptedCalls(sinceMs)),
    openFindings: (sinceMs) => database.read(countOpenFindings(sinceMs)),
    addReview: (review, asOf) => database.write(addReview(review, asOf, database.engine)),
    reviewFindings: (wanted, review, asOf) =>
      database.write(reviewFindings(wanted, review, asOf, database.engine)),
    reviews: (conversationId) => database.read(listReviews(conversationId)),

    async unboundEvents(page) {
      const listing = { table: "unbound", columns: "body", order: ["at_ms", "id"], filters: [] };
      const { items, next } = await database.read(readPage<[Buffer]>(listing, page));
      const events = items.map(([body]) => decodeListed<UnboundEvent>(body));
      return { items: events.flatMap((event) => (event instanceof Error ? [] : [event])), next };
    },

    async openConversations(partition) {
      // A conversation's own mark counts only until it is split.
      const sql = `SELECT name FROM conversations WHERE is_open = 1 AND part = ?
        UNION SELECT name FROM ${CALLS_OF_PARTITION} AND calls.is_open = 1`;
      return (await select<[string]>(sql, partition, partition)).flat();
    },

    async setAsideCount(partition) {
      const sql = `SELECT count(*) FROM ${CALLS_OF_PARTITION} AND is_set_aside = 1`;
      return (await select<[number]>(sql, partition))[0]?.[0] ?? 0;
    },

    async totals(partition) {
      const sql = "SELECT series, amount, added_at_ms FROM totals WHERE part = ? ORDER BY series";
      const rows = await select<[string, number, number | null]>(sql, partition);
      return rows.map(([series, amount, atMs]) =>
        atMs === null ? { series, amount } : { series, amount, addedAtMs: atMs },
      );
    },

    async peekOutbox(channel, limit, afterId = 0) {
      const sql = `SELECT id, queued_at_ms, body FROM outbox WHERE channel = ? AND id > ?
        ORDER BY id LIMIT ?`;
      const rows = await select<[number, number, string]>(sql, channel, afterId, limit);
      return rows.map(([id, queuedAtMs, body]) => ({ id, channel, queuedAtMs, body }));
    },

    async outboxIds(channel) {
      const sql = "SELECT id FROM outbox WHERE channel = ? ORDER BY id";
      return (await select<[number]>(sql, channel)).flat();
    },

    async removeFromOutbox(ids) {
      if (ids.length > 0) await database.write(query("DELETE FROM outbox WHERE id IN ?", ids));
    },

    async outboxDepth(channel, throughId = Number.MAX_SAFE_INTEGER) {
      const sql = "SELECT count(*) FROM outbox WHERE channel = ? AND id <= ?";
      return (await select<[number]>(sql, channel, throughId))[0]?.[0] ?? 0;
    },
  };
}
