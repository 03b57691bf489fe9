import type { TrackerEvent } from "./tracker.js";

/** A tracker that has been read is given up only after this many failures in a row. */
const FAILURES_TOLERATED = 5;

interface Share {
  readonly spoken: boolean;
  readonly events: TrackerEvent[];
  /** The next line barged in, perhaps before the tracker had any of this one. */
  overtaken: boolean;
}

/** Shares a tracker's events among the replies by when each was first seen, and not by its clock. */
export class TrackerLog {
  readonly #shares: Share[] = [{ spoken: false, events: [], overtaken: false }];
  #seen = 0;
  #filling = 0;
  #failures = 0;
  #lastFailure = "it has no events for this call: does the channel take its id from --id-header?";

  /** Why the tracker cannot be relied on; null while it can. */
  get problem(): string | null {
    return this.#seen > 0 && this.#failures < FAILURES_TOLERATED ? null : this.#lastFailure;
  }

  eventsOf(reply: number): readonly TrackerEvent[] {
    return this.#shares[reply]?.events ?? [];
  }

  beginReply(spoken: boolean, bargesIn: boolean): void {
    (this.#shares.at(-1) as Share).overtaken = bargesIn;
    this.#shares.push({ spoken, events: [], overtaken: false });
    // No transcript will announce what a silence brings.
    if (!spoken) this.#filling = this.#shares.length - 1;
  }

  /** Takes the whole tracker as it now stands. */
  update(events: readonly TrackerEvent[]): void {
    this.#failures = 0;
    for (const event of events.slice(this.#seen)) {
      if (event.kind === "transcript") this.#filling = this.#ownerOfTranscript();
      this.#shares[this.#filling]?.events.push(event);
    }
    this.#seen = Math.max(this.#seen, events.length);
  }

  failed(problem: string): void {
    this.#failures += 1;
    this.#lastFailure = problem;
  }

  #ownerOfTranscript(): number {
    const overdue = this.#shares.findIndex(
      ({ spoken, overtaken, events }, position) =>
        position > this.#filling && spoken && overtaken && events.length === 0,
    );
    return overdue >= 0 ? overdue : this.#shares.findLastIndex(({ spoken }) => spoken);
  }
}
