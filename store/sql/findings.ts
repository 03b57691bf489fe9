import type { Finding } from "../../processor/model/finding.js";
import type { Delivery, Resolution } from "../../processor/model/verdict.js";
import { decode, encode } from "../codec/index.js";
import type {
  FindingQuery,
  OpenFindings,
  Page,
  PageRequest,
  Review,
  StoredFinding,
} from "../store.js";
import type { NumberedUpdate } from "./commit.js";
import { insert, query, type Row, type Work } from "./database.js";
import { readPage } from "./paging.js";

/** More than a list of choices can usefully show. */
const MAX_FACET_VALUES = 500;

const REVISED_COLUMNS =
  "accepted, at_ms, agent, synthetic, role, delivery, resolution, provider, body";

const REVISE = `ON CONFLICT (name) DO UPDATE SET
  ${REVISED_COLUMNS.replace(/\w+/g, "$& = excluded.$&")},
  judged_at_ms = CASE WHEN excluded.accepted > findings.accepted
    THEN excluded.judged_at_ms ELSE findings.judged_at_ms END`;

export function* saveFindings(updates: readonly NumberedUpdate[], nowMs: number): Work<void> {
  const rows = new Map<string, Row>();
  for (const [conversation, { findings, revision }] of updates) {
    for (const finding of findings) {
      rows.set(finding.id, [
        finding.id,
        conversation,
        finding.trace_id ?? "",
        revision?.judgedAtMs ?? nowMs,
        Number(finding.accepted_undelivered),
        finding.at_ms,
        finding.agent,
        Number(finding.synthetic),
        finding.role,
        finding.delivery,
        finding.resolution,
        finding.tts_provider,
        encode(finding),
      ]);
    }
  }
  const into = `findings (name, conversation, trace_id, judged_at_ms, ${REVISED_COLUMNS})`;
  yield* insert(into, [...rows.values()], REVISE);
}

export function* retractFindings(ids: readonly string[]): Work<void> {
  if (ids.length > 0) yield* query("DELETE FROM findings WHERE name IN ?", ids);
}

export function* listFindings(wanted: FindingQuery, page: PageRequest): Work<Page<StoredFinding>> {
  const flag = (value: boolean | undefined): number | undefined =>
    value === undefined ? undefined : Number(value);
  const { items, next } = yield* readPage<[Buffer, number, number]>(
    {
      table: "findings",
      columns: "body, judged_at_ms, reviewed_at_ms",
      order: ["accepted", "at_ms", "id"],
      filters: [
        ["agent = ?", wanted.agent],
        ["role = ?", wanted.role],
        ["delivery = ?", wanted.delivery],
        ["provider = ?", wanted.provider],
        ["CAST(reviewed_at_ms >= judged_at_ms AS INTEGER) = ?", flag(wanted.reviewed)],
        ["accepted = ?", flag(wanted.acceptedUndelivered)],
        ["at_ms >= ?", wanted.fromMs],
        ["at_ms < ?", wanted.toMs],
      ],
    },
    page,
  );
  return {
    items: items.map(([body, judgedAtMs, reviewedAtMs]) => ({
      ...decode<Finding>(body),
      judged_at_ms: judgedAtMs,
      reviewed: reviewedAtMs >= judgedAtMs,
    })),
    next,
  };
}

export function* readFacets(): Work<{ agents: string[]; providers: string[] }> {
  function* values(column: string): Work<string[]> {
    const rows = yield* query<[string]>(
      `SELECT DISTINCT ${column} FROM findings WHERE ${column} IS NOT NULL LIMIT ?`,
      MAX_FACET_VALUES,
    );
    return rows.flat().sort();
  }
  return { agents: yield* values("agent"), providers: yield* values("provider") };
}

export function* countOpenFindings(sinceMs: number): Work<OpenFindings[]> {
  const sort = "part, agent, synthetic, delivery, resolution, provider, accepted";
  const rows = yield* query<
    [number, string, number, Delivery, Resolution, string | null, number, number]
  >(
    `SELECT ${sort}, count(*) FROM findings JOIN conversations ON conversations.id = conversation
     WHERE role = 'confirmation' AND judged_at_ms >= ? AND reviewed_at_ms < judged_at_ms
     GROUP BY ${sort}`,
    sinceMs,
  );
  return rows.map(
    ([partition, agent, synthetic, delivery, resolution, ttsProvider, accepted, count]) => ({
      partition,
      agent,
      synthetic: synthetic === 1,
      delivery,
      resolution,
      ttsProvider,
      acceptedUndelivered: accepted === 1,
      count,
    }),
  );
}

export function* addReview(review: Review): Work<boolean> {
  const { finding_id, reviewer, note, reviewed_at_ms } = review;
  const [found] = yield* query<[number, string]>(
    `UPDATE findings SET reviewed_at_ms = CASE WHEN reviewed_at_ms > ? THEN reviewed_at_ms ELSE ? END
     WHERE name = ? RETURNING conversation, trace_id`,
    reviewed_at_ms,
    reviewed_at_ms,
    finding_id,
  );
  if (found === undefined) return false;
  yield* insert("reviews (conversation, trace_id, finding, reviewer, note, reviewed_at_ms)", [
    [...found, finding_id, reviewer, note, reviewed_at_ms],
  ]);
  return true;
}

export function* listReviews(conversationId: string): Work<Review[]> {
  const rows = yield* query<[string, string, string, number]>(
    `SELECT finding, reviewer, note, reviewed_at_ms FROM reviews
     WHERE conversation = (SELECT id FROM conversations WHERE name = ?) ORDER BY reviewed_at_ms, id`,
    conversationId,
  );
  return rows.map(([finding_id, reviewer, note, reviewed_at_ms]) => ({
    finding_id,
    reviewer,
    note,
    reviewed_at_ms,
  }));
}
