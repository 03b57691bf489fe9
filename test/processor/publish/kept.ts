import { expect } from "vitest";
import { type JudgeOptions, rulesOf } from "../../../processor/judge.js";
import { type Evidence, ownTraceId } from "../../../processor/model/evidence.js";
import { groupBy } from "../../../processor/model/order.js";
import { currentVerdicts } from "../../../processor/model/revision.js";
import { wordVerdicts } from "../../../processor/model/words.js";
import type { Arrival } from "../../../processor/publish/news.js";
import { OpenConversation } from "../../../processor/publish/open-conversation.js";
import {
  type CallOutline,
  type HistoryQuery,
  LATEST_CALLS,
  type Read,
  type Step,
  type TimeRange,
} from "../../../processor/publish/stored.js";
import { summariesOf } from "../../../processor/summary.js";

/** An open conversation, with what a store would keep for it. */
export class Kept {
  readonly steps: (Step & TimeRange & { traceId: string | null })[] = [];
  readonly outlines = new Map<string | null, CallOutline>();
  /** Each read of a call's history, with the pieces that it gave. */
  readonly reads: (HistoryQuery & { pieces: number })[] = [];
  /** How often all of a call's verdicts were read, without its evidence. */
  summaryReads = 0;
  conversation: OpenConversation;
  dropped = 0;
  nowMs = 0;
  /** A call that has been quiet since then is idle. */
  quietSinceMs = -Infinity;
  isBehind = false;
  #arrivals: Arrival[] = [];

  constructor(readonly options: JudgeOptions = {}) {
    this.conversation = new OpenConversation("c1", rulesOf(options));
  }

  add(evidence: readonly Evidence[], position: number) {
    for (const [traceId, pieces] of groupBy(evidence, ownTraceId)) {
      this.#arrivals.push({
        traceId,
        position,
        arrivedAtMs: this.nowMs,
        unpack: () => [...pieces],
      });
    }
    return this;
  }

  /** Returns what was told of the first call that had news. */
  judge(graceEndedThrough: number, isIdle = false) {
    const clock = {
      graceEndedThrough,
      idleIfQuietSinceMs: isIdle ? Infinity : this.quietSinceMs,
      nowMs: this.nowMs,
      isBehind: this.isBehind,
    };
    const task = this.conversation.judge(this.#arrivals.splice(0), clock);
    let step = task.next([]);
    while (!step.done) step = task.next(this.#answer(step.value));
    this.dropped += step.value.dropped;
    for (const { traceId, revision, publication, outline } of step.value.calls) {
      if (outline) this.outlines.set(traceId, outline);
      if (!revision) continue;
      const { arrivals, evidence, moved, fromMs, toMs } = revision;
      const { added: verdicts, withdrawn } = publication;
      const all = [...arrivals.flatMap((arrival) => arrival.unpack()), ...evidence];
      this.steps.push({ traceId, fromMs, toMs, evidence: all, moved, verdicts, withdrawn });
    }
    for (const { traceId, summary } of step.value.calls) {
      if (!summary) continue;
      const own = this.steps.filter((one) => one.traceId === traceId);
      expect([summary]).toEqual(summariesOf(currentVerdicts(own)));
    }
    return step.value.calls.find(({ revision }) => revision)?.publication;
  }

  restart() {
    this.conversation = new OpenConversation("c1", rulesOf(this.options));
    return this;
  }

  get verdicts() {
    return wordVerdicts(currentVerdicts(this.steps));
  }

  #answer(read: Read) {
    if ("calls" in read) {
      const { traceIds, fromMs } = read.calls;
      return [...this.outlines]
        .map(([traceId, outline]) => ({ traceId, ...outline }))
        .sort((left, right) => right.range.toMs - left.range.toMs || 0)
        .filter(
          ({ traceId, isOpen, range }, rank) =>
            !traceId ||
            traceIds.includes(traceId) ||
            isOpen ||
            range.toMs >= fromMs ||
            rank < LATEST_CALLS,
        );
    }
    const { traceId, fromMs, toMs } = read.history;
    const steps = this.steps.filter(
      (one) => one.traceId === traceId && one.toMs >= fromMs && one.fromMs <= toMs,
    );
    if (read.history.isForVerdicts) {
      this.summaryReads += 1;
      return steps.map((step) => ({ ...step, evidence: [] }));
    }
    this.reads.push({ ...read.history, pieces: steps.flatMap(({ evidence }) => evidence).length });
    return steps;
  }
}
