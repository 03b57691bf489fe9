import { execFileSync, spawnSync } from "node:child_process";
import { describe, expect, it, onTestFinished } from "vitest";
import { simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { expectYesFirst, sendSilentQuestions, silentCall } from "../server/outbox/flood.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { freePort } from "../support/programs/index.js";
import { startReceiver } from "../support/receiver.js";
import { startServer } from "../support/server.js";

const POLL = { timeout: 60_000 };

async function serve(...args: string[]) {
  const server = await startServer(["--webhook-per-minute", "600", ...args]);
  onTestFinished(async () => void (await server.stop()));
  return server;
}

async function receiver(...args: Parameters<typeof startReceiver>) {
  const server = await startReceiver(...args);
  onTestFinished(server.close);
  return { ...server, bodies: () => server.requests.map(({ body }) => JSON.parse(String(body))) };
}

describe("deadair serve's notifications", () => {
  it("post a finding, its yes and its retraction as the evidence for each arrives", async () => {
    const hook = await receiver();
    const server = await serve("--webhook", hook.url);
    const { spans, turns } = silentCall();
    const questionEndMs = turns[1]?.messages.at(-1)?.endMs as number;
    const events = () => hook.bodies().map(({ event }) => event);

    await server.send(toOtlpJson(spans.filter(({ endMs }) => endMs < questionEndMs + 100)));
    await expect.poll(events, POLL).toEqual(["finding"]);
    await server.send(toOtlpJson(spans));
    await expect.poll(events, POLL).toEqual(["finding", "accepted"]);
    expect(hook.bodies()[1]).toMatchObject({ tool_outcome: "succeeded", turn: 2 });

    // A late pair of spans shows that the turn went on to ask its question aloud.
    const spoken = simulateCall({ turns: 1 }).spans.filter(({ name }) => /audio|speech/.test(name));
    const silence = spans.find(({ endMs }) => endMs === questionEndMs) as (typeof spans)[number];
    const late = spoken.map((span) => ({
      ...silence,
      name: span.name,
      spanId: `f${span.spanId.slice(1)}`,
      startMs: questionEndMs + 1,
      endMs: questionEndMs + 50,
      attributes: { ...silence.attributes, "audio.bytes.total": 8000 },
      events: span.events.map((event) => ({ ...event, atMs: questionEndMs + 20 })),
    }));
    await server.send(toOtlpJson(late));
    await expect.poll(events, POLL).toEqual(["finding", "accepted", "retracted"]);
    expect(new Set(hook.bodies().map(({ id }) => id)).size).toBe(1);
  });

  it("outlive a dead webhook and a crash, and keep its URL out of the log", async () => {
    const port = await freePort();
    const args = ["--data", scratchDir(), "--webhook", `http://127.0.0.1:${port}/s3cret`];
    const first = await serve(...args);
    await first.send(toOtlpJson(silentCall().spans));
    await expect.poll(first.output, POLL).toContain("ECONNREFUSED");
    await first.stop("SIGKILL");

    const hook = await receiver(undefined, port);
    const second = await serve(...args);
    await expect.poll(hook.bodies, POLL).toMatchObject([{ event: "accepted" }]);
    expect(first.output() + second.output()).not.toContain("s3cret");
  });

  it("send a new yes next, past 300 lesser findings and a post that always fails", () =>
    expectYesFirst(async (...flags) => [await serve(...flags)]));

  it("send a yes without waiting for the slot that a lesser post has used", async () => {
    const hook = await receiver();
    const server = await serve("--webhook", hook.url, "--webhook-per-minute", "1");
    const events = () => hook.bodies().map(({ event }) => event);
    await sendSilentQuestions([server], 3);
    await expect.poll(events, POLL).toEqual(["finding"]);
    await server.send(toOtlpJson(silentCall(4).spans));
    // Less than the minute until the next slot.
    await expect.poll(events, { timeout: 40_000 }).toEqual(["finding", "accepted"]);
  });

  it("sum up lesser findings in one digest across a crash, and send a yes at once", async () => {
    const hook = await receiver();
    const args = ["--data", scratchDir(), "--webhook", hook.url, "--webhook-digest"];
    const first = await serve(...args, "1h");
    await sendSilentQuestions([first], 40);
    await first.send(toOtlpJson(silentCall(1).spans));
    await expect.poll(() => first.metric("deadair_outbox_messages_total"), POLL).toBe(2);
    await expect.poll(() => first.metric("deadair_outbox_depth"), POLL).toBe(0);
    await first.stop("SIGKILL");

    await serve(...args, "1s");
    await expect
      .poll(hook.bodies, POLL)
      .toMatchObject([{ event: "accepted" }, { event: "digest", findings: 39, retracted: 0 }]);
  });

  it("hold up no verdict while the webhook hangs", async () => {
    const hook = await receiver(() => undefined);
    const server = await serve("--webhook", hook.url);
    await server.send(toOtlpJson(silentCall(1).spans));
    await expect.poll(() => hook.requests.length, POLL).toBeGreaterThan(0);
    await server.send(toOtlpJson(silentCall(2).spans));
    await expect.poll(() => server.metric("deadair_accepted_undelivered_total"), POLL).toBe(2);
    expect(await server.stop()).toBe(0);
  });

  it("add a verdict span to the call's trace, and ignore it when it comes back", async () => {
    const backEnd = await receiver();
    const server = await serve("--export-verdicts", backEnd.url);
    const { spans, traceId } = silentCall();
    await server.send(toOtlpJson(spans));
    await expect.poll(() => backEnd.requests.map(({ path }) => path), POLL).toEqual(["/v1/traces"]);
    const [request] = backEnd.bodies();
    expect(request.resourceSpans[0].scopeSpans[0].spans).toMatchObject([
      { traceId, name: "confirmation accepted undelivered" },
    ]);

    expect((await server.send(request)).status).toBe(200);
    expect(await server.metric("deadair_records_total", { result: "ignored" })).toBe(1);
  });
});

const prlimit = { name: "prlimit", present: spawnSync("prlimit", ["--version"]).status === 0 };

describeNeeding([prlimit], "the webhook of a server that can write to no file", () => {
  it("gets each waiting post once", async () => {
    const port = await freePort();
    const server = await serve("--webhook", `http://127.0.0.1:${port}`);
    const limitFiles = (bytes: number | "unlimited") =>
      execFileSync("prlimit", [`--pid=${server.child.pid}`, `--fsize=${bytes}:`]);
    await sendSilentQuestions([server], 20);
    limitFiles(0);
    const hook = await receiver(undefined, port);
    await expect.poll(() => hook.requests.length, POLL).toBe(20);
    expect(server.output()).toContain("cannot be removed");

    limitFiles("unlimited");
    await expect
      .poll(async () => (await server.send(toOtlpJson(silentCall(21).spans))).status, POLL)
      .toBe(200);
    await expect.poll(() => hook.bodies().at(-1).event, POLL).toBe("accepted");
    expect(new Set(hook.bodies().map(({ id }) => id)).size).toBe(21);
    expect(hook.requests).toHaveLength(21);
  });
});
