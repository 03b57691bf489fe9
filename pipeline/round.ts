import type { Tally } from "../metrics/tally.js";
import type { Settlement } from "../processor/conversation.js";
import { CoverageTally } from "../processor/coverage.js";
import type { Evidence } from "../processor/evidence.js";
import { findingsOf } from "../processor/finding.js";
import type { Change } from "../processor/revision.js";
import { NO_VERDICTS, SECTIONS } from "../processor/verdict.js";
import { type SealedRevision, seal } from "../store/codec/index.js";
import type { Commit, ConversationUpdate, Cursor, OutboxMessage } from "../store/store.js";
import type { Context, FindingEvent } from "./context.js";
import { outboxMessages } from "./outbox/index.js";

/** Gathers all that follows from one round of judging, so that it can be committed as one. */
export class Round {
  readonly #context: Context;
  readonly #atMs: number;
  readonly #tally: Tally;
  readonly #coverage = new CoverageTally();
  readonly #conversations: ConversationUpdate[] = [];
  readonly #outbox: OutboxMessage[] = [];
  readonly #events: FindingEvent[] = [];

  constructor(context: Context) {
    this.#context = context;
    this.#atMs = context.now();
    this.#tally = context.metrics.newTally();
  }

  add(
    conversationId: string,
    settlement: Settlement | null,
    open: boolean,
    wasOpen: boolean,
  ): void {
    const revision = settlement && this.#revision(settlement);
    if (!settlement || !revision) {
      if (open !== wasOpen) this.#addUnjudged(conversationId, null, open);
      return;
    }
    const change = settlement.posting;
    this.#tally.add(change);
    this.#coverage.addVerdicts(change.added, change.callOf);
    this.#coverage.addVerdicts(change.removed, change.callOf, -1);
    this.#outbox.push(...outboxMessages(change, this.#context.settings));
    this.#conversations.push({ conversationId, revision, open, ...this.#findings(change) });
  }

  /** Stores evidence that could not be judged, so that a later release can judge it. */
  keep(conversationId: string, evidence: readonly Evidence[]): void {
    const { build } = this.#context;
    const revision = {
      judgedAtMs: this.#atMs,
      build,
      evidence,
      verdicts: NO_VERDICTS,
      withdrawn: [],
    };
    this.#addUnjudged(conversationId, evidence.length > 0 ? seal(revision) : null, false);
  }

  sight(signals: readonly Evidence[], agent: string): void {
    this.#coverage.addSources(signals, agent, this.#atMs);
  }

  commit(from: Cursor, position: number): Commit {
    const { metrics } = this.#context;
    return {
      from,
      position,
      conversations: this.#conversations,
      totals: this.#tally.totals,
      coverage: this.#coverage.counts.map((count) => ({
        ...count,
        agent: metrics.agentLabel(count.agent),
      })),
      outbox: this.#outbox,
    };
  }

  /** Tells the world, once the commit has succeeded. */
  publish(partition: number): void {
    this.#context.metrics.committed(this.#tally, partition);
    for (const event of this.#events) this.#context.onFinding(event);
  }

  #addUnjudged(conversationId: string, revision: SealedRevision | null, open: boolean): void {
    this.#conversations.push({
      conversationId,
      revision,
      open,
      findings: [],
      retractedFindingIds: [],
    });
  }

  #revision({ evidence, posting: { added, withdrawn } }: Settlement): SealedRevision | null {
    const isEmpty =
      evidence.length === 0 &&
      withdrawn.length === 0 &&
      SECTIONS.every((section) => added[section].length === 0);
    if (isEmpty) return null;
    const { build } = this.#context;
    return seal({ judgedAtMs: this.#atMs, build, evidence, verdicts: added, withdrawn });
  }

  #findings({
    added,
    removed,
    callOf,
  }: Change): Pick<ConversationUpdate, "findings" | "retractedFindingIds"> {
    const findings = findingsOf(added, callOf);
    const before = findingsOf(removed, callOf);
    for (const finding of findings) {
      const old = before.find(({ id }) => id === finding.id);
      if (!old) this.#events.push({ event: "found", finding });
      else if (JSON.stringify(old) !== JSON.stringify(finding))
        this.#events.push({ event: "revised", finding });
    }
    const retracted = before.filter((old) => findings.every(({ id }) => id !== old.id));
    for (const finding of retracted) this.#events.push({ event: "retracted", finding });
    return { findings, retractedFindingIds: retracted.map(({ id }) => id) };
  }
}
