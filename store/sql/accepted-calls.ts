import type { ToolOutcome } from "../../processor/model/evidence.js";
import type { AcceptedCalls } from "../store.js";
import { query, type Work } from "./database.js";
import { IS_REVIEWED } from "./finding-filters.js";

const GRAVEST_FIRST: readonly ToolOutcome[] = ["succeeded", "unknown", "failed", "not_run"];

export function* countAcceptedCalls(sinceMs: number): Work<AcceptedCalls[]> {
  const sort = "part, agent, environment, synthetic, tool";
  const ranks = GRAVEST_FIRST.map((outcome, rank) => `WHEN '${outcome}' THEN ${rank}`).join(" ");
  // "+ 0" keeps SQLite on the index of recent findings, and off that of every yes ever stored.
  const rows = yield* query<[number, string, string | null, number, string | null, number, number]>(
    `SELECT ${sort}, gravest, count(*) FROM (
       SELECT ${sort}, min(CASE coalesce(tool_outcome, 'unknown') ${ranks} END) AS gravest
       FROM findings JOIN conversations ON conversations.id = conversation
       WHERE role = 'confirmation' AND judged_at_ms >= ? AND accepted + 0 = 1 AND ${IS_REVIEWED} = 0
       GROUP BY ${sort}, conversation, trace_id
     ) AS accepted_calls GROUP BY ${sort}, gravest`,
    sinceMs,
  );
  return rows.map(([partition, agent, environment, synthetic, tool, gravest, count]) => ({
    partition,
    agent,
    environment: environment ?? undefined,
    synthetic: synthetic === 1,
    tool,
    toolOutcome: GRAVEST_FIRST[gravest] as ToolOutcome,
    count,
  }));
}
