import { METRICS } from "../metrics/catalogue.js";
import { Conversation, type Snapshot, type Young } from "../processor/conversation.js";
import {
  type Evidence,
  type Heartbeat,
  hasSource,
  type Question,
  type Reply,
} from "../processor/model/evidence.js";
import { decode, encode } from "../store/codec/index.js";
import { unpack } from "../store/codec/parcels.js";
import type { JournalEntry } from "../store/store.js";
import type { Context } from "./context.js";
import { type Delivered, emptyInbox } from "./inbox.js";
import {
  MAX_CONVERSATIONS_IN_MEMORY,
  MAX_EVIDENCE_IN_MEMORY,
  MAX_SNAPSHOT_BYTES,
  Residents,
} from "./residents.js";
import type { Round } from "./round.js";

/**
 * How long a conversation must be quiet before nothing more is expected of it. A live call is never
 * quiet for this long, since an agent's silence timeout starts a turn.
 */
export const IDLE_MS = 300_000;

type Sighting = Question | Reply | Heartbeat;

const NONE: readonly never[] = [];

/** A conversation that has had evidence lately. */
export interface Slot {
  readonly id: string;
  /** Null until it is first judged, and when memory is short. */
  state: Conversation | null;
  /** In place of `state`, the same as bytes, which take far less room. For long calls only. */
  snapshot: Buffer | null;
  young: readonly Young[];
  /** What has arrived since it was last judged. */
  inbox: Delivered[];
  /** Signals that show a source to be live, waiting for a span to name their agent. */
  unattributed: readonly Sighting[];
  lastPosition: number;
  lastArrivedAtMs: number;
  /** The last position that was ripe when it was last judged. */
  ripenedThrough: number;
  isOpenInStore: boolean;
}

/**
 * Judging takes in all that has arrived, young evidence too. So when that evidence's own grace ends
 * there is often nothing left to do, unless it was a turn or the last that the conversation sent.
 */
export function isDue(slot: Slot, position: number): boolean {
  const { young, inbox, lastPosition } = slot;
  if (lastPosition <= slot.ripenedThrough) return false;
  const hasRipeEvidence = (inbox[0]?.position ?? lastPosition) <= position;
  return hasRipeEvidence || young.some(({ arrival }) => arrival <= position);
}

/** The conversations of one partition that are in progress. */
export class OpenConversations {
  readonly #slots = new Map<string, Slot>();
  readonly #residents = new Residents(MAX_EVIDENCE_IN_MEMORY, MAX_CONVERSATIONS_IN_MEMORY);
  readonly #snapshots = new Residents(MAX_SNAPSHOT_BYTES);
  readonly #context: Context;
  readonly #openedAtMs: number;
  /** No conversation was last heard from before this. */
  #quietestMs = -Infinity;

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
  receive({ position, arrivedAtMs, parcels }: JournalEntry): Slot[] {
    return parcels.map(({ conversationId, bytes, start }) => {
      const slot = this.#touch(conversationId, position, arrivedAtMs);
      slot.inbox.push({ position, bytes, start });
      return slot;
    });
  }

  /** Up to `limit` conversations with nothing after `position`, and quiet for long enough to close. */
  idle(clockMs: number, position: number, limit: number): Slot[] {
    const sinceMs = clockMs - IDLE_MS - this.#context.settings.graceMs;
    const idle: Slot[] = [];
    if (this.#quietestMs > sinceMs) return idle;
    this.#quietestMs = Infinity;
    for (const slot of this.#slots.values()) {
      const { lastArrivedAtMs, lastPosition } = slot;
      this.#quietestMs = Math.min(this.#quietestMs, lastArrivedAtMs);
      if (lastArrivedAtMs <= sinceMs && lastPosition <= position && idle.length < limit) {
        idle.push(slot);
      }
    }
    return idle;
  }

  /** Gives each its state, from its snapshot or failing that from its history. */
  async load(slots: readonly Slot[]): Promise<void> {
    const { store, settings } = this.#context;
    for (const slot of slots) {
      if (!slot.snapshot) continue;
      const snapshot = decode<Snapshot>(slot.snapshot);
      slot.state = Conversation.from(snapshot, settings.toleranceMs, slot.young);
      slot.snapshot = null;
      this.#snapshots.release(slot.id);
    }
    const absent = slots.filter(({ state }) => state === null);
    if (absent.length === 0) return;
    const histories = await store.revisions(absent.map(({ id }) => id));
    for (const slot of absent) {
      slot.state = new Conversation(histories.get(slot.id) ?? [], settings.toleranceMs, slot.young);
    }
  }

  /**
   * Judges a loaded conversation into the round, and lets go of it if it is over. False if that needs
   * turns which were trimmed: load it and settle it again.
   */
  settle(slot: Slot, ripeThrough: number, isIdle: boolean, round: Round): boolean {
    const { state, inbox } = slot;
    if (!state) throw new Error("A conversation was settled before it was loaded.");
    const sightings = [...slot.unattributed];
    let dropped = 0;
    const add = (piece: Evidence, position: number): void => {
      if (hasSource(piece)) sightings.push(piece);
      if (piece.kind !== "heartbeat" && !state.add(piece, position)) dropped += 1;
    };
    try {
      const held = emptyInbox(inbox, ripeThrough, state, add);
      // Nothing outside the state has changed yet, so this attempt can just be dropped.
      if (state.needsHistory(isIdle)) {
        slot.state = null;
        return false;
      }
      const hasHistory = state.verdicts.calls.length > 0;
      const settlement = state.settle(ripeThrough, isIdle);
      const { isOpen, verdicts } = state;
      // Retention may have removed an earlier call since it was read, and must not be undone.
      const isSummed = hasHistory && !isOpen && !state.isTrimmed && verdicts.calls.length === 1;
      round.add(slot.id, settlement, {
        isOpen,
        wasOpen: slot.isOpenInStore,
        summed: isSummed ? verdicts : null,
      });
      slot.isOpenInStore = isOpen;
      slot.young = [...state.young];
      slot.inbox = held;
      state.trim();
    } catch (error) {
      // One conversation that breaks the judge must not stop all the others behind it.
      this.#context.log.error(
        { err: error, conversation_id: slot.id },
        "could not judge a conversation",
      );
      round.keep(slot.id, inbox.flatMap(unpack));
      slot.inbox = [];
      slot.state = null;
      slot.isOpenInStore = false;
    }
    if (dropped > 0) this.#context.metrics.add(METRICS.evidenceDropped, {}, dropped);
    slot.ripenedThrough = ripeThrough;
    slot.unattributed = attribute(sightings, state, round);
    // A long call that was closed as idle, and went on, would otherwise be read back for each turn.
    const isResumed = state.isLong && state.verdicts.calls.at(-1)?.ended_at_ms === null;
    const isOver =
      !slot.isOpenInStore && (isIdle || (slot.unattributed.length === 0 && !isResumed));
    this.#keepOrRelease(slot, isOver && slot.lastPosition <= ripeThrough);
    return true;
  }

  #keepOrRelease(slot: Slot, isDone: boolean): void {
    const { state } = slot;
    if (isDone) this.#slots.delete(slot.id);
    else if (state && this.#residents.admit(slot.id, state.size)) return;
    else if (state?.isLong) {
      const snapshot = encode(state.snapshot);
      if (this.#snapshots.admit(slot.id, snapshot.length)) slot.snapshot = snapshot;
    }
    this.#residents.release(slot.id);
    // Even a dead slot, being old, would have the collector keep all that it points to.
    slot.state = null;
  }

  #touch(id: string, position: number, arrivedAtMs: number): Slot {
    const slot = this.#slots.get(id) ?? this.#open(id);
    slot.lastPosition = position;
    slot.lastArrivedAtMs = Math.max(slot.lastArrivedAtMs, arrivedAtMs);
    this.#quietestMs = Math.min(this.#quietestMs, slot.lastArrivedAtMs);
    return slot;
  }

  #open(id: string): Slot {
    const slot: Slot = {
      id,
      state: null,
      snapshot: null,
      young: NONE,
      inbox: [],
      unattributed: NONE,
      lastPosition: -1,
      // Nothing could arrive while the partition had no reader, so that time was not quiet.
      lastArrivedAtMs: this.#openedAtMs,
      ripenedThrough: -1,
      isOpenInStore: false,
    };
    this.#slots.set(id, slot);
    return slot;
  }
}

/** Credits the signals to the conversation's agent. Returns those that must wait for its name. */
function attribute(sightings: Sighting[], state: Conversation, round: Round): readonly Sighting[] {
  if (sightings.length === 0) return NONE;
  const agent =
    state.verdicts.calls.at(-1)?.agent ??
    sightings.find(({ origin }) => origin.agent)?.origin.agent;
  // The latest from each source says as much as all of them.
  if (!agent) return [...new Map(sightings.map((piece) => [piece.source, piece])).values()];
  round.sight(sightings, agent);
  return NONE;
}
