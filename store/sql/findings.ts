import type { Finding } from "../../processor/model/finding.js";
import type { Delivery, Resolution } from "../../processor/model/verdict.js";
import type { FindingUpdate } from "../../processor/publish/findings.js";
import { decodeListed, encode } from "../codec/index.js";
import type { FindingFacets, FindingQuery, LatestReview, StoredFinding } from "../findings.js";
import type { OpenFindings, Page, PageRequest } from "../store.js";
import { type CommitCount, formatAsOf } from "./as-of.js";
import type { KeyedUpdate } from "./commit.js";
import { fromExcluded, insert, query, queryEach, type Row, type Work } from "./database.js";
import { filtersOf, IS_REVIEWED } from "./finding-filters.js";
import { pageKey, readPage } from "./paging.js";
import { latestReviews } from "./reviews.js";

/** More than a list of choices can usefully show. */
const MAX_FACET_VALUES = 500;
/** Of all four together, which takes one pass over the findings. */
const MAX_FACET_ROWS = 20_000;
const ROWS_PER_FILL = 2000;

const OWN_COLUMNS =
  "accepted, at_ms, agent, environment, synthetic, role, delivery, resolution, provider, tool, tool_outcome, body";
const REVISED_COLUMNS = `changed_part, changed_commit, ${OWN_COLUMNS}`;

const REPLACE = `ON CONFLICT (name) DO UPDATE SET ${fromExcluded(REVISED_COLUMNS)}`;
const REVISE = `${REPLACE} WHERE findings.body <> excluded.body`;
const RAISE = `${REPLACE}, judged_at_ms = excluded.judged_at_ms, reviewed_at_ms = -1`;

const ORDER = ["accepted", "at_ms", "id"];
const FINDING_COLUMNS = `name, ${IS_REVIEWED}, body, judged_at_ms, changed_part, changed_commit`;
type FindingRow = [
  name: string,
  isReviewed: number,
  body: Buffer,
  judgedAtMs: number,
  partition: number,
  commits: number,
];

const NO_REVIEW: LatestReview = {
  reviewer: null,
  note: null,
  disposition: null,
  ticket: null,
  reviewed_at_ms: null,
};

export interface EncodedFinding {
  readonly id: string;
  readonly isRaised: boolean;
  /** The `OWN_COLUMNS`, or null if it is retracted. */
  readonly columns: Row | null;
}

export function encodeFinding({ event, finding, isRaised }: FindingUpdate): EncodedFinding {
  if (event === "retracted") return { id: finding.id, isRaised: false, columns: null };
  const columns = [
    Number(finding.accepted_undelivered),
    finding.at_ms,
    finding.agent,
    finding.environment ?? null,
    Number(finding.synthetic),
    finding.role,
    finding.delivery,
    finding.resolution,
    finding.tts_provider,
    finding.tool,
    finding.tool_outcome,
    encode(finding),
  ];
  return { id: finding.id, isRaised, columns };
}

export function* saveFindings(
  updates: readonly KeyedUpdate[],
  { partition, commits }: CommitCount,
): Work<void> {
  const retracted: string[] = [];
  const standing = new Map<string, { raisedAtMs: number | null; row: Row }>();
  for (const [key, { findings, atMs }] of updates) {
    for (const { id, isRaised, columns } of findings) {
      const raisedAtMs = isRaised ? atMs : (standing.get(id)?.raisedAtMs ?? null);
      if (columns) {
        const row = [id, ...key, raisedAtMs ?? atMs, partition, commits, ...columns];
        standing.set(id, { raisedAtMs, row });
      } else {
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

/** Up to schema 2, a finding's tool and its outcome were only in its body. */
export function* fillToolColumns(): Work<void> {
  const sql = `SELECT id, body FROM findings WHERE role = 'confirmation' AND id > ?
    ORDER BY id LIMIT ${ROWS_PER_FILL}`;
  for (let afterId: number | undefined = 0; afterId !== undefined; ) {
    const rows: [number, Buffer][] = yield* query<[number, Buffer]>(sql, afterId);
    yield* queryEach(
      { of_id: "BIGINT", its_tool: "TEXT", its_outcome: "TEXT" },
      rows.flatMap(([id, body]) => {
        const finding = decodeListed<Finding>(body);
        return finding instanceof Error ? [] : [[id, finding.tool, finding.tool_outcome]];
      }),
      "UPDATE findings SET tool = its_tool, tool_outcome = its_outcome FROM wanted WHERE id = of_id",
    );
    afterId = rows.at(-1)?.[0];
  }
}

export function* listFindings(wanted: FindingQuery, page: PageRequest): Work<Page<StoredFinding>> {
  const { items, next } = yield* readPage<FindingRow>(
    { table: "findings", columns: FINDING_COLUMNS, order: ORDER, filters: filtersOf(wanted) },
    page,
  );
  return { items: yield* readFindings(items), next };
}

export function* findingAfter(wanted: FindingQuery, id: string): Work<StoredFinding | undefined> {
  const [key] = yield* query(`SELECT ${ORDER.join()} FROM findings WHERE name = ?`, id);
  return (yield* listFindings(wanted, { limit: 1, after: key && pageKey(key) })).items[0];
}

export function* findingsOf(conversationId: string): Work<StoredFinding[]> {
  const rows = yield* query<FindingRow>(
    `SELECT ${FINDING_COLUMNS} FROM findings
     WHERE conversation = (SELECT id FROM conversations WHERE name = ?) ORDER BY at_ms, id`,
    conversationId,
  );
  return yield* readFindings(rows);
}

function* readFindings(rows: readonly FindingRow[]): Work<StoredFinding[]> {
  const reviewed = rows.filter(([, isReviewed]) => isReviewed === 1);
  const reviews = yield* latestReviews(reviewed.map(([name]) => name));
  return rows.flatMap(([name, isReviewed, body, judgedAtMs, partition, commits]) => {
    const finding = decodeListed<Finding>(body);
    if (finding instanceof Error) return [];
    return {
      ...finding,
      judged_at_ms: judgedAtMs,
      as_of: formatAsOf([{ partition, commits }]),
      reviewed: isReviewed === 1,
      ...(reviews.get(name) ?? NO_REVIEW),
    };
  });
}

export function* readFacets(): Work<FindingFacets> {
  const rows = yield* query<(string | null)[]>(
    "SELECT DISTINCT agent, environment, provider, tool FROM findings LIMIT ?",
    MAX_FACET_ROWS,
  );
  const values = (column: number): string[] =>
    [...new Set(rows.flatMap((row) => row[column] ?? []))].slice(0, MAX_FACET_VALUES).sort();
  return { agents: values(0), environments: values(1), providers: values(2), tools: values(3) };
}

export function* countOpenFindings(sinceMs: number): Work<OpenFindings[]> {
  // A yes must be on the partition that counts its call. For the rest any one will do, and to look
  // up their conversations would hold the server up for longer at each scrape.
  const partition = `CASE accepted WHEN 0 THEN changed_part
    ELSE (SELECT part FROM conversations WHERE id = conversation) END`;
  const sort = "agent, environment, synthetic, delivery, resolution, provider, accepted";
  const rows = yield* query<
    [number, string, string | null, number, Delivery, Resolution, string | null, number, number]
  >(
    `SELECT ${partition}, ${sort}, count(*) FROM findings
     WHERE role = 'confirmation' AND judged_at_ms >= ? AND ${IS_REVIEWED} = 0
     GROUP BY 1, ${sort}`,
    sinceMs,
  );
  return rows.map(
    ([
      partition,
      agent,
      environment,
      synthetic,
      delivery,
      resolution,
      provider,
      accepted,
      count,
    ]) => ({
      partition,
      agent,
      environment: environment ?? undefined,
      synthetic: synthetic === 1,
      delivery,
      resolution,
      ttsProvider: provider,
      acceptedUndelivered: accepted === 1,
      count,
    }),
  );
}
