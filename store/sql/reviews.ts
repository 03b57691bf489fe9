import type { Disposition } from "../../processor/model/finding.js";
import type { BulkReviewResult, FindingQuery, Review, ReviewFields } from "../findings.js";
import { madeBy } from "./as-of.js";
import { type Database, query, type Work } from "./database.js";
import { filtersOf, IS_REVIEWED, ofLatestReview } from "./finding-filters.js";
import { where } from "./paging.js";

type Engine = Database["engine"];

/** "revw" in ASCII. Advisory locks are numbers that the whole database shares. */
const REVIEW_LOCK = 0x72657677;

const COLUMNS = "finding, reviewer, note, disposition, ticket, reviewed_at_ms";
type ReviewRow = [string, string, string, Disposition | null, string | null, number];

export function* addReview(
  review: Review,
  asOf: string | undefined,
  engine: Engine,
): Work<boolean> {
  const found = yield* lockUnchanged({ ids: [review.finding_id] }, asOf, engine, "FOR UPDATE");
  yield* saveReviews(found, review);
  return found.length > 0;
}

export function* reviewFindings(
  wanted: FindingQuery,
  review: ReviewFields,
  asOf: string,
  engine: Engine,
): Work<BulkReviewResult> {
  // A row that is locked is being changed, and so stays open. To wait for it could deadlock a commit.
  const found = yield* lockUnchanged(wanted, asOf, engine, "FOR UPDATE SKIP LOCKED");
  const reviewed = yield* saveReviews(found, review);
  const [condition, ...parameters] = where([
    ...filtersOf(wanted),
    ...filtersOf({ reviewed: false }),
  ]);
  const sql = `SELECT count(*) FROM findings WHERE ${condition}`;
  const [[open] = [0]] = yield* query<[number]>(sql, ...parameters);
  return { reviewed, still_open: open };
}

/** The ids of the rows that match, and have not changed since `asOf`. */
function* lockUnchanged(
  wanted: FindingQuery,
  asOf: string | undefined,
  engine: Engine,
  postgresLock: string,
): Work<number[]> {
  // Reviews take turns, so that the second of a double click finds what the first one saved.
  if (engine === "postgres") yield* query("SELECT pg_advisory_xact_lock(?)", REVIEW_LOCK);
  const wasMade = asOf === undefined ? () => true : yield* madeBy(asOf);
  const [condition, ...parameters] = where(filtersOf(wanted));
  const rows = yield* query<[number, number, number]>(
    `SELECT id, changed_part, changed_commit FROM findings WHERE ${condition}
     ${engine === "postgres" ? postgresLock : ""}`,
    ...parameters,
  );
  return rows.filter(([, partition, commits]) => wasMade({ partition, commits })).map(([id]) => id);
}

/** Passes over a finding whose latest review says the same. Returns how many it saved. */
function* saveReviews(ids: readonly number[], review: ReviewFields): Work<number> {
  const { reviewer, note, disposition, ticket, reviewed_at_ms: atMs } = review;
  const said = [reviewer, note, disposition, ticket];
  const isRepeat = ofLatestReview(
    "(reviewer, note, coalesce(disposition, ''), coalesce(ticket, '')) = (?, ?, ?, ?)",
  );
  const saved = yield* query(
    `INSERT INTO reviews (conversation, trace_id, ${COLUMNS})
     SELECT conversation, trace_id, name, ?, ?, ?, ?, CAST(? AS DOUBLE PRECISION) FROM findings
     WHERE id IN ? AND ${isRepeat} IS NOT TRUE RETURNING id`,
    ...said,
    atMs,
    ids,
    ...said.map((text) => text ?? ""),
  );
  // The review's own time would leave it open, if that came from a clock behind the judge's.
  yield* query(
    `UPDATE findings SET reviewed_at_ms = judged_at_ms WHERE id IN ? AND ${IS_REVIEWED} = 0`,
    ids,
  );
  return saved.length;
}

export function* listReviews(conversationId: string): Work<Review[]> {
  const rows = yield* query<ReviewRow>(
    `SELECT ${COLUMNS} FROM reviews
     WHERE conversation = (SELECT id FROM conversations WHERE name = ?) ORDER BY id`,
    conversationId,
  );
  return rows.map((row) => ({ finding_id: row[0], ...readFields(row) }));
}

export function* latestReviews(findingIds: readonly string[]): Work<Map<string, ReviewFields>> {
  if (findingIds.length === 0) return new Map();
  const sql = `SELECT ${COLUMNS} FROM reviews WHERE finding IN ? ORDER BY id`;
  const rows = yield* query<ReviewRow>(sql, findingIds);
  return new Map(rows.map((row) => [row[0], readFields(row)]));
}

function readFields([, reviewer, note, disposition, ticket, atMs]: ReviewRow): ReviewFields {
  return { reviewer, note, disposition, ticket, reviewed_at_ms: atMs };
}
