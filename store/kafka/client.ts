import type { BaseOptions } from "@platformatic/kafka";

// The client library remembers a coordinator that has gone, and cannot use a connection again after
// a timeout. So after any failure, each part of the journal discards its client and makes another.

/** The brokers, and how to connect to them. */
export type ClientOptions = BaseOptions;

export const QUICK_RETRIES = { retries: 2, retryDelay: 150 };
const CLOSE_TIMEOUT_MS = 2000;

/** The library nests its errors, and only the innermost says what went wrong. */
export function kafkaError(error: unknown): Error {
  let inner = error as Error & { errors?: unknown[] };
  for (
    let next: unknown = inner;
    next instanceof Error;
    next = inner.errors?.at(-1) ?? inner.cause
  ) {
    inner = next;
  }
  return new Error(`Kafka: ${inner.message}`);
}

/** Whether the broker answered with this protocol error. */
export function isAnswer(error: unknown, id: string): boolean {
  const nested = error as { findBy?(property: string, value: string): unknown };
  return Boolean(nested.findBy?.("apiId", id));
}

export async function within<Result>(limitMs: number, work: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${limitMs / 1000} s.`)), limitMs);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

interface Client {
  close(): Promise<void>;
  readonly connections: { close(): Promise<void> };
}

/** Closes a client politely if the broker is there to hear it, and regardless if not. */
export async function discard(client: Client): Promise<void> {
  try {
    await within(CLOSE_TIMEOUT_MS, client.close());
  } catch {
    client.connections.close().catch(() => {});
  }
}
