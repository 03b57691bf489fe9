import { setImmediate as nextTurn } from "node:timers/promises";
import { filterVerdicts, mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import { type CallSummary, summariesOf } from "../../processor/summary.js";
import { decodeSummary, isReadable } from "../codec/index.js";
import { type Database, query } from "./database.js";
import { readStanding, readUnsplitStanding } from "./standing.js";

/** Each is a few milliseconds of work, which is how long ingestion may have to wait. */
const CALLS_PER_BATCH = 100;

type Listed = [atMs: number, conversation: number, id: number, summary: Buffer | null];

/** It reads the index of times, and no row of `calls`. */
const nextCalls = (summary: string): string => `
  SELECT at_ms, conversation, id, ${summary} FROM calls
  WHERE (at_ms, conversation, id) > (?, ?, ?) AND at_ms < ?
  ORDER BY at_ms, conversation, id LIMIT ${CALLS_PER_BATCH}`;

export async function* scanCalls(
  database: Database,
  fromMs: number,
  toMs: number,
): AsyncIterable<Verdicts> {
  const scan = new Scan(database, fromMs, toMs);
  for await (const listed of scan.batches(nextCalls("NULL"))) {
    const standing = await scan.standingOf(listed);
    if (standing.size > 0) yield mergeVerdicts([...standing.values()]);
  }
}

/** A closed call's is stored. Any other call's is made from its revisions. */
export async function* scanSummaries(
  database: Database,
  fromMs: number,
  toMs: number,
): AsyncIterable<CallSummary[]> {
  const scan = new Scan(database, fromMs, toMs);
  const sql = nextCalls("(SELECT body FROM summaries WHERE call = calls.id)");
  for await (const listed of scan.batches(sql)) {
    const stored = listed.map(([, , , body]) => body && decodeSummary(body));
    const isMissing = (_call: Listed, at: number) => !stored[at] || !isReadable(stored[at]);
    const standing = await scan.standingOf(listed.filter(isMissing));
    const batch: CallSummary[] = [];
    for (const [at, call] of listed.entries()) {
      const verdicts = standing.get(call);
      if (verdicts) for (const summary of summariesOf(verdicts)) batch.push(summary);
      else if (!isMissing(call, at)) batch.push(stored[at] as CallSummary);
    }
    if (batch.length > 0) yield batch;
  }
}

/** One pass over the calls that began in a range, in that order. */
class Scan {
  /** An unsplit conversation gives all of its calls when it is first met, so that it is read once. */
  readonly #givenWhole = new Set<number>();

  constructor(
    readonly database: Database,
    readonly fromMs: number,
    readonly toMs: number,
  ) {}

  async *batches(sql: string): AsyncIterable<Listed[]> {
    for (let after: Listed | undefined = [this.fromMs, -1, -1, null]; after; ) {
      const listed: Listed[] = await this.database.read(
        query<Listed>(sql, after[0], after[1], after[2], this.toMs),
      );
      after = listed[CALLS_PER_BATCH - 1];
      yield listed.filter(([, conversation]) => !this.#givenWhole.has(conversation));
      await nextTurn();
    }
  }

  async standingOf(listed: readonly Listed[]): Promise<Map<Listed, Verdicts>> {
    const standing = new Map<Listed, Verdicts>();
    if (listed.length === 0) return standing;
    // The unsplit come first, so that a conversation which is split meanwhile is not missed.
    const conversations = [...new Set(listed.map(([, conversation]) => conversation))];
    const unsplit = await this.database.read(readUnsplitStanding(conversations));
    const ids = listed.filter((call) => !unsplit.has(call[1])).map(([, , id]) => id);
    const split = await this.database.read(readStanding(ids));
    for (const call of listed) {
      const [, conversation, id] = call;
      const whole = unsplit.get(conversation);
      const verdicts = whole ? this.#takeWhole(conversation, whole) : split.get(id);
      if (verdicts?.calls.length) standing.set(call, verdicts);
    }
    return standing;
  }

  #takeWhole(conversation: number, verdicts: Verdicts): Verdicts | undefined {
    if (this.#givenWhole.has(conversation)) return undefined;
    const calls = verdicts.calls.filter(({ at_ms }) => at_ms >= this.fromMs && at_ms < this.toMs);
    if (calls.length > 1) this.#givenWhole.add(conversation);
    const traceIds = new Set(calls.map((call) => call.trace_id));
    return filterVerdicts(verdicts, (verdict) => traceIds.has(verdict.trace_id));
  }
}
