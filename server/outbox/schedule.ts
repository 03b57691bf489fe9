import type { PostResult } from "./post.js";
import type { Post } from "./queue.js";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const FIRST_SET_ASIDE_MS = 10_000;
/** Also the most that `Retry-After` can ask for. */
const LONGEST_WAIT_MS = 600_000;
/** One failure is rarely the post's fault: a proxy in mid-deployment can give any answer. */
const TRIES_BEFORE_BLAME = 3;

/** What is known of a post that has failed. */
interface Tries {
  failures: number;
  refusalsInRow: number;
  /** How many posts had got through when it last failed. */
  deliveredThen: number;
  setAside?: { readonly waitMs: number; readonly untilMs: number };
}

export type Fate = "retried" | "set_aside" | "dropped";

/**
 * Decides which post to try, and when. A failure alone does not say whether the post or the
 * receiver is at fault, so one that keeps failing is followed by a probe: another post, at once.
 */
export class Schedule {
  readonly #spacingMs: number;
  readonly #tries = new Map<Post["key"], Tries>();
  #delivered = 0;
  #failedRounds = 0;
  #failedProbes = 0;
  /** The post whose failure calls for a probe. */
  #suspect: Post["key"] | undefined;
  #lastWasSetAside = false;
  /** The rate limit's next slot. A yes or a probe borrows it ahead of time. */
  #slotAtMs = -Infinity;
  #yesSlotAtMs = -Infinity;
  #retryAtMs = -Infinity;
  #retryAfterAtMs = -Infinity;

  constructor(spacingMs: number) {
    this.#spacingMs = spacingMs;
  }

  /** The post to try now, or how long until there may be one. */
  next(posts: readonly Post[], nowMs: number): Post | number {
    if (nowMs < this.#retryAfterAtMs) return this.#retryAfterAtMs - nowMs;
    const at = (timeMs: number, post: Post): Post | number =>
      timeMs > nowMs ? timeMs - nowMs : post;

    const newYes = posts.find(({ isYes, key }) => isYes && !this.#tries.has(key));
    if (newYes) return at(this.#yesSlotAtMs, newYes);

    const ready = posts.filter(
      ({ key }) => (this.#tries.get(key)?.setAside?.untilMs ?? nowMs) <= nowMs,
    );
    const probe = this.#suspect === undefined ? undefined : this.#probe(ready);
    if (probe) return probe;
    this.#suspect = undefined;

    const first = ready.find((post) => !this.isSetAside(post));
    if (first?.isYes) return at(Math.max(this.#yesSlotAtMs, this.#retryAtMs), first);
    // However many are set aside, they take no more than every other turn.
    const rested = ready.find((post) => this.isSetAside(post));
    const post = this.#lastWasSetAside ? (first ?? rested) : (rested ?? first);
    return post ? at(Math.max(this.#slotAtMs, this.#retryAtMs), post) : Infinity;
  }

  sent(post: Post, nowMs: number): void {
    this.#takeSlot(post, nowMs);
    if (post.isYes) this.#yesSlotAtMs = nowMs + this.#spacingMs;
    this.#delivered += 1;
    this.#failedRounds = 0;
    this.#failedProbes = 0;
    this.#suspect = undefined;
    this.#retryAtMs = -Infinity;
  }

  failed(post: Post, result: Exclude<PostResult, { status: "sent" }>, nowMs: number): Fate {
    this.#takeSlot(post, nowMs);
    const isProbe = this.#suspect !== undefined;
    this.#suspect = undefined;
    if (isProbe) this.#failedProbes += 1;

    const delivered = this.#delivered;
    const tries = this.#tries.get(post.key) ?? {
      failures: 0,
      refusalsInRow: 0,
      deliveredThen: delivered,
    };
    this.#tries.set(post.key, tries);
    if (post.isYes && tries.failures === 0) this.#yesSlotAtMs = nowMs + this.#spacingMs;
    const wasOvertaken = tries.deliveredThen < delivered;
    tries.deliveredThen = delivered;
    tries.failures += 1;
    tries.refusalsInRow = result.status === "refused" ? tries.refusalsInRow + 1 : 0;
    if (tries.refusalsInRow >= TRIES_BEFORE_BLAME) return "dropped";

    const askedMs = Math.min(
      result.status === "refused" ? 0 : result.retryAfterMs,
      LONGEST_WAIT_MS,
    );
    const keepsFailing = tries.failures >= TRIES_BEFORE_BLAME;
    if (tries.setAside || (keepsFailing && wasOvertaken)) {
      const before = tries.setAside;
      const longestMs = post.isYes ? LONGEST_RETRY_MS : LONGEST_WAIT_MS;
      const waitMs = before ? Math.min(before.waitMs * 2, longestMs) : FIRST_SET_ASIDE_MS;
      tries.setAside = { waitMs, untilMs: nowMs + Math.max(waitMs, askedMs) };
      return before ? "retried" : "set_aside";
    }

    this.#retryAfterAtMs = nowMs + askedMs;
    if (keepsFailing && !isProbe) this.#suspect = post.key;
    // A probe or a new yes goes during the wait, and its failure does not lengthen it.
    if (nowMs >= this.#retryAtMs && !isProbe) {
      this.#failedRounds += 1;
      const backoffMs = FIRST_RETRY_MS * 2 ** ((tries.refusalsInRow || this.#failedRounds) - 1);
      this.#retryAtMs = nowMs + Math.max(this.#spacingMs, Math.min(backoffMs, LONGEST_RETRY_MS));
    }
    return "retried";
  }

  isSetAside({ key }: Post): boolean {
    return this.#tries.get(key)?.setAside !== undefined;
  }

  forget(keys: readonly Post["key"][]): void {
    for (const key of keys) this.#tries.delete(key);
  }

  /** The least tried of the others, from each end in turn, since bad posts come in runs. */
  #probe(ready: readonly Post[]): Post | undefined {
    const others = ready.filter(({ key }) => key !== this.#suspect);
    if (this.#failedProbes % 2 === 1) others.reverse();
    const failuresOf = ({ key }: Post): number => this.#tries.get(key)?.failures ?? 0;
    const fewest = others.reduce((least, post) => Math.min(least, failuresOf(post)), Infinity);
    return others.find((post) => failuresOf(post) === fewest);
  }

  #takeSlot(post: Post, nowMs: number): void {
    this.#lastWasSetAside = this.isSetAside(post);
    const owedMs = Math.min(Math.max(this.#slotAtMs - nowMs, 0), this.#spacingMs);
    this.#slotAtMs = nowMs + owedMs + this.#spacingMs;
  }
}
