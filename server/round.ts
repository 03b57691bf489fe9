import { METRICS } from "../metrics/catalogue.js";
import type { Tally } from "../metrics/tally.js";
import { CoverageTally } from "../processor/coverage.js";
import type { Rules } from "../processor/judge-block.js";
import { findingsOf } from "../processor/model/finding.js";
import { mapped } from "../processor/model/order.js";
import { isOfTestCall } from "../processor/model/test-call.js";
import { NO_VERDICTS, type Verdicts } from "../processor/model/verdict.js";
import { withWords } from "../processor/model/words.js";
import { type FindingUpdate, findingUpdates } from "../processor/publish/findings.js";
import type { CallNews } from "../processor/publish/news.js";
import type { ConversationNews } from "../processor/publish/open-conversation.js";
import { ALL_TIME, type CallKey, type CallOutline } from "../processor/publish/stored.js";
import { summariesOf } from "../processor/summary.js";
import type { Commit, Cursor, NewRevision, OutboxMessage, PackedEvidence } from "../store/store.js";
import type { Context } from "./context.js";
import type { PackedArrival } from "./inbox.js";
import { outboxMessages } from "./outbox/index.js";
import { UnreadableError } from "./reading.js";

/** Nothing says when a call that could not be judged was, so it is found by its trace id alone. */
const SET_ASIDE: CallOutline = {
  range: { fromMs: Infinity, toMs: -Infinity },
  isOpen: false,
  untraced: "none",
};

const NONE: readonly never[] = [];

/** Gathers all that follows from one round of judging, so that it can be committed as one. */
export class Round {
  readonly #context: Context;
  readonly #atMs: number;
  readonly #commit: Commit;
  readonly #tally: Tally;
  readonly #coverage = new CoverageTally();
  readonly #outbox: OutboxMessage[] = [];
  readonly #findings: FindingUpdate[] = [];
  /** How many calls had a verdict changed, and how many were set aside. */
  readonly counts = { revised: 0, setAside: 0 };

  constructor(context: Context) {
    this.#context = context;
    this.#atMs = context.now();
    this.#commit = context.store.begin();
    this.#tally = context.metrics.newTally();
  }

  get rules(): Rules {
    return this.#context.settings;
  }

  /**
   * The calls that `again` names are stored even if unchanged, so that none stays set aside, or
   * keeps a damaged summary or finding.
   */
  add(
    { calls, sources, testCalls, dropped }: ConversationNews,
    again: readonly (string | null)[],
  ): void {
    for (const news of calls) {
      const { conversationId, traceId, revision, isOpen, outline, standing } = news;
      const isAgain = again.includes(traceId);
      if (!revision && !outline && !isAgain) continue;
      const changed = revision ? this.#count(news) : NONE;
      this.#commit.add({
        conversationId,
        traceId,
        revision: this.#revision(news),
        isOpen,
        outline,
        summary: standing && summariesOf(standing)[0],
        findings: isAgain && standing ? [...rewritten(standing), ...changed] : changed,
      });
    }
    if (sources) this.#coverage.addSources(sources.seen, sources.agent, this.#atMs);
    for (const count of testCalls) this.#coverage.add(count);
    if (dropped > 0) this.#context.metrics.add(METRICS.evidenceDropped, {}, dropped);
  }

  /** Stores a broken call's evidence as it came, for `deadair rejudge`. `failure` is null if it is known. */
  setAside(
    call: CallKey,
    packed: readonly PackedEvidence[],
    failure: { error: unknown } | null,
  ): void {
    const { build, log, metrics } = this.#context;
    if (failure) {
      const { error } = failure;
      this.counts.setAside += 1;
      metrics.add(METRICS.callsSetAside, {
        cause: error instanceof UnreadableError ? "unreadable" : "judge_error",
      });
      log.error(
        { err: error, conversation_id: call.conversationId, trace_id: call.traceId },
        "set a call aside",
      );
    } else if (packed.length === 0) return;
    const step = { evidence: NONE, moved: NONE, verdicts: NO_VERDICTS, withdrawn: NONE };
    const revision =
      packed.length > 0
        ? { ...step, judgedAtMs: this.#atMs, build, packed, range: ALL_TIME }
        : null;
    this.#commit.add({ ...call, revision, outline: SET_ASIDE, isSetAside: true, findings: NONE });
  }

  /** Stores it all, and only then tells the world. It can be tried again after a failure. */
  async commit(from: Cursor, position: number): Promise<Cursor> {
    const { metrics, onFinding } = this.#context;
    const cursor = await this.#commit.save({
      from,
      position,
      totals: this.#tally.totals,
      // A scenario keeps its agent's name, or a later result could miss the row that it must replace.
      coverage: this.#coverage.counts.map((count) =>
        isOfTestCall(count) ? count : { ...count, agent: metrics.agentLabel(count.agent) },
      ),
      outbox: this.#outbox,
    });
    metrics.committed(this.#tally, cursor.partition);
    for (const { event, finding } of this.#findings)
      onFinding({ event, finding: withWords(finding) });
    return cursor;
  }

  #count({ publication: change }: CallNews): FindingUpdate[] {
    const findings = findingUpdates(change);
    this.#tally.add(change);
    this.#coverage.addVerdicts(change.added, change.callOf);
    this.#coverage.addVerdicts(change.removed, change.callOf, -1);
    for (const message of outboxMessages(change, findings, this.#context.settings))
      this.#outbox.push(message);
    for (const update of findings) this.#findings.push(update);
    this.counts.revised += 1;
    return findings;
  }

  #revision({ revision, publication }: CallNews): NewRevision | null {
    return (
      revision && {
        judgedAtMs: this.#atMs,
        build: this.#context.build,
        packed: mapped(revision.arrivals, (arrival) => (arrival as PackedArrival).packed),
        evidence: revision.evidence,
        moved: revision.moved,
        verdicts: publication.added,
        withdrawn: publication.withdrawn,
        range: revision,
      }
    );
  }
}

/** A call's findings, for the store alone: nobody is told of them again. */
function rewritten(standing: Verdicts): FindingUpdate[] {
  const findings = findingsOf(standing, () => standing.calls[0]);
  return findings.map((finding) => ({ event: "revised", finding, isRaised: false }));
}
