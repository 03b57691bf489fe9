import { currentVerdicts } from "../../processor/model/revision.js";
import type { Verdicts } from "../../processor/model/verdict.js";
import { decodeVerdictChange, encodeSummary, isReadable } from "../codec/index.js";
import { type CallRowKey, IS_WANTED, KEY_COLUMNS } from "./calls.js";
import { byFirstColumn, insert, queryEach, type Work } from "./database.js";

/** Each call's standing verdicts, from its summary, or else from the revisions that can be read. */
export function* readStanding(
  keys: readonly CallRowKey[],
  tablePrefix: "" | "unsplit_",
  condition: string,
  tables: readonly string[] = ["summaries", "revisions"],
): Work<(Verdicts | undefined)[]> {
  const standing: (Verdicts | undefined)[] = keys.map(() => undefined);
  for (const table of tables) {
    const rows = yield* queryEach<[asked: number, id: number, body: Buffer]>(
      { asked: "BIGINT", ...KEY_COLUMNS },
      keys.flatMap((key, asked) => (standing[asked] ? [] : [[asked, ...key]])),
      `SELECT asked, id, body FROM wanted CROSS JOIN ${tablePrefix}${table} WHERE ${condition}`,
    );
    for (const [asked, own] of byFirstColumn(rows)) {
      own.sort((left, right) => left[1] - right[1]);
      const changes = own.map(([, , body]) => decodeVerdictChange(body)).filter(isReadable);
      if (changes.length > 0) standing[asked] = currentVerdicts(changes);
    }
  }
  return standing;
}

/** So that a report reads one row for each of these calls. */
export function* saveSummaries(keys: readonly CallRowKey[]): Work<void> {
  const standing = yield* readStanding(keys, "", IS_WANTED, ["revisions"]);
  const rows = keys.flatMap((key, at) => {
    const verdicts = standing[at];
    return verdicts ? [[...key, encodeSummary(verdicts)]] : [];
  });
  yield* insert("summaries (conversation, trace_id, body)", rows);
}
