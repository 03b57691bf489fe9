import type { Tally } from "../metrics/tally.js";
import type { Settlement } from "../processor/conversation.js";
import { CoverageTally, sourcesIn } from "../processor/coverage.js";
import type { Evidence } from "../processor/model/evidence.js";
import { findingsOf } from "../processor/model/finding.js";
import type { Change } from "../processor/model/revision.js";
import { NO_VERDICTS, SECTIONS, type Verdicts } from "../processor/model/verdict.js";
import { withWords } from "../processor/model/words.js";
import { type SealedRevision, seal, summarise } from "../store/codec/index.js";
import type { Commit, ConversationUpdate, Cursor, OutboxMessage } from "../store/store.js";
import type { Context, FindingEvent } from "./context.js";
import { outboxMessages } from "./outbox/index.js";

type FindingNews = Pick<ConversationUpdate, "findings" | "retractedFindingIds">;

const NO_FINDINGS: FindingNews = { findings: [], retractedFindingIds: [] };

export interface Progress {
  readonly isOpen: boolean;
  readonly wasOpen: boolean;
  /** All its verdicts, if it is over and they are spread across revisions. */
  readonly summed: Verdicts | null;
}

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

  add(conversationId: string, settlement: Settlement | null, progress: Progress): void {
    const { isOpen: open, wasOpen, summed } = progress;
    const revision = settlement && this.#revision(settlement);
    if (!revision && open === wasOpen) return;
    const summary = summed ? summarise(summed) : undefined;
    const { findings, retractedFindingIds } =
      settlement && revision ? this.#count(settlement.posting) : NO_FINDINGS;
    this.#conversations.push({
      conversationId,
      revision,
      open,
      summary,
      findings,
      retractedFindingIds,
    });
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
    const sealed = evidence.length > 0 ? seal(revision) : null;
    this.#conversations.push({ conversationId, revision: sealed, open: false, ...NO_FINDINGS });
  }

  sight(signals: readonly Evidence[], agent: string): void {
    this.#coverage.addSources(sourcesIn(signals, { confirmTools: [] }), agent, this.#atMs);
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

  #count(change: Change): FindingNews {
    this.#tally.add(change);
    this.#coverage.addVerdicts(change.added, change.callOf);
    this.#coverage.addVerdicts(change.removed, change.callOf, -1);
    this.#outbox.push(...outboxMessages(change, this.#context.settings));
    return this.#findings(change);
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

  #findings({ added, removed, callOf }: Change): FindingNews {
    const findings = findingsOf(added, callOf);
    const before = findingsOf(removed, callOf);
    for (const finding of findings) {
      const old = before.find(({ id }) => id === finding.id);
      if (!old) this.#events.push({ event: "found", finding: withWords(finding) });
      else if (JSON.stringify(old) !== JSON.stringify(finding))
        this.#events.push({ event: "revised", finding: withWords(finding) });
    }
    const retracted = before.filter((old) => findings.every(({ id }) => id !== old.id));
    for (const finding of retracted)
      this.#events.push({ event: "retracted", finding: withWords(finding) });
    return { findings, retractedFindingIds: retracted.map(({ id }) => id) };
  }
}
