import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { type OutboxSettings, startOutbox } from "../../../server/outbox/index.js";
import type { OutboxChannel } from "../../../store/store.js";
import { freePort } from "../../support/programs/index.js";
import { type Received, startReceiver } from "../../support/receiver.js";

const POLL = { timeout: 30_000 };
const HOUR_MS = 3600e3;

/** Runs the outbox on a clock that jumps over every wait. */
function run(settings: OutboxSettings, bodies: Partial<Record<OutboxChannel, string[]>>) {
  const state = {
    nowMs: 0,
    queue: Object.entries(bodies)
      .flatMap(([channel, list]) => list.map((body) => ({ channel: channel as any, body })))
      .map((message, id) => ({ ...message, id, queuedAtMs: 0 })),
    storeFailures: 0,
    waitsMs: [] as number[],
    logs: [] as string[],
    counts: {} as Record<string, number>,
  };
  const note = (...line: unknown[]) => void state.logs.push(JSON.stringify(line));
  const outbox = startOutbox({
    settings,
    now: () => state.nowMs,
    log: { info: note, warn: note, error: note },
    count(_channel, result, amount) {
      state.counts[result] = (state.counts[result] ?? 0) + amount;
    },
    async wait(durationMs) {
      state.waitsMs.push(durationMs);
      state.nowMs += durationMs;
      await sleep(1);
    },
    store: {
      peekOutbox: async (channel, limit) =>
        state.queue.filter((message) => message.channel === channel).slice(0, limit),
      async removeFromOutbox(ids) {
        if (state.storeFailures-- > 0) throw new Error("disk full");
        state.queue = state.queue.filter(({ id }) => !ids.includes(id));
      },
    },
  });
  onTestFinished(outbox.close);
  const drained = () => expect.poll(() => state.queue, POLL).toEqual([]);
  return Object.assign(state, outbox, { drained });
}

async function receiver(answer?: (response: ServerResponse, request: Received) => void, port = 0) {
  const server = await startReceiver(answer, port);
  onTestFinished(server.close);
  return { ...server, bodies: () => server.requests.map(({ body }) => String(body)) };
}

const answering = (...statuses: number[]) =>
  receiver((response) => response.writeHead(statuses.shift() ?? 200).end());

describe("the outbox", () => {
  it("posts in order, no faster than the cap", async () => {
    const hook = await receiver();
    const outbox = run({ webhook: hook.url, webhookPerMinute: 12 }, { webhook: ["1", "2", "3"] });
    await outbox.drained();
    expect(hook.bodies()).toEqual(["1", "2", "3"]);
    expect(hook.requests[0]?.headers["content-type"]).toBe("application/json");
    expect(outbox.waitsMs.slice(0, 2)).toEqual([5000, 5000]);
    expect(outbox.counts).toEqual({ sent: 3 });
  });

  it("backs off up to a minute, keeps the order, and logs an outage twice", async () => {
    const hook = await answering(500, 502, 503, 504, 408, 429, 500, 500);
    const outbox = run({ webhook: hook.url, webhookPerMinute: 600 }, { webhook: ["1", "2"] });
    await outbox.drained();
    expect(hook.bodies().join("")).toBe("1111111112");
    expect(outbox.waitsMs.slice(0, 8)).toEqual([1, 2, 4, 8, 16, 32, 60, 60].map((s) => s * 1000));
    expect(outbox.logs).toHaveLength(2);
  });

  it.each([
    ["45", 45_000],
    [new Date(90_000).toUTCString(), 90_000],
    ["999999999", 600_000],
    ["soon", 2000],
  ])("waits as Retry-After: %s asks, within reason", async (header, waitMs) => {
    const hook = await receiver((response) => {
      response.writeHead(429, { "retry-after": header }).end();
    });
    const outbox = run({ webhook: hook.url }, { webhook: ["1"] });
    await expect.poll(() => outbox.waitsMs[0], POLL).toBe(waitMs);
  });

  it.each([400, 403, 404, 413, 302])("moves past a message that keeps getting %i", async (code) => {
    const hook = await receiver((response, { body }) => {
      response.writeHead(String(body) === "1" ? code : 200, { location: "/elsewhere" }).end();
    });
    const outbox = run({ webhook: hook.url }, { webhook: ["1", "2"] });
    await outbox.drained();
    expect(hook.bodies()).toEqual(["1", "1", "1", "2"]);
    expect(outbox.counts).toEqual({ retried: 2, dropped: 1, sent: 1 });
  });

  it("keeps messages while nothing listens, and never logs the URL", async () => {
    const port = await freePort();
    const webhook = `http://bot:s3cret%21@127.0.0.1:${port}/hooks/s3cret?key=s3cret`;
    const outbox = run({ webhook }, { webhook: ["1"] });
    await expect.poll(() => outbox.logs.join(), POLL).toContain("ECONNREFUSED");
    const hook = await receiver(undefined, port);
    await outbox.drained();
    expect(hook.requests).toMatchObject([
      {
        path: "/hooks/s3cret?key=s3cret",
        headers: { authorization: `Basic ${btoa("bot:s3cret!")}` },
      },
    ]);
    expect(outbox.logs.join()).not.toContain("s3cret");
  });

  it("gives up on a message that is still failing after a day", async () => {
    const outbox = run({ webhook: (await answering(503, 503, 503)).url }, { webhook: ["1", "2"] });
    outbox.nowMs = 25 * HOUR_MS;
    await outbox.drained();
    expect(outbox.counts).toEqual({ dropped: 2 });
  });

  it("does not repeat a message because the store could not remove it", async () => {
    const hook = await receiver();
    const outbox = run({ webhook: hook.url }, { webhook: ["1", "2"] });
    outbox.storeFailures = 3;
    await outbox.drained();
    expect(hook.bodies()).toEqual(["1", "2"]);
  });

  it("sends spans past a webhook that hangs, and closes without losing its message", async () => {
    const [hook, backEnd] = [await receiver(() => undefined), await receiver()];
    const outbox = run(
      { webhook: hook.url, exportVerdicts: backEnd.url },
      { webhook: ["1"], "verdict-spans": ['{"name":"a"}', '{"name":"b"}'] },
    );
    await expect.poll(() => [hook.requests.length, outbox.queue.length], POLL).toEqual([1, 1]);
    await outbox.close();
    expect(outbox.queue).toMatchObject([{ body: "1" }]);
    expect(backEnd.bodies().map((body) => JSON.parse(body))).toMatchObject([
      {
        resourceSpans: [
          { scopeSpans: [{ scope: { name: "deadair.verdict" }, spans: [{ name: "a" }, {}] }] },
        ],
      },
    ]);
  });
});
