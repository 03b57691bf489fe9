import { type Command, InvalidArgumentError, Option } from "commander";
import { SOCKET_PATH } from "../../caller/protocol.js";
import { runScenario } from "../../caller/run.js";
import { summaryOf } from "../../caller/summary.js";
import { BUILD } from "../../config/build.js";
import { parseDurationMs, parseHttpUrl, parseText } from "../../config/values.js";

const DEFAULT_GOLDEN_DIR = "goldens";

interface Flags {
  url: string;
  out: string;
  idHeader: string;
  tracker?: string;
  trackerToken?: string;
  reportTo?: string;
  ingestToken?: string;
  prebuffer?: number;
  quiet?: number;
  golden?: string;
  saveGolden?: string;
}

export function register(program: Command): void {
  program
    .command("call")
    .description("Call a browser_audio agent by a scenario, and check what would have played.")
    .argument("<scenario>", "a YAML file of turns")
    .requiredOption(
      "--url <url>",
      "the agent's websocket, such as ws://localhost:5005",
      parseSocketUrl,
    )
    .option("--out <file>", "where to write the results", parseText, "results.json")
    .option(
      "--id-header <name>",
      "the channel's external_sender_id_header",
      parseHeaderName,
      "X-Conversation-Id",
    )
    .option(
      "--tracker <url>",
      "the Rasa server, to read tools, transcripts and fillers",
      parseHttpUrl,
    )
    .addOption(
      new Option("--tracker-token <token>", "Rasa's API token").env("DEADAIR_TRACKER_TOKEN"),
    )
    .option(
      "--report-to <url>",
      "send playback reports to deadair, as a synthetic call",
      parseHttpUrl,
    )
    .addOption(
      new Option("--ingest-token <token>", "the token for --report-to").env("DEADAIR_INGEST_TOKEN"),
    )
    .option(
      "--prebuffer <duration>",
      "audio to gather before playing (default: 800ms)",
      parseDurationMs,
    )
    .option(
      "--quiet <duration>",
      "quiet to wait for before speaking (default: 5s, or 1s with --tracker)",
      parseDurationMs,
    )
    .option("--golden <file>", "compare the take with this golden, turn by turn", parseText)
    .addOption(
      new Option("--save-golden [dir]", "keep the take, if it passes").preset(DEFAULT_GOLDEN_DIR),
    )
    .addHelpText("after", "\nExit 0: the take passed. 1: it failed. 2: it could not run.")
    .action(call);
}

async function call(scenarioPath: string, flags: Flags): Promise<void> {
  // A first signal ends the take and keeps what it has. A second ends the process.
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  const run = await runScenario({
    scenarioPath,
    url: flags.url,
    out: flags.out,
    idHeader: flags.idHeader,
    build: BUILD,
    tracker: flags.tracker ? { url: flags.tracker, token: flags.trackerToken } : null,
    reportTo: flags.reportTo ? { url: flags.reportTo, token: flags.ingestToken?.trim() } : null,
    prebufferMs: flags.prebuffer,
    quietMs: flags.quiet,
    goldenPath: flags.golden,
    saveGoldenIn: flags.saveGolden,
    signal: stop.signal,
    onWait: () => console.error("Waiting for another take on this server to end."),
  });
  if (run.conversation.greeting) process.stdout.write(summaryOf(run, flags.out));
  if (run.problem) throw new Error(run.problem);
  if (!run.conversation.passed) process.exitCode = 1;
}

/** A URL with no path means the `browser_audio` channel of that server. */
function parseSocketUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^wss?:$/.test(url.protocol) || url.hash) {
    throw new InvalidArgumentError("Expected a ws:// or wss:// URL.");
  }
  if (url.pathname === "/") url.pathname = SOCKET_PATH;
  return url.href;
}

function parseHeaderName(text: string): string {
  if (!/^[\w-]+$/.test(text)) throw new InvalidArgumentError("Expected a header's name.");
  return text;
}
