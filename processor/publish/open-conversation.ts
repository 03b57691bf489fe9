import { type CoverageCount, type SourceSeen, sourcesIn } from "../coverage.js";
import type { Rules } from "../judge-block.js";
import { Call } from "../model/call.js";
import type { Dated, Evidence } from "../model/evidence.js";
import { mapped } from "../model/order.js";
import { testCallCounts } from "../model/test-call.js";
import { isTrustedReport } from "../playback/connections.js";
import { standingOf } from "../playback/standing.js";
import { isBindable } from "../routing.js";
import type { Clock, Grace } from "./grace.js";
import { type Candidates, matchUntraced, type Untraced } from "./matching.js";
import { callsToReadBack, callsWithNoRoom, rangeOf, union } from "./neighbours.js";
import type { Arrival, CallNews } from "./news.js";
import { OpenCall, type PausedOpenCall } from "./open-call.js";
import {
  ALL_TIME,
  LATEST_CALLS,
  type Reading,
  readCalls,
  readHistory,
  type StoredCall,
  type TimeRange,
} from "./stored.js";
import { type PausedUnmatched, Unmatched } from "./unmatched.js";

export interface ConversationNews {
  readonly calls: readonly CallNews[];
  /** Signs of live sources, once there is an agent to credit them to. */
  readonly sources: { readonly agent: string; readonly seen: readonly SourceSeen[] } | null;
  readonly testCalls: readonly CoverageCount[];
  /** How many pieces were dropped because their call is full. */
  readonly dropped: number;
}

/** All that a conversation holds between two judgings, as plain data. Lists pack best. */
export type PausedConversation = [
  calls: PausedOpenCall[],
  unmatched: PausedUnmatched | null,
  closed: StoredCall[] | null,
  listedFromMs: number,
  uncredited: readonly SourceSeen[],
  awaitsCall: boolean,
  heardAtMs: number | undefined,
];

/**
 * The open calls under one conversation id. The id only says which calls a piece with no trace id
 * can belong to: a closed call is read back if such a piece could move to it or from it.
 */
export class OpenConversation {
  /** The call that is being read or judged, and so the one to blame for an error. */
  current: string | null | undefined;
  readonly #id: string;
  readonly #rules: Rules;
  /** Calls that are neither read nor judged. Null is what fits no call. */
  readonly #leftOut: readonly (string | null)[];
  /** What the calls of an instance that failed were waiting for. */
  readonly #graces: ReadonlyMap<string, Grace> | undefined;
  #calls: OpenCall[] = [];
  #unmatched: Unmatched | null = null;
  /** The closed calls that reach `#listedFromMs`, and the latest few. Null until they are listed. */
  #closed: StoredCall[] | null = null;
  #listedFromMs = Infinity;
  #uncredited: readonly SourceSeen[] = [];
  /** Something with no time is unmatched. Its call may be still to come, and so may a rival. */
  #awaitsCall = false;
  /** When anything but a browser's report last came, so that a trickle of those holds nothing back. */
  #heardAtMs: number | undefined;

  constructor(
    id: string,
    rules: Rules,
    leftOut: readonly (string | null)[] = [],
    failed?: OpenConversation,
  ) {
    this.#id = id;
    this.#rules = rules;
    this.#leftOut = leftOut;
    this.#graces =
      failed &&
      new Map([
        ...(failed.#graces ?? []),
        ...failed.#calls.map((open) => [open.traceId, open.grace] as const),
      ]);
  }

  pause(): PausedConversation {
    return [
      mapped(this.#calls, (open) => open.pause()),
      this.#unmatched?.pause() ?? null,
      this.#closed,
      this.#listedFromMs,
      this.#uncredited,
      this.#awaitsCall,
      this.#heardAtMs,
    ];
  }

  /** Has a new instance go on from where another paused. */
  resume(paused: PausedConversation): void {
    const [calls, unmatched, closed, listedFromMs, uncredited, awaitsCall, heardAtMs] = paused;
    this.#calls = mapped(calls, (call) => OpenCall.resume(call, this.#rules));
    this.#unmatched = unmatched && new Unmatched(this.#id).resume(unmatched);
    this.#closed = closed;
    this.#listedFromMs = listedFromMs;
    this.#uncredited = uncredited;
    this.#awaitsCall = awaitsCall;
    this.#heardAtMs = heardAtMs;
  }

  /** Something more is expected, or is being held back. */
  get isOpen(): boolean {
    return (
      this.#calls.length > 0 || Boolean(this.#unmatched?.isOpen) || this.#uncredited.length > 0
    );
  }

  /** The first journal position at whose grace's end a verdict may become ready. */
  get nextPosition(): number {
    return this.#calls.reduce((first, { grace }) => Math.min(first, grace.nextPosition), Infinity);
  }

  /** How many pieces `leaveMemory` would let go of. */
  get size(): number {
    return this.#calls.reduce((size, { blocks }) => size + blocks.size, 0);
  }

  /** Its next judging is likely to need the turns that it has in memory. */
  get isMidTurn(): boolean {
    return this.#calls.some(
      ({ grace, blocks }) => grace.nextPosition < Infinity || blocks.isMidTurn,
    );
  }

  leaveMemory(): void {
    for (const call of this.#calls) call.leaveMemory();
  }

  /**
   * Judges what has arrived, and the stored calls that `again` names. What it returns must be stored
   * before it is called again. After an error it is of no more use.
   */
  *judge(
    arrivals: readonly Arrival[],
    clock: Clock,
    again: readonly (string | null)[] = [],
  ): Reading<ConversationNews> {
    const unpacked = mapped(arrivals, (arrival) => {
      this.current = arrival.traceId;
      return arrival.unpack();
    });
    const untraced: Untraced[] = [];
    const seen = [...this.#uncredited];
    const testCalls: CoverageCount[] = [];
    this.#heardAtMs = Math.min(this.#heardAtMs ?? Infinity, clock.nowMs);
    arrivals.forEach((arrival, at) => {
      const evidence = unpacked[at] as Evidence[];
      if (evidence.some(isTrusted)) this.#heardAtMs = clock.nowMs;
      for (const source of sourcesIn(evidence, this.#rules)) seen.push(source);
      if (arrival.traceId !== null) return;
      for (const piece of evidence) {
        if (isBindable(piece)) untraced.push({ piece, arrival });
        else if (piece.kind === "test-call")
          testCalls.push(...testCallCounts(piece, arrival.arrivedAtMs));
      }
    });
    const traceIds = [...mapped(arrivals, ({ traceId }) => traceId), ...again];
    // What fits no call could be of any time.
    const range = again.includes(null) ? ALL_TIME : rangeOf(unpacked);
    yield* this.#readBack(traceIds, range, untraced, clock);

    for (let at = 0; at < arrivals.length; at++) {
      const arrival = arrivals[at] as Arrival;
      const evidence = unpacked[at] as Evidence[];
      if (arrival.traceId === null) continue;
      this.current = arrival.traceId;
      const open =
        this.#find(arrival.traceId) ??
        this.#add(new OpenCall(new Call(evidence[0] as Dated<Evidence>), this.#rules));
      if (!open.blocks.hasRoomFor(evidence)) yield* open.blocks.makeRoomFor(evidence);
      open.receive(arrival, evidence, clock);
    }
    const hasUntraced =
      untraced.length > 0 ||
      this.#unmatched ||
      this.#calls.some(({ matched }) => matched.length > 0);
    if (hasUntraced) yield* this.#match(untraced, clock);

    const agent =
      this.#voiceCalls.at(-1)?.call.origin.agent ??
      seen.find(({ origin, source }) => origin.agent && source !== "tool")?.origin.agent;
    const isIdle = clock.idleIfQuietSinceMs === Infinity;
    // The latest from each source says as much as all of them.
    this.#uncredited =
      agent || isIdle ? [] : [...new Map(seen.map((one) => [one.source, one])).values()];
    const dropped = this.#calls.reduce(
      (sum, open) => sum + open.takeDropped(),
      this.#unmatched?.takeDropped() ?? 0,
    );
    return {
      calls: yield* this.#publish(clock, isIdle),
      sources: agent ? { agent, seen } : null,
      testCalls,
      dropped,
    };
  }

  /** A trace that has only work is stored, in case its voice spans follow, and is no call till then. */
  get #voiceCalls(): OpenCall[] {
    return this.#calls.filter(({ call }) => call.hasVoiceSpans);
  }

  #find(traceId: string | null): OpenCall | undefined {
    return this.#calls.find((open) => open.traceId === traceId);
  }

  #add(open: OpenCall): OpenCall {
    open.grace = this.#graces?.get(open.traceId) ?? open.grace;
    // A list that has grown old would have the garbage collector keep all that it is given.
    this.#calls = [...this.#calls, open];
    return open;
  }

  /** Takes up the stored calls that new evidence, of this range of time, can concern. */
  *#readBack(
    traceIds: readonly (string | null)[],
    range: TimeRange,
    untraced: readonly Untraced[],
    clock: Clock,
  ): Reading<void> {
    this.current = undefined;
    const unknown = [...new Set(traceIds)].filter(
      (id): id is string => id !== null && !this.#find(id),
    );
    if (!this.#closed || unknown.length > 0 || range.fromMs < this.#listedFromMs) {
      this.#listedFromMs = Math.min(this.#listedFromMs, range.fromMs);
      const stored = yield* readCalls({
        conversationId: this.#id,
        traceIds: unknown,
        fromMs: this.#listedFromMs,
      });
      this.#closed = stored.filter(({ traceId }) => !this.#find(traceId));
      // The latest few are always listed, so with fewer than that there are no others.
      if (stored.length < LATEST_CALLS) this.#listedFromMs = -Infinity;
    }
    if (this.#closed.length === 0) return;

    const wanted = callsToReadBack(
      this.#closed.filter(({ traceId }) => traceId !== null && !this.#leftOut.includes(traceId)),
      { traceIds: unknown, range, untraced },
      this.#calls,
    );
    this.#closed = this.#closed.filter((stored) => !wanted.has(stored));
    for (const { traceId, ...outline } of wanted) {
      this.current = traceId;
      const steps = yield* readHistory({ conversationId: this.#id, traceId, ...ALL_TIME });
      const open = OpenCall.restore(steps, outline, this.#rules);
      if (open) this.#add(open).lastArrivedAtMs = outline.isOpen ? clock.nowMs : -Infinity;
    }

    const unmatched = this.#closed.find(({ traceId }) => traceId === null);
    if (!unmatched || this.#leftOut.includes(null)) return;
    this.current = null;
    const { fromMs } = this.#calls.reduce((all, { call }) => union(all, call.range), range);
    this.#unmatched ??= new Unmatched(this.#id);
    yield* this.#unmatched.restore(unmatched, fromMs);
  }

  *#match(untraced: readonly Untraced[], clock: Clock): Reading<void> {
    const candidates: Candidates = {
      calls: this.#voiceCalls,
      hasOtherCalls: this.#closed?.some(({ traceId }) => traceId !== null) ?? false,
      unmatched: this.#unmatched?.pieces ?? [],
      turnTo: (traceId) => {
        this.current = traceId;
      },
    };
    const { left, found } = yield* matchUntraced(untraced, candidates, clock);
    this.current = null;
    for (const piece of left) {
      this.#unmatched ??= new Unmatched(this.#id);
      if (this.#unmatched.add(piece) && piece.atMs === null) this.#awaitsCall = true;
    }
    if (found.size > 0) this.#unmatched?.remove(found);
  }

  *#publish(clock: Clock, isIdle: boolean): Reading<CallNews[]> {
    const calls = this.#calls;
    this.#awaitsCall &&= !isIdle && this.#unmatched?.pieces[0]?.atMs === null;
    const news: CallNews[] = [];
    const crowdedOut = callsWithNoRoom(calls);
    for (const open of calls) {
      this.current = open.traceId;
      const publishing = crowdedOut?.has(open)
        ? open.publish({ ...clock, idleIfQuietSinceMs: Infinity }, true)
        : open.publish(clock, !this.#awaitsCall);
      news.push(yield* publishing);
    }
    if (this.#unmatched) {
      this.current = null;
      const { callRanges } = this.#unmatched;
      for (const { traceId, range } of this.#closed ?? [])
        if (traceId) callRanges.set(traceId, range);
      for (const { traceId, call } of this.#voiceCalls) callRanges.set(traceId, call.range);
      const hasTrusted = [this.#unmatched.pieces, ...calls.map(({ matched }) => matched)].some(
        (pieces) => pieces.some(isTrustedReport),
      );
      const isQuiet = (this.#heardAtMs ?? Infinity) <= clock.idleIfQuietSinceMs;
      const isPassed = (atMs: number): boolean =>
        calls.some((open) => (atMs === 0 ? open.hasEnded : atMs < open.grace.horizonMs));
      const isReady = (atMs: number): boolean => !clock.hasMoreDue && (isQuiet || isPassed(atMs));
      news.push(this.#unmatched.publish(hasTrusted, isReady, this.#awaitsCall));
    }
    if (calls.some(({ isOpen }) => !isOpen)) {
      this.#calls = calls.filter(({ isOpen }) => isOpen);
      this.#closed = null;
      this.#listedFromMs = Infinity;
    }
    return news;
  }
}

function isTrusted(piece: Evidence): boolean {
  return standingOf(piece) === "trusted";
}
