import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { simulateCall, toOtlpJson } from "../../simulator/simulate.js";
import { deadair, scratchDir } from "../support/cli.js";
import { startServer } from "../support/server.js";

async function serve(args: string[] = []) {
  const server = await startServer(args);
  onTestFinished(async () => void (await server.stop()));
  return server;
}

describe("under `deadair serve`", () => {
  it("the API gives a call's turns and confirmations exactly as `audit` prints them", async () => {
    const server = await serve();
    const call = simulateCall({ question: "silent", turns: 12, faultShare: 0.2 });
    const file = join(scratchDir(), "traces.json");
    writeFileSync(file, JSON.stringify(toOtlpJson(call.spans)));
    const { turns, confirmations } = JSON.parse(
      (await deadair(["audit", file, "--format", "json"])).stdout,
    );
    expect(turns).toHaveLength(12);

    await server.send(toOtlpJson(call.spans));
    const served = async () => {
      const view = await server.json(`/api/calls/${call.traceId}`);
      return { turns: view.turns, confirmations: view.confirmations };
    };
    await expect.poll(served, { timeout: 60_000 }).toEqual({ turns, confirmations });
  });

  it("a review closes the open finding that an alert fires on", async () => {
    const server = await serve();
    await server.send(toOtlpJson(simulateCall({ question: "silent", turns: 3 }).spans));
    const open = () => server.metric("deadair_accepted_undelivered_open");
    await expect.poll(open, { timeout: 60_000 }).toBe(1);
    const [{ id }] = (await server.json("/api/findings?accepted=true")).items;
    await fetch(`${server.url}/api/findings/${id}/reviews`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ reviewer: "on call" }),
    });
    await expect.poll(open, { timeout: 60_000 }).toBe(0);
  });

  it("the token guards all but the health checks, and the ingest token reads nothing", async () => {
    const server = await serve(["--token", "for-reading", "--ingest-token", "for-sending"]);
    const status = async (path: string, token?: string) => {
      const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
      return (await fetch(server.url + path, { headers })).status;
    };
    expect([await status("/healthz"), await status("/readyz")]).toEqual([200, 200]);
    for (const path of ["/metrics", "/findings", "/api/findings", "/report"]) {
      const statuses = [undefined, "for-sending", "for-reading"].map((one) => status(path, one));
      expect([path, ...(await Promise.all(statuses))]).toEqual([path, 401, 401, 200]);
    }
  });
});
