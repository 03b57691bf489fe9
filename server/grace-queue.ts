/** How long the journal has to hand over what queued up behind a reader that made it wait. */
const RESUME_MS = 1000;

/** An SDK holds spans for 5 s unless it is told otherwise, and then they have to travel. */
const SPAN_DELAY_MS = 6000;
/** Whoever sets a grace of milliseconds wants no wait of seconds. */
const MOST_GRACES = 6;

/** How long to wait for spans that may still be in the agent's next batch. */
export function longGraceMs(graceMs: number): number {
  return Math.max(graceMs, Math.min(MOST_GRACES * graceMs, SPAN_DELAY_MS));
}

export interface Arrival {
  arrivedAtMs: number;
  /** It has the long grace. Entries keep their order, so those behind it wait too. */
  readonly awaitsSpans?: boolean;
}

/**
 * Journal entries waiting out their grace. A backlog is timed by its own arrival times, so that it
 * settles as it would have live. What was still waiting at a restart gets its whole grace again,
 * because its senders could not reach us in between.
 */
export class GraceQueue<Entry extends Arrival> {
  readonly #entries: Entry[] = [];
  readonly #graceMs: number;
  readonly #now: () => number;
  #openedAtMs: number;
  #lastArrivalMs = -Infinity;
  #lastArrivalBeforeOpeningMs = -Infinity;
  #liveFromMs = Infinity;

  constructor(graceMs: number, now: () => number) {
    this.#graceMs = graceMs;
    this.#now = now;
    this.#openedAtMs = now();
  }

  /** The time up to which every arrival has been read. */
  get clockMs(): number {
    const nowMs = this.#now();
    return nowMs >= this.#liveFromMs ? nowMs : this.#lastArrivalMs;
  }

  /** How long the entry at this place has waited beyond its grace. */
  lagMsOf(place: number): number {
    const oldest = this.#entries.at(place);
    if (!oldest) return 0;
    const isLive = this.#liveFromMs !== Infinity;
    const fromMs = isLive ? Math.max(oldest.arrivedAtMs, this.#openedAtMs) : oldest.arrivedAtMs;
    return Math.max(0, this.#now() - fromMs - this.#graceMsOf(oldest));
  }

  push(entry: Entry): void {
    this.#entries.push(entry);
    this.#lastArrivalMs = Math.max(this.#lastArrivalMs, entry.arrivedAtMs);
    if (entry.arrivedAtMs < this.#openedAtMs) {
      this.#lastArrivalBeforeOpeningMs = Math.max(
        this.#lastArrivalBeforeOpeningMs,
        entry.arrivedAtMs,
      );
    }
  }

  /** Says whether the journal has nothing newer, and whether it was kept waiting since it knew. */
  setAtHead(atHead: boolean, wasKeptWaiting = false): void {
    const liveFromMs = wasKeptWaiting ? this.#now() + RESUME_MS : -Infinity;
    this.#liveFromMs = atHead ? liveFromMs : Infinity;
  }

  /** The entries whose grace ended at least `agoMs` ago, oldest first. */
  pastGrace(agoMs = 0): Entry[] {
    this.#followClockBack();
    const { clockMs } = this;
    const count = this.#entries.findIndex((entry) => {
      const waitMs = this.#graceMsOf(entry) + agoMs;
      return (
        entry.arrivedAtMs + waitMs > this.#lastArrivalBeforeOpeningMs &&
        Math.max(entry.arrivedAtMs, this.#openedAtMs) + waitMs > clockMs
      );
    });
    return this.#entries.slice(0, count < 0 ? undefined : count);
  }

  #graceMsOf({ awaitsSpans }: Entry): number {
    return awaitsSpans ? longGraceMs(this.#graceMs) : this.#graceMs;
  }

  /** After our clock steps back, or from a node whose clock is ahead, an entry would block the rest. */
  #followClockBack(): void {
    const nowMs = this.#now();
    this.#openedAtMs = Math.min(this.#openedAtMs, nowMs);
    if (this.#lastArrivalMs <= nowMs) return;
    this.#lastArrivalMs = nowMs;
    for (const entry of this.#entries) entry.arrivedAtMs = Math.min(entry.arrivedAtMs, nowMs);
  }

  /** Forgets the oldest entries, once they are safely in the store. */
  drop(count: number): void {
    this.#entries.splice(0, count);
  }
}
