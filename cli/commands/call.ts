import { type Command, InvalidArgumentError, Option } from "commander";
import { printable } from "../../audit/output.js";
import type { ReportAddress } from "../../caller/call/reporter.js";
import { type Canary, tellStanding } from "../../caller/canary.js";
import { SOCKET_PATH } from "../../caller/protocol.js";
import { type Attempt, findScenarios, runSuite } from "../../caller/suite.js";
import { summaryOf, totalOf } from "../../caller/summary.js";
import { BUILD } from "../../config/build.js";
import { parseDurationMs, parseHttpUrl, parseText } from "../../config/values.js";
import { RETIRED } from "../../processor/model/test-call.js";
import { repeatable } from "../flags.js";

const DEFAULT_GOLDEN_DIR = "goldens";

interface Flags {
  url?: string;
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
  every?: number;
  agent?: string;
  retire?: string[];
}

export function register(program: Command): void {
  program
    .command("call")
    .description("Call a browser_audio agent by scenarios, and check what would have played.")
    .argument("[scenario...]", "YAML files of turns, or folders of them")
    .option("--url <url>", "the agent's websocket, such as ws://localhost:5005", parseSocketUrl)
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
      parseServerUrl,
    )
    .addOption(
      new Option("--tracker-token <token>", "Rasa's API token").env("DEADAIR_TRACKER_TOKEN"),
    )
    .option(
      "--report-to <url>",
      "send deadair playback reports, and each result to alert on",
      parseServerUrl,
    )
    .addOption(
      new Option("--ingest-token <token>", "the token for --report-to").env("DEADAIR_INGEST_TOKEN"),
    )
    .option(
      "--every <duration>",
      "how often this is run, so that deadair alerts if a scenario is overdue",
      parseInterval,
    )
    .option(
      "--agent <name>",
      "the agent's service.name, for those alerts (default: the host of --url)",
      parseText,
    )
    .option(
      "--retire <name>",
      "end the alerts for a scenario that is no longer run (repeatable)",
      repeatable(parseText),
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
    .option(
      "--golden <path>",
      "compare each take with this golden, or its own in this folder",
      parseText,
    )
    .addOption(
      new Option("--save-golden [dir]", "keep the take, if it passes").preset(DEFAULT_GOLDEN_DIR),
    )
    .addHelpText("after", "\nExit 0: every take passed. 1: one failed. 2: one could not run.")
    .action(call);
}

async function call(paths: string[], flags: Flags): Promise<void> {
  const { url, out, every, retire = [] } = flags;
  if (paths.length === 0 && retire.length === 0)
    throw new Error("name a scenario, or a folder of them");
  if (paths.length > 0 && !url) throw new Error("--url is needed: the agent's websocket");
  for (const name of retire) await retireScenario(name, canaryOf(flags, "--retire"));
  if (!url || paths.length === 0) return;

  const files = findScenarios(paths);
  // A first signal ends the take and keeps what it has. A second ends the process.
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  const attempts = await runSuite(files, {
    url,
    out,
    idHeader: flags.idHeader,
    build: BUILD,
    tracker: flags.tracker ? { url: flags.tracker, token: flags.trackerToken } : null,
    reportTo: reportAddress(flags),
    canary: flags.reportTo || every ? canaryOf(flags, "--every") : null,
    everyMs: every ?? null,
    prebufferMs: flags.prebuffer,
    quietMs: flags.quiet,
    goldenPath: flags.golden,
    saveGoldenIn: flags.saveGolden,
    signal: stop.signal,
    onWait: () => console.error("Waiting for another take on this server to end."),
    onAttempt({ run, problems }: Attempt): void {
      const gap = files.length > 1 ? "\n" : "";
      if (run?.conversation.greeting) process.stdout.write(summaryOf(run, out) + gap);
      for (const problem of problems) console.error(`deadair: ${printable(problem)}`);
    },
  });
  if (files.length > 1) process.stdout.write(totalOf(attempts));
  if (attempts.some(({ problems }) => problems.length > 0)) process.exitCode = 2;
  else if (attempts.some(({ result }) => result !== "passed")) process.exitCode = 1;
}

async function retireScenario(name: string, canary: Canary): Promise<void> {
  const untold = await tellStanding(canary, name, { result: RETIRED, everyMs: null });
  if (untold) throw new Error(untold);
  console.log(
    printable(`deadair will drop "${name}", if it has that scenario for "${canary.agent}".`),
  );
}

function reportAddress({ reportTo, ingestToken }: Flags): ReportAddress | null {
  return reportTo ? { url: reportTo, token: ingestToken?.trim() } : null;
}

function canaryOf(flags: Flags, neededBy: string): Canary {
  const address = reportAddress(flags);
  const agent = flags.agent ?? (flags.url && new URL(flags.url).host);
  if (!address) throw new Error(`${neededBy} needs --report-to`);
  if (!agent) throw new Error(`${neededBy} needs --agent or --url`);
  return { ...address, agent };
}

function parseInterval(text: string): number {
  const everyMs = parseDurationMs(text);
  if (everyMs === 0) throw new InvalidArgumentError("Expected a duration above 0.");
  return everyMs;
}

/** It throws a plain error, since Commander would repeat the URL in its own. */
function parseServerUrl(text: string): string {
  const { username, password } = new URL(parseHttpUrl(text));
  if (username || password) {
    throw new Error("--tracker and --report-to take a token, not a password in the URL");
  }
  return text;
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
