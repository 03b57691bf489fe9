import type { Evidence } from "../../processor/model/evidence.js";
import { type Finding, findingId, findingsOf } from "../../processor/model/finding.js";
import { currentVerdicts, type Revision } from "../../processor/model/revision.js";
import {
  filterVerdicts,
  mergeVerdicts,
  SECTIONS,
  type Verdicts,
} from "../../processor/model/verdict.js";
import { withWords, wordVerdicts } from "../../processor/model/words.js";
import type { Review, StoredFinding, StoreReader } from "../../store/store.js";
import { Problem, quote } from "../problem.js";

/** The standing verdicts of the calls that an id names, with their findings and reviews. */
export interface CallView extends Verdicts {
  readonly findings: readonly StoredFinding[];
  readonly reviews: readonly Review[];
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

async function readHistories(store: StoreReader, id: string): Promise<History[]> {
  const conversationIds = id.includes("\0") ? [] : await store.findConversations(id);
  const histories: History[] = [];
  for (const [conversationId, revisions] of await store.revisions(conversationIds)) {
    const whole = { conversationId, revisions, reviews: await store.reviews(conversationId) };
    const history = conversationId === id ? whole : narrow(whole, id);
    if (history) histories.push(history);
  }
  if (histories.length > 0) return histories;
  throw new Problem(
    404,
    `No call has the conversation, call or trace id ${quote(id)}. ` +
      "It may not have been judged yet, or it may have outlived its retention.",
  );
}

/**
 * Keeps the calls that have this trace or call id. What has no trace id stays too, as it may bear
 * on any call of the conversation.
 */
function narrow(history: History, id: string): History | null {
  const traceIds = new Set(
    history.revisions
      .flatMap(({ verdicts }) => verdicts.calls)
      .filter((call) => call.trace_id === id || call.call_id === id)
      .map((call) => call.trace_id),
  );
  if (traceIds.size === 0) return null;
  const belongs = (traceId: string | null): boolean => traceId === null || traceIds.has(traceId);
  const findingPrefixes = [...traceIds].map((traceId) => findingId(traceId, ""));
  return {
    conversationId: history.conversationId,
    reviews: history.reviews.filter((review) =>
      findingPrefixes.some((prefix) => review.finding_id.startsWith(prefix)),
    ),
    revisions: history.revisions
      .map((revision) => ({
        ...revision,
        evidence: revision.evidence.filter((piece) => belongs(piece.origin.traceId)),
        verdicts: filterVerdicts(revision.verdicts, (verdict) => belongs(verdict.trace_id)),
        withdrawn: revision.withdrawn.filter((key) => belongs(key.split("/")[1] || null)),
      }))
      .filter(
        ({ evidence, verdicts, withdrawn }) =>
          evidence.length + withdrawn.length > 0 ||
          SECTIONS.some((section) => verdicts[section].length > 0),
      ),
  };
}

function viewOf(histories: readonly History[]): CallView {
  const verdicts = mergeVerdicts(histories.map(({ revisions }) => currentVerdicts(revisions)));
  const reviews = histories.flatMap((history) => history.reviews);
  const calls = new Map(verdicts.calls.map((call) => [call.trace_id, call]));
  const raised = whenRaised(histories.flatMap(({ revisions }) => revisions));
  const findings = findingsOf(verdicts, (verdict) => calls.get(verdict.trace_id)).map((finding) => {
    const judgedAtMs = raised.get(finding.id)?.atMs ?? 0;
    const reviewed = reviews.some(
      (review) => review.finding_id === finding.id && review.reviewed_at_ms >= judgedAtMs,
    );
    return { ...finding, judged_at_ms: judgedAtMs, reviewed };
  });
  return { ...wordVerdicts(verdicts), findings: findings.map(withWords), reviews };
}

/** When each finding was raised or became accepted undelivered, as the findings list counts it. */
function whenRaised(revisions: readonly Revision[]): Map<string, { atMs: number }> {
  const raised = new Map<string, { atMs: number; finding: Finding }>();
  for (const { verdicts, judgedAtMs } of revisions) {
    const standing = new Map(findingsOf(verdicts, () => undefined).map((one) => [one.id, one]));
    const judged = [
      ...verdicts.confirmations.map(({ trace_id, id }) => findingId(trace_id, id)),
      ...verdicts.turns.flatMap(({ trace_id, messages }) =>
        messages
          .filter(({ role }) => role !== "confirmation")
          .map(({ id }) => findingId(trace_id, id)),
      ),
    ];
    for (const id of judged) if (!standing.has(id)) raised.delete(id);
    for (const [id, finding] of standing) {
      const before = raised.get(id);
      const isNews =
        !before || (finding.accepted_undelivered && !before.finding.accepted_undelivered);
      raised.set(id, { atMs: isNews ? judgedAtMs : before.atMs, finding });
    }
  }
  return raised;
}
