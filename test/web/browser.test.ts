import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { simulateCall, simulateCalls } from "../../simulator/simulate.js";
import type { WebOptions } from "../../web/index.js";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { measureContrast } from "./contrast.js";
import { evidenceOf, meteredEvidenceOf, startSite } from "./site.js";

const SILENT_YES = "The caller said yes to a question that had no audio";
const PHONE = { width: 360, height: 740 };
const token = "the-reading-token";

const silentCall = simulateCall({ question: "silent", turns: 3, faultShare: 0, seed: 3 });
const longCall = simulateCall({ turns: 200, conversationId: "long", faultShare: 0, seed: 5 });

describeNeeding([chromium], "the web view in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function visit(context: BrowserContextOptions = {}, options: Partial<WebOptions> = {}) {
    const site = await startSite(options);
    await site.record(evidenceOf(silentCall, ...simulateCalls(8, { faultShare: 0.1, seed: 9 })));
    const page = await browser.newPage({ baseURL: site.url, ...context });
    onTestFinished(() => page.close());
    page.setDefaultTimeout(90_000);
    // A style that the policy blocks shows up in the console, and an outside asset as a request.
    const complaints: string[] = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("request", (sent) => sent.url().startsWith(site.url) || complaints.push(sent.url()));
    return { site, page, complaints };
  }

  const silentRow = (page: Page) =>
    page.getByRole("listitem").filter({ hasText: silentCall.expected.conversation_id });

  async function box(locator: Locator) {
    const { x, width } = (await locator.boundingBox()) ?? expect.unreachable();
    return { left: x, right: x + width };
  }

  it.each([
    ["a desktop, in light", { colorScheme: "light" }],
    ["a phone, in dark", { colorScheme: "dark", viewport: PHONE, isMobile: true }],
  ] as const)("leads from the list to a silent call to its review on %s", async (_, context) => {
    const { site, page, complaints } = await visit(context);
    await page.goto("/");
    await silentRow(page).getByRole("link", { name: SILENT_YES }).click();

    const card = page.locator(".finding").first();
    const silence = await box(card.locator(".silence"));
    const question = await box(card.locator(".mark.confirmation"));
    const yes = await box(card.locator(".mark.reply"));
    expect(silence.right - silence.left).toBeGreaterThan(60);
    expect(Math.abs(question.left - silence.left)).toBeLessThan(2);
    expect(Math.abs(yes.left - silence.right)).toBeLessThan(2);
    expect(await card.locator(".silence").innerText()).toContain("No audio");
    expect(await card.getByRole("img").getAttribute("aria-label")).toMatch(
      /Question: no audio.*No audio for.*taken as a yes/,
    );

    await card.getByLabel("Your name").fill("Zoë; on call");
    await card.getByLabel("Note").fill("Reversed the dispute.\n<b>Rang back</b>");
    await card.getByRole("button", { name: "Mark reviewed" }).click();
    await card.getByText("<b>Rang back</b>").waitFor();
    expect(await card.locator("summary").innerText()).toMatch(/Accepted undelivered.*✓ Reviewed/s);
    expect(await card.getByLabel("Your name").inputValue()).toBe("Zoë; on call");
    expect(await site.store.reviews(silentCall.expected.conversation_id)).toMatchObject([
      { reviewer: "Zoë; on call", note: "Reversed the dispute.\n<b>Rang back</b>" },
    ]);

    await page.goto("/findings?review=open");
    expect(await silentRow(page).count()).toBe(0);
    await page.getByRole("link", { name: "Reviewed" }).click();
    await silentRow(page).waitFor();
    expect(complaints).toEqual([]);
  });

  it("can be signed in to, filtered and reviewed by keyboard alone", async () => {
    const { site, page } = await visit({}, { token });
    async function tabTo(target: Locator) {
      await target.waitFor();
      for (let presses = 0; presses < 60; presses += 1) {
        if (await target.evaluate((element) => element === document.activeElement)) {
          const outline = await target.evaluate(
            (element) => getComputedStyle(element).outlineStyle,
          );
          return expect(outline).toBe("solid");
        }
        await page.keyboard.press("Tab");
      }
      expect.unreachable("Tab never reached it");
    }

    await page.goto("/findings?review=open");
    await tabTo(page.getByLabel("Token"));
    await page.keyboard.type(`${token}\n`);
    await tabTo(page.getByLabel("Role"));
    await page.keyboard.type("c");
    await tabTo(page.getByRole("button", { name: "Apply" }));
    await page.keyboard.press("Enter");
    await page.waitForURL(/review=open.*role=confirmation/);
    await tabTo(silentRow(page).getByRole("link"));
    await page.keyboard.press("Enter");
    await tabTo(page.getByLabel("Your name"));
    await page.keyboard.type("on call\n");
    await page.getByRole("button", { name: "Add a review" }).waitFor();
    expect(await site.store.reviews(silentCall.expected.conversation_id)).toHaveLength(1);

    await tabTo(page.getByRole("button", { name: "Sign out" }));
    await page.keyboard.press("Enter");
    await page.getByLabel("Token").waitFor();
    expect(await page.context().cookies()).toMatchObject([{ name: "deadair_reviewer" }]);
  });

  it.each(["light", "dark"] as const)("fits a phone and is legible in %s", async (colorScheme) => {
    const { site, page, complaints } = await visit({ colorScheme, viewport: PHONE });
    await site.record(meteredEvidenceOf(longCall));
    const calls = [`/calls/${silentCall.traceId}`, "/calls/long"];
    for (const path of ["/findings", ...calls, "/latency", "/report", "/setup"]) {
      await page.goto(path);
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      expect(width, path).toBe(PHONE.width);
      const { faint, pageLuminance } = await page.evaluate(measureContrast);
      expect(faint, path).toEqual([]);
      expect(pageLuminance < 0.5).toBe(colorScheme === "dark");
    }
    expect(complaints).toEqual([]);
  });

  it("prints dark on white from a dark screen, with no table cut off", async () => {
    // The width of A4 inside a browser's margins.
    const { page } = await visit({ colorScheme: "dark", viewport: { width: 718, height: 1000 } });
    await page.emulateMedia({ media: "print" });
    for (const path of [
      "/findings",
      `/calls/${silentCall.traceId}`,
      "/latency",
      "/report",
      "/setup",
    ]) {
      await page.goto(path);
      expect(await page.evaluate(measureContrast), path).toEqual({ faint: [], pageLuminance: 1 });
      const cutOff = await page
        .locator("html, .table")
        .evaluateAll((boxes) => boxes.filter((one) => one.scrollWidth > one.clientWidth).length);
      expect(cutOff, path).toBe(0);
    }
  });

  it("unfolds the slowest turn of a long call in one click from Latency", async () => {
    const { site, page } = await visit();
    await site.record(evidenceOf(longCall));
    await page.goto("/latency");
    await page
      .getByRole("link", { name: /^long, turn/ })
      .first()
      .click();
    const wait = page.locator(":target .wait").last();
    await wait.waitFor();
    expect(await wait.innerText()).toMatch(/^Answer: \d/);
    expect(await page.locator(".turn[open]").count()).toBeLessThan(10);
  });

  it("opens signed in from another site's link, and gives that site nothing else", async () => {
    const { site, page } = await visit({}, { token });
    await page.goto("/");
    await page.getByLabel("Token").fill(token);
    await page.getByRole("button", { name: "Sign in" }).click();
    await silentRow(page).waitFor();
    const [finding] = (await site.store.findings({}, { limit: 1 })).items;

    const alert = `<a href="${site.url}/calls/${finding?.trace_id}">Open</a>
      <form method="post" action="${site.url}/calls/any/reviews">
        <input name="finding" value="${finding?.id}"><input name="reviewer" value="a"><button>Post`;
    const other = createServer((_request, response) => {
      response.setHeader("content-type", "text/html").end(alert);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => other.close().closeAllConnections());
    await once(other, "listening");

    // The first is another site. The second is another port of this one, which gets the cookie.
    for (const host of ["localhost", "127.0.0.1"]) {
      const alertUrl = `http://${host}:${(other.address() as AddressInfo).port}`;
      await page.goto(alertUrl);
      const read = (url: string) => fetch(url, { credentials: "include" }).then(String, () => null);
      expect(await page.evaluate(read, `${site.url}/api/findings`)).toBeNull();
      await page.getByRole("button", { name: "Post" }).click();
      await page.getByText("may not use deadair").waitFor();
      await page.goto(alertUrl);
      await page.getByRole("link", { name: "Open" }).click();
      await page.getByRole("heading", { name: SILENT_YES }).waitFor();
    }
    expect(await site.store.reviews(finding?.conversation_id ?? "")).toEqual([]);
  });
});
