import type { Finding } from "../../processor/model/finding.js";
import type { Delivery, Resolution } from "../../processor/model/verdict.js";
import type { FindingUpdate } from "../../processor/publish/findings.js";
import { decodeListed, encode } from "../codec/index.js";
import type {
  FindingQuery,
  OpenFindings,
  Page,
  PageRequest,
  Review,
  StoredFinding,
} from "../store.js";
import type { KeyedUpdate } from "./commit.js";
import { fromExcluded, insert, query, type Row, type Work } from "./database.js";
import { readPage } from "./paging.js";

/** More than a list of choices can usefully show. */
const MAX_FACET_VALUES = 500;

const REVISED_COLUMNS =
  "accepted, at_ms, agent, synthetic, role, delivery, resolution, provider, body";

const REVISE = `ON CONFLICT (name) DO UPDATE SET ${fromExcluded(REVISED_COLUMNS)}`;
const RAISE = `${REVISE}, judged_at_ms = excluded.judged_at_ms, reviewed_at_ms = -1`;

/** 1 or 0. Nothing else decides whether a finding has been reviewed. */
const IS_REVIEWED = "CAST(reviewed_at_ms >= judged_at_ms AS INTEGER)";

const FINDING_COLUMNS = `body, judged_at_ms, ${IS_REVIEWED}`;
type FindingRow = [body: Buffer, judgedAtMs: number, isReviewed: number];

export interface EncodedFinding {
  readonly id: string;
  readonly isRaised: boolean;
  /** The `REVISED_COLUMNS`, or null if it is retracted. */
  readonly columns: Row | null;
}

export function encodeFinding({ event, finding, isRaised }: FindingUpdate): EncodedFinding {
  if (event === "retracted") return { id: finding.id, isRaised: false, columns: null };
  const columns = [
    Number(finding.accepted_undelivered),
    finding.at_ms,
    finding.agent,
    Number(finding.synthetic),
    finding.role,
    finding.delivery,
    finding.resolution,
    finding.tts_provider,
    encode(finding),
  ];
  return { id: finding.id, isRaised, columns };
}

export function* saveFindings(updates: readonly KeyedUpdate[]): Work<void> {
  const retracted: string[] = [];
  const standing = new Map<string, { raisedAtMs: number | null; row: Row }>();
  for (const [key, { findings, atMs }] of updates) {
    for (const { id, isRaised, columns } of findings) {
      const raisedAtMs = isRaised ? atMs : (standing.get(id)?.raisedAtMs ?? null);
      if (columns)
        standing.set(id, { raisedAtMs, row: [id, ...key, raisedAtMs ?? atMs, ...columns] });
      else {
        standing.delete(id);
        retracted.push(id);
      }
    }
  }
  if (retracted.length > 0) yield* query("DELETE FROM findings WHERE name IN ?", retracted);
  const into = `findings (name, conversation, trace_id, judged_at_ms, ${REVISED_COLUMNS})`;
  const rows = (areRaised: boolean): Row[] =>
    [...standing.values()]
      .filter(({ raisedAtMs }) => (raisedAtMs !== null) === areRaised)
      .map(({ row }) => row);
  yield* insert(into, rows(true), RAISE);
  yield* insert(into, rows(false), REVISE);
}

export function* listFindings(wanted: FindingQuery, page: PageRequest): Work<Page<StoredFinding>> {
  const flag = (value: boolean | undefined): number | undefined =>
    value === undefined ? undefined : Number(value);
  const { items, next } = yield* readPage<FindingRow>(
    {
      table: "findings",
      columns: FINDING_COLUMNS,
      order: ["accepted", "at_ms", "id"],
      filters: [
        ["agent = ?", wanted.agent],
        ["role = ?", wanted.role],
        ["delivery = ?", wanted.delivery],
        ["provider = ?", wanted.provider],
        [`${IS_REVIEWED} = ?`, flag(wanted.reviewed)],
        ["accepted = ?", flag(wanted.acceptedUndelivered)],
        ["at_ms >= ?", wanted.fromMs],
        ["at_ms < ?", wanted.toMs],
      ],
    },
    page,
  );
  return { items: items.flatMap(readFinding), next };
}

export function* findingsOf(conversationId: string): Work<StoredFinding[]> {
  const rows = yield* query<FindingRow>(
    `SELECT ${FINDING_COLUMNS} FROM findings
     WHERE conversation = (SELECT id FROM conversations WHERE name = ?) ORDER BY at_ms, id`,
    conversationId,
  );
  return rows.flatMap(readFinding);
}

function readFinding([body, judged_at_ms, isReviewed]: FindingRow): StoredFinding[] {
  const finding = decodeListed<Finding>(body);
  return finding instanceof Error ? [] : [{ ...finding, judged_at_ms, reviewed: isReviewed === 1 }];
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
     WHERE role = 'confirmation' AND judged_at_ms >= ? AND ${IS_REVIEWED} = 0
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
