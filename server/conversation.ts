import { countLeading, mapped } from "../processor/model/order.js";
import type { Clock } from "../processor/publish/grace.js";
import { OpenConversation } from "../processor/publish/open-conversation.js";
import { countToJudge } from "../processor/publish/preview.js";
import type { Reading } from "../processor/publish/stored.js";
import { pack, unpack } from "../store/packed.js";
import { type PackedArrival, splitOffStep } from "./inbox.js";
import type { Round } from "./round.js";

const NONE: readonly never[] = [];

/** A conversation that has had evidence lately. */
export class Conversation {
  /** Null until it is first judged, and while it is paused. */
  state: OpenConversation | null = null;
  /** Its bytes are held as a string, which is the form that costs the garbage collector least. */
  #paused = "";
  #nextPosition = Infinity;
  /** What has arrived since it was last judged. */
  inbox: PackedArrival[] = [];
  /** Its last judging had no room for all that was due. */
  hasMoreDue = false;
  lastPosition = -1;
  lastArrivedAtMs = -Infinity;
  #judgedToMs = -Infinity;
  /** The calls that broke since it was opened, and the errors. Their evidence is only stored. */
  #setAside: readonly (readonly [traceId: string | null, error: unknown])[] = NONE;

  /** `leftOut` are calls that must not be touched. */
  constructor(
    readonly id: string,
    readonly leftOut: readonly (string | null)[] = NONE,
  ) {}

  /** Until it is idle, such a call is not read and tried again for each arrival. */
  get hasCallSetAside(): boolean {
    return this.#setAside.length > 0;
  }

  /**
   * Whether the end of an entry's grace leaves something to do. Judging can take in later
   * arrivals, so it often does not.
   */
  isDue(position: number): boolean {
    if (this.#nextPosition <= position) return true;
    return this.inbox.some((one) => one.position <= position && !one.packed.canWait);
  }

  /** Whether some of its evidence up to there is still only in the journal. */
  isUnstored(position: number): boolean {
    return (this.inbox[0]?.position ?? Infinity) <= position;
  }

  get pausedBytes(): number {
    return this.#paused.length;
  }

  /** Packs its state into bytes, until it is next judged. */
  pause(): void {
    if (this.state) this.#paused = pack(this.state.pause()).toString("latin1");
    this.state = null;
  }

  /** Takes from the inbox what is past its grace, and all that could concern that, as far as it fits. */
  #takeInbox({ graceEndedThrough }: Clock): PackedArrival[] {
    const isDue = ({ position }: PackedArrival): boolean => position <= graceEndedThrough;
    const [step, rest] = splitOffStep(this.inbox);
    const packed = mapped(step, (arrival) => arrival.packed);
    const count = countToJudge(packed, countLeading(step, isDue), this.#judgedToMs);
    for (let at = 0; at < count; at++)
      this.#judgedToMs = Math.max(this.#judgedToMs, packed[at]?.toMs ?? 0);
    this.inbox = step.splice(count);
    if (rest.length > 0)
      this.inbox = this.inbox.concat(rest).sort((left, right) => left.position - right.position);
    this.hasMoreDue = rest.some(isDue);
    return step;
  }

  /** Judges it into the round. A call that breaks is set aside, and stops no other. */
  *judge(round: Round, clock: Clock, again: readonly (string | null)[] = NONE): Reading<void> {
    const { id } = this;
    const inbox = this.#takeInbox(clock);
    const ownClock = this.hasMoreDue ? { ...clock, hasMoreDue: true } : clock;
    const brokenBefore = this.#setAside.length;
    for (let failed: OpenConversation | undefined; ; ) {
      const broken = mapped(this.#setAside, ([traceId]) => traceId);
      const arrivals =
        broken.length > 0 ? inbox.filter(({ traceId }) => !broken.includes(traceId)) : inbox;
      const state =
        this.state ?? new OpenConversation(id, round.rules, [...broken, ...this.leftOut], failed);
      const paused = this.#paused;
      this.#paused = "";
      try {
        if (paused) state.resume(unpack(Buffer.from(paused, "latin1")));
        round.add(yield* state.judge(arrivals, ownClock, again), again);
        this.state = state;
        break;
      } catch (error) {
        // Nothing of the attempt has reached the round, so the rest can start again from the store.
        this.state = null;
        failed = state;
        const culprit = state.current ?? null;
        const blamed = broken.includes(culprit) ? arrivals[0]?.traceId : culprit;
        if (blamed === undefined) break;
        this.#setAside = [...this.#setAside, [blamed, error]];
      }
    }
    this.#nextPosition = this.state?.nextPosition ?? Infinity;
    for (const [at, [traceId, error]] of this.#setAside.entries()) {
      const packed = inbox.filter((one) => one.traceId === traceId).map((one) => one.packed);
      round.setAside(
        { conversationId: id, traceId },
        packed,
        at >= brokenBefore ? { error } : null,
      );
    }
    if (clock.idleIfQuietSinceMs === Infinity) this.#setAside = NONE;
  }
}
