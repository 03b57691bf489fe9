import type { Evidence } from "../../processor/model/evidence.js";
import { type Finding, findingsOf } from "../../processor/model/finding.js";
import { mergeVerdicts, NO_VERDICTS, type Verdicts } from "../../processor/model/verdict.js";
import type { FindingUpdate } from "../../processor/publish/findings.js";
import { ALL_TIME, type CallKey, type CallOutline } from "../../processor/publish/stored.js";
import { type CallSummary, summariesOf } from "../../processor/summary.js";
import { valuesOfSummary } from "../../store/codec/summary.js";
import type {
  CallUpdate,
  Cursor,
  Journal,
  NewRevision,
  PartitionReader,
  RoundTotals,
  Store,
  StoreReader,
} from "../../store/store.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";

export const DAY_MS = 86_400_000;
export const ALL = { limit: 1000 };

export const healthyCall = (conversationId: string, startMs = EPOCH_MS, origin = {}) =>
  confirmedCall({}, new CallScript({ conversationId, ...origin }, startMs)).root(14_000);

/** The caller says yes to a question that had no audio. */
export const silentCall = (conversationId: string, startMs = EPOCH_MS, origin = {}) =>
  confirmedCall({ sent: 0 }, new CallScript({ conversationId, ...origin }, startMs)).root(14_000);

export const unboundReply = (conversationId: string, atMs: number) =>
  new CallScript({ conversationId, traceId: null }, atMs).reply(0, { source: "events" });

export const keyOfCall = ({ origin: { conversationId, traceId } }: CallScript): CallKey => ({
  conversationId,
  traceId,
});

export function revision(fields: Partial<NewRevision> = {}): NewRevision {
  const empty = { evidence: [], packed: [], moved: [], verdicts: NO_VERDICTS, withdrawn: [] };
  return { judgedAtMs: EPOCH_MS, build: "0.1.0", range: ALL_TIME, ...empty, ...fields };
}

/** A revision as `revisions` gives it back. */
export function asRead({ revision: stored }: CallUpdate) {
  const { judgedAtMs, build, evidence, verdicts, withdrawn } = stored as NewRevision;
  return { judgedAtMs, build, evidence, verdicts, withdrawn };
}

export function outline(fields: Partial<CallOutline> = {}): CallOutline {
  return { range: ALL_TIME, isOpen: false, untraced: "none", ...fields };
}

/** A conversation id alone stands for its one call, with the trace id "t". */
export function update(call: string | CallScript, fields: Partial<CallUpdate> = {}): CallUpdate {
  const key = typeof call === "string" ? { conversationId: call, traceId: "t" } : keyOfCall(call);
  return { ...key, revision: null, outline: outline(), findings: [], ...fields };
}

export const raised = (finding: Finding): FindingUpdate => ({
  event: "found",
  finding,
  isRaised: true,
});

/** A whole call, judged in one revision. */
export function judged(call: CallScript, judgedAtMs = call.startMs) {
  const verdicts = call.judge();
  return update(call, {
    revision: revision({ judgedAtMs, evidence: call.evidence, verdicts }),
    outline: outline({ range: { fromMs: call.startMs, toMs: call.startMs + 15_000 } }),
    findings: findingsOf(verdicts, () => verdicts.calls[0]).map(raised),
  });
}

export const findingOf = (call: CallScript) => judged(call).findings[0]?.finding as Finding;

export async function commit(
  store: Store,
  { updates = [], ...fields }: Partial<RoundTotals & { updates: CallUpdate[] }>,
  partition = 0,
) {
  const from = await store.cursor(partition);
  const gathered = store.begin();
  for (const each of updates) gathered.add(each);
  const blank = { totals: [], coverage: [], outbox: [] };
  return gathered.save({ from, position: from.position + 1, ...blank, ...fields });
}

export const save = (store: Store, ...updates: CallUpdate[]) => commit(store, { updates });

export async function listCalls(store: Store, which: "all" | "set-aside" = "all") {
  const calls: (CallKey & { partition: number })[] = [];
  for await (const batch of store.listCalls(which)) calls.push(...batch);
  return calls;
}

export async function scan(store: StoreReader, fromMs = -Infinity, toMs = Infinity) {
  const batches: Verdicts[] = [];
  for await (const batch of store.scanCalls(fromMs, toMs)) batches.push(batch);
  return mergeVerdicts(batches);
}

export async function scanSummaries(store: StoreReader, fromMs = -Infinity, toMs = Infinity) {
  const summaries: CallSummary[] = [];
  for await (const batch of store.scanSummaries(fromMs, toMs)) summaries.push(...batch);
  return summaries.map(valuesOfSummary);
}

/** What `scanSummaries` should give. */
export const summarised = (verdicts: Verdicts) => summariesOf(verdicts).map(valuesOfSummary);

export async function expireAll(store: Store, nowMs: number) {
  let steps = 1;
  while (await store.expire({ nowMs, keepMs: 35 * DAY_MS, keepFindingsMs: 400 * DAY_MS })) steps++;
  return steps;
}

/** Follows a journal and keeps what it is handed, by partition. */
export async function record(journal: Journal, take?: PartitionReader["take"]) {
  const readers: Recording[] = [];
  await journal.follow((cursor, reopen) => {
    const reader: Recording = { cursor, reopen, entries: [], atHead: false, isClosed: false };
    readers.push(reader);
    return {
      async take(entries, atHead) {
        await take?.(entries, atHead);
        for (const { position, arrivedAtMs, evidence: packed } of entries) {
          const evidence = packed.flatMap((each) => each.unpack());
          reader.entries.push({ position, arrivedAtMs, evidence });
        }
        reader.atHead = atHead;
      },
      async close() {
        reader.isClosed = true;
      },
    };
  });
  return readers;
}

interface Recording {
  cursor: Cursor;
  reopen(): void;
  entries: { position: number; arrivedAtMs: number; evidence: Evidence[] }[];
  atHead: boolean;
  isClosed: boolean;
}

export const PATIENT = { timeout: 60_000, interval: 100 };
