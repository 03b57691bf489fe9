import { METRICS } from "../metrics/catalogue.js";
import { Conversation, type Young } from "../processor/conversation.js";
import {
  type Evidence,
  type Heartbeat,
  hasSource,
  type Origin,
  type Question,
  type Reply,
} from "../processor/evidence.js";
import { byConversation } from "../processor/judge.js";
import type { JournalEntry } from "../store/store.js";
import type { Context } from "./context.js";
import { shareOrigins } from "./origins.js";
import type { Round } from "./round.js";

/**
 * How long a conversation must be quiet before nothing more is expected of it. A live call is never
 * quiet for this long, since an agent's silence timeout starts a turn.
 */
export const IDLE_MS = 300_000;

/**
 * Past this many, a short conversation is read back from the store each time that it has news. A
 * long one stays, or each of its turns would cost more than the last.
 */
export const MAX_CONVERSATIONS_IN_MEMORY = 12_000;
const LONG_CONVERSATION_PIECES = 100;

/** A conversation that has had evidence lately. */
export interface Slot {
  readonly id: string;
  /** Null until it is first judged, and when memory is short. */
  state: Conversation | null;
  young: readonly Young[];
  /** What has arrived since it was last judged. */
  inbox: { readonly position: number; readonly evidence: readonly Evidence[] }[];
  /** Signals that show a source to be live, waiting for a span to name their agent. */
  unattributed: (Question | Reply | Heartbeat)[];
  readonly origins: Origin[];
  lastPosition: number;
  lastArrivedAtMs: number;
  isOpenInStore: boolean;
}

/**
 * Judging takes in all that has arrived, young evidence too. So when that evidence's own grace ends
 * there is often nothing left to do, unless it was a turn or the last that the conversation sent.
 */
export function isDue({ young, inbox, lastPosition }: Slot, ripeThrough: number): boolean {
  const hasRipeEvidence = (inbox[0]?.position ?? lastPosition) <= ripeThrough;
  return hasRipeEvidence || young.some(({ arrival }) => arrival <= ripeThrough);
}

function isReply({ kind }: Evidence): boolean {
  return kind === "reply";
}

/** The conversations of one partition that are in progress, least recently active first. */
export class OpenConversations {
  readonly #slots = new Map<string, Slot>();
  /** Those that stay in memory between rounds. */
  readonly #resident = new Set<Slot>();
  readonly #context: Context;
  readonly #openedAtMs: number;

  constructor(context: Context) {
    this.#context = context;
    this.#openedAtMs = context.now();
  }

  get size(): number {
    return this.#slots.size;
  }

  /** Takes over what the partition's last owner left open. Call it before `receive`. */
  adopt(conversationIds: readonly string[]): void {
    for (const id of conversationIds) this.#touch(id, -1, this.#openedAtMs).isOpenInStore = true;
  }

  /** Returns the conversations that the entry has evidence for. */
  receive({ position, arrivedAtMs, evidence: all }: JournalEntry): Slot[] {
    const touched: Slot[] = [];
    for (const [id, evidence] of byConversation(all)) {
      const slot = this.#touch(id, position, arrivedAtMs);
      shareOrigins(evidence, slot.origins);
      slot.inbox.push({ position, evidence });
      touched.push(slot);
    }
    return touched;
  }

  /** Up to `limit` conversations that have been quiet for long enough to be closed. */
  idle(clockMs: number, limit: number): Slot[] {
    const sinceMs = clockMs - IDLE_MS - this.#context.settings.graceMs;
    const idle: Slot[] = [];
    for (const slot of this.#slots.values()) {
      if (slot.lastArrivedAtMs > sinceMs || idle.length >= limit) break;
      idle.push(slot);
    }
    return idle;
  }

  /** Reads back the history of those that are not in memory. */
  async load(slots: Iterable<Slot>): Promise<void> {
    const { store, settings } = this.#context;
    const absent = [...slots].filter(({ state }) => state === null);
    if (absent.length === 0) return;
    const histories = await store.revisions(absent.map(({ id }) => id));
    for (const slot of absent) {
      slot.state = new Conversation(histories.get(slot.id) ?? [], settings.toleranceMs, slot.young);
    }
  }

  /** Judges a loaded conversation into the round, and lets go of it if it is over. */
  settle(slot: Slot, ripeThrough: number, isIdle: boolean, round: Round): void {
    const { state, inbox } = slot;
    if (!state) throw new Error("A conversation was settled before it was loaded.");
    slot.inbox = [];
    try {
      for (const { position, evidence } of inbox) {
        // A yes waits out its own grace, in case it answers a second asking that is still on its way.
        const replies = position > ripeThrough && state.awaitsReply ? evidence.filter(isReply) : [];
        if (replies.length > 0) slot.inbox.push({ position, evidence: replies });
        this.#add(
          slot,
          state,
          replies.length > 0 ? evidence.filter((piece) => !isReply(piece)) : evidence,
          position,
        );
      }
      const settlement = state.settle(ripeThrough, isIdle);
      round.add(slot.id, settlement, state.isOpen, slot.isOpenInStore);
      slot.isOpenInStore = state.isOpen;
      slot.young = state.young;
    } catch (error) {
      // One conversation that breaks the judge must not stop all the others behind it.
      this.#context.log.error(
        { err: error, conversation_id: slot.id },
        "could not judge a conversation",
      );
      round.keep(
        slot.id,
        inbox.flatMap(({ evidence }) => evidence),
      );
      slot.state = null;
      slot.isOpenInStore = false;
    }
    this.#attribute(slot, state, round);

    const isOver = !slot.isOpenInStore && (isIdle || slot.unattributed.length === 0);
    this.#resident.delete(slot);
    const hasRoom = this.#resident.size < MAX_CONVERSATIONS_IN_MEMORY;
    if (isOver && slot.lastPosition <= ripeThrough) this.#slots.delete(slot.id);
    else if (hasRoom || state.size > LONG_CONVERSATION_PIECES) this.#resident.add(slot);
    else slot.state = null;
  }

  #add(slot: Slot, state: Conversation, evidence: readonly Evidence[], position: number): void {
    for (const piece of evidence) {
      if (hasSource(piece)) slot.unattributed.push(piece);
      if (piece.kind !== "heartbeat" && !state.add(piece, position)) {
        this.#context.metrics.add(METRICS.evidenceDropped, {});
      }
    }
  }

  #attribute(slot: Slot, state: Conversation, round: Round): void {
    if (slot.unattributed.length === 0) return;
    const agent =
      state.calls.at(-1)?.agent ??
      slot.unattributed.find(({ origin }) => origin.agent)?.origin.agent;
    if (agent) {
      round.sight(slot.unattributed, agent);
      slot.unattributed = [];
    } else {
      // The latest from each source says as much as all of them.
      const latest = new Map(slot.unattributed.map((piece) => [piece.source, piece]));
      slot.unattributed = [...latest.values()];
    }
  }

  #touch(id: string, position: number, arrivedAtMs: number): Slot {
    const slot = this.#slots.get(id) ?? {
      id,
      state: null,
      young: [],
      inbox: [],
      unattributed: [],
      origins: [],
      lastPosition: position,
      // Nothing could arrive while the partition had no reader, so that time was not quiet.
      lastArrivedAtMs: this.#openedAtMs,
      isOpenInStore: false,
    };
    slot.lastPosition = position;
    slot.lastArrivedAtMs = Math.max(slot.lastArrivedAtMs, arrivedAtMs);
    this.#slots.delete(id);
    this.#slots.set(id, slot);
    return slot;
  }
}
