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

const TICK_MS = 100;
const RETRY_MS = 1000;

/** A larger round shares its commit among more calls, and splits fewer of them over two. */
const MAX_EVIDENCE_PER_ROUND = 8000;
/** Acknowledgements get their turn after this many conversations. */
const CONVERSATIONS_PER_SLICE = 16;
/** They wait for all of a commit, though, so that has a limit too. */
const MAX_CONVERSATIONS_PER_ROUND = 400;

/** Further behind than this, the journal keeps the backlog so that memory does not have to. */
const MAX_LAG_MS = 1000;

interface Waiting extends Arrival {
  readonly position: number;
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

  get openConversations(): number {
    return this.#conversations.size;
  }

  async take(entries: readonly JournalEntry[], atHead: boolean): Promise<void> {
    await this.#ready;
    for (const entry of entries) {
      const { position, arrivedAtMs, evidence } = entry;
      const slots = this.#conversations.receive(entry);
      this.#queue.push({ position, arrivedAtMs, size: evidence.length, slots });
    }
    this.#queue.setAtHead(atHead);
    if (this.#queue.lagMs <= MAX_LAG_MS) return;
    // While the journal is kept waiting, the clock says nothing about what is still unread.
    this.#queue.setAtHead(false);
    await this.settle();
    this.#queue.setAtHead(atHead, true);
  }

  /** Judges all that is due. With `ignoreGrace`, that is all that has been taken. */
  settle(ignoreGrace = false): Promise<void> {
    this.#work = this.#work.then(async () => {
      while (!this.#closing.signal.aborted && (await this.#judgeRound(ignoreGrace)))
        await nextTurn();
    });
    return this.#work;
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
      await this.settle();
    }
  }

  /** False if nothing was due. */
  async #judgeRound(ignoreGrace: boolean): Promise<boolean> {
    const ripe = this.#queue.due(MAX_EVIDENCE_PER_ROUND, ignoreGrace);
    const { clockMs } = this.#queue;
    const idle =
      ripe.length > 0 ? [] : this.#conversations.idle(clockMs, MAX_CONVERSATIONS_PER_ROUND);
    if (ripe.length === 0 && idle.length === 0) return false;
    const slots = new Set(idle);
    let { position } = this.#cursor;
    let taken = 0;
    for (const entry of ripe) {
      if (slots.size >= MAX_CONVERSATIONS_PER_ROUND) break;
      position = entry.position;
      taken += 1;
      for (const slot of entry.slots) if (isDue(slot, position)) slots.add(slot);
    }

    const round = new Round(this.#context);
    const waiting = [...slots];
    while (waiting.length > 0) {
      const slice = waiting.splice(0, CONVERSATIONS_PER_SLICE);
      await this.#persist(() => this.#conversations.load(slice));
      if (this.#closing.signal.aborted) return false;
      for (const slot of slice) {
        const isIdle = idle.length > 0 && slot.lastPosition <= position;
        this.#conversations.settle(slot, position, isIdle, round);
      }
      // When judging is behind it goes first, which slows the senders to a pace that it can keep.
      if (this.#queue.lagMs <= MAX_LAG_MS) await nextTurn();
    }
    const commit = round.commit(this.#cursor, position);
    await this.#persist(async () => {
      this.#cursor = await this.#context.store.commit(commit);
      this.#queue.drop(taken);
      round.publish(this.#cursor.partition);
    });
    return true;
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
