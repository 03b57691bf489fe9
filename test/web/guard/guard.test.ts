import { describe, expect, it } from "vitest";
import { createGuard } from "../../../web/index.js";
import { confirmedCall } from "../../support/call.js";
import { BUILD, startSite } from "../site.js";

const token = "the-reading-token";
const bearer = { authorization: `Bearer ${token}` };
const PATHS = ["/", "/findings", "/calls/c1", "/latency", "/report", "/setup", "/nowhere"];
const API_PATHS = ["/api/calls/c1", "/api/calls/c1/bundle", "/api/findings.csv", "/api/report"];

type Site = Awaited<ReturnType<typeof startSite>>;

async function signIn(site: Site, headers = {}) {
  const [header] = (await site.submit("/sign-in", { token }, headers)).headers["set-cookie"];
  return { header, cookie: header.split(";")[0] };
}

const statusWith = async (site: Site, headers: Record<string, string>) =>
  (await site.send("/api/findings", { headers })).status;

describe("with a token", () => {
  it("shows nothing to a program or a browser without it", async () => {
    const site = await startSite({ token });
    await site.record(confirmedCall({ sent: 0 }).evidence);
    for (const path of [...PATHS, ...API_PATHS]) {
      for (const { status, headers, text } of [await site.send(path), await site.page(path)]) {
        expect([path, status]).toEqual([path, 401]);
        expect(headers["www-authenticate"]).toMatch(/^Bearer/);
        expect(text.includes("file_dispute") || text.includes(BUILD)).toBe(false);
      }
    }
    expect((await site.review("any", { reviewer: "a" })).status).toBe(401);
    expect((await site.submit("/calls/c1/reviews", { reviewer: "a" })).status).toBe(401);
  });

  it("admits that bearer token and no other", async () => {
    const site = await startSite({ token });
    expect(await statusWith(site, bearer)).toBe(200);
    for (const authorization of ["Bearer ", `Bearer ${token}x`, `Basic ${token}`, token]) {
      expect(await statusWith(site, { authorization })).toBe(401);
    }
    expect((await site.send(`/api/findings?token=${token}`)).status).toBe(401);
  });

  it("signs a browser in with a cookie that is not the token, and cannot stand for it", async () => {
    const site = await startSite({ token });
    const { header, cookie } = await signIn(site);
    expect(header).toMatch(/; HttpOnly; SameSite=Lax$/);
    expect(header).not.toContain(token);
    expect(await statusWith(site, { cookie: `other=1; ${cookie}` })).toBe(200);
    expect(await statusWith(site, { authorization: `Bearer ${cookie.split("=")[1]}` })).toBe(401);
    expect(await statusWith(site, { cookie: `deadair_session=${token}` })).toBe(401);
  });

  it("marks the cookie Secure when the page is on HTTPS", async () => {
    const site = await startSite({ token, allowedHosts: ["deadair.test"] });
    const { header } = await signIn(site, { host: "deadair.test", origin: "https://deadair.test" });
    expect(header).toContain("; Secure");
  });

  it("honours a session on another node, until it expires or the token changes", async () => {
    const { cookie } = await signIn(await startSite({ token }));
    expect(await statusWith(await startSite({ token: "rotated" }), { cookie })).toBe(401);
    const other = await startSite({ token });
    expect(await statusWith(other, { cookie })).toBe(200);
    other.clock.nowMs += 31 * 86_400e3;
    expect(await statusWith(other, { cookie })).toBe(401);
    expect(await statusWith(other, { cookie: cookie.replace("=1", "=9") })).toBe(401);
  });

  it("ends one session, and any copy of it, at a sign-out", async () => {
    const site = await startSite({ token });
    const [ended, other] = [await signIn(site), await signIn(site)];
    await site.submit("/sign-out", {}, { cookie: ended.cookie });
    expect(await statusWith(site, { cookie: ended.cookie })).toBe(401);
    expect(await statusWith(site, { cookie: other.cookie })).toBe(200);
  });

  it("sets no cookie for a wrong token", async () => {
    const site = await startSite({ token });
    const { status, headers, text } = await site.submit("/sign-in", { token: "guess" });
    expect([status, headers["set-cookie"]]).toEqual([401, undefined]);
    expect(text).toContain("That is not the token.");
  });

  it("returns to the page that was asked for, and never to another site", async () => {
    const site = await startSite({ token });
    const after = async (next: string) =>
      (await site.submit("/sign-in", { token, next })).headers.location;
    expect(await after("/findings?agent=bank")).toBe("/findings?agent=bank");
    for (const next of [
      "https://a.test/",
      "//a.test",
      "/\\a.test",
      "/\t/a.test",
      "",
      "/%2e./a",
      "/sign-in",
    ]) {
      expect(await after(next)).toBe("/");
    }
  });
});

describe.each([
  ["with a token", { token }],
  ["without a token", {}],
])("%s", (_name, options) => {
  it("answers to addresses, loopback names and allowed names", async () => {
    const site = await startSite({ ...options, allowedHosts: ["Deadair.Test:9464", "::"] });
    for (const host of ["localhost:1", "a.localhost", "[::1]:80", "192.0.2.7", "deadair.test.:8"]) {
      expect([host, await statusWith(site, { ...bearer, host })]).toEqual([host, 200]);
    }
  });

  it("refuses any other host name, naming the flag that allows it", async () => {
    const site = await startSite({ ...options, allowedHosts: ["deadair.test"] });
    for (const host of ["other.test", "localhost.other.test", "127.0.0.1.test", "x.deadair.test"]) {
      const { status, json } = await site.send("/api/findings", { headers: { ...bearer, host } });
      expect([status, json.error]).toEqual([
        403,
        expect.stringContaining(`--allowed-host ${host}`),
      ]);
    }
    expect(await statusWith(site, { ...bearer, host: "other.test@localhost" })).toBe(400);
  });

  it("lets no other origin read or review", async () => {
    const site = await startSite(options);
    await site.record(confirmedCall({ sent: 0 }).evidence);
    const [{ id }] = (await site.send("/api/findings", { headers: bearer })).json.items;
    for (const origin of ["http://other.test", "http://127.0.0.1:1", "null"]) {
      const headers = { ...bearer, origin };
      expect(await statusWith(site, headers)).toBe(403);
      expect((await site.review(id, { reviewer: "a" }, headers)).status).toBe(403);
      const form = { finding: id, reviewer: "a" };
      expect((await site.submit("/calls/c1/reviews", form, headers)).status).toBe(403);
    }
    expect(await site.store.reviews("c1")).toEqual([]);
    const own = await site.review(id, { reviewer: "a" }, { ...bearer, origin: site.url });
    expect(own.status).toBe(201);
  });

  it("lets another site link to a page, and not embed one", async () => {
    const site = await startSite(options);
    const from = (where: string, destination: string) =>
      statusWith(site, { ...bearer, "sec-fetch-site": where, "sec-fetch-dest": destination });
    expect(await from("cross-site", "document")).toBe(200);
    expect(await from("cross-site", "iframe")).toBe(403);
    expect(await from("same-site", "script")).toBe(403);
  });

  it("takes the browser's word behind a proxy that rewrites Host", async () => {
    const site = await startSite(options);
    const headers = { ...bearer, origin: "https://deadair.test", "sec-fetch-site": "same-origin" };
    expect(await statusWith(site, headers)).toBe(200);
  });
});

it("refuses at the start an allowed host that is not a name", () => {
  const allowedHosts = ["https://deadair.test/"];
  expect(() => createGuard({ allowedHosts, now: Date.now })).toThrow(/^--allowed-host: /);
});
