import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { closeOnSignal, type Server, startServer } from "../cli/serve/server.js";
import { serveSettings } from "../config/settings.js";
import type { FindingEvent } from "../server/context.js";
import type { Judged } from "./check.js";

const GRACE_MS = 1000;
const PATIENCE_MS = 60_000;
const NONE_OPEN = /^deadair_open_conversations\S* 0$/m;

/** The real server, on free ports and a temporary folder. */
export async function startLocalServer(onFinding: (event: FindingEvent) => void): Promise<Server> {
  const data = mkdtempSync(join(tmpdir(), "deadair-example-"));
  process.once("exit", () => rmSync(data, { recursive: true, force: true }));
  const ports = { port: "0", otlpGrpcPort: "0", otlpHttpPort: "0" };
  const settings = serveSettings({ ...ports, data, grace: `${GRACE_MS}ms`, logLevel: "error" }, {});
  const server = await startServer(settings, { onFinding });
  closeOnSignal(() => server.close());
  return server;
}

/** The verdicts on a call, once it and every other has ended and been judged whole. */
export async function verdictsOn(serverUrl: string, traceId: string): Promise<Judged> {
  for (const untilMs = Date.now() + PATIENCE_MS; Date.now() < untilMs; await sleep(250)) {
    const metrics = await (await fetch(`${serverUrl}/metrics`)).text();
    const response = await fetch(`${serverUrl}/api/calls/${traceId}`);
    const judged = (await response.json()) as Judged;
    if (response.ok && NONE_OPEN.test(metrics) && judged.calls[0]?.ended_at_ms) return judged;
  }
  throw new Error(`deadair never saw the end of call ${traceId}, or of another.`);
}
