import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { type Env, type Flags, variableOf } from "../../config/setting.js";
import { SETTINGS, serveSettings } from "../../config/settings.js";
import { formatDuration } from "../../config/values.js";
import { unknownVariables } from "../../config/variables.js";
import { isFault } from "../../processor/model/verdict.js";
import type { FindingEvent } from "../../server/context.js";
import { HEAD_START_MS, HISTORY_DAYS } from "../../simulator/traffic.js";
import { addFlags } from "../flags.js";
import { say } from "../say.js";
import { closeOnSignal, startServer } from "../serve/server.js";

/** Only a flag can set these, so that a real server's variables never give it simulated calls. */
const DESTINATIONS = /^DEADAIR_(DATA|KAFKA|POSTGRES|EVENTS|WEBHOOK|REPORT|EXPORT_VERDICTS|TLS)/;

const LOG_LEVEL = "warn";

export function register(program: Command): void {
  const command = program
    .command("demo")
    .description("Run the server, and feed it simulated calls.")
    .action(runDemo);
  const { tlsCert: _cert, tlsKey: _key, ...settings } = SETTINGS;
  addFlags(command, {
    ...settings,
    data: { ...SETTINGS.data, default: "a temporary one" },
    logLevel: { ...SETTINGS.logLevel, default: LOG_LEVEL },
  });
}

async function runDemo(flags: Flags): Promise<void> {
  const startedAtMs = Date.now();
  for (const warning of unknownVariables(process.env)) say(`warning: ${warning}`);
  const env: Env = {
    [variableOf("logLevel")]: LOG_LEVEL,
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !DESTINATIONS.test(name))),
  };
  const settings = serveSettings({ ...flags, data: flags.data ?? temporaryFolder() }, env);

  let webUrl = "";
  const starting = startServer(settings, {
    onFinding(event: FindingEvent): void {
      // Those of the history would bury the ones that are happening now.
      const live = event.finding.at_ms >= startedAtMs - HEAD_START_MS;
      const isBeingRead = !process.stdout.writableNeedDrain;
      if (live && isBeingRead && isFault(event.finding.delivery)) printFinding(event, webUrl);
    },
  });
  const stopping = new AbortController();
  closeOnSignal(async () => {
    stopping.abort();
    await (await starting).close();
  });
  const server = await starting;
  webUrl = settings.publicUrl?.replace(/\/+$/, "") ?? reachable(server.url);
  console.log(
    [
      "deadair demo: every call here is simulated. No agent, provider or caller is real.",
      `It loads ${HISTORY_DAYS} days of history, and starts a new call every few seconds.`,
      "",
      `  Web view  ${webUrl}/`,
      `  Metrics   ${webUrl}/metrics`,
      "",
      `A turn is judged ${formatDuration(settings.grace)} after it arrives. Press Ctrl+C to stop.`,
    ].join("\n"),
  );

  // The SDK is slow to load, and `deadair --help` loads every command.
  const { feed } = await import("../../simulator/feed.js");
  await feed({
    url: `${reachable(server.otlpHttpUrl)}/v1/traces`,
    token: settings.ingestToken,
    signal: stopping.signal,
    now: Date.now,
    onError({ message }: Error): void {
      if (!stopping.signal.aborted) console.error(`deadair: lost some simulated calls: ${message}`);
    },
  });
}

function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "deadair-demo-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A server can listen on every address, but a client has to pick one. */
function reachable(url: string): string {
  return url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:");
}

function printFinding({ event, finding }: FindingEvent, webUrl: string): void {
  const { role, delivery, reason, accepted_undelivered: accepted } = finding;
  const heading = event === "found" ? "Finding" : `Finding ${event}`;
  const yes = accepted ? ", and the caller said yes" : "";
  console.log(`\n${heading}: ${role} ${delivery}${yes}\n  ${reason}`);
  console.log(`  ${webUrl}/calls/${finding.trace_id}`);
}
