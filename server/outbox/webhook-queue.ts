import { setImmediate as breathe } from "node:timers/promises";
import type { QueuedMessage } from "../../store/store.js";
import { type Digestible, digestible, digestOf } from "./digest.js";
import { BATCH, type Post, type Queue } from "./queue.js";
import type { Unsent } from "./unsent.js";
import type { Notice } from "./webhook.js";

/** `other` is what takes back a yes, and any post that is not about a finding. */
const RANKS = { yes: 0, other: 1, lesser: 2 };
const MESSAGES_PER_READ = 500;

/** What is kept in memory of a stored message. */
interface Entry extends Pick<QueuedMessage, "id" | "queuedAtMs"> {
  /** Its finding's id. A message about no finding has its own. */
  readonly subject: string | number;
  readonly rank: number;
  readonly isTest?: boolean;
  /** Only a lesser message has it. */
  readonly news?: Digestible;
}

/** The waiting messages of one subject, oldest first, and the one post of them that may go next. */
interface Thread {
  readonly entries: readonly Entry[];
  readonly rank: number;
  readonly post: Post;
}

interface DigestSettings {
  readonly webhookDigest?: number;
  readonly publicUrl?: string;
}

/**
 * Puts the yes first, and keeps each finding's own posts in order. All of that is worked out from
 * the stored bodies, so it holds after a restart, and for what an earlier release left.
 */
export class WebhookQueue implements Queue {
  readonly #unsent: Unsent;
  readonly #settings: DigestSettings;
  readonly #now: () => number;
  readonly #entries = new Map<number, Entry>();
  readonly #threads = new Map<Entry["subject"], Thread>();
  #readThroughId = 0;
  #dueMessages = 0;

  constructor(unsent: Unsent, settings: DigestSettings, now: () => number) {
    this.#unsent = unsent;
    this.#settings = settings;
    this.#now = now;
  }

  async posts(): Promise<Post[]> {
    await this.#readNew();
    await this.#reconcile();
    const threads = [...this.#threads.values()];
    threads.sort((a, b) => a.rank - b.rank || a.post.key - b.post.key);
    const { webhookDigest: periodMs } = this.#settings;
    if (!periodMs) return threads.map(({ post }) => post);

    const isLesser = ({ entries }: Thread): boolean => entries.every(({ news }) => news);
    const posts = threads.filter((thread) => !isLesser(thread)).map(({ post }) => post);
    const digest = this.#digest(threads.filter(isLesser), periodMs);
    const isDue = digest.messages.some(({ queuedAtMs }) => this.#now() - queuedAtMs >= periodMs);
    this.#dueMessages = this.#entries.size - (isDue ? 0 : digest.messages.length);
    return isDue ? [...posts, digest] : posts;
  }

  async finish(ids: readonly number[]): Promise<void> {
    for (const id of ids) this.#forget(id);
    await this.#unsent.finish(ids);
  }

  async depth(): Promise<number> {
    return this.#settings.webhookDigest ? this.#dueMessages : this.#unsent.depth();
  }

  #digest(threads: readonly Thread[], heldMs: number): Post {
    const body = async (): Promise<string> => {
      const news = threads.flatMap(({ entries }) => entries.at(-1)?.news ?? []);
      return JSON.stringify(digestOf(news, this.#settings.publicUrl));
    };
    const messages = threads.flatMap(({ entries }) => entries);
    return { key: BATCH, isYes: false, messages, heldMs, body };
  }

  async #readNew(): Promise<void> {
    for (;;) {
      const messages = await this.#unsent.oldest(MESSAGES_PER_READ, this.#readThroughId);
      for (const message of messages) this.#add(message);
      this.#readThroughId = messages.at(-1)?.id ?? this.#readThroughId;
      if (messages.length < MESSAGES_PER_READ) return;
      await breathe();
    }
  }

  /** In a cluster, a slow commit lands behind what was read, and the last sender may remove some. */
  async #reconcile(): Promise<void> {
    if ((await this.#unsent.depth(this.#readThroughId)) === this.#entries.size) return;
    const stored = new Set(await this.#unsent.ids());
    for (const id of this.#entries.keys()) if (!stored.has(id)) this.#forget(id);
    for (const id of stored) {
      if (id > this.#readThroughId || this.#entries.has(id)) continue;
      const message = await this.#unsent.get(id);
      if (message) this.#add(message);
    }
  }

  #add(message: QueuedMessage): void {
    const entry = entryOf(message);
    this.#entries.set(entry.id, entry);
    const entries = [...(this.#threads.get(entry.subject)?.entries ?? []), entry];
    entries.sort((a, b) => a.id - b.id);
    this.#setThread(entry.subject, entries);
  }

  #forget(id: number): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    this.#entries.delete(id);
    const entries = this.#threads.get(entry.subject)?.entries.filter((other) => other !== entry);
    this.#setThread(entry.subject, entries ?? []);
  }

  #setThread(subject: Entry["subject"], entries: readonly Entry[]): void {
    // A yes says all that the posts before it would have, so it takes their place.
    const next = entries.findLast(({ rank }) => rank === RANKS.yes) ?? entries[0];
    if (!next) return void this.#threads.delete(subject);
    const post: Post = {
      key: next.id,
      isYes: next.rank === RANKS.yes,
      isTest: next.isTest,
      findingId: typeof subject === "string" ? subject : undefined,
      messages: entries.filter(({ id }) => id <= next.id),
      body: async () => (await this.#unsent.get(next.id))?.body,
    };
    this.#threads.set(subject, { entries, rank: next.rank, post });
  }
}

function entryOf({ id, queuedAtMs, body }: QueuedMessage): Entry {
  const notice = parse(body);
  // A test goes as a yes would.
  if (notice?.event === "test")
    return { id, queuedAtMs, subject: id, rank: RANKS.yes, isTest: true };
  if (notice?.role !== "confirmation") return { id, queuedAtMs, subject: id, rank: RANKS.other };
  const { event, id: subject } = notice;
  if (event === "accepted") return { id, queuedAtMs, subject, rank: RANKS.yes };
  const takesBackYes = event === "revised" || notice.accepted_undelivered;
  if (takesBackYes) return { id, queuedAtMs, subject, rank: RANKS.other };
  return { id, queuedAtMs, subject, rank: RANKS.lesser, news: digestible(notice) };
}

/** A damaged body must not stop the rest. It is sent as it is, for the receiver to refuse. */
function parse(body: string): Notice | { event: "test" } | null {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}
