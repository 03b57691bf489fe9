import { setImmediate as nextTurn } from "node:timers/promises";
import { filterVerdicts, mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import { type CallSummary, summariesOf } from "../../processor/summary.js";
import { decodeSummary, isReadable } from "../codec/index.js";
import { type Database, query, type Work } from "./database.js";
import { TYPES } from "./schema.js";
import { readStanding, readUnsplitStanding } from "./standing.js";

/** Each is a few milliseconds of work, which is how long ingestion may have to wait. */
const CALLS_PER_BATCH = 100;
/** Summaries that are fetched together are read in the order in which they lie, which is quicker. */
const CALLS_PER_LISTING = 2000;

type Listed = [atMs: number, conversation: number, id: number];

/** It reads the index of times, and no row. */
const NEXT_CALLS = `
  SELECT at_ms, conversation, id FROM calls
  WHERE (at_ms, conversation, id) > (?, ?, ?) AND at_ms < ?
  ORDER BY at_ms, conversation, id LIMIT ${CALLS_PER_LISTING}`;

export async function* scanCalls(
  database: Database,
  fromMs: number,
  toMs: number,
): AsyncIterable<Verdicts> {
  const scan = new Scan(database, fromMs, toMs);
  for await (const listed of scan.listings()) {
    while (listed.length > 0) {
      const standing = await scan.standingOf(listed.splice(0, CALLS_PER_BATCH));
      if (standing.size > 0) yield mergeVerdicts([...standing.values()]);
      await nextTurn();
    }
  }
}

/** A closed call's is stored. Any other call's is made from its revisions. */
export async function* scanSummaries(
  database: Database,
  fromMs: number,
  toMs: number,
): AsyncIterable<CallSummary[]> {
  const scan = new Scan(database, fromMs, toMs);
  for await (const listed of scan.listings()) {
    const ids = listed.map(([, , id]) => id);
    const bodies = await database.read(readSummaries(ids, database.engine));
    while (listed.length > 0) {
      await nextTurn();
      yield scan.summariesOf(listed.splice(0, CALLS_PER_BATCH), bodies);
    }
  }
}

/** By call. They come joined in one value, as a buffer for each costs more than to decode it. */
function* readSummaries(
  calls: readonly number[],
  engine: Database["engine"],
): Work<Map<number, Buffer>> {
  const [[joined, parts] = []] = yield* query<[Buffer | null, string | null]>(
    `SELECT CAST(string_agg(body, '') AS ${TYPES[engine].blob}), string_agg(call || ',' || length(body), ',')
     FROM summaries WHERE call IN ?`,
    calls,
  );
  const bodies = new Map<number, Buffer>();
  const callsAndLengths: number[] = JSON.parse(`[${parts ?? ""}]`);
  for (let at = 0, end = 0; joined && at < callsAndLengths.length; at += 2) {
    const start = end;
    end += callsAndLengths[at + 1] as number;
    bodies.set(callsAndLengths[at] as number, joined.subarray(start, end));
  }
  return bodies;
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

  async *listings(): AsyncIterable<Listed[]> {
    for (let after: Listed | undefined = [this.fromMs, -1, -1]; after; ) {
      const listed: Listed[] = await this.database.read(
        query<Listed>(NEXT_CALLS, ...after, this.toMs),
      );
      after = listed[CALLS_PER_LISTING - 1];
      yield listed;
    }
  }

  async summariesOf(
    listed: readonly Listed[],
    bodies: ReadonlyMap<number, Buffer>,
  ): Promise<CallSummary[]> {
    const stored = listed.map(([, conversation, id]) => {
      const body = !this.#givenWhole.has(conversation) && bodies.get(id);
      const summary = body && decodeSummary(body);
      return summary && isReadable(summary) ? summary : undefined;
    });
    const standing = await this.standingOf(listed.filter((_, at) => !stored[at]));
    const summaries: CallSummary[] = [];
    listed.forEach((call, at) => {
      const verdicts = standing.get(call);
      if (stored[at]) summaries.push(stored[at]);
      else if (verdicts) for (const summary of summariesOf(verdicts)) summaries.push(summary);
    });
    return summaries;
  }

  async standingOf(calls: readonly Listed[]): Promise<Map<Listed, Verdicts>> {
    const listed = calls.filter(([, conversation]) => !this.#givenWhole.has(conversation));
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
