import { get } from "node:https";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { warnIfExposed } from "../../../cli/serve/server.js";
import { serveSettings } from "../../../config/settings.js";
import { simulateCall, toOtlpJson } from "../../../simulator/simulate.js";
import { selfSigned } from "../../collector/support/certificate.js";
import { deadair, fileWith, scratchDir } from "../../support/cli.js";
import { startServer } from "../../support/server.js";

const PATIENCE = { timeout: 60_000 };
const silent = simulateCall({ question: "silent", turns: 3, faultShare: 0 });

async function serve(args: string[] = [], env = {}) {
  const server = await startServer(args, env);
  onTestFinished(() => void server.stop());
  return server;
}

it("holds the served report to the objectives that it is given", async () => {
  const server = await serve(["--objective", "wait=answer,within=6s"]);
  expect((await server.json("/api/report")).objectives).toMatchObject({
    first_audio: { threshold_ms: 2000 },
    answer: { threshold_ms: 6000, target: 0.95 },
  });
  await expect(startServer([], { DEADAIR_OBJECTIVE: "wait=soon" })).rejects.toThrow(
    /exited with 2.*DEADAIR_OBJECTIVE/,
  );
});

describe("settings", () => {
  it.each([
    [{ host: "127.0.0.2" }, 0],
    [{ host: "::1" }, 0],
    [{ host: "localhost" }, 0],
    [{ host: "0.0.0.0" }, 2],
    [{ host: "::", token: "a" }, 1],
    [{ host: "monitor", token: "a", ingestToken: "b" }, 0],
  ])("of %j give %i warnings about the network", (flags, warnings) => {
    const error = vi.fn();
    warnIfExposed(serveSettings(flags, {}), { error });
    expect(error).toHaveBeenCalledTimes(warnings);
  });
});

describe("deadair serve", () => {
  it("logs one line for a finding, and links the counter to its trace", async () => {
    const server = await serve();
    expect((await server.send(toOtlpJson(silent.spans))).status).toBe(200);
    const findings = () => server.logs().filter(({ msg }) => msg.startsWith("finding"));
    await expect
      .poll(findings, PATIENCE)
      .toMatchObject([{ msg: "finding", trace_id: silent.traceId, accepted_undelivered: true }]);
    const response = await fetch(`${server.url}/metrics`, {
      headers: { accept: "application/openmetrics-text" },
    });
    expect(await response.text()).toMatch(
      new RegExp(`^deadair_accepted_undelivered_total.* 1 # {trace_id="${silent.traceId}"}`, "m"),
    );
    expect((await server.json(`/api/calls/${silent.traceId}`)).confirmations).toHaveLength(1);
    expect(await server.stop()).toBe(0);
  });

  it("stops with one line that names the flag of a taken port", async () => {
    const { url } = await serve();
    const { port } = new URL(url);
    const flags = ["--port", "--otlp-grpc-port", "--otlp-http-port"];
    for (const taken of flags) {
      const ports = flags.flatMap((flag) => [flag, flag === taken ? port : "0"]);
      expect(await deadair(["serve", "--data", scratchDir(), ...ports])).toEqual({
        code: 2,
        stdout: "",
        stderr: `deadair: ${taken} ${port} is already in use on 127.0.0.1.\n`,
      });
    }
  });

  it("lets each token do its own job only, and logs neither", async () => {
    const server = await serve(["--token", "reader-secret"], {
      DEADAIR_INGEST_TOKEN_FILE: fileWith("sender-secret"),
    });
    const statuses = (url: string, init: RequestInit = {}) =>
      Promise.all(
        ["none", "reader-secret", "sender-secret"].map(async (token) => {
          const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
          return (await fetch(url, { ...init, headers })).status;
        }),
      );
    for (const path of ["/healthz", "/readyz"])
      expect(await statuses(server.url + path)).toEqual([200, 200, 200]);
    for (const path of ["/metrics", "/api/findings", "/runbooks", "/setup"]) {
      expect(await statuses(server.url + path)).toEqual([401, 200, 401]);
    }
    for (const origin of [server.url, server.otlpHttpUrl]) {
      for (const [path, body] of [
        ["/v1/traces", "{}"],
        ["/v1/logs", "{}"],
        ["/v1/rasa/events", "[]"],
      ]) {
        expect(await statuses(origin + path, { method: "POST", body })).toEqual([401, 401, 200]);
      }
    }
    expect(await statuses(`${server.otlpHttpUrl}/metrics`)).toEqual([404, 404, 404]);
    expect(server.output()).not.toContain("secret");
  });

  it("speaks TLS when given a certificate", async () => {
    const { cert, key } = selfSigned();
    const server = await serve(["--tls-cert", fileWith(cert), "--tls-key", fileWith(key)]);
    const status = (url: string) =>
      new Promise((resolve, reject) => {
        get(url, { ca: cert, servername: "localhost" }, (response) =>
          resolve(response.resume().statusCode),
        ).on("error", reject);
      });
    expect([await status(`${server.url}/readyz`), await status(server.otlpHttpUrl)]).toEqual([
      200, 404,
    ]);
  });
});
