import type { Evidence } from "../../processor/model/evidence.js";
import { type Finding, findingsOf } from "../../processor/model/finding.js";
import type { Revision } from "../../processor/model/revision.js";
import { mergeVerdicts, NO_VERDICTS, type Verdicts } from "../../processor/model/verdict.js";
import { seal } from "../../store/codec/index.js";
import { unpack } from "../../store/codec/parcels.js";
import type {
  Commit,
  ConversationUpdate,
  Cursor,
  Journal,
  PartitionReader,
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

export function revision(fields: Partial<Revision> = {}): Revision {
  return {
    judgedAtMs: EPOCH_MS,
    build: "0.1.0",
    evidence: [],
    verdicts: NO_VERDICTS,
    withdrawn: [],
    ...fields,
  };
}

/** An update whose revision can still be read. `commit` seals it. */
type Update = Omit<ConversationUpdate, "revision"> & { revision: Revision | null };

export const sealed = (unsealed: Update): ConversationUpdate => ({
  ...unsealed,
  revision: unsealed.revision && seal(unsealed.revision),
});

export function update(conversationId: string, fields: Partial<Update> = {}) {
  const blank = { revision: null, open: false, findings: [], retractedFindingIds: [] };
  return { conversationId, ...blank, ...fields } satisfies Update;
}

/** A whole call, judged in one revision. */
export function judged(call: CallScript, judgedAtMs = call.startMs) {
  const verdicts = call.judge();
  return update(call.origin.conversationId, {
    revision: revision({ judgedAtMs, evidence: call.evidence, verdicts }),
    findings: findingsOf(verdicts, () => verdicts.calls[0]),
  });
}

export const findingOf = (call: CallScript) => judged(call).findings[0] as Finding;

export async function commit(
  store: Store,
  {
    conversations = [],
    ...fields
  }: Partial<Omit<Commit, "conversations"> & { conversations: Update[] }>,
  partition = 0,
) {
  const from = await store.cursor(partition);
  const blank = { conversations: conversations.map(sealed), totals: [], coverage: [], outbox: [] };
  return store.commit({ from, position: from.position + 1, ...blank, ...fields });
}

export const save = (store: Store, ...conversations: Update[]) => commit(store, { conversations });

export async function scan(store: StoreReader, fromMs = -Infinity, toMs = Infinity) {
  const batches: Verdicts[] = [];
  for await (const batch of store.scanCalls(fromMs, toMs)) batches.push(batch);
  return mergeVerdicts(batches);
}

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
        for (const { position, arrivedAtMs, parcels } of entries) {
          reader.entries.push({ position, arrivedAtMs, evidence: parcels.flatMap(unpack) });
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
