import type { Logger } from "pino";
import type { OutboxChannel, QueuedMessage, Store } from "../../store/store.js";
import { rest } from "../rest.js";
import { postJson } from "./post.js";

export interface Destination {
  readonly channel: OutboxChannel;
  readonly url: string;
  readonly batchSize: number;
  /** The least time between two requests. */
  readonly spacingMs: number;
  /** Makes one request's body from a batch of stored ones. */
  pack(bodies: readonly string[]): string;
}

export interface SenderContext {
  readonly store: Pick<Store, "peekOutbox" | "removeFromOutbox">;
  readonly log: Pick<Logger, "info" | "warn" | "error">;
  now(): number;
  /** Is told what became of each attempt's messages. */
  count?(channel: OutboxChannel, result: "sent" | "retried" | "dropped", amount: number): void;
  /** Resolves after the time, or as soon as the signal is aborted. */
  wait?(durationMs: number, signal: AbortSignal): Promise<void>;
}

const POLL_MS = 500;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 600_000;
/** A refusal is rarely a passing fault, but a proxy in mid-deployment can give one. */
const REFUSALS_BEFORE_DROPPING = 3;
/** This bounds the outbox behind a destination that never comes back. */
const GIVE_UP_AFTER_MS = 24 * 3600e3;

/** Sends one channel's messages until `closing` is aborted. It never rejects. */
export async function drain(
  destination: Destination,
  context: SenderContext,
  closing: AbortSignal,
): Promise<void> {
  const { channel, url, batchSize, spacingMs } = destination;
  const { store, log, now, count, wait = rest } = context;
  let failures = 0;
  let refusals = 0;
  let storeFailing = false;
  /** Messages that are dealt with, kept here so that a failing store does not repeat them. */
  let finished: readonly QueuedMessage[] = [];

  async function removeFinished(): Promise<void> {
    if (finished.length > 0) await store.removeFromOutbox(finished.map(({ id }) => id));
    finished = [];
  }

  /** Makes at most one request, and returns how long to wait before the next. */
  async function step(): Promise<number> {
    await removeFinished();
    const batch = await store.peekOutbox(channel, batchSize);
    if (batch.length === 0 || closing.aborted) return POLL_MS;
    const body = destination.pack(batch.map((message) => message.body));
    const result = await postJson(url, body, now(), closing);

    if (result.status === "sent") {
      if (failures > 0) log.info({ channel }, "The outbox is being delivered again");
      failures = 0;
      return finish(batch, "sent");
    }
    if (closing.aborted) return 0;

    const { problem } = result;
    failures += 1;
    refusals = result.status === "refused" ? refusals + 1 : 0;
    const hopeless = batch.filter(
      ({ queuedAtMs }) =>
        refusals >= REFUSALS_BEFORE_DROPPING || now() - queuedAtMs > GIVE_UP_AFTER_MS,
    );
    if (hopeless.length > 0) {
      log.error({ channel, problem, messages: hopeless.length }, "Gave up on outbox messages");
      return finish(hopeless, "dropped");
    }

    if (failures === 1) log.warn({ channel, problem }, "The outbox cannot be delivered; retrying");
    count?.(channel, "retried", batch.length);
    const backoffMs = FIRST_RETRY_MS * 2 ** ((refusals || failures) - 1);
    const askedMs = result.status === "unavailable" ? result.retryAfterMs : 0;
    return Math.max(
      spacingMs,
      Math.min(backoffMs, LONGEST_RETRY_MS),
      Math.min(askedMs, LONGEST_RETRY_AFTER_MS),
    );
  }

  async function finish(
    messages: readonly QueuedMessage[],
    result: "sent" | "dropped",
  ): Promise<number> {
    refusals = 0;
    finished = messages;
    count?.(channel, result, messages.length);
    await removeFinished();
    return spacingMs;
  }

  while (!closing.aborted) {
    let pauseMs = Math.max(spacingMs, FIRST_RETRY_MS);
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
