import { setImmediate as breathe } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { type Outbox, type OutboxSettings, startOutbox } from "../../../server/outbox/index.js";
import { webhookNotices } from "../../../server/outbox/webhook.js";
import { openEmbedded } from "../../../store/sqlite/index.js";
import type { OutboxMessage, Store } from "../../../store/store.js";
import { commit, findingOf, raised, silentCall } from "../../store/support.js";
import { scratchDir } from "../../support/cli.js";
import { startReceiver } from "../../support/receiver.js";

export const POLL = { timeout: 30_000, interval: 10 };
export const HOUR_MS = 3600e3;

const [NOTICE] = webhookNotices([raised(findingOf(silentCall("c1")))], undefined);

/** A stored post about the finding with this id. */
export function post(event: string, id: string, fields: object = {}): OutboxMessage {
  const notice = { ...NOTICE, event, id, accepted_undelivered: event === "accepted", ...fields };
  return { channel: "webhook", body: JSON.stringify(notice) };
}

export async function receiver(...args: Parameters<typeof startReceiver>) {
  const server = await startReceiver(...args);
  onTestFinished(server.close);
  return server;
}

/**
 * An outbox on a real store and receiver, and a clock that jumps over every wait. `statusOf` is
 * given a post's name, which is its event and its id.
 */
export async function newOutbox(
  statusOf: (name: string) => number | Promise<number> = () => 200,
  headers: Record<string, string> = {},
  givenStore?: Store,
) {
  const now = (): number => state.nowMs;
  const store = givenStore ?? (await openEmbedded(scratchDir(), { now })).store;
  const hook = await receiver(async (response, { body }) => {
    const name = [/"event":"(\w+)"/, /"id":"(.+?)"/]
      .flatMap((field) => field.exec(`${body}`)?.[1] ?? [])
      .join(" ");
    state.tried.push(name);
    state.triedAtMs.push(state.nowMs);
    const status = await statusOf(name);
    if (status === 200) state.delivered.push(name);
    response.writeHead(status, headers).end();
  });
  const note = (...line: unknown[]) => void state.logs.push(JSON.stringify(line));
  let running: Outbox | undefined;
  onTestFinished(async () => {
    await running?.close();
    if (!givenStore) await store.close();
  });

  const state = {
    store,
    requests: hook.requests,
    nowMs: 0,
    /** Makes a long time pass in few steps. */
    leastWaitMs: 0,
    /** The clock goes no further. */
    stopAtMs: Infinity,
    isDiskFull: false,
    tried: [] as string[],
    triedAtMs: [] as number[],
    delivered: [] as string[],
    logs: [] as string[],
    counts: {} as Record<string, number>,

    add: (...outbox: OutboxMessage[]) => commit(store, { outbox }),
    depth: () => running?.depth("webhook"),
    close: () => running?.close(),
    bodies: () => hook.requests.map(({ body }) => JSON.parse(String(body))),
    async pass(durationMs: number) {
      const untilMs = state.nowMs + durationMs;
      await expect.poll(now, POLL).toBeGreaterThanOrEqual(untilMs);
    },
    drained: () =>
      expect
        .poll(
          async () =>
            (await store.outboxDepth("webhook")) + (await store.outboxDepth("verdict-spans")),
          POLL,
        )
        .toBe(0),

    start(settings: OutboxSettings = {}) {
      running = startOutbox({
        settings: { webhook: hook.url, ...settings },
        now,
        uptimeMs: now,
        log: { info: note, warn: note, error: note },
        count(_channel, result, amount) {
          state.counts[result] = (state.counts[result] ?? 0) + amount;
        },
        async wait(durationMs) {
          const passedMs = Math.max(durationMs, state.leastWaitMs);
          state.nowMs = Math.min(state.nowMs + passedMs, state.stopAtMs);
          await breathe();
        },
        store: {
          ...store,
          async removeFromOutbox(ids) {
            if (state.isDiskFull) throw new Error("disk full");
            await store.removeFromOutbox(ids);
          },
        },
      });
      return state;
    },
  };
  return state;
}
