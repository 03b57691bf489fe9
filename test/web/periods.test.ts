import { describe, expect, it, vi } from "vitest";
import { renderReport, reportOfStore } from "../../report/index.js";
import { simulateCalls } from "../../simulator/simulate.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";
import { evidenceOf, startSite } from "./site.js";

const DAY_MS = 86_400e3;

describe("latency", () => {
  async function siteWithCalls() {
    const site = await startSite();
    const slow = new CallScript({ conversationId: "slow", agent: "shop" }).greeting().input(5000);
    await site.record([
      ...confirmedCall({ sent: 0 }).evidence,
      ...slow.turn(5020, 15_000).say(13_800, 14_900).evidence,
      ...confirmedCall({}, new CallScript({ conversationId: "probe", synthetic: true })).evidence,
      ...confirmedCall({}, new CallScript({ conversationId: "old" }, EPOCH_MS - 2 * DAY_MS))
        .evidence,
    ]);
    return { ...site, slow };
  }

  it("covers the last day's real calls, with turns that had no audio beside them", async () => {
    const { json } = await (await siteWithCalls()).send("/api/latency");
    expect(json).toMatchObject({ turns: 3, no_audio: 1, answer_ms: { n: 2, max: 9000 } });
  });

  it.each([
    ["agent=shop", 1],
    ["synthetic=true", 5],
    ["from=now-7d", 5],
    ["to=now-2d", 2],
    ["vantage=caller", 0],
  ])("narrows or widens by %s", async (query, turns) => {
    const site = await siteWithCalls();
    expect((await site.send(`/api/latency?${query}`)).json.turns).toBe(turns);
    expect((await site.page(`/latency?${query}`)).status).toBe(200);
  });

  it("links to the slowest turn, and says what server waits leave out", async () => {
    const site = await siteWithCalls();
    const { text } = await site.page("/latency");
    expect(/href="(\/calls\/[^"]+)"/.exec(text)?.[1]).toBe(
      `/calls/${site.slow.origin.traceId}#turn-2`,
    );
    expect(text).toContain("end-of-speech detection");
  });
});

describe("the report", () => {
  it("is the one that `deadair report` builds, with links that work from a saved file", async () => {
    const site = await startSite();
    await site.record(evidenceOf(...simulateCalls(20)));
    const range = { fromMs: site.clock.nowMs - 7 * DAY_MS, toMs: site.clock.nowMs };
    const report = await reportOfStore(site.store, range, { baseUrl: site.url });
    expect(report.turns).toBeGreaterThan(20);
    expect((await site.send("/api/report.json")).json).toEqual(report);
    expect((await site.send("/api/report.md")).text).toBe(renderReport(report, "markdown"));
    expect((await site.send("/api/report.html")).text).toContain(`href="${site.url}/calls/`);
    expect((await site.send("/api/report")).json.answer_ms).toEqual(report.answer_ms);
  });

  it("refuses a bad range or filter with a 400 that names it", async () => {
    const site = await startSite();
    for (const path of ["/api/latency", "/api/report", "/latency", "/report"]) {
      for (const query of ["from=soon", "from=2999-01-01", "vantage=both", "synthetic=yes"]) {
        const { status, json } = await site.send(`${path}?${query}`);
        expect([status, json.error.split(":")[0]]).toEqual([400, query.split("=")[0]]);
      }
    }
  });

  it("stops reading when whoever asked has gone, and logs no fault", async () => {
    const { store, journal } = await openEmbedded(scratchDir());
    const scan = { started: false, stopped: false };
    vi.spyOn(store, "scanCalls").mockImplementationOnce(async function* endless() {
      try {
        for (scan.started = true; ; await new Promise(setImmediate)) yield confirmedCall().judge();
      } finally {
        scan.stopped = true;
      }
    });
    const site = await startSite({ store });
    const asker = new AbortController();
    const asked = fetch(`${site.url}/api/report`, { signal: asker.signal }).catch(() => "gone");
    await expect.poll(() => scan.started, { timeout: 30_000 }).toBe(true);
    asker.abort();
    expect(await asked).toBe("gone");
    expect((await site.send("/api/report")).status).toBe(200);
    expect([scan.stopped, site.logged]).toEqual([true, []]);
    await journal.close();
    await store.close();
  });
});
