import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { type JudgeOptions, rulesOf } from "../../../processor/judge.js";
import { type Evidence, ownTraceId } from "../../../processor/model/evidence.js";
import { groupBy } from "../../../processor/model/order.js";
import { currentVerdicts } from "../../../processor/model/revision.js";
import { wordVerdicts } from "../../../processor/model/words.js";
import type { Arrival } from "../../../processor/publish/news.js";
import {
  type ConversationNews,
  OpenConversation,
} from "../../../processor/publish/open-conversation.js";
import {
  type CallOutline,
  type HistoryQuery,
  LATEST_CALLS,
  type Read,
  type Step,
  type TimeRange,
} from "../../../processor/publish/stored.js";
import { summariesOf } from "../../../processor/summary.js";
import { pack, unpack } from "../../../store/packed.js";

/** What a store would keep of some news. */
const stored = ({ calls, ...rest }: ConversationNews) => ({
  ...rest,
  calls: calls.map(
    ({ publication: { added, removed, withdrawn }, revision, standing, ...call }) => ({
      ...call,
      summaries: standing && summariesOf(standing),
      added,
      removed,
      withdrawn,
      revision: revision && { ...revision, arrivals: revision.arrivals.length },
    }),
  ),
});

/**
 * An open conversation, with what a store would keep for it. Beside it runs another, which is packed
 * into bytes after every step, and has to tell the same.
 */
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
  #paused: Buffer | null = null;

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
    const arrivals = this.#arrivals.splice(0);
    const run = (conversation: OpenConversation, isCounted: boolean) => {
      const task = conversation.judge(arrivals, clock);
      let step = task.next([]);
      while (!step.done) step = task.next(this.#answer(step.value, isCounted));
      return step.value;
    };
    const news = run(this.conversation, true);
    const twin = this.#resumed();
    const [told, toldByTwin] = [news, run(twin, false)].map(stored);
    if (!isDeepStrictEqual(toldByTwin, told)) expect(toldByTwin).toEqual(told);
    expect([twin.isOpen, twin.nextPosition]).toEqual([
      this.conversation.isOpen,
      this.conversation.nextPosition,
    ]);
    this.#paused = pack(twin.pause());

    this.dropped += news.dropped;
    for (const { traceId, revision, publication, outline } of news.calls) {
      if (outline) this.outlines.set(traceId, outline);
      if (!revision) continue;
      const { arrivals, evidence, moved, fromMs, toMs } = revision;
      const { added: verdicts, withdrawn } = publication;
      const all = [...arrivals.flatMap((arrival) => arrival.unpack()), ...evidence];
      this.steps.push({ traceId, fromMs, toMs, evidence: all, moved, verdicts, withdrawn });
    }
    for (const { traceId, standing } of news.calls) {
      if (!standing) continue;
      const own = this.steps.filter((one) => one.traceId === traceId);
      expect(summariesOf(standing)).toEqual(summariesOf(currentVerdicts(own)));
    }
    return news.calls.find(({ revision }) => revision)?.publication;
  }

  leaveMemory() {
    const twin = this.#resumed();
    for (const conversation of [this.conversation, twin]) conversation.leaveMemory();
    this.#paused = pack(twin.pause());
  }

  restart() {
    this.#paused = null;
    this.conversation = new OpenConversation("c1", rulesOf(this.options));
    return this;
  }

  get verdicts() {
    return wordVerdicts(currentVerdicts(this.steps));
  }

  #resumed() {
    const twin = new OpenConversation("c1", rulesOf(this.options));
    if (this.#paused) twin.resume(unpack(this.#paused));
    return twin;
  }

  #answer(read: Read, isCounted: boolean) {
    if ("calls" in read) {
      const { traceIds, fromMs } = read.calls;
      return [...this.outlines]
        .map(([traceId, outline]) => ({ traceId, storedAtMs: this.nowMs, ...outline }))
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
      if (isCounted) this.summaryReads += 1;
      return steps.map((step) => ({ ...step, evidence: [] }));
    }
    if (isCounted)
      this.reads.push({
        ...read.history,
        pieces: steps.flatMap(({ evidence }) => evidence).length,
      });
    return steps;
  }
}
