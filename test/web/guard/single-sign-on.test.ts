import type { Page } from "playwright-core";
import { expect, it, onTestFinished } from "vitest";
import { serveSettings } from "../../../config/settings.js";
import { scratchDir } from "../../support/cli.js";
import { CLIENT, newKey, startProvider } from "../../support/identity-provider.js";
import { describeNeeding } from "../../support/needs.js";
import { chromium } from "../../support/programs/needs.js";
import { startProxy } from "../../support/proxy.js";
import { startReceiver } from "../../support/receiver.js";
import { OF_TRANSFERS, siteWithIncident } from "../incident.js";
import { BUILD, startSite } from "../site.js";
import { button, cookieOf, link, sendSilentCall, serve, TOKEN, useBrowser } from "./browsing.js";

const HOUR_MS = 3600e3;

type Site = Awaited<ReturnType<typeof startSite>>;

async function signInAs(page: Page, account: string) {
  await link(page, "Sign in").click();
  await page.getByLabel("Account").fill(account);
  await button(page, "Go on").click();
  await page.locator(".brand").waitFor();
}

const complaintOn = (page: Page) => page.getByRole("alert").innerText();

async function headersOf(page: Page) {
  return { cookie: `deadair_session=${(await cookieOf(page))?.value}` };
}

describeNeeding([chromium], "single sign-on in Chromium, against oidc-provider", () => {
  const newPage = useBrowser();

  async function start(providerOptions = {}) {
    const proxy = await startProxy();
    const { url } = proxy;
    const idp = await startProvider(url, providerOptions);
    const client = { oidcClientId: CLIENT.id, oidcClientSecret: CLIENT.secret };
    const { oidc } = serveSettings({ oidcIssuer: idp.issuer, publicUrl: url, ...client }, {});
    const told: object[] = [];
    const accessLog = { info: (fields: object, msg: string) => told.push({ msg, ...fields }) };
    const options = { oidc, publicUrl: url, token: TOKEN, accessLog };
    const site = await siteWithIncident(options);
    proxy.target = site.url;
    const page = await newPage();
    async function visit(path: string, account: string) {
      await page.goto(url + path);
      await signInAs(page, account);
    }
    return { url, idp, site, options, told, page, visit };
  }

  /** Tries all four ways to review, each under another name, and gives their statuses. */
  async function reviewEveryWay(site: Site, headers: object) {
    const read = async (path: string) => (await site.send(path, { headers: { ...headers } })).json;
    const { id } = (await read("/api/findings?tool=set_language")).items[0];
    const { as_of } = await read("/api/findings/summary");
    const body = (note: string) => ({ reviewer: "another", note, disposition: "harmless", as_of });
    const answers = [
      await site.review(id, body("1"), headers),
      await site.submit("/calls/other/reviews", { ...body("2"), finding: id }, headers),
      await site.send("/api/findings/reviews", {
        headers: { "content-type": "application/json", ...headers },
        body: JSON.stringify(body("3")),
      }),
      await site.submit("/findings/reviews", body("4"), headers),
    ];
    return answers.map(({ status }) => status);
  }

  it("lets a viewer read, and not review in any way", async () => {
    const { url, site, page, visit } = await start();
    await visit("/calls/first", "viewer");
    for (const path of ["/calls/first", "/findings", "/findings?review=open"]) {
      await page.goto(url + path);
      expect(await page.locator("main").innerText()).toContain("transfer_money");
      expect(await page.locator("main form[method=post]").count()).toBe(0);
    }
    expect(await page.locator("footer").innerText()).toContain("viewer@bank.example, viewer");
    expect(await reviewEveryWay(site, await headersOf(page))).toEqual([403, 403, 403, 403]);
    expect(await site.open()).toHaveLength(4);
  });

  it("stores and logs a reviewer's identity, whatever name is sent", async () => {
    const { site, told, page, visit } = await start({ claimsInIdToken: true, takesPost: false });
    const reviewer = "reviewer@bank.example";
    await visit(`/findings${OF_TRANSFERS}`, "reviewer");
    expect(await page.getByLabel("Your name").count()).toBe(0);
    await page.getByLabel("Reversed").check();
    await button(page, "Review all 3 open").click();
    await page.getByText("Your review is saved").waitFor();
    expect(await site.store.reviews("first")).toMatchObject([{ reviewer }]);

    expect(await reviewEveryWay(site, await headersOf(page))).toEqual([201, 303, 201, 303]);
    expect(await site.store.reviews("other")).toMatchObject(Array(4).fill({ reviewer }));
    expect(told).toMatchObject([
      { msg: "signed in", person: reviewer, role: "reviewer" },
      ...Array(5).fill({ msg: "reviewed", reviewer, subject: "reviewer" }),
    ]);
  });

  it("shows nothing to someone with neither role, who can then be someone else", async () => {
    const { site, told, page, visit } = await start();
    await visit("/calls/first", "outsider");
    expect(await complaintOn(page)).toContain("outsider@bank.example is neither");
    expect(await page.content()).not.toMatch(new RegExp(`transfer_money|${BUILD.slice(-7)}`));
    expect(await cookieOf(page)).toBeUndefined();
    expect(told).toMatchObject([{ claim: "roles", values: ["staff"] }]);
    await signInAs(page, "viewer");
    expect(await page.locator("main").innerText()).toContain("transfer_money");
    expect(site.logged).toEqual([]);
  });

  it("refuses a wrong issuer, audience, expiry, nonce or signature", async () => {
    const { idp, site, page, visit } = await start();
    await visit("/calls/first", "unknown to the provider");
    expect(site.logged.pop()).toMatchObject({ cause: expect.stringContaining("access_denied") });
    const forgeries = {
      '"iss"': { claims: { iss: "http://localhost:1" } },
      '"aud"': { claims: { aud: "another-client" } },
      '"exp"': { claims: { exp: Math.floor(Date.now() / 1000) - 120 } },
      '"nonce"': { claims: { nonce: "another" } },
      signature: { key: newKey() },
    };
    for (const [cause, forgery] of Object.entries(forgeries)) {
      idp.forgery = forgery;
      // After the first time, the provider remembers who this is.
      if (cause === '"iss"') await signInAs(page, "reviewer");
      else await link(page, "Sign in").click();
      expect(await complaintOn(page)).toContain("did not go through");
      expect(site.logged.splice(0)).toMatchObject([{ cause: expect.stringContaining(cause) }]);
      expect(await cookieOf(page)).toBeUndefined();
    }
    idp.forgery = {};
    await link(page, "Sign in").click();
    await page.waitForURL("**/calls/first");
  });

  it("refuses an answer with another state, in another browser, or too late", async () => {
    const { url, site, page } = await start();
    const begin = async () => {
      const answer = await page.request.get(`${url}/sign-in/start`, { maxRedirects: 0 });
      return new URL(answer.headers().location);
    };
    const answerTo = async (address: URL, asker = page) => {
      await asker.goto(address.href);
      await asker.getByLabel("Account").fill("reviewer");
      await button(asker, "Go on").click();
      expect(await complaintOn(asker)).toContain("is over, or did not begin in this browser");
      expect(await cookieOf(asker)).toBeUndefined();
    };
    const changed = await begin();
    changed.searchParams.set("state", "another");
    await answerTo(changed);
    await answerTo(await begin(), await newPage());
    const late = await begin();
    late.searchParams.set("prompt", "login");
    site.clock.nowMs += HOUR_MS;
    await answerTo(late);
  });

  it("never returns to another site", async () => {
    const { url, page, visit } = await start();
    await visit("/", "viewer");
    const elsewhere = await startProxy("/nothing");
    const { host } = new URL(elsewhere.url);
    for (const before of ["http://", "//", "/\\", "/\t/", "/.//", "/a/..//", "@"]) {
      await page.goto(`${url}/sign-in/start?${new URLSearchParams({ next: before + host })}`);
      expect([before, page.url()]).toEqual([before, `${url}/findings?review=open`]);
    }
    expect(elsewhere.strays).toEqual([]);
  });

  it("holds a session on another node until it expires, and keeps a review typed by then", async () => {
    const { site, options, page, visit } = await start();
    await visit("/calls/first", "reviewer");
    const headers = await headersOf(page);
    const statusOn = async (node: Site) => (await node.send("/api/findings", { headers })).status;
    expect(await statusOn(await startSite(options))).toBe(200);
    const oidc = { ...options.oidc, reviewers: ["auditors"] } as typeof options.oidc;
    expect(await statusOn(await startSite({ ...options, oidc }))).toBe(401);

    const note = 'Two lines,\nand a "quote".';
    await page.getByLabel("Note").fill(note);
    site.clock.nowMs += 12 * HOUR_MS;
    expect(await statusOn(site)).toBe(401);
    await button(page, "Mark reviewed").click();
    await button(page, "Send the review").click();
    const [tab] = await Promise.all([page.waitForEvent("popup"), link(page, "Sign in").click()]);
    await tab.getByText("You are signed in").waitFor();
    expect(await site.store.reviews("first")).toEqual([]);
    await button(page, "Send the review").click();
    await button(page, "Add a review").waitFor({ state: "attached" });
    expect(await site.store.reviews("first")).toMatchObject([
      { note, reviewer: "reviewer@bank.example" },
    ]);
  });

  it("takes the token from a script, marks its reviews, and gives it no session", async () => {
    const { site } = await start();
    const bearer = { authorization: `Bearer ${TOKEN}` };
    expect(await reviewEveryWay(site, bearer)).toEqual([201, 303, 201, 303]);
    expect(await site.store.reviews("other")).toMatchObject(
      Array(4).fill({ reviewer: "another (by token)" }),
    );
    expect((await site.submit("/sign-in", { token: TOKEN })).status).toBe(401);
    const byToken = await (await startSite({ token: TOKEN })).submit("/sign-in", { token: TOKEN });
    const [cookie] = byToken.headers["set-cookie"][0].split(";");
    expect((await site.send("/api/findings", { headers: { cookie } })).status).toBe(401);
  });

  it("under `serve` and a path, loses only new sign-ins while the provider is down", async () => {
    const [proxy, chat] = [await startProxy("/deadair", { strips: true }), await startReceiver()];
    onTestFinished(chat.close);
    const idp = await startProvider(proxy.url);
    const args = [
      ...["--oidc-issuer", idp.issuer, "--oidc-client-id", CLIENT.id, "--public-url", proxy.url],
      ...["--webhook", chat.url, "--data", scratchDir()],
    ];
    const env = { DEADAIR_OIDC_CLIENT_SECRET: CLIENT.secret };
    idp.stop();
    const first = await serve(args, env);
    proxy.target = first.url;
    const turnUrl = `${proxy.url}${await sendSilentCall(first)}#turn-3`;
    await expect.poll(() => chat.requests.length, { timeout: 60_000 }).toBeGreaterThan(0);
    expect((await first.get("/readyz")).status).toBe(200);

    const page = await newPage();
    await page.goto(turnUrl);
    await link(page, "Sign in").click();
    expect(await complaintOn(page)).toContain("The identity provider is not available");
    await idp.start();
    await signInAs(page, "reviewer");
    expect(page.url()).toBe(turnUrl);

    idp.stop();
    await first.stop();
    const second = await serve(args, env);
    proxy.target = second.url;
    await page.reload();
    await button(page, "Mark reviewed").first().click();
    await button(page, "Add a review").waitFor({ state: "attached" });
    const headers = await headersOf(page);
    await button(page, "Sign out").click();
    await page.getByText("You have signed out").waitFor();
    expect((await fetch(`${proxy.url}/api/findings`, { headers })).status).toBe(401);

    expect(proxy.strays).toEqual([]);
    await second.stop();
    expect(first.output()).toContain("ECONNREFUSED");
    expect(second.logs()).toContainEqual(
      expect.objectContaining({ msg: "reviewed", reviewer: "reviewer@bank.example" }),
    );
    for (const secret of [CLIENT.secret, TOKEN, headers.cookie.slice(-20), "eyJ"])
      expect(first.output() + second.output()).not.toContain(secret);
  });
});
