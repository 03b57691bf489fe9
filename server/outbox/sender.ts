import type { Logger } from "pino";
import type { OutboxChannel } from "../../store/store.js";
import { rest } from "../rest.js";
import { postJson } from "./post.js";
import type { Post, Queue } from "./queue.js";
import { type Fate, Schedule } from "./schedule.js";

export interface Destination {
  readonly channel: OutboxChannel;
  readonly url: string;
  /** The least time between two requests, on average. */
  readonly spacingMs: number;
  readonly queue: Queue;
}

export interface SenderContext {
  readonly log: Pick<Logger, "info" | "warn" | "error">;
  now(): number;
  /** A clock that is never set back, to time the waits by. */
  uptimeMs?(): number;
  /** Is told what became of each attempt's messages. */
  count?(channel: OutboxChannel, result: "sent" | Fate, amount: number): void;
  /** Resolves after the time, or as soon as the signal is aborted. */
  wait?(durationMs: number, signal: AbortSignal): Promise<void>;
}

/** A yes waits up to this long to be seen in the outbox. */
const POLL_MS = 200;
/** This bounds the outbox behind a destination that never comes back. */
const GIVE_UP_AFTER_MS = 24 * 3600e3;

/** Sends one channel's messages until `closing` is aborted. It never rejects. */
export async function drain(
  { channel, url, spacingMs, queue }: Destination,
  { log, now, uptimeMs = () => performance.now(), count, wait = rest }: SenderContext,
  closing: AbortSignal,
): Promise<void> {
  const schedule = new Schedule(spacingMs);
  let failingSinceMs: number | undefined;
  let storeFailing = false;

  /** Makes at most one request, and returns how long to wait before looking again. */
  async function step(): Promise<number> {
    const posts = await queue.posts();
    const post = schedule.next(posts, uptimeMs());
    // A new yes must not sit out another post's wait.
    if (typeof post === "number") return Math.min(post, POLL_MS);
    const body = await post.body();
    if (body === undefined || closing.aborted) return 0;
    const result = await postJson(url, body, now(), closing);

    if (result.status === "sent") {
      if (failingSinceMs !== undefined)
        log.info({ channel }, "The outbox is being delivered again");
      failingSinceMs = undefined;
      schedule.sent(post, uptimeMs());
      await finish(post, post.messages, "sent");
    } else if (!closing.aborted) {
      await recordFailure(post, schedule.failed(post, result, uptimeMs()), result.problem, posts);
    }
    return 0;
  }

  async function recordFailure(
    post: Post,
    fate: Fate,
    problem: string,
    posts: readonly Post[],
  ): Promise<void> {
    // After a day of nothing but failures, those that never got a turn have failed too.
    const isDead = uptimeMs() - (failingSinceMs ?? Infinity) > GIVE_UP_AFTER_MS;
    const hopeless =
      fate === "dropped" ? post.messages : (isDead ? posts : [post]).flatMap(expired);
    if (hopeless.length > 0) {
      log.error({ channel, problem, messages: hopeless.length }, "Gave up on outbox messages");
      return finish(post, hopeless, "dropped");
    }
    if (!post.isTest) count?.(channel, fate, post.messages.length);
    if (fate === "set_aside") {
      const details = { channel, problem, finding: post.findingId };
      log.warn(details, "Set aside a post that fails while others get through; retrying later");
    } else if (failingSinceMs === undefined && !schedule.isSetAside(post)) {
      log.warn({ channel, problem }, "The outbox cannot be delivered; retrying");
      failingSinceMs = uptimeMs();
    }
  }

  function expired({ messages, heldMs = 0 }: Post): Post["messages"] {
    return messages.filter(({ queuedAtMs }) => now() - queuedAtMs > heldMs + GIVE_UP_AFTER_MS);
  }

  function finish(
    post: Post,
    messages: Post["messages"],
    result: "sent" | "dropped",
  ): Promise<void> {
    const ids = messages.map(({ id }) => id);
    schedule.forget([post.key, ...ids]);
    if (!post.isTest) count?.(channel, result, ids.length);
    return queue.finish(ids);
  }

  while (!closing.aborted) {
    let pauseMs = POLL_MS;
    try {
      pauseMs = await step();
      storeFailing = false;
    } catch (error) {
      const problem = error instanceof Error ? error.message : String(error);
      if (!storeFailing) log.warn({ channel, problem }, "The outbox cannot be read; retrying");
      storeFailing = true;
    }
    await wait(pauseMs, closing);
  }
}
