import { once } from "node:events";
import { request as post } from "node:http";
import { describe, expect, it } from "vitest";
import { createBrowserHandler } from "../../../collector/receivers/browser.js";
import { createRateLimit } from "../../../collector/receivers/rate-limit.js";
import { listen } from "../../caller/support/stand-in-server.js";
import { request, spanOf } from "../sources/playback/support.js";

const PAGE = "https://app.example.com";

async function route(origins = [PAGE]) {
  const state = { clock: 0, failing: false, kept: [] as unknown[], counts: [] as string[] };
  const handler = createBrowserHandler({
    origins,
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
  return { state, send, httpUrl };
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
    expect([status, headers.get("access-control-allow-headers")]).toEqual([204, "content-type"]);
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

it("gives each key its own allowance, which idleness does not raise past the burst", () => {
  let clock = 0;
  const may = createRateLimit({ perSecond: 1, burst: 1 }, () => clock);
  expect([may("a"), may("a"), may("b")]).toEqual([true, false, true]);
  clock = 60_000;
  expect([may("a"), may("a")]).toEqual([true, false]);
});
