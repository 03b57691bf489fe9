import type { Browser, BrowserContextOptions, Locator } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { CallScript } from "../support/call.js";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { startSite } from "./site.js";

const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true };
const MODEL = { operation: "model", name: "m1" } as const;
const MARKUP = `"><img src=x>\u202e${"long_".repeat(20)}`;

/** The wait runs from 5000 to 12,200. */
const answered = () =>
  new CallScript().greeting().input(5000).turn(5020, 13_010).say(12_000, 13_000);

const busy = () =>
  answered()
    .work(5100, 5600, MODEL)
    .work(5600, 11_000, { name: "fetch_statement" })
    .work(6000, 8000, { name: "get_balance", outcome: "failed" })
    .work(11_000, 11_001, { name: "instant" })
    .work(11_100, 11_400, { name: MARKUP })
    .work(11_400, 12_000, MODEL);

async function boxes(locator: Locator) {
  return locator.evaluateAll((all) =>
    all.map((one) => one.getBoundingClientRect().toJSON() as DOMRect),
  );
}

const overlaps = (all: DOMRect[]) =>
  all.flatMap((one, at) =>
    all
      .slice(0, at)
      .filter(
        ({ left, right, top, bottom }) =>
          Math.min(right, one.right) > Math.max(left, one.left) &&
          Math.min(bottom, one.bottom) > Math.max(top, one.top),
      ),
  );

/** WCAG's ratio, of two opaque `rgb()` colours. */
function contrast(...colours: string[]): number {
  const luminances = colours.map((colour) => {
    const [red = 0, green = 0, blue = 0] = (colour.match(/\d+/g) ?? []).map(
      (level) => ((Number(level) / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  });
  return Math.max(...luminances) / Math.min(...luminances);
}

describeNeeding([chromium], "a call's work, in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function visit(call: CallScript, context: BrowserContextOptions = {}) {
    const site = await startSite();
    await site.record(call.evidence);
    const page = await browser.newPage({ baseURL: site.url, ...context });
    onTestFinished(() => page.close());
    const complaints: string[] = [];
    page.on("console", (message) => complaints.push(message.text()));
    await page.goto(`/calls/${call.evidence[0]?.origin.traceId}`);
    const words = async (locator: Locator) =>
      (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
    return { page, turn: page.locator(".turn").nth(1), words, complaints };
  }

  it.each([
    ["a desktop, in light", { colorScheme: "light" }],
    ["a desktop, in dark", { colorScheme: "dark" }],
    ["a phone, in light", { colorScheme: "light", ...PHONE }],
    ["a phone, in dark", { colorScheme: "dark", ...PHONE }],
  ] as const)("shows every call and its name, in its place, on %s", async (_, context) => {
    const { page, turn, complaints } = await visit(busy(), context);
    const [lane] = await boxes(turn.locator(".lane.work"));
    const bars = await boxes(turn.locator(".run > .mark"));
    const tags = await boxes(turn.locator(".tag > span"));
    expect([bars.length, tags.length]).toEqual([6, 6]);
    expect(overlaps([...bars, ...tags])).toEqual([]);
    for (const { left, right, width } of [...bars, ...tags]) {
      expect(width).toBeGreaterThanOrEqual(3);
      expect(left).toBeGreaterThanOrEqual(Number(lane?.left));
      expect(right).toBeLessThanOrEqual(Number(lane?.right) + 1);
    }
    const [firstModel, lastModel, slow, failed] = bars as [DOMRect, DOMRect, DOMRect, DOMRect];
    const [answer] = await boxes(turn.locator(".mark.answer"));
    expect(Math.abs(slow.left - firstModel.right)).toBeLessThan(2);
    expect(slow.width / failed.width).toBeCloseTo(5400 / 2000, 1);
    expect(lastModel.right).toBeLessThan(Number(answer?.left));

    const fills = await page
      .locator(".timeline, .run > .mark")
      .evaluateAll((all) => all.map((one) => getComputedStyle(one).backgroundColor));
    for (const fill of fills.slice(1)) expect(contrast(fill, fills[0] ?? "")).toBeGreaterThan(4.5);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(
      page.viewportSize()?.width,
    );
    expect(complaints).toEqual([]);
  });

  it("says the same in words, and keeps names as text", async () => {
    const { page, turn, words } = await visit(busy());
    expect(await words(turn.locator(".stages"))).toEqual([
      "The answer's 7.20 s: tools 5.70 s, model 1.10 s, speech 0.20 s, other 0.20 s.",
    ]);
    expect(await words(turn.locator(":is(.from-model, .from-tool) > :last-child"))).toEqual([
      "m1: 0.50 s",
      "fetch_statement: 5.40 s",
      "get_balance: 2.00 s, failed; 0.00 s of it counts in the answer's wait",
      "instant: <0.01 s",
      expect.stringMatching(/^"><img src=x>.*long_.?: 0\.30 s$/),
      "m1: 0.60 s",
    ]);
    expect(await page.locator("main img, .no-work").count()).toBe(0);
  });

  it("keeps a turn with very many calls to a few rows, and lists them all", async () => {
    const call = answered();
    for (let at = 0; at < 40; at += 1)
      call.work(5100 + at * 100, 6100 + at * 100, { name: `t${at}` });
    const { turn } = await visit(call, PHONE);
    expect(await turn.locator(".run").count()).toBe(3);
    expect(await turn.locator(".mark.tool").count()).toBe(40);
    expect(await turn.locator(".from-tool").count()).toBe(40);
  });

  it("says that an agent reports no work and what to add, with no zero and no empty lane", async () => {
    const { page, turn, words } = await visit(answered());
    expect(await words(turn.locator(".stages"))).toEqual([
      "The answer's 7.20 s: speech 0.20 s, other 7.00 s (not reported, and so within other: tools, model).",
    ]);
    expect(await page.locator(".no-work").innerText()).toMatch(/execute_tool.*deadair init/s);
    expect(await page.locator(".lane.work").count()).toBe(0);
  });
});
