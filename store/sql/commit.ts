import { mapped } from "../../processor/model/order.js";
import { keyOf } from "../../processor/model/revision.js";
import { ALL_TIME, type CallOutline } from "../../processor/publish/stored.js";
import { encode, encodeRevision, encodeSummary } from "../codec/index.js";
import {
  type CallUpdate,
  type Commit,
  type Cursor,
  type RoundTotals,
  StaleCursorError,
  type Total,
} from "../store.js";
import {
  type CallRow,
  type CallRowKey,
  type CallToSave,
  NO_CALL,
  NO_VERDICT_MS,
  nameOf,
  type RevisionRow,
  readCallIds,
  readCallRows,
  saveCallRows,
  saveCallStates,
  saveRevisions,
} from "./calls.js";
import { addCoverage } from "./coverage.js";
import { type Database, fromExcluded, insert, query, type Row, type Work } from "./database.js";
import { type EncodedFinding, encodeFinding, saveFindings } from "./findings.js";
import { lockConversations } from "./unsplit.js";

/** What the tables need of an update. */
interface EncodedUpdate extends Pick<CallUpdate, "conversationId" | "outline"> {
  readonly traceId: string;
  readonly atMs: number;
  readonly isSetAside: boolean;
  /** Nothing of the call's own row has changed. */
  readonly staysOpen: boolean;
  /** From the call's own verdict, if that has changed. */
  readonly listing: Pick<CallRow, "callId" | "atMs"> | null;
  readonly revision: RevisionRow | null;
  readonly summary: Buffer | null;
  readonly withdrawn: readonly string[];
  readonly unbound: readonly (readonly [key: string, atMs: number, body: Buffer])[];
  readonly findings: readonly EncodedFinding[];
}

export type KeyedUpdate = readonly [key: CallRowKey, update: EncodedUpdate, name: string];

const UNLISTED = { callId: null, atMs: NO_VERDICT_MS };
/** For a call that retention removed while it was being judged. */
const UNKNOWN_OUTLINE: CallOutline = { range: ALL_TIME, isOpen: false, untraced: "none" };

export function* readCursor(partition: number): Work<Cursor> {
  const [[position, commits] = [-1, 0]] = yield* query<[number, number]>(
    "SELECT position, commit_count FROM cursors WHERE part = ?",
    partition,
  );
  return { partition, position, commits };
}

export function beginCommit(database: Database, now: () => number): Commit {
  const updates: EncodedUpdate[] = [];
  return {
    add: (update) => void updates.push(encodeUpdate(update, now)),
    save: (round) => database.write(applyCommit(updates, round, now(), database.engine)),
  };
}

function encodeUpdate(update: CallUpdate, now: () => number): EncodedUpdate {
  const { revision, summary } = update;
  const call = revision?.verdicts.calls.at(0);
  const withdrawn = revision?.withdrawn.slice() ?? [];
  const withdrawal = withdrawn.some((key) => key.startsWith("calls/")) ? UNLISTED : null;
  return {
    conversationId: update.conversationId,
    traceId: update.traceId ?? NO_CALL,
    outline: update.outline && { ...update.outline, range: { ...update.outline.range } },
    atMs: revision?.judgedAtMs ?? now(),
    isSetAside: update.isSetAside ?? false,
    staysOpen: Boolean(update.isOpen && !update.outline && !call) && update.findings.length === 0,
    listing: call ? { callId: call.call_id, atMs: call.at_ms } : withdrawal,
    revision: revision && {
      range: { fromMs: revision.range.fromMs, toMs: revision.range.toMs },
      judgedAtMs: revision.judgedAtMs,
      body: encodeRevision(revision),
    },
    summary: summary ? encodeSummary(summary) : null,
    withdrawn,
    unbound: (revision?.verdicts.unbound_events ?? []).map((event) => [
      keyOf("unbound_events", event),
      event.at_ms,
      encode(event),
    ]),
    findings: mapped(update.findings, encodeFinding),
  };
}

function* applyCommit(
  encoded: readonly EncodedUpdate[],
  round: RoundTotals,
  nowMs: number,
  engine: Database["engine"],
): Work<Cursor> {
  const { partition } = round.from;
  const cursor = yield* swapCursor(round.from, round.position);
  const names = [...new Set(encoded.map((update) => update.conversationId))];
  const known = yield* lockConversations(names, engine);
  const added = new Map(
    yield* insert<[string, number]>(
      "conversations (name, part, is_open)",
      names.filter((name) => !known.has(name)).map((name) => [name, partition, 0]),
      "RETURNING name, id",
    ),
  );
  const updates = mapped(encoded, (update): KeyedUpdate => {
    const conversation = known.get(update.conversationId) ?? added.get(update.conversationId);
    const key: CallRowKey = [conversation as number, update.traceId];
    return [key, update, nameOf(key)];
  });
  const ofKnown = updates.filter(([, update]) => known.has(update.conversationId));
  const ids = yield* saveCalls(updates, yield* readCallIds(ofKnown.map(([key]) => key)));
  const revisions: [number, RevisionRow][] = [];
  for (const [, { revision }, name] of updates) {
    if (revision) revisions.push([ids.get(name) as number, revision]);
  }
  yield* saveRevisions(revisions);
  yield* saveUnbound(updates);
  yield* saveFindings(updates, cursor);
  yield* addTotals(partition, round.totals, nowMs);
  yield* addCoverage(partition, round.coverage, nowMs);
  yield* insert(
    "outbox (channel, queued_at_ms, body)",
    round.outbox.map(({ channel, body }) => [channel, nowMs, body]),
  );
  return cursor;
}

/** This comes first, so that its row lock makes a rival wait and then find the cursor moved. */
function* swapCursor({ partition, commits }: Cursor, position: number): Work<Cursor> {
  if (commits === 0) {
    const start = [partition, -1, 0];
    yield* insert("cursors (part, position, commit_count)", [start], "ON CONFLICT DO NOTHING");
  }
  const swapped = yield* query(
    `UPDATE cursors SET position = ?, commit_count = commit_count + 1
     WHERE part = ? AND commit_count = ? RETURNING part`,
    position,
    partition,
    commits,
  );
  if (swapped.length === 0) {
    throw new StaleCursorError(`Partition ${partition} has been committed to by someone else.`);
  }
  return { partition, position, commits: commits + 1 };
}

/** Saves the calls' own rows and summaries, where they have changed. Adds new calls to `ids`. */
function* saveCalls(
  all: readonly KeyedUpdate[],
  ids: Map<string, number>,
): Work<Map<string, number>> {
  const updates = all.filter(([, { staysOpen }, name]) => !staysOpen || !ids.has(name));
  const stored = yield* readCallRows(
    mapped(updates, ([, , name]) => ids.get(name)).filter((id) => id !== undefined),
  );
  const changed = new Map<string, CallToSave>();
  const relisted = new Set<string>();
  const summaries = new Map<string, Buffer>();
  const outdated: number[] = [];
  const withFindings: number[] = [];
  for (const [key, update, name] of updates) {
    const id = ids.get(name) ?? -1;
    const [, before = stored.get(id), sinceMs = update.atMs] = changed.get(name) ?? [];
    const row = updated(before, update);
    if (row !== before) changed.set(name, [key, row, sinceMs]);
    if (row.callId !== before?.callId || row.atMs !== before.atMs) relisted.add(name);
    if (update.findings.length > 0 && stored.has(id)) withFindings.push(id);
    // Only a closed call has a summary, which spares the revisions of an open one a deletion.
    const { isOpen } = row.outline;
    if (!update.revision && !update.summary && !isOpen) continue;
    if (stored.get(id)?.outline.isOpen === false) outdated.push(id);
    if (update.summary && !isOpen) summaries.set(name, update.summary);
    else summaries.delete(name);
  }
  const rowsThat = (areRelisted: boolean): CallToSave[] =>
    [...changed].filter(([name]) => relisted.has(name) === areRelisted).map(([, call]) => call);
  for (const [name, id] of yield* saveCallRows(rowsThat(true))) ids.set(name, id);
  yield* saveCallStates(rowsThat(false));
  if (outdated.length > 0) yield* query("DELETE FROM summaries WHERE call IN ?", outdated);
  yield* insert(
    "summaries (call, body)",
    [...summaries].map(([name, body]) => [ids.get(name) as number, body]),
  );
  // Retention has to look again at whether these are still to be kept for longer. The sum keeps
  // the planner off the index of all that are kept.
  const sql = "UPDATE calls SET is_kept = 0 WHERE id IN ? AND is_kept + 0 = 1";
  if (withFindings.length > 0) yield* query(sql, withFindings);
  return ids;
}

function updated(
  before: CallRow | undefined,
  { outline, listing, isSetAside }: EncodedUpdate,
): CallRow {
  if (before && !outline && !listing && before.isSetAside === isSetAside) return before;
  const { callId, atMs } = listing ?? before ?? UNLISTED;
  const given = outline ?? before?.outline ?? UNKNOWN_OUTLINE;
  return {
    callId,
    atMs,
    isSetAside,
    outline: isSetAside && before ? widened(given, before.outline) : given,
  };
}

/** Whoever sets a call aside may have seen only a part of it. */
function widened({ range, isOpen, untraced }: CallOutline, stored: CallOutline): CallOutline {
  return {
    range: {
      fromMs: Math.min(range.fromMs, stored.range.fromMs),
      toMs: Math.max(range.toMs, stored.range.toMs),
    },
    isOpen,
    untraced: untraced === "none" || stored.untraced === "undated" ? stored.untraced : untraced,
  };
}

function* saveUnbound(updates: readonly KeyedUpdate[]): Work<void> {
  const rows = new Map<string, Row>();
  for (const [[conversation, traceId], { withdrawn, unbound, atMs }] of updates) {
    for (const key of withdrawn) {
      if (!key.startsWith("unbound_events/")) continue;
      rows.delete(`${conversation}/${key}`);
      yield* query("DELETE FROM unbound WHERE conversation = ? AND name = ?", conversation, key);
    }
    for (const event of unbound) {
      rows.set(`${conversation}/${event[0]}`, [conversation, ...event, traceId, atMs]);
    }
  }
  const revised = "at_ms, body, trace_id, judged_at_ms";
  yield* insert(
    `unbound (conversation, name, ${revised})`,
    [...rows.values()],
    `ON CONFLICT (conversation, name) DO UPDATE SET ${fromExcluded(revised)}`,
  );
}

function* addTotals(partition: number, totals: readonly Total[], nowMs: number): Work<void> {
  const sums = new Map<string, number>();
  for (const { series, amount } of totals) sums.set(series, (sums.get(series) ?? 0) + amount);
  yield* insert(
    "totals (part, series, amount, added_at_ms)",
    [...sums].map(([series, amount]) => [partition, series, amount, nowMs]),
    `ON CONFLICT (part, series)
     DO UPDATE SET amount = totals.amount + excluded.amount, added_at_ms = excluded.added_at_ms`,
  );
}
