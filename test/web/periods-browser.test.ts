import { readFileSync } from "node:fs";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { renderReport } from "../../report/index.js";
import { CallScript, confirmedCall } from "../support/call.js";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { answeredCall, startSite } from "./site.js";

const AGENT = `R&D "<b>" #1`;
const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
const OF_AGENT = `agent=${encodeURIComponent(AGENT)}`;
const THREE_DAYS = `${OF_AGENT}&from=2026-01-02&to=2026-01-05`;

describeNeeding([chromium], "periods and filters in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  /** One call a day on 2, 3 and 4 January. That of the 3rd is silent, and has others beside it. */
  async function visit(path: string, context: BrowserContextOptions = {}) {
    const site = await startSite();
    const at = (time: string) => Date.parse(`2026-01-${time}Z`);
    const origin = { agent: AGENT, serviceVersion: "2.0" };
    const silent = new CallScript({ conversationId: "silent", ...origin }, at("03T23:30"));
    await site.record([
      ...answeredCall("quick", at("02T10:00"), 1000, { ...origin, serviceVersion: "1.9" }),
      ...answeredCall("another agent's", at("04T00:10"), 20_000),
      ...confirmedCall({ sent: 0 }, silent).evidence,
      ...answeredCall("slow", at("04T00:00"), 12_000, origin),
    ]);
    const page = await browser.newPage({ baseURL: site.url, ...context });
    onTestFinished(() => page.close());
    page.setDefaultTimeout(30_000);
    await page.goto(path);
    return { site, page };
  }

  async function apply(page: Page, fields: Record<string, string>) {
    for (const [label, text] of Object.entries(fields)) {
      await page.getByLabel(new RegExp(`^${label}\\b`)).fill(text);
    }
    await Promise.all([
      page.waitForEvent("load"),
      page.getByRole("button", { name: "Apply" }).click(),
    ]);
  }

  async function download(page: Page, format: string) {
    const [file] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: `Download ${format}` }).click(),
    ]);
    return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
  }

  async function slowestCalls(page: Page) {
    const table = page.getByRole("region", { name: "The slowest turns" });
    await table.waitFor();
    const links = await table.getByRole("link").allInnerTexts();
    return [...new Set(links.map((link) => link.split(",")[0]))];
  }

  const goTo = (page: Page, name: string) =>
    page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name }).click();
  const toField = (page: Page) => page.getByLabel("To (UTC)").inputValue();

  it("includes the To day, in the page and in all that it links to", async () => {
    const { site, page } = await visit(`/latency?${OF_AGENT}`);
    await apply(page, { From: "2026-01-03", To: "3 Jan 2026" });
    expect(await slowestCalls(page)).toEqual(["silent"]);

    await page.getByRole("link", { name: "Compare in the report" }).click();
    expect(await toField(page)).toBe("2026-01-03");
    const report = await download(page, "JSON");
    expect(report.name).toBe("deadair-report-R-D-b-1-2026-01-03.json");
    const asked = await site.send(`/api/report.json?${OF_AGENT}&from=2026-01-03&to=2026-01-04`);
    expect(JSON.parse(report.text)).toEqual(asked.json);
    expect(asked.json.calls).toBe(1);

    await goTo(page, "Findings");
    await apply(page, { To: "2026-01-03" });
    expect(await page.locator(".findings").innerText()).toContain("silent");
    expect((await download(page, "CSV")).text).toContain(",silent,");
  });

  it("keeps the meaning of a link's `to`, however often its form is sent again", async () => {
    const { page } = await visit(`/latency?${OF_AGENT}&from=2026-01-02&to=2026-01-04`);
    for (let sent = 0; sent < 3; sent += 1) {
      expect([await toField(page), await slowestCalls(page)]).toEqual([
        "2026-01-03",
        ["silent", "quick"],
      ]);
      await apply(page, {});
    }
    await apply(page, { To: "2026-01-03 23:30" });
    expect(await slowestCalls(page)).toEqual(["quick"]);
  });

  it("hands a form back as it was typed, with what is ambiguous in it", async () => {
    const { page } = await visit(`/latency?${OF_AGENT}`, PHONE);
    await page.getByText("Filters").click();
    await apply(page, { From: "01/02/2026", To: "2026-01-03" });
    expect(await page.getByRole("alert").innerText()).toMatch(
      /ambiguous.*2026-02-01 or 2026-01-02/,
    );
    await apply(page, { From: "2026-01-02" });
    expect(await slowestCalls(page)).toEqual(["silent", "quick"]);
  });

  it("keeps the filters from each page to the next, and through their forms", async () => {
    // On Findings, that choice of test calls would hide the real ones, so it ends there.
    const query = `${THREE_DAYS}&vantage=server`;
    const { page } = await visit(`/latency?${query}&synthetic=true`);
    for (const section of ["Report", "Findings"]) {
      await goTo(page, section);
      await apply(page, {});
      expect((await download(page, "JSON")).text).toContain("silent");
    }
    await goTo(page, "Set-up");
    await goTo(page, "Latency");
    expect(Object.fromEntries(new URL(page.url()).searchParams)).toEqual(
      Object.fromEntries(new URLSearchParams(query)),
    );
  });

  it("draws equal waits at equal heights in both charts", async () => {
    const { page } = await visit(`/latency?${THREE_DAYS}`);
    const [firstAudio, answer, ...distributions] = await page
      .locator("figure > svg")
      .evaluateAll((charts) =>
        charts.map((chart) => ({
          axis: [...chart.querySelectorAll('text[x="-6"]')].map((label) => label.textContent),
          firstDot: chart.querySelector("circle")?.getAttribute("cy"),
        })),
      );
    expect(firstAudio?.axis).toEqual(["0 s", "10 s", "20 s"]);
    expect(answer).toEqual(firstAudio);
    expect(distributions[0]).toEqual(distributions[1]);

    await page.goto(`/latency?${OF_AGENT}&from=2026-01-02&to=2026-01-04`);
    const axes = await page.locator('figure text[x="-6"]').allTextContents();
    expect(axes.slice(0, 6)).toEqual(["0 s", "4 s", "8 s", "0 s", "4 s", "8 s"]);
  });

  it("leads from a point to its calls by keyboard", async () => {
    const { page } = await visit(`/latency?${THREE_DAYS}`);
    await page.getByRole("button", { name: "Apply" }).focus();
    for (let presses = 0; presses < 3; presses += 1) await page.keyboard.press("Tab");
    const look = await page
      .locator(":focus .step")
      .evaluate((step) => getComputedStyle(step).fillOpacity);
    expect(Number(look)).toBeGreaterThan(0);
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    expect(await slowestCalls(page)).toEqual(["slow"]);
  });

  it("leads from a point of one release's report to that release's calls, on a phone", async () => {
    const { page } = await visit(`/report?${THREE_DAYS}&objective=wait=answer,within=3s`, PHONE);
    await page.getByText("Filters").click();
    await apply(page, { Release: "2.0", "Against release": "1.9" });
    expect(JSON.parse((await download(page, "JSON")).text)).toMatchObject({
      calls: 2,
      objectives: { answer: { threshold_ms: 3000 } },
      comparison: { baseline: { calls: 1, answer_ms: { max: 1000 } } },
    });
    await page
      .getByRole("link", { name: /^2026-01-04, 1 turn/ })
      .last()
      .tap();
    expect(await slowestCalls(page)).toEqual(["slow"]);
    expect(await page.locator("main").innerText()).toContain(`Calls of ${AGENT} on release 2.0`);
  });

  it("links a saved report's points to the server, or to nothing if it knows of none", async () => {
    const { site, page } = await visit(`/report?${THREE_DAYS}`);
    const saved = await download(page, "HTML");
    const { json } = await site.send(`/api/report?${THREE_DAYS}`);
    await page.goto("about:blank");
    await page.setContent(renderReport({ ...json, slowest_turns: [] }, "html"));
    expect([await page.locator(".step").count(), await page.locator("svg a").count()]).toEqual([
      6, 0,
    ]);
    await page.setContent(saved.text);
    await page.locator("svg a").first().click();
    expect(await slowestCalls(page)).toEqual(["quick"]);
  });
});
