import { UnknownAsOfError } from "../findings.js";
import type { Cursor } from "../store.js";
import { query, type Work } from "./database.js";

// An `as_of` is how many commits each partition had had. A partition's commits become visible in the
// order of that count, and a finding records the one that last changed it. No clock and no shared
// sequence would do: a node can take its time or its number, and commit after one that took a later.

export type CommitCount = Pick<Cursor, "partition" | "commits">;

export function formatAsOf(counts: readonly CommitCount[]): string {
  return counts.map(({ partition, commits }) => `${partition}-${commits}`).join(".") || "0-0";
}

/** Read this before what it is to stand for, so that a commit between the two counts as later. */
export function* readAsOf(): Work<string> {
  const counts = [...(yield* commitCounts())];
  return formatAsOf(counts.map(([partition, commits]) => ({ partition, commits })));
}

/** Gives a test of whether a commit had been made by `asOf`. */
export function* madeBy(asOf: string): Work<(commit: CommitCount) => boolean> {
  if (!/^\d+-\d+(\.\d+-\d+)*$/.test(asOf)) throw new UnknownAsOfError();
  const then = new Map(
    asOf.split(".").map((pair) => pair.split("-").map(Number) as [number, number]),
  );
  const now = yield* commitCounts();
  for (const [partition, commits] of then) {
    if (commits > (now.get(partition) ?? 0)) throw new UnknownAsOfError();
  }
  return ({ partition, commits }) => commits <= (then.get(partition) ?? 0);
}

function* commitCounts(): Work<Map<number, number>> {
  const sql = "SELECT part, commit_count FROM cursors ORDER BY part";
  return new Map(yield* query<[number, number]>(sql));
}
