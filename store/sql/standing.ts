import { currentVerdicts } from "../../processor/model/revision.js";
import type { Verdicts } from "../../processor/model/verdict.js";
import { decodeVerdictChange, isReadable } from "../codec/index.js";
import { byFirstColumn, query, type Work } from "./database.js";

/** The verdicts that stand in these calls, by id. One with nothing readable is left out. */
export function readStanding(calls: readonly number[]): Work<Map<number, Verdicts>> {
  return readFrom("revisions", "call", calls);
}

/** The same for conversations that an earlier release stored whole. */
export function* readUnsplitStanding(ids: readonly number[]): Work<Map<number, Verdicts>> {
  const summed = yield* readFrom("unsplit_summaries", "conversation", ids);
  const others = ids.filter((id) => !summed.has(id));
  return new Map([...summed, ...(yield* readFrom("unsplit_revisions", "conversation", others))]);
}

function* readFrom(
  table: string,
  owner: string,
  ids: readonly number[],
): Work<Map<number, Verdicts>> {
  const standing = new Map<number, Verdicts>();
  if (ids.length === 0) return standing;
  const rows = yield* query<[owner: number, id: number, body: Buffer]>(
    `SELECT ${owner}, id, body FROM ${table} WHERE ${owner} IN ?`,
    ids,
  );
  for (const [id, own] of byFirstColumn(rows.sort((left, right) => left[1] - right[1]))) {
    const changes = own.map(([, , body]) => decodeVerdictChange(body)).filter(isReadable);
    if (changes.length > 0) standing.set(id, currentVerdicts(changes));
  }
  return standing;
}
