import type { Evidence } from "../../processor/model/evidence.js";
import { findingId } from "../../processor/model/finding.js";
import { currentVerdicts, type Revision } from "../../processor/model/revision.js";
import { mergeVerdicts, type Verdicts } from "../../processor/model/verdict.js";
import { withWords, wordVerdicts } from "../../processor/model/words.js";
import type { Review, StoredFinding, StoreReader } from "../../store/store.js";
import { Problem, quote } from "../problem.js";
import { findPasted } from "./pasted-id.js";

/** The standing verdicts of the calls that an id names, with their findings and reviews. */
export interface CallView extends Verdicts {
  readonly findings: readonly StoredFinding[];
  readonly reviews: readonly Review[];
  /** How many stored revisions are damaged, and so left out. */
  readonly unreadable_revisions: number;
}

/** All that is stored about those calls. */
export interface CallBundle extends CallView {
  readonly exported_at_ms: number;
  readonly exported_by_build: string;
  readonly revisions: readonly {
    readonly conversation_id: string;
    readonly judged_at_ms: number;
    readonly build: string;
    readonly evidence: readonly Evidence[];
    readonly verdicts: Verdicts;
    readonly withdrawn: readonly string[];
  }[];
}

interface History {
  readonly conversationId: string;
  readonly revisions: readonly Revision[];
  readonly unreadable: number;
  readonly findings: readonly StoredFinding[];
  readonly reviews: readonly Review[];
}

export async function readCall(store: StoreReader, id: string): Promise<CallView> {
  return viewOf(await readHistories(store, id));
}

export async function readBundle(
  store: StoreReader,
  id: string,
  stamp: { nowMs: number; build: string },
): Promise<CallBundle> {
  const histories = await readHistories(store, id);
  return {
    exported_at_ms: stamp.nowMs,
    exported_by_build: stamp.build,
    ...viewOf(histories),
    revisions: histories.flatMap(({ conversationId, revisions }) =>
      revisions.map(({ judgedAtMs, build, evidence, verdicts, withdrawn }) => ({
        conversation_id: conversationId,
        judged_at_ms: judgedAtMs,
        build,
        evidence,
        verdicts: wordVerdicts(verdicts),
        withdrawn,
      })),
    ),
  };
}

async function readHistories(store: StoreReader, pasted: string): Promise<History[]> {
  const histories: History[] = [];
  for (const { id, conversationId } of await findPasted(store, pasted)) {
    const callId = conversationId === id ? undefined : id;
    const { revisions, unreadable } = await store.revisions(conversationId, callId);
    if (revisions.length + unreadable === 0) continue;
    const calls = revisions.flatMap(({ verdicts }) => verdicts.calls);
    const prefixes = [...new Set(calls.map(({ trace_id }) => findingId(trace_id, "")))];
    const isOwn = (finding: string) =>
      !callId || prefixes.some((prefix) => finding.startsWith(prefix));
    histories.push({
      conversationId,
      revisions,
      unreadable,
      findings: (await store.findingsOf(conversationId)).filter((finding) => isOwn(finding.id)),
      reviews: (await store.reviews(conversationId)).filter((review) => isOwn(review.finding_id)),
    });
  }
  if (histories.length > 0) return histories;
  throw new Problem(
    404,
    `No call has the conversation, call or trace id ${quote(pasted)}. ` +
      "It may not have been judged yet, or it may have outlived its retention.",
  );
}

function viewOf(histories: readonly History[]): CallView {
  return {
    ...wordVerdicts(mergeVerdicts(histories.map(({ revisions }) => currentVerdicts(revisions)))),
    findings: histories.flatMap(({ findings }) => findings.map(withWords)),
    reviews: histories.flatMap(({ reviews }) => reviews),
    unreadable_revisions: histories.reduce((sum, { unreadable }) => sum + unreadable, 0),
  };
}
