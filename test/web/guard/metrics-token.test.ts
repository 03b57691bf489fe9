import { expect, it, onTestFinished } from "vitest";
import { createWebRouter, type WebOptions } from "../../../web/index.js";
import { startServer } from "../../support/server.js";
import { serve, TOKEN } from "./browsing.js";

const METRICS_TOKEN = "the-metrics-token";

function routesOf(router: any): [method: string, path: string][] {
  return (router.stack ?? []).flatMap(({ route, handle }: any) =>
    route
      ? Object.keys(route.methods).map((method) => [method, route.path.replace(/:\w+/g, "x")])
      : routesOf(handle),
  );
}

const ask = (url: string, token: string, method = "get") =>
  fetch(url, { method, headers: { authorization: `Bearer ${token}` }, redirect: "manual" });

it("reads /metrics, and is refused by every other guarded route", async () => {
  const server = await serve(["--metrics-token", METRICS_TOKEN, "--ingest-token", "for-sources"]);
  for (const token of [METRICS_TOKEN, TOKEN])
    expect(await (await ask(`${server.url}/metrics`, token)).text()).toContain("# TYPE deadair_");
  expect((await ask(`${server.url}/metrics`, "for-sources")).status).toBe(401);

  // A router does not tell where it is mounted, so each route is tried under /api as well.
  const routes = routesOf(createWebRouter({ now: Date.now } as WebOptions));
  expect(routes).toContainEqual(["post", "/findings/x/reviews"]);
  for (const [method, path] of [...routes, ["get", "/runbooks"]]) {
    const urls = [server.url + path, `${server.url}/api${path}`];
    const answered = await Promise.all(
      urls.map(async (url) => (await ask(url, TOKEN, method)).text()),
    );
    expect(
      answered.every((text) => text.includes("Nothing answers")),
      path,
    ).toBe(false);
    for (const url of urls) expect((await ask(url, METRICS_TOKEN, method)).status, url).toBe(401);
  }
  for (const base of [server.url, server.otlpHttpUrl]) {
    for (const path of ["/v1/traces", "/v1/logs", "/v1/rasa/events"])
      expect((await ask(base + path, METRICS_TOKEN, "post")).status).toBe(401);
  }
  const body = new URLSearchParams({ token: METRICS_TOKEN });
  expect((await fetch(`${server.url}/sign-in`, { method: "POST", body })).status).toBe(401);
});

it("guards /metrics when it is the only token", async () => {
  const server = await startServer(["--metrics-token", METRICS_TOKEN]);
  onTestFinished(async () => void (await server.stop()));
  expect((await ask(`${server.url}/metrics`, METRICS_TOKEN)).status).toBe(200);
  expect(await (await ask(`${server.url}/metrics`, "wrong")).text()).toContain("--metrics-token");
});
