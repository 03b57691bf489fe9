import { expect, it } from "vitest";
import { describeNeeding } from "../../support/needs.js";
import { chromium } from "../../support/programs/needs.js";
import { startProxy } from "../../support/proxy.js";
import { button, cookieOf, sendSilentCall, serve, TOKEN, useBrowser } from "./browsing.js";

describeNeeding([chromium], "signing in by token, behind a proxy with a path", () => {
  const newPage = useBrowser();

  it.each([true, false])("works throughout when `strips` is %s", async (strips) => {
    const proxy = await startProxy("/tools/deadair", { strips });
    const server = await serve(["--public-url", `${proxy.url}/`]);
    proxy.target = server.url;
    const callPath = await sendSilentCall(server);
    const page = await newPage();
    async function signIn(typed: string) {
      await page.getByLabel("Token").fill(typed);
      await button(page, "Sign in").click();
    }

    await page.goto(`${proxy.url}${callPath}#turn-3`);
    await signIn("a slip");
    await page.getByText("That is not the token").waitFor();
    await signIn(` \u200b${TOKEN}\u00a0 `);
    await page.locator("#turn-3:target").waitFor();
    expect((await cookieOf(page))?.path).toBe("/tools/deadair");

    const note = '<a href="/findings">as typed</a>';
    await page.getByLabel("Your name").first().fill("on call");
    await page.getByLabel("Note").first().fill(note);
    await button(page, "Mark reviewed").first().click();
    await page.getByText(note).waitFor({ state: "attached" });

    const all = "?from=2020-01-01";
    const paths = [callPath, "", "/findings", `/latency${all}`, `/report${all}`, "/setup"];
    const targets = new Set<string>();
    for (const path of [...paths, "/runbooks", "/nowhere"]) {
      await page.goto(proxy.url + path);
      const found = await page.$$eval("[href], [action], [src]", (elements) =>
        elements.map((element) => {
          const written = ["href", "action", "src"].map((name) => element.getAttribute(name));
          return new URL(written.find((value) => value !== null) ?? "", document.baseURI).href;
        }),
      );
      for (const url of found) if (url.startsWith("http")) targets.add(url.split("#")[0]);
    }
    expect(targets.size).toBeGreaterThan(20);
    expect([...targets].filter((url) => !url.startsWith(`${proxy.url}/`))).toEqual([]);
    expect((await page.request.get(`${proxy.url}/readyz`)).status()).toBe(200);
    const timeline = await page.request.get(`${proxy.url}/api/findings.md`);
    expect(await timeline.text()).toContain(proxy.url + callPath);

    await page.getByRole("searchbox").fill(callPath.split("/")[2]);
    await button(page, "Find").click();
    await page.waitForURL(`${proxy.url}${callPath}*`);
    await button(page, "Sign out").click();
    await page.getByText("You have signed out").waitFor();
    expect(await cookieOf(page)).toBeUndefined();
    await signIn(`Bearer ${TOKEN}`);
    await page.waitForURL(`${proxy.url}/findings?review=open`);
    expect(proxy.strays).toEqual([]);
  });
});
