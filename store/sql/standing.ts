import { currentVerdicts } from "../../processor/model/revision.js";
import type { Verdicts } from "../../processor/model/verdict.js";
import { decodeVerdictChange, encodeSummary, isReadable } from "../codec/index.js";
import { type CallRowKey, IS_WANTED, KEY_COLUMNS } from "./calls.js";
import { byFirstColumn, insert, queryEach, type Work } from "./database.js";

/** The verdicts that stand after some revisions, or in a summary. Undefined if none can be read. */
export function standingOf(bodies: readonly Buffer[]): Verdicts | undefined {
  const changes = bodies.map(decodeVerdictChange).filter(isReadable);
  return changes.length > 0 ? currentVerdicts(changes) : undefined;
}

/** Each call's standing verdicts, from its revisions. */
export function readStanding(keys: readonly CallRowKey[]): Work<(Verdicts | undefined)[]> {
  return readFrom("revisions", IS_WANTED, keys);
}

/** The same for conversations that an earlier release stored whole. */
export function* readUnsplitStanding(ids: readonly number[]): Work<(Verdicts | undefined)[]> {
  const keys = ids.map((id): CallRowKey => [id, ""]);
  const condition = "conversation = of_conversation";
  const summed = yield* readFrom("unsplit_summaries", condition, keys);
  const others = keys.filter((_, at) => !summed[at]);
  const revised = yield* readFrom("unsplit_revisions", condition, others);
  return summed.map((verdicts) => verdicts ?? revised.shift());
}

function* readFrom(
  table: string,
  condition: string,
  keys: readonly CallRowKey[],
): Work<(Verdicts | undefined)[]> {
  const rows = yield* queryEach<[asked: number, id: number, body: Buffer]>(
    { asked: "BIGINT", ...KEY_COLUMNS },
    keys.map((key, asked) => [asked, ...key]),
    `SELECT asked, id, body FROM wanted CROSS JOIN ${table} WHERE ${condition}`,
  );
  const byKey = byFirstColumn(rows.sort((left, right) => left[1] - right[1]));
  return keys.map((_, asked) => standingOf((byKey.get(asked) ?? []).map(([, , body]) => body)));
}

/** So that a report reads one row for each of these calls. */
export function* saveSummaries(keys: readonly CallRowKey[]): Work<void> {
  const standing = yield* readStanding(keys);
  const rows = keys.flatMap((key, at) => {
    const verdicts = standing[at];
    return verdicts ? [[...key, encodeSummary(verdicts)]] : [];
  });
  yield* insert("summaries (conversation, trace_id, body)", rows);
}
