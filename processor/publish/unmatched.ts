import { insertInOrder } from "../model/order.js";
import { NO_VERDICTS } from "../model/verdict.js";
import { type Standing, standingOf } from "../playback/standing.js";
import { isBindable } from "../routing.js";
import { type Bindable, eventsOfNoCall } from "../rules/unbound.js";
import { type CallNews, Unsaved } from "./news.js";
import { MAX_EVIDENCE } from "./open-call.js";
import { type PausedPublished, Published } from "./published.js";
import {
  ALL_TIME,
  type CallOutline,
  evidenceAfter,
  type Reading,
  readHistory,
  type TimeRange,
} from "./stored.js";

/** What has no time is read back for every call, so an id that many calls share needs a limit. */
const MAX_REVISIONS_READ = 1000;

export type PausedUnmatched = [
  pieces: Bindable[],
  isOpen: boolean,
  callRanges: [string | null, TimeRange][],
  PausedPublished,
  readFromMs: number,
  stored: CallOutline | null,
];

/** The evidence of a conversation that fits none of its calls, so far. */
export class Unmatched {
  /** In order. */
  pieces: Bindable[] = [];
  isOpen = false;
  /** By trace id, and kept once a call has closed, to tell a log in another zone by. */
  readonly callRanges = new Map<string | null, TimeRange>();
  readonly #conversationId: string;
  readonly #published = new Published();
  readonly #counts: Record<Standing, number> = { trusted: 0, browser: 0, unticketed: 0 };
  #unsaved = new Unsaved();
  #readFromMs = Infinity;
  #dropped = 0;
  #stored: CallOutline | null = null;

  constructor(conversationId: string) {
    this.#conversationId = conversationId;
  }

  pause(): PausedUnmatched {
    const { pieces, isOpen, callRanges } = this;
    return [
      pieces,
      isOpen,
      [...callRanges],
      this.#published.pause(),
      this.#readFromMs,
      this.#stored,
    ];
  }

  resume([pieces, isOpen, callRanges, published, readFromMs, stored]: PausedUnmatched): this {
    for (const piece of pieces) this.#insert(piece);
    this.isOpen = isOpen;
    for (const [traceId, range] of callRanges) this.callRanges.set(traceId, range);
    this.#published.resume(published);
    this.#readFromMs = readFromMs;
    this.#stored = stored;
    return this;
  }

  /** Reads back what is from a time on, and what has no time. */
  *restore(stored: CallOutline, sinceMs: number): Reading<void> {
    const fromMs = stored.isOpen && !this.#stored ? -Infinity : sinceMs;
    this.#stored ??= stored;
    if (fromMs >= this.#readFromMs) return;
    this.#readFromMs = fromMs;
    const key = { conversationId: this.#conversationId, traceId: null };
    const steps = yield* readHistory({ ...key, fromMs, toMs: Infinity, limit: MAX_REVISIONS_READ });
    for (const piece of evidenceAfter(steps)) {
      if (isBindable(piece) && (piece.atMs ?? Infinity) >= fromMs) this.#insert(piece);
    }
    this.#published.restore(steps, (atMs) => atMs === 0 || atMs >= fromMs);
  }

  takeDropped(): number {
    const dropped = this.#dropped;
    this.#dropped = 0;
    return dropped;
  }

  /** False for a duplicate, and when it is full. */
  add(piece: Bindable): boolean {
    const standing = standingOf(piece);
    if (this.#counts[standing] >= MAX_EVIDENCE[standing]) {
      this.#dropped += 1;
      return false;
    }
    const isNew = this.#insert(piece);
    if (isNew) this.#unsaved.add(piece, piece.atMs ?? Infinity);
    return isNew;
  }

  #insert(piece: Bindable): boolean {
    const isNew = insertInOrder(this.pieces, piece);
    if (isNew) this.#counts[standingOf(piece)] += 1;
    return isNew;
  }

  remove(found: ReadonlySet<Bindable>): void {
    for (const piece of found) {
      this.#unsaved.move(piece, piece.atMs ?? Infinity);
      this.#counts[standingOf(piece)] -= 1;
    }
    this.pieces = this.pieces.filter((piece) => !found.has(piece));
  }

  /** `isReady` is given each event's time, which is 0 if it has none. */
  publish(
    hasTrustedReport: boolean,
    isReady: (atMs: number) => boolean,
    keepsOpen: boolean,
  ): CallNews {
    const unbound_events = eventsOfNoCall(this.pieces, hasTrustedReport, [
      ...this.callRanges.values(),
    ]);
    const publication = this.#published.update(
      [{ ...NO_VERDICTS, unbound_events }],
      () => true,
      ({ at_ms }, _section, isPublished) => isPublished || isReady(at_ms),
    );
    const revision = this.#unsaved.with(publication, 0);
    // A revision of what has no time has to be read back with it.
    if (revision?.fromMs === 0) revision.cover(Infinity);
    this.#unsaved = new Unsaved();
    this.isOpen = keepsOpen || publication.heldFromMs !== Infinity;
    const isSame = this.#stored ? this.#stored.isOpen === this.isOpen : !revision;
    if (!isSame) this.#stored = { range: ALL_TIME, isOpen: this.isOpen, untraced: "undated" };
    const outline = isSame ? null : this.#stored;
    return {
      conversationId: this.#conversationId,
      traceId: null,
      revision,
      publication,
      isOpen: this.isOpen,
      outline,
      standing: undefined,
    };
  }
}
