import { describe, expect, it } from "vitest";
import { freePort } from "../../support/programs/index.js";
import { HOUR_MS, newOutbox, POLL, post, receiver } from "./support.js";

const gapsOf = (timesMs: number[]) => timesMs.slice(1).map((atMs, n) => atMs - (timesMs[n] ?? 0));
const findings = (count: number, name = "f") =>
  Array.from({ length: count }, (_, n) => post("finding", `${name}${n}`));
const span = (name: string) => ({ channel: "verdict-spans" as const, body: `{"name":"${name}"}` });
const inTurn =
  (...statuses: number[]) =>
  () =>
    statuses.shift() ?? 200;
const failing =
  (pattern: RegExp, status = 500) =>
  (name: string) =>
    pattern.test(name) ? status : 200;

describe("the outbox", () => {
  it("posts in order, no faster than the cap", async () => {
    const outbox = await newOutbox();
    await outbox.add(...findings(3));
    await outbox.start({ webhookPerMinute: 12 }).drained();
    expect(outbox.tried).toEqual(["finding f0", "finding f1", "finding f2"]);
    expect(outbox.requests[0]?.headers["content-type"]).toBe("application/json");
    expect(gapsOf(outbox.triedAtMs)).toEqual([5000, 5000]);
    expect(outbox.counts).toEqual({ sent: 3 });
  });

  it("backs off up to a minute, and logs an outage twice", async () => {
    const outbox = await newOutbox(inTurn(500, 502, 503, 504, 408, 429, 500, 500));
    await outbox.add(...findings(1));
    await outbox.start({ webhookPerMinute: 600 }).drained();
    expect(gapsOf(outbox.triedAtMs)).toEqual([1, 2, 4, 8, 16, 32, 60, 60].map((s) => s * 1000));
    expect(outbox.logs).toHaveLength(2);
  });

  it.each([
    ["45", 45_000],
    [new Date(90_000).toUTCString(), 90_000],
    ["999999999", 600_000],
    ["soon", 2000],
  ])("waits as Retry-After: %s asks, within reason, even with a yes", async (header, waitMs) => {
    const outbox = await newOutbox(inTurn(429), { "retry-after": header });
    await outbox.add(post("accepted", "a"), post("accepted", "b"));
    await outbox.start().drained();
    expect(gapsOf(outbox.triedAtMs)[0]).toBe(waitMs);
  });

  it.each([400, 403, 404, 413, 302])("moves past a message that keeps getting %i", async (code) => {
    const outbox = await newOutbox(failing(/f0/, code), { location: "/elsewhere" });
    await outbox.add(...findings(2));
    await outbox.start().drained();
    expect(outbox.tried).toEqual([...Array(3).fill("finding f0"), "finding f1"]);
    expect(outbox.counts).toEqual({ retried: 2, dropped: 1, sent: 1 });
  });

  it("keeps messages while nothing listens, and never logs the URL", async () => {
    const port = await freePort();
    const outbox = await newOutbox();
    await outbox.add(...findings(1));
    outbox.start({ webhook: `http://bot:s3cret%21@127.0.0.1:${port}/hooks/s3cret?key=s3cret` });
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
    const outbox = await newOutbox(() => 503);
    await outbox.add(...findings(2));
    outbox.nowMs = 25 * HOUR_MS;
    await outbox.start().drained();
    expect(outbox.counts).toEqual({ dropped: 2 });
  });

  it("loses nothing in an outage of nearly a day, and then sends the yes first", async () => {
    const outbox = await newOutbox(() => (outbox.nowMs < 23.9 * HOUR_MS ? 503 : 200));
    await outbox.add(...findings(20), post("accepted", "a"));
    outbox.leastWaitMs = 600_000;
    await outbox.start().drained();
    expect(outbox.delivered.slice(0, 2)).toContain("accepted a");
    expect(new Set(outbox.delivered).size).toBe(21);
    expect(outbox.counts).toEqual({ retried: expect.any(Number), sent: 21 });
  });

  it("drops even what never had a turn, once the receiver has been dead for a day", async () => {
    const outbox = await newOutbox(() => 503);
    await outbox.add(...findings(2000));
    outbox.leastWaitMs = HOUR_MS;
    await outbox.start().drained();
    expect(outbox.tried.length).toBeLessThan(30);
    expect(outbox.counts.dropped).toBe(2000);
  });

  it("sends spans past a webhook that hangs, and closes without losing its message", async () => {
    const [hook, backEnd] = [await receiver(() => undefined), await receiver()];
    const outbox = await newOutbox();
    await outbox.add(...findings(1), span("a"), span("b"));
    outbox.start({ webhook: hook.url, exportVerdicts: backEnd.url });
    await expect.poll(() => [hook.requests.length, outbox.counts.sent], POLL).toEqual([1, 2]);
    await outbox.close();
    expect(await outbox.store.outboxDepth("webhook")).toBe(1);
    expect(backEnd.requests.map(({ body }) => JSON.parse(String(body)))).toMatchObject([
      {
        resourceSpans: [
          { scopeSpans: [{ scope: { name: "deadair.verdict" }, spans: [{ name: "a" }, {}] }] },
        ],
      },
    ]);
  });

  it("goes on sending, and repeats nothing, while the store can remove nothing", async () => {
    const backEnd = await receiver();
    const outbox = await newOutbox();
    const spans = Array.from({ length: 600 }, (_, n) => span(`${n}`));
    await outbox.add(...findings(2), post("accepted", "a"), ...spans);
    outbox.isDiskFull = true;
    outbox.start({ exportVerdicts: backEnd.url });
    await expect.poll(() => outbox.counts.sent, POLL).toBe(603);
    await outbox.pass(30_000);
    expect([await outbox.depth(), await outbox.store.outboxDepth("webhook")]).toEqual([0, 3]);
    expect(outbox.logs).toEqual(Array(2).fill(expect.stringContaining("cannot be removed")));

    outbox.isDiskFull = false;
    await outbox.drained();
    expect(outbox.tried).toEqual(["accepted a", "finding f0", "finding f1"]);
    expect(backEnd.requests).toHaveLength(3);
  });
});

describe("the rate limit", () => {
  it("holds no yes behind a lesser post, and takes the slot from the next one", async () => {
    const outbox = await newOutbox(async (name) => {
      if (name === "finding f0") await outbox.add(post("accepted", "a"), post("accepted", "b"));
      return 200;
    });
    await outbox.add(...findings(2));
    await outbox.start({ webhookPerMinute: 1 }).drained();
    expect(outbox.tried).toEqual(["finding f0", "accepted a", "accepted b", "finding f1"]);
    expect(outbox.triedAtMs).toEqual([0, 0, 60_000, 180_000]);
  });
});

describe("a post that keeps failing", () => {
  it.each(["finding", "accepted"] as const)(
    "is set aside, counted and logged once, and tried until it goes: %s",
    async (event) => {
      const outbox = await newOutbox((name) =>
        /bad/.test(name) && outbox.nowMs < 99e3 ? 500 : 200,
      );
      await outbox.add(post(event, "bad"), post("retracted", "bad"), ...findings(3));
      await outbox.start().drained();
      expect(outbox.delivered).toEqual([
        "finding f0",
        "finding f1",
        "finding f2",
        `${event} bad`,
        "retracted bad",
      ]);
      expect(outbox.triedAtMs[outbox.tried.indexOf("finding f2")]).toBeLessThan(15_000);
      expect(outbox.counts).toEqual({ retried: 6, set_aside: 1, sent: 5 });
      expect(outbox.logs.filter((line) => line.includes("Set aside"))).toEqual([
        expect.stringContaining('"problem":"HTTP 500","finding":"bad"'),
      ]);
    },
  );

  it("holds back no new yes while it waits for its retry", async () => {
    const outbox = await newOutbox(async (name) => {
      if (outbox.tried.length === 7) await outbox.add(post("accepted", "a"));
      return failing(/f0/)(name);
    });
    await outbox.add(...findings(1));
    outbox.start();
    await expect.poll(() => outbox.delivered, POLL).toEqual(["accepted a"]);
    expect(gapsOf(outbox.triedAtMs).slice(5, 7)).toEqual([32_000, 0]);
  });

  it("is dropped after a day", async () => {
    const outbox = await newOutbox(failing(/f0/));
    await outbox.add(...findings(2));
    outbox.leastWaitMs = HOUR_MS;
    await outbox.start().drained();
    expect(outbox.counts).toMatchObject({ set_aside: 1, sent: 1, dropped: 1 });
    expect(outbox.triedAtMs.at(-1)).toBeGreaterThan(24 * HOUR_MS);
  });

  it("keeps its Retry-After to itself, once it is set aside", async () => {
    const outbox = await newOutbox(failing(/f0/, 503), { "retry-after": "30" });
    await outbox.add(...findings(4));
    outbox.start();
    await expect.poll(() => outbox.delivered, POLL).toHaveLength(3);
    expect(gapsOf(outbox.triedAtMs).slice(0, 6)).toEqual([30e3, 30e3, 30e3, 2000, 2000, 2000]);
  });

  it("blocks nothing when there is a run of them", async () => {
    const outbox = await newOutbox(failing(/bad/));
    await outbox.add(...findings(15, "bad"), ...findings(5));
    outbox.start();
    await expect.poll(() => outbox.delivered, POLL).toHaveLength(5);
    expect(outbox.triedAtMs[outbox.tried.indexOf(outbox.delivered[4] ?? "")]).toBeLessThan(300_000);
  });
});
