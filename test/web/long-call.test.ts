import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { turnPath } from "../../processor/model/call-path.js";
import { simulateCall } from "../../simulator/simulate.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { measureContrast } from "./contrast.js";
import { evidenceOf, startSite } from "./site.js";

/** Every tenth answer is silent, and the last turn but one asks a silent question that gets a yes. */
async function siteWithLongCall(turns: number) {
  const call = new CallScript().greeting();
  for (let turn = 2; turn <= turns; turn += 1) {
    const at = turn * 10_000;
    call.input(at).turn(at + 20, at + 2000);
    if (turn === turns - 1) call.ask(at + 990);
    if (turn === turns) call.reply(at + 500);
    call.say(at + 1000, at + 1990, turn % 10 === 5 || turn === turns - 1 ? { sent: 0 } : {});
  }
  const site = await startSite();
  await site.record(call.evidence);
  return { site, traceId: call.origin.traceId as string };
}

const all = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, found]) => found as string);

describe("a call's links", () => {
  it("name the trace, though the page was opened by its conversation id", async () => {
    const site = await startSite();
    const call = confirmedCall({ sent: 0 });
    await site.record(call.evidence);
    const links = all((await site.page("/calls/c1")).text, /href="([^"]*)#turn-\d+"/g);
    expect(new Set(links)).toEqual(new Set([`/calls/${call.origin.traceId}`]));
  });

  it("open from a pasted id, in the page and in the API", async () => {
    const site = await startSite();
    const call = confirmedCall({ sent: 0 });
    await site.record([
      ...call.evidence,
      ...confirmedCall({}, new CallScript({}, EPOCH_MS + 6e5)).evidence,
    ]);
    const pasted = encodeURIComponent(` “${call.origin.traceId?.toUpperCase()}” `);
    const { json } = await site.send(`/api/calls/${pasted}`);
    expect(json).toEqual((await site.send(`/api/calls/${call.origin.traceId}`)).json);
    expect([json.calls.length, json.findings.length]).toEqual([1, 1]);
    const { location } = (await site.page(`/calls?id=${pasted}`)).headers;
    expect((await site.page(location)).text).toContain("Accepted undelivered");
  });
});

describe("a very long call", () => {
  it("gives a page of modest size, which has an anchor for every turn and finding", async () => {
    const { site, traceId } = await siteWithLongCall(3000);
    const { text } = await site.page(`/calls/${traceId}`);
    expect(text.length).toBeLessThan(700_000);
    expect(text).toContain("Accepted undelivered");
    const ids = all(text, / id="([^"]+)"/g);
    const { findings } = (await site.send("/api/calls/c1")).json;
    expect(new Set(ids).size).toBe(ids.length);
    expect(ids.filter((id) => id.startsWith("turn-"))).toHaveLength(3000);
    expect(findings.filter(({ id }: any) => ids.includes(id))).toHaveLength(301);
  });

  it("shows each turn and finding in full at its own address", async () => {
    const { site, traceId } = await siteWithLongCall(350);
    const first = (await site.page("/calls/c1?turn=x&utm_source=chat")).text;
    const shown = new Map<string, string[]>();
    for (const path of all(first, /href="([^"]+)#turns"/g)) {
      shown.set(path, all((await site.page(path)).text, /<div id="([^"]+)"/g));
    }
    expect([...shown.values()].flat().filter((id) => id.startsWith("turn-"))).toHaveLength(350);
    for (const { id, turn } of (await site.send("/api/calls/c1")).json.findings) {
      const [path = ""] = turnPath(traceId, turn, id).split("#");
      expect((await site.page(path)).text).toContain(`<div id="${id}"`);
    }
    const { findings } = (await site.send("/api/calls/c1")).json;
    const { id } = findings.find(({ turn }: any) => turn === 295);
    expect((await site.page(`/calls/c1?finding=${id}`)).text).toContain(`<div id="${id}"`);
    expect((await site.page("/calls/c1?turn=9999")).text).toContain("Turns 301 to 350");
  });
});

describeNeeding([chromium], "a long call in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function open(baseURL: string, width: number) {
    const page = await browser.newPage({ baseURL, viewport: { width, height: 740 } });
    onTestFinished(() => page.close());
    return page;
  }

  it("leads from a link with only an anchor to its turn or finding", async () => {
    const { site, traceId } = await siteWithLongCall(350);
    const page = await open(site.url, 360);
    await page.goto(`/calls/${traceId}`);
    expect(await page.locator(".other-turns").isVisible()).toBe(false);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect((await page.evaluate(measureContrast)).faint).toEqual([]);

    await page.goto(`/calls/${traceId}#turn-222`);
    expect(await page.locator(".other-turns").innerText()).toMatch(/Open turn 222$/);
    await page.locator(":target").click();
    await page.locator("#turn-222 .events").waitFor();

    const { findings } = (await site.send("/api/calls/c1")).json;
    const { id } = findings.find(({ turn }: any) => turn === 295);
    await page.goto(`/calls/${traceId}#${id}`);
    await page.locator("a:target").click();
    await page.locator("div:target form").waitFor();
  });

  it.each([360, 1280])("maps every sign, with none over another, at %i pixels", async (width) => {
    const site = await startSite();
    const call = simulateCall({ turns: 120, conversationId: "long", faultShare: 0.2, seed: 5 });
    await site.record(evidenceOf(call));
    const page = await open(site.url, width);
    await page.goto("/calls/long");
    const { turns, moments, confirmations } = (await site.send("/api/calls/long")).json;
    const faults = turns
      .flatMap(({ messages }: any) => messages)
      .filter(({ delivery }: any) => /no_first_audio|zero_playback|partial/.test(delivery));
    const counts = {
      a: turns.length,
      "b.bad:not(.pin, .tool, .model)": faults.length,
      "b.reply": confirmations.filter(({ resolution }: any) => resolution !== "none").length,
      "b[title^=Barge-in]": moments.filter(({ kind }: any) => kind === "barge_in").length,
    };
    for (const [selector, count] of Object.entries(counts)) {
      expect(count, selector).toBeGreaterThan(0);
      expect(await page.locator(`.turn-map ${selector}:visible`).count(), selector).toBe(count);
    }
    const covered = await page.locator(".turn-map a > *").evaluateAll((marks) => {
      const boxes = marks.map((mark) => mark.getBoundingClientRect());
      return boxes.filter((a) =>
        boxes.some(
          (b) =>
            a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom,
        ),
      ).length;
    });
    expect(covered).toBe(0);
  });
});
