import { setImmediate as nextTurn } from "node:timers/promises";
import { METRICS } from "../metrics/catalogue.js";
import { mapped } from "../processor/model/order.js";
import {
  type Cursor,
  type JournalEntry,
  type PartitionReader,
  StaleCursorError,
} from "../store/store.js";
import type { Context } from "./context.js";
import type { Conversation } from "./conversation.js";
import { type Arrival, GraceQueue, longGraceMs } from "./grace-queue.js";
import { IDLE_MS, OpenConversations } from "./open-conversations.js";
import { type Reader, runTogether } from "./reading.js";
import { letRequestsThrough, rest } from "./rest.js";
import { Round } from "./round.js";

const TICK_MS = 250;
const RETRY_MS = 1000;

/** A round waits this much beyond the grace, so that evidence which came together is judged together. */
const GATHER_MS = 250;

const MAX_EVIDENCE_PER_ROUND = 60_000;
/** Within a round, acknowledgements get their turn after this many conversations. */
const CONVERSATIONS_PER_SLICE = 32;

/** From here on, catching up matters more than what can be left out. */
const BEHIND_MS = 1000;
/** Further behind than this, the journal keeps the backlog so that memory does not have to. */
const MAX_LAG_MS = 2000;
/** So it does with this many conversations' arrivals within their grace. */
export const MAX_WAITING = 200_000;

interface Waiting extends Arrival {
  /** Its place among the entries read. The journal's own positions can repeat. */
  readonly number: number;
  readonly position: number;
  /** How much evidence it brought. */
  readonly size: number;
  readonly conversations: readonly Conversation[];
}

/** Judges one partition of the journal: waits out the grace, judges, commits, then publishes. */
export class PartitionJudge implements PartitionReader {
  readonly #context: Context;
  readonly #reopen: () => void;
  readonly #queue: GraceQueue<Waiting>;
  readonly #conversations = new OpenConversations();
  readonly #openedAtMs: number;
  readonly #closing = new AbortController();
  readonly #ready: Promise<void>;
  readonly #ticking: Promise<void>;
  #cursor: Cursor;
  #work: Promise<void>;
  /** While a round is under way, how many conversations were open when it began. */
  #openBeforeRound = 0;
  #entriesRead = 0;
  /** These two count the entries whose grace has been seen to end, and those wholly in the store. */
  #entriesDue = 0;
  #entriesStored = 0;
  #waitingCount = 0;
  /** Those that had more due than one round takes of a conversation. */
  #unfinished: readonly Conversation[] = [];

  constructor(context: Context, cursor: Cursor, reopen: () => void) {
    this.#context = context;
    this.#cursor = cursor;
    this.#reopen = reopen;
    this.#queue = new GraceQueue(context.settings.graceMs, context.now);
    this.#openedAtMs = context.now();
    this.#ready = this.#persist(() => this.#resume());
    this.#work = this.#ready;
    this.#ticking = this.#tick();
  }

  get lagMs(): number {
    return this.#queue.lagMsOf(this.#entriesDue - this.#entriesStored);
  }

  /** Those that a round has closed still count until it commits, so zero means that all is stored. */
  get openConversations(): number {
    return Math.max(this.#conversations.size, this.#openBeforeRound);
  }

  async take(entries: readonly JournalEntry[], atHead: boolean): Promise<void> {
    await this.#ready;
    for (const { position, arrivedAtMs, evidence } of entries) {
      const number = ++this.#entriesRead;
      // Nothing could arrive while the partition had no reader, so that time was not quiet.
      const heardAtMs = Math.min(Math.max(arrivedAtMs, this.#openedAtMs), this.#context.now());
      const conversations = mapped(evidence, (packed) =>
        this.#conversations.touch(packed.conversationId, number, heardAtMs, packed),
      );
      const size = evidence.reduce((sum, packed) => sum + packed.size, 0);
      const awaitsSpans = evidence.some((packed) => packed.hasSeparateYes);
      this.#queue.push({ number, position, arrivedAtMs, size, awaitsSpans, conversations });
      this.#waitingCount += conversations.length;
    }
    while (this.#waitingCount > MAX_WAITING && !this.#closing.signal.aborted)
      await this.#makeRoom();
    this.#queue.setAtHead(atHead);
    if (this.lagMs <= MAX_LAG_MS) return;
    // While the journal is kept waiting, the clock says nothing about what is still unread.
    this.#queue.setAtHead(false);
    await this.#judgeDue(GATHER_MS);
    this.#queue.setAtHead(atHead, true);
  }

  /** Judges all that is due. With `ignoreGrace`, that is all that has been taken. */
  settle(ignoreGrace = false): Promise<void> {
    return this.#judgeAll(ignoreGrace ? -Infinity : 0);
  }

  /** What is still within its grace stays in the journal, for whoever reads it next. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#ticking, this.#work]);
  }

  async #resume(): Promise<void> {
    const { store, metrics } = this.#context;
    metrics.resume(await store.totals(this.#cursor.partition));
    for (const id of await store.openConversations(this.#cursor.partition)) {
      this.#conversations.touch(id, 0, this.#openedAtMs);
    }
  }

  async #tick(): Promise<void> {
    const { signal } = this.#closing;
    for (let tick = rest(TICK_MS, signal); !signal.aborted; ) {
      await tick;
      tick = rest(TICK_MS, signal);
      await this.#judgeAll(GATHER_MS);
    }
  }

  /** The journal's reader does not wait for this, or one large conversation would hold up all others. */
  async #judgeAll(agoMs: number): Promise<void> {
    await this.#judgeDue(agoMs);
    while (this.#unfinished.length > 0 && !this.#closing.signal.aborted) {
      await letRequestsThrough();
      await this.#judgeDue(agoMs);
    }
  }

  /** Nothing more is read meanwhile, so the clock has to end a grace, but only for the oldest few. */
  #makeRoom(): Promise<void> {
    this.#queue.setAtHead(false);
    this.#work = this.#work.then(async () => {
      this.#queue.setAtHead(true);
      const taken = await this.#judgeRound(0);
      this.#queue.setAtHead(false);
      await (taken === "none" ? rest(TICK_MS, this.#closing.signal) : nextTurn());
    });
    return this.#work;
  }

  #judgeDue(agoMs: number): Promise<void> {
    this.#work = this.#work.then(async () => {
      // What falls due during a round waits for the next tick, as a small commit costs nearly as much.
      while (!this.#closing.signal.aborted && (await this.#judgeRound(agoMs)) === "part")
        await letRequestsThrough();
    });
    return this.#work;
  }

  /** Judges the conversations whose grace ended `agoMs` ago, and says how many of them it took. */
  async #judgeRound(agoMs: number): Promise<"none" | "part" | "all"> {
    const { settings, now } = this.#context;
    const due = this.#queue.pastGrace(agoMs);
    const conversations = new Set(this.#unfinished);
    const isBehind = this.lagMs > BEHIND_MS;
    const most = conversationsPerRound(this.lagMs);
    let size = 0;
    const isFull = () => conversations.size >= most || size >= MAX_EVIDENCE_PER_ROUND;
    const overdue = this.#queue.pastGrace(agoMs + longGraceMs(settings.graceMs));
    for (const { number, conversations: own } of overdue) {
      if (number > this.#entriesDue || isFull()) break;
      for (const one of own) if (one.isUnstored(number)) conversations.add(one);
    }
    let through = this.#entriesDue;
    for (const entry of due.slice(through - this.#entriesStored)) {
      if (isFull()) break;
      through = entry.number;
      size += entry.size;
      for (const one of entry.conversations) if (one.isDue(through)) conversations.add(one);
    }
    this.#conversations.followClockBack(now());
    const quietSinceMs = this.#queue.clockMs - IDLE_MS - settings.graceMs;
    const room = Math.max(0, most - conversations.size);
    const idle = new Set(this.#conversations.idle(quietSinceMs, through, room));
    if (through === this.#entriesDue && conversations.size + idle.size === 0) return "none";

    const round = new Round(this.#context);
    const graceEndedThrough =
      this.#entriesStored + this.#queue.pastGrace(Math.min(agoMs, 0)).length;
    const clock = { graceEndedThrough, idleIfQuietSinceMs: quietSinceMs, nowMs: now(), isBehind };
    const idleClock = { ...clock, idleIfQuietSinceMs: Infinity };
    this.#openBeforeRound = this.#conversations.size;
    const waiting = [...new Set([...conversations, ...idle])];
    while (waiting.length > 0) {
      const tasks = mapped(waiting.splice(0, CONVERSATIONS_PER_SLICE), (one) =>
        // It may have had news since the round began.
        this.#conversations.judge(
          one,
          round,
          idle.has(one) && one.lastPosition <= through ? idleClock : clock,
        ),
      );
      await runTogether(tasks, this.#reader).catch((error: unknown) => {
        if (!this.#closing.signal.aborted) throw error;
      });
      if (this.#closing.signal.aborted) return "none";
      // When judging is behind it goes first, which slows the senders to a pace that it can keep.
      if (this.lagMs <= MAX_LAG_MS) await letRequestsThrough();
    }
    await this.#commit(round, due, through);
    this.#unfinished = [...conversations].filter((one) => one.hasMoreDue);
    return isFull() || idle.size === room ? "part" : "all";
  }

  /** The journal lets go of the entries up to `through`, as far as all their evidence is stored. */
  async #commit(round: Round, due: readonly Waiting[], through: number): Promise<void> {
    const count = due.findIndex(
      ({ number, conversations }) =>
        number > through || conversations.some((one) => one.isUnstored(number)),
    );
    const stored = due.slice(0, count < 0 ? undefined : count);
    await this.#persist(async () => {
      this.#cursor = await round.commit(this.#cursor, (stored.at(-1) ?? this.#cursor).position);
      this.#queue.drop(stored.length);
      for (const { number, conversations } of due) {
        if (number > this.#entriesDue && number <= through)
          this.#waitingCount -= conversations.length;
      }
      this.#entriesDue = through;
      this.#entriesStored += stored.length;
      this.#openBeforeRound = 0;
    });
  }

  /** A store that is down is waited for. That is no fault of the call which was being read. */
  readonly #reader: Reader = {
    calls: (queries) => this.#read(() => this.#context.store.calls(queries)),
    history: (queries) => this.#read(() => this.#context.store.history(queries)),
  };

  async #read<Result>(read: () => Promise<Result>): Promise<Result> {
    let result: Result | undefined;
    await this.#persist(async () => {
      result = await read();
    });
    this.#closing.signal.throwIfAborted();
    return result as Result;
  }

  /** Tries until the store takes it, or this reader is closed. Meanwhile the journal holds on. */
  async #persist(step: () => Promise<void>): Promise<void> {
    const { log, metrics } = this.#context;
    const { partition } = this.#cursor;
    for (let failures = 0; !this.#closing.signal.aborted; failures++) {
      try {
        await step();
        if (failures > 0) log.info({ partition }, "the store is working again");
        return;
      } catch (error) {
        if (error instanceof StaleCursorError) {
          log.warn({ partition }, "the partition has moved on; reading it again from the store");
          this.#closing.abort();
          this.#reopen();
          return;
        }
        metrics.add(METRICS.commitFailures, {});
        if (failures === 0)
          log.error({ partition, error: String(error) }, "the store failed; retrying");
        await rest(RETRY_MS, this.#closing.signal);
      }
    }
  }
}

/**
 * A larger round shares its commit among more calls, but acknowledgements wait for all of a commit.
 * So rounds grow only as judging falls behind.
 */
function conversationsPerRound(lagMs: number): number {
  if (lagMs > MAX_LAG_MS) return 1000;
  return lagMs > BEHIND_MS ? 500 : 250;
}
