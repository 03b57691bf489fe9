import { setImmediate as nextTurn } from "node:timers/promises";
import { METRICS } from "../metrics/catalogue.js";
import {
  type Cursor,
  type JournalEntry,
  type PartitionReader,
  StaleCursorError,
} from "../store/store.js";
import type { Context } from "./context.js";
import { type Arrival, GraceQueue } from "./grace-queue.js";
import { isDue, OpenConversations, type Slot } from "./open-conversations.js";
import { rest } from "./rest.js";
import { Round } from "./round.js";

const TICK_MS = 250;
const RETRY_MS = 1000;

/** A round lets this much more ripen first, so that evidence which came together is judged together. */
const GATHER_MS = 250;

/** A larger round shares its commit among more calls. Acknowledgements wait for all of a commit. */
const MAX_CONVERSATIONS_PER_ROUND = 2000;
const MAX_EVIDENCE_PER_ROUND = 60_000;
/** Within a round, acknowledgements get their turn after this many conversations. */
const CONVERSATIONS_PER_SLICE = 32;
/** The same, of long ones that have to be read back. */
const READ_BACK_PER_SLICE = 4;

/** Further behind than this, the journal keeps the backlog so that memory does not have to. */
const MAX_LAG_MS = 2000;

interface Waiting extends Arrival {
  readonly position: number;
  /** How much evidence it brought. */
  readonly size: number;
  readonly slots: readonly Slot[];
}

/** Judges one partition of the journal: waits out the grace, judges, commits, then publishes. */
export class PartitionJudge implements PartitionReader {
  readonly #context: Context;
  readonly #reopen: () => void;
  readonly #queue: GraceQueue<Waiting>;
  readonly #conversations: OpenConversations;
  readonly #closing = new AbortController();
  readonly #ready: Promise<void>;
  readonly #ticking: Promise<void>;
  #cursor: Cursor;
  #work: Promise<void>;
  /** While a round is under way, how many conversations were open when it began. */
  #openBeforeRound = 0;

  constructor(context: Context, cursor: Cursor, reopen: () => void) {
    this.#context = context;
    this.#cursor = cursor;
    this.#reopen = reopen;
    this.#queue = new GraceQueue(context.settings.graceMs, context.now);
    this.#conversations = new OpenConversations(context);
    this.#ready = this.#persist(() => this.#resume());
    this.#work = this.#ready;
    this.#ticking = this.#tick();
  }

  get lagMs(): number {
    return this.#queue.lagMs;
  }

  /** Those that a round has closed still count until it commits, so zero means that all is stored. */
  get openConversations(): number {
    return Math.max(this.#conversations.size, this.#openBeforeRound);
  }

  async take(entries: readonly JournalEntry[], atHead: boolean): Promise<void> {
    await this.#ready;
    for (const entry of entries) {
      const { position, arrivedAtMs, size } = entry;
      const slots = this.#conversations.receive(entry);
      this.#queue.push({ position, arrivedAtMs, size, slots });
    }
    this.#queue.setAtHead(atHead);
    if (this.#queue.lagMs <= MAX_LAG_MS) return;
    // While the journal is kept waiting, the clock says nothing about what is still unread.
    this.#queue.setAtHead(false);
    await this.#judgeRipe(GATHER_MS);
    this.#queue.setAtHead(atHead, true);
  }

  /** Judges all that is due. With `ignoreGrace`, that is all that has been taken. */
  settle(ignoreGrace = false): Promise<void> {
    return this.#judgeRipe(ignoreGrace ? -Infinity : 0);
  }

  /** What is still within its grace stays in the journal, for whoever reads it next. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([this.#ticking, this.#work]);
  }

  async #resume(): Promise<void> {
    const { store, metrics } = this.#context;
    metrics.resume(await store.totals(this.#cursor.partition));
    this.#conversations.adopt(await store.openConversations(this.#cursor.partition));
  }

  async #tick(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      await rest(TICK_MS, signal);
      await this.#judgeRipe(GATHER_MS);
    }
  }

  #judgeRipe(agoMs: number): Promise<void> {
    this.#work = this.#work.then(async () => {
      while (!this.#closing.signal.aborted && (await this.#judgeRound(agoMs))) await nextTurn();
    });
    return this.#work;
  }

  /** Judges the conversations whose grace ended `agoMs` ago. True if it had to leave some. */
  async #judgeRound(agoMs: number): Promise<boolean> {
    const due = this.#queue.ripe(agoMs);
    let { position } = this.#cursor;
    const ripeThrough = this.#queue.ripe(Math.min(agoMs, 0)).at(-1)?.position ?? position;
    const slots = new Set<Slot>();
    let taken = 0;
    let size = 0;
    for (const entry of due) {
      if (slots.size >= MAX_CONVERSATIONS_PER_ROUND || size >= MAX_EVIDENCE_PER_ROUND) break;
      position = entry.position;
      taken += 1;
      size += entry.size;
      for (const slot of entry.slots) if (isDue(slot, position)) slots.add(slot);
    }
    const room = MAX_CONVERSATIONS_PER_ROUND - slots.size;
    const idle = new Set(this.#conversations.idle(this.#queue.clockMs, position, room));
    if (taken === 0 && idle.size === 0) return false;

    const round = new Round(this.#context);
    this.#openBeforeRound = this.#conversations.size;
    const waiting = [...new Set([...slots, ...idle])];
    const toReadBack: Slot[] = [];
    while (waiting.length + toReadBack.length > 0) {
      const isReadBack = waiting.length === 0;
      const slice = isReadBack
        ? toReadBack.splice(0, READ_BACK_PER_SLICE)
        : waiting.splice(0, CONVERSATIONS_PER_SLICE);
      await this.#persist(() => this.#conversations.load(slice));
      if (this.#closing.signal.aborted) return false;
      for (const slot of slice) {
        // It may have had news since the round began.
        const isIdle = idle.has(slot) && slot.lastPosition <= position;
        if (!this.#conversations.settle(slot, ripeThrough, isIdle, round)) toReadBack.push(slot);
      }
      // When judging is behind it goes first, which slows the senders to a pace that it can keep.
      // Reading back never goes first: when many long calls end together, it takes seconds a round.
      if (isReadBack || this.#queue.lagMs <= MAX_LAG_MS) await nextTurn();
    }
    const commit = round.commit(this.#cursor, position);
    await this.#persist(async () => {
      this.#cursor = await this.#context.store.commit(commit);
      this.#queue.drop(taken);
      this.#openBeforeRound = 0;
      round.publish(this.#cursor.partition);
    });
    return taken < due.length || idle.size >= room;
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
