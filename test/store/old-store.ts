import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import type { UnboundEvent, Verdicts } from "../../processor/model/verdict.js";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import type { QueuedMessage, Review, StoredFinding, Total } from "../../store/store.js";
import { scratchDir } from "../support/cli.js";

// A store that `deadair serve` of commit 0fa9d98 wrote from simulated calls, with a webhook that
// was down. A server on it needs a long `--retention`. Its conversations are:
//
// - reviewed: a yes to a silent question, with a review.
// - returning: three calls, of which two share a revision. The second has a yes to a silent question,
//   known only from tracker events. One more event fits no call, and is unbound.
// - open: a call that had had two of its four turns, and no root.
// - unbound: an event with no call, which was still held back.
// - unjudged: a yes to a silent question, only in the journal.

const fixture = (name: string) =>
  readFileSync(new URL(`fixtures/schema-2.${name}`, import.meta.url), "utf8");

/** What that commit read back from the store. */
export const OLD_STORE: {
  writtenAtMs: number;
  /** The standing verdicts, and the number of pieces of evidence, by conversation. */
  verdicts: Record<string, Verdicts>;
  pieces: Record<string, number>;
  findings: StoredFinding[];
  reviews: Review[];
  unbound: UnboundEvent[];
  totals: Total[];
  webhooks: QueuedMessage[];
  open: string[];
  /** The spans of the open call that were never sent, as an OTLP JSON request. */
  restOfOpenCall: object;
} = Object.assign(
  {},
  ...fixture("jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)),
);

/** A data folder that holds it, and is removed when the current test ends. */
export function oldDataDir() {
  const dir = scratchDir();
  new Sqlite(join(dir, STORE_FILE)).exec(`BEGIN; ${fixture("sqlite.sql")} COMMIT`).close();
  return dir;
}

/** Fills an empty database. It has two partitions, and takes the first topic that it is given. */
export async function restoreOldDatabase(url: string) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(fixture("postgres.sql")).finally(() => client.end());
}
