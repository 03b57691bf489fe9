import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request as post } from "node:http";
import { describe, expect, it } from "vitest";
import { HELD_MS } from "../../../collector/receivers/allowance.js";
import { createBrowserHandler } from "../../../collector/receivers/browser.js";
import { createRateLimit } from "../../../collector/receivers/rate-limit.js";
import { signTicket } from "../../../index.js";
import { IDLE_MS } from "../../../server/open-conversations.js";
import { listen } from "../../caller/support/stand-in-server.js";
import { blocksOf } from "../../support/manual.js";
import { describeNeeding } from "../../support/needs.js";
import { programPath } from "../../support/programs/index.js";
import { python } from "../../support/programs/needs.js";
import { request, spanOf } from "../sources/playback/support.js";

const PAGE = "https://app.example.com";

const KEY = "0123456789abcdef".repeat(2);
const KIB = 1024;

const bearing = (ticket: string) => ({ headers: { authorization: `Bearer ${ticket}` } });
const ticketFor = (conversationId: string, atMs = 0, key = KEY) =>
  signTicket({ key, conversationId }, atMs);
/** A report whose body is 64 KiB. */
const large = (conversationId: string) =>
  JSON.stringify(request({ conversationId })).padEnd(64 * KIB);

async function route(origins = [PAGE], key?: string) {
  const state = { clock: 0, failing: false, kept: [] as any[], counts: [] as string[] };
  const handler = createBrowserHandler({
    origins,
    key,
    now: () => state.clock,
    sink: {
      accept: async (evidence) => {
        if (state.failing) throw new Error("disk full");
        state.kept.push(...evidence);
      },
      count: (...count) => state.counts.push(count.join(" ")),
    },
  });
  const { httpUrl } = await listen((req, res) => handler(req, res, () => res.writeHead(418).end()));
  const send = (body: unknown, { headers = {}, method = "POST", path = "/v1/caller" } = {}) =>
    fetch(httpUrl + path, {
      method,
      headers: { origin: PAGE, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : (body as string),
    });
  /** Sends within every rate until it is refused, and gives how many were taken and why no more. */
  const fill = async (bodyOf: (count: number) => unknown, options = {}, everyMs = 500) => {
    for (let count = 0; count < 2000; count += 1) {
      state.clock += everyMs;
      const response = await send(bodyOf(count), options);
      const { message } = await response.json();
      if (response.status === 429) return [count, message];
    }
    throw new Error("It was never refused.");
  };
  return { state, send, fill, httpUrl };
}

describe("the browser route", () => {
  it("takes a report as untrusted, and never as synthetic", async () => {
    const { state, send } = await route();
    const response = await send(request({}, true));
    expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([
      200,
      PAGE,
    ]);
    expect(state).toMatchObject({
      kept: [{ trusted: false, origin: { synthetic: false } }],
      counts: ["caller accepted 1"],
    });
  });

  it("answers a preflight, and leaves other paths alone", async () => {
    const { send } = await route();
    const { status, headers } = await send(undefined, { method: "OPTIONS" });
    expect([status, headers.get("access-control-allow-headers")]).toEqual([
      204,
      "content-type, authorization",
    ]);
    expect((await send(request(), { path: "/v1/traces" })).status).toBe(418);
  });

  it("is off until an origin is set, and says so", async () => {
    const { state, send } = await route([]);
    const response = await send(request());
    expect([response.status, await response.text()]).toEqual([
      404,
      expect.stringContaining("--caller-origin"),
    ]);
    expect(state.kept).toEqual([]);
  });

  const withAgentSpan = request();
  withAgentSpan.resourceSpans[0].scopeSpans.push({
    scope: { name: "rasa.voice" },
    spans: [{ ...spanOf(request()), name: "play audio" }],
  });
  const crowded = request();
  crowded.resourceSpans[0].scopeSpans[0].spans = Array(17).fill(spanOf(request()));

  it.each([
    ["another origin", request(), { headers: { origin: `${PAGE}.example.org` } }, 403],
    ["another method", undefined, { method: "GET" }, 405],
    ["a compressed body", request(), { headers: { "content-encoding": "gzip" } }, 415],
    ["a large body", { ...request(), padding: "x".repeat(65_536) }, {}, 413],
    ["broken JSON", "{", {}, 400],
    ["a malformed report", request({ underruns: -1 }), {}, 400],
    ["a report beside an agent's span", withAgentSpan, {}, 400],
    ["too many reports", crowded, {}, 400],
  ])("refuses %s, and counts it", async (_, body, options, status) => {
    const { state, send } = await route();
    expect((await send(body, options)).status).toBe(status);
    expect(state).toMatchObject({
      kept: [],
      counts: [`caller ${status === 400 ? "malformed" : "refused"} 1`],
    });
  });

  it("limits one address's rate, and lets it send again later", async () => {
    const { state, send } = await route();
    for (let sent = 0; sent < 100; sent += 1) await (await send(request())).text();
    expect((await send(request())).status).toBe(429);
    state.clock += 50;
    expect((await send(request())).status).toBe(200);
    expect(state.kept).toHaveLength(101);
  });

  it("closes a request whose body stops coming", async () => {
    const { httpUrl } = await route();
    const stalled = post(`${httpUrl}/v1/caller`, { method: "POST", headers: { origin: PAGE } });
    stalled.write("{");
    expect(await once(stalled, "error")).toMatchObject([{ code: "ECONNRESET" }]);
  });

  it("asks for a report again when it could not be kept", async () => {
    const { state, send } = await route();
    state.failing = true;
    expect((await send(request())).status).toBe(503);
  });
});

describe("tickets", () => {
  it("believes a report with its conversation's ticket, as it does any when no key is set", async () => {
    const [keyed, keyless] = [await route([PAGE], KEY), await route()];
    const response = await keyed.send(request(), bearing(ticketFor("c1")));
    expect([response.status, await response.json()]).toEqual([200, {}]);
    expect((await keyless.send(request(), bearing("anything"))).status).toBe(200);
    expect(keyed.state.kept).toEqual(keyless.state.kept);
    expect(keyed.state.kept[0]).not.toHaveProperty("unticketed");
  });

  const [expiry, id, signature] = ticketFor("c1").split(".");
  const twoConversations = request();
  twoConversations.resourceSpans.push(...request({ conversationId: "c2" }).resourceSpans);

  it.each([
    ["missing", 200, undefined, request()],
    ["malformed", 403, "undefined", request()],
    ["malformed", 403, `${expiry}.${id}.`, request()],
    ["wrong_signature", 403, ticketFor("c1", 0, `${KEY}x`), request()],
    ["wrong_signature", 403, `${expiry}0.${id}.${signature}`, request()],
    ["wrong_signature", 403, `${expiry}.6332.${signature}`, request({ conversationId: "c2" })],
    ["expired", 403, ticketFor("c1", -600_000), request()],
    ["too_long_lived", 403, ticketFor("c1", 3_600_000), request()],
    ["other_conversation", 403, ticketFor("c2"), request()],
    ["other_conversation", 403, ticketFor("c1"), twoConversations],
  ])("answers %s with %i, and keeps the report for review", async (fault, status, ticket, body) => {
    const { state, send } = await route([PAGE], KEY);
    const response = await send(body, ticket ? bearing(ticket) : {});
    expect([response.status, await response.json()]).toEqual([
      status,
      { ticket: fault, message: expect.stringContaining("can only ask for review") },
    ]);
    expect(state.kept.map(({ unticketed }) => unticketed)).toEqual(
      body.resourceSpans.map(() => true),
    );
  });

  it("takes a ticket until it expires, and never a ticketed copy for a duplicate", async () => {
    const { state, send } = await route([PAGE], KEY);
    for (const clock of [599_999, 600_000]) {
      state.clock = clock;
      await send(request(), bearing(ticketFor("c1")));
    }
    expect(state.kept.map(({ unticketed }) => unticketed)).toEqual([undefined, true]);
    expect(state.kept[0].id).not.toBe(state.kept[1].id);
  });

  it.each(["short", "changeme".repeat(4), "0123456789abcdef0123456789abcde"])(
    "refuses the key %s",
    async (key) => {
      await expect(route([PAGE], key)).rejects.toThrow("too easy to guess");
      expect(() => ticketFor("c1", 0, key)).toThrow("too easy to guess");
    },
  );

  it.each([{ conversationId: "" }, { lifeMs: 3_600_001 }, { lifeMs: Number.NaN }])(
    "signs no ticket with %o",
    (options) => {
      expect(() => signTicket({ key: KEY, conversationId: "c1", ...options })).toThrow(
        Object.keys(options)[0],
      );
    },
  );
});

describeNeeding([python], "the Python in the docs", () => {
  const signer = blocksOf("docs/playback.md").find(({ language }) => language === "python");
  const program = `${signer?.text}
import json, sys
print(sign_ticket(*json.loads(sys.stdin.buffer.read())))`;

  it.each(["c1", "+49 30.1234/é☎", "x".repeat(300)])("signs for %s", async (conversationId) => {
    const { state, send } = await route([PAGE], KEY);
    const input = JSON.stringify([KEY, conversationId]);
    const ticket = execFileSync(programPath("python"), ["-c", program], { input })
      .toString()
      .trim();
    state.clock = Date.now();
    const response = await send(request({ conversationId }), bearing(ticket));
    expect([response.status, await response.json()]).toEqual([200, {}]);
  });
});

describe("the route's allowance", () => {
  it("bounds one conversation's bytes, until the judge has let go of them", async () => {
    const { state, send, fill } = await route();
    expect(await fill(() => large("c1"))).toEqual([32, expect.stringContaining("conversation's")]);
    expect((await send(large("c2"))).status).toBe(200);
    state.clock += IDLE_MS;
    expect((await send(large("c1"))).status).toBe(429);
    state.clock += HELD_MS - IDLE_MS;
    expect((await send(large("c1"))).status).toBe(200);
  });

  it("is not renewed by a trickle, which keeps a conversation in memory", async () => {
    const { fill } = await route([PAGE], KEY);
    expect((await fill(() => large("c1"), {}, IDLE_MS))[0]).toBe(4);
  });

  it("bounds the bytes of all conversations", async () => {
    const { fill } = await route();
    expect(await fill((count) => large(`c${count}`), {}, 50)).toEqual([
      1024,
      expect.stringContaining("route's"),
    ]);
  });

  it("counts the smallest report as 2 KiB", async () => {
    const { fill } = await route([PAGE], KEY);
    const small = request({
      segments: [],
      stretches: [],
      firstAudioMs: null,
      firstAudibleMs: null,
    });
    const span = spanOf(small);
    span.attributes = span.attributes.filter(({ value }) => !value.arrayValue);
    expect(JSON.stringify(small).length).toBeLessThan(1.75 * KIB);
    expect((await fill(() => small))[0]).toBe(128);
  });

  it("takes nothing for a report that could not be kept", async () => {
    const { state, send, fill } = await route([PAGE], KEY);
    state.failing = true;
    for (let sent = 0; sent < 5; sent += 1) expect((await send(large("c1"))).status).toBe(503);
    state.failing = false;
    expect((await fill(() => large("c1")))[0]).toBe(4);
  });

  it.each([
    ["no ticket", {}],
    ["another conversation's ticket", bearing(ticketFor("mine"))],
  ])("leaves ticketed reports all of theirs, after a flood with %s", async (_, options) => {
    const { fill } = await route([PAGE], KEY);
    expect((await fill(() => large("c1"), options))[0]).toBe(4);
    expect((await fill((count) => large(`x${count}`), options))[0]).toBe(124);
    expect((await fill(() => large("c1"), bearing(ticketFor("c1"))))[0]).toBe(32);
  });

  it.each([
    ["no ticket", {}],
    ["another's ticket", bearing(ticketFor("c2"))],
  ])("admits a ticket from an address that used up its rate with %s", async (_, options) => {
    const { send, fill } = await route([PAGE], KEY);
    const flood = await fill(() => request({ conversationId: "c2" }), options, 0);
    expect(flood).toEqual([100, "too many reports"]);
    expect((await send(request(), bearing(ticketFor("c1")))).status).toBe(200);
  });
});

it("gives each key its own allowance, which idleness does not raise past the burst", () => {
  let clock = 0;
  const may = createRateLimit({ perSecond: 1, burst: 1 }, () => clock);
  expect([may("a"), may("a"), may("b")]).toEqual([true, false, true]);
  clock = 60_000;
  expect([may("a"), may("a")]).toEqual([true, false]);
});
