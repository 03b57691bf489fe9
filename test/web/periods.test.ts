import { describe, expect, it, vi } from "vitest";
import { NO_POLICIES, withSettings } from "../../config/policy.js";
import { summariesOf } from "../../processor/summary.js";
import { renderReport, reportOfStore } from "../../report/index.js";
import { simulateCalls } from "../../simulator/simulate.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { scratchDir } from "../support/cli.js";
import { answeredCall, evidenceOf, startSite } from "./site.js";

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
    vi.spyOn(store, "scanSummaries").mockImplementationOnce(async function* endless() {
      try {
        for (scan.started = true; ; await new Promise(setImmediate))
          yield summariesOf(confirmedCall().judge());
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

describe("a report on two releases", () => {
  async function siteWithReleases() {
    const objective = [{ wait: "answer", thresholdMs: 5000, target: 0.9 }] as const;
    const site = await startSite({ policies: withSettings(NO_POLICIES, { objective }) });
    await site.record([
      ...answeredCall("old", EPOCH_MS, 1000, { serviceVersion: "1.9" }),
      ...answeredCall("new", EPOCH_MS, 7000, { serviceVersion: "2.0+b" }),
    ]);
    return site;
  }

  it("sets one against the other within the period", async () => {
    const site = await siteWithReleases();
    const { json } = await site.send("/api/report?service_version=2.0%2Bb&baseline_version=1.9");
    expect(json).toMatchObject({
      answer_ms: { n: 1, max: 7000 },
      comparison: { baseline: { from: json.from, to: json.to, answer_ms: { n: 1, max: 1000 } } },
    });
    expect((await site.send("/api/latency?service_version=1.9")).json.answer_ms.max).toBe(1000);
  });

  it("lays each objective that is asked for over the server's own, for that request", async () => {
    const site = await siteWithReleases();
    const asked = "objective=wait=answer,target=99%25&objective=wait=first_audio,within=3s";
    expect((await site.send(`/api/report?${asked}`)).json.objectives).toMatchObject({
      first_audio: { threshold_ms: 3000, target: 0.95 },
      answer: { threshold_ms: 5000, target: 0.99, missed: 1 },
    });
    expect((await site.send("/api/report")).json.objectives.answer.target).toBe(0.9);
  });

  it.each([
    ["baseline_version=1.9", /^baseline_version: .*service_version/],
    ["service_version=1.9&baseline_version=1.9", /^baseline_version: .*another release/],
    ["objective=within=2s", /^objective: "within=2s".*wait=first_audio/],
    ["objective=wait=answer,agent=bank", /^objective: .*one objective for each wait/],
    ["from=202612231000", /^from: "202612231000" is ambiguous/],
    ["through=2026-01-05", /^"through" is not a parameter/],
  ])("refuses %s", async (query, error) => {
    const { status, json } = await (await startSite()).send(`/api/report?${query}`);
    expect([status, json.error]).toEqual([400, expect.stringMatching(error)]);
  });
});

describe("a download's name", () => {
  const week = "from=2026-01-01&to=2026-01-08";
  const days = "2026-01-01-to-2026-01-07";
  const agent = (name: string) => `report.md?${week}&agent=${encodeURIComponent(name)}`;

  it.each([
    [`report.html?agent=bank&${week}`, `deadair-report-bank-${days}.html`],
    [`report.json?service_version=2.0&${week}`, `deadair-report-2.0-${days}.json`],
    ["report.md", "deadair-report-2025-12-29-to-2026-01-05.md"],
    ["findings.csv?agent=bank&from=now-1h", "deadair-findings-bank-2026-01-05.csv"],
    ["findings.json", "deadair-findings-up-to-2026-01-05.json"],
    [agent('../a"; b=\\c\r\nX: %0a\u202e'), `deadair-report-a-b-c-X-0a-${days}.md`],
    [agent("Zoë 客服"), `deadair-report-Zoë-客服-${days}.md`],
    [agent("𠮷".repeat(300)), `deadair-report-${"𠮷".repeat(40)}-${days}.md`],
  ])("has the agent and the days that it covers (%#)", async (path, name) => {
    const { headers } = await (await startSite()).send(`/api/${path}`);
    const header = headers["content-disposition"];
    expect(header).toMatch(/^attachment; [ -~]+$/);
    const [, last = ""] = /.*filename(?:="?|\*=UTF-8'')([^"]+)/.exec(header) ?? [];
    expect(decodeURIComponent(last)).toBe(name);
  });
});
