import { type CoverageCount, CoverageTally } from "../../processor/coverage.js";
import { RETIRED } from "../../processor/model/test-call.js";
import { insert, query, type Work } from "./database.js";

/** For each partition. Past these, counts go to rows under the name `OVERFLOW`. */
export const MAX_COVERAGE_AGENTS = 200;
export const MAX_COVERAGE_ROWS = 2000;
export const OVERFLOW = "(other)";

/** When room is short, an agent that has been unseen for this long is forgotten. */
const UNSEEN_MS = 86_400_000;

type Kind = CoverageCount["kind"];

export function* addCoverage(
  partition: number,
  counts: readonly CoverageCount[],
  nowMs: number,
): Work<void> {
  if (counts.length === 0) return;
  const sql = "SELECT agent, kind, name FROM coverage WHERE part = ?";
  let known = yield* query<[string, string, string]>(sql, partition);
  const names = new Set([...known.map(([agent]) => agent), ...counts.map(({ agent }) => agent)]);
  if (names.size > MAX_COVERAGE_AGENTS || known.length >= MAX_COVERAGE_ROWS) {
    // A scheduled test call that has gone quiet is overdue, and to forget it would clear its alert.
    yield* query(
      `DELETE FROM coverage WHERE part = ? AND agent IN (
         SELECT agent FROM coverage WHERE part = ? GROUP BY agent HAVING max(last_seen_at_ms) < ?
         AND count(CASE WHEN kind = 'test_schedule' AND example <> ? THEN 1 END) = 0)`,
      partition,
      partition,
      nowMs - UNSEEN_MS,
      RETIRED,
    );
    known = yield* query<[string, string, string]>(sql, partition);
  }
  const agents = new Set(known.map(([agent]) => agent));
  const keys = new Set(known.map((row) => row.join("\0")));
  const tally = new CoverageTally();
  for (const count of counts) {
    const agent = admit(agents, count.agent, MAX_COVERAGE_AGENTS) ? count.agent : OVERFLOW;
    const fits = admit(keys, [agent, count.kind, count.name].join("\0"), MAX_COVERAGE_ROWS);
    // These kinds have only a few names, and the report depends on them.
    const hasFixedNames = ["turns", "source", "unbound"].includes(count.kind);
    tally.add({ ...count, agent, name: fits || hasFixedNames ? count.name : OVERFLOW });
  }
  const latest = (column: string): string =>
    `${column} = CASE WHEN coverage.last_seen_at_ms > excluded.last_seen_at_ms
     THEN coverage.${column} ELSE excluded.${column} END`;
  yield* insert(
    "coverage (part, agent, kind, name, amount, last_seen_at_ms, example)",
    tally.counts.map(({ agent, kind, name, count, lastSeenAtMs, conversationId }) => {
      return [partition, agent, kind, name, count, lastSeenAtMs, conversationId];
    }),
    `ON CONFLICT (part, agent, kind, name) DO UPDATE
     SET amount = coverage.amount + excluded.amount, ${latest("last_seen_at_ms")}, ${latest("example")}`,
  );
}

function admit(members: Set<string>, member: string, limit: number): boolean {
  if (members.size < limit) members.add(member);
  return members.has(member);
}

export function* readCoverage(): Work<CoverageCount[]> {
  const rows = yield* query<[string, Kind, string, number, number, string]>(
    "SELECT agent, kind, name, amount, last_seen_at_ms, example FROM coverage ORDER BY 1, 2, 3",
  );
  const tally = new CoverageTally();
  for (const [agent, kind, name, count, lastSeenAtMs, conversationId] of rows) {
    tally.add({ agent, kind, name, count, lastSeenAtMs, conversationId });
  }
  return tally.counts;
}
