import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { CallScript, confirmedCall } from "../support/call.js";
import { describeNeeding } from "../support/needs.js";
import { launchChromium } from "../support/programs/index.js";
import { chromium } from "../support/programs/needs.js";
import { OF_TRANSFERS, silentYes, siteWithIncident } from "./incident.js";

const PHONE = { width: 360, height: 740 };
const DESKTOP = { width: 1280, height: 800 };

describeNeeding([chromium], "reviewing in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function visit(viewport = DESKTOP, options = {}) {
    const site = await siteWithIncident(options);
    const page = await browser.newPage({ baseURL: site.url, viewport });
    onTestFinished(() => page.close());
    page.setDefaultTimeout(60_000);
    return { site, page };
  }

  const button = (page: Page, name: string) => page.getByRole("button", { name });
  const rowLink = (page: Page, text: string) =>
    page.getByRole("listitem").filter({ hasText: text }).getByRole("link");

  it.each([DESKTOP, PHONE])(
    "closes a tool's findings from their link at $width px",
    async (size) => {
      const { site, page } = await visit(size);
      await page.goto(`/findings${OF_TRANSFERS}`);
      expect(await page.getByRole("region", { name: "Summary" }).innerText()).toMatch(
        /Callers\s+3.*At least 2.*09:00:05.*09:02:05.*transfer_money/s,
      );
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(size.width);
      await site.record(silentYes("late", "transfer_money", "succeeded"));
      await page.getByLabel("Reversed").check();
      await page.getByLabel("Your name").fill("on call");
      await page.getByLabel("Ticket").fill("INC-7");
      await button(page, "Review all 3 open").dblclick();
      await page.getByText("except for 1 finding that came or changed").waitFor();
      expect(await site.open()).toEqual(["late", "other"]);
      expect(await site.store.reviews("first")).toHaveLength(1);
      await page.getByRole("link", { name: "See what was reviewed" }).click();
      await page.getByText("Reviewed by on call · Reversed · INC-7").nth(2).waitFor();
    },
  );

  it("opens a call's earlier and later findings each from its own row", async () => {
    const { site, page } = await visit(PHONE);
    const call = confirmedCall({ sent: 0 }, new CallScript({ conversationId: "twice" }))
      .input(21_000)
      .turn(21_020, 23_010)
      .ask(21_990)
      .say(22_000, 23_000, { sent: 0 })
      .input(27_000)
      .turn(27_020, 29_010)
      .reply(27_500)
      .say(28_000, 29_000);
    await site.record(call.evidence);
    for (const turn of ["turn 4", "turn 2"]) {
      await page.goto("/findings?tool=file_dispute");
      await rowLink(page, turn).click();
      const back = await page.getByRole("link", { name: "Back to the list" }).boundingBox();
      expect(back?.y).toBeGreaterThan(0);
      expect(await page.locator(".finding[open] h2 small").allInnerTexts()).toEqual([turn]);
    }
  });

  it("leads from a review to the next finding, and back to the filtered list", async () => {
    const { site, page } = await visit();
    await page.goto(`/findings${OF_TRANSFERS}`);
    await rowLink(page, "third").click();
    await page.getByLabel("Your name").fill("on call");
    await page.getByLabel("False alarm").check();
    await button(page, "Mark reviewed").dblclick();
    await button(page, "Add a review").waitFor();
    expect(await site.store.reviews("third")).toMatchObject([{ disposition: "false_alarm" }]);
    await page.getByRole("link", { name: "Next finding" }).click();
    await page.getByRole("heading", { name: "Call second" }).waitFor();
    await page.getByRole("link", { name: "Back to the list" }).click();
    await page.waitForURL(`${site.url}/findings${OF_TRANSFERS}`);
  });

  it("does not close a finding that got its yes while the page stood open", async () => {
    const { site, page } = await visit();
    const evidence = silentYes("slow", "block_card", "succeeded");
    await site.record(evidence.filter(({ kind }) => kind !== "reply"));
    await page.goto("/calls/slow");
    await site.record(evidence.filter(({ kind }) => kind === "reply"));
    await page.getByLabel("Your name").fill("on call");
    await page.getByLabel("Note").fill("Nobody said yes.");
    await button(page, "Mark reviewed").click();
    expect(await page.getByRole("alert").innerText()).toContain("is now accepted undelivered");
    expect(await page.getByLabel("Note").inputValue()).toBe("Nobody said yes.");
    expect(await site.open()).toContain("slow");
    await button(page, "Review it as it is now").click();
    await button(page, "Add a review").waitFor();
  });

  it("hands back the whole of a note that is too long, and says so", async () => {
    const { site, page } = await visit();
    await page.goto("/calls/first");
    const note = "é".repeat(9000);
    await page.getByLabel("Your name").fill("on call");
    await page.getByLabel("Note").fill(note);
    await button(page, "Mark reviewed").click();
    expect(await page.getByRole("alert").innerText()).toContain("2000 characters, by 7000");
    expect(await page.getByLabel("Note").inputValue()).toBe(note);
    expect(await site.store.reviews("first")).toEqual([]);
  });

  it.each([
    ["/calls/first", "Mark reviewed", "Add a review"],
    [`/findings${OF_TRANSFERS}`, "Review all", "Your review is saved"],
  ])("keeps a note typed on %s through an expired sign-in", async (path, action, done) => {
    const token = "the-reading-token";
    const { site, page } = await visit(DESKTOP, { token });
    async function signIn(typed: string) {
      await page.getByLabel("Token").fill(typed);
      await button(page, "Sign in").click();
    }
    await page.goto(path);
    await signIn(token);
    const note = 'Two lines,\nand a "quote".';
    await page.getByLabel("Your name").fill("on call");
    await page.getByLabel("Harmless").check();
    await page.getByLabel("Note").fill(note);
    site.clock.nowMs += 31 * 86_400e3;
    await button(page, action).click();
    await signIn("a slip");
    await page.getByText("That is not the token").waitFor();
    expect(await site.store.reviews("first")).toEqual([]);
    await signIn(token);
    await page.getByText(done).waitFor();
    expect(await site.store.reviews("first")).toMatchObject([{ note, disposition: "harmless" }]);
  });
});
