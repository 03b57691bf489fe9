import { type Command, InvalidArgumentError, Option } from "commander";
import { judgeFiles } from "../../audit/judge-files.js";
import { printable } from "../../audit/output.js";
import { createProgressBar } from "../../audit/progress.js";
import { DEFAULT_TOLERANCE_MS } from "../../config/defaults.js";
import {
  DEFAULT_OBJECTIVES,
  type GivenObjective,
  objectivesWith,
  parseReportObjective,
} from "../../config/objectives.js";
import { resolve } from "../../config/setting.js";
import { SETTINGS } from "../../config/settings.js";
import {
  formatDuration,
  parseDurationMs,
  parseLinkUrl,
  parseName,
  parseText,
} from "../../config/values.js";
import { VANTAGES, type Vantage, type Verdicts } from "../../processor/model/verdict.js";
import { readBaseline } from "../../report/baseline.js";
import {
  parseIsoTime,
  REPORT_FORMATS,
  type Report,
  type ReportFormat,
  type ReportOptions,
  renderReport,
  reportOfBatches,
  reportOfStore,
  weekUnlessGiven,
} from "../../report/index.js";
import type { StoreReader } from "../../store/store.js";
import { addFlags, FILE_SETTINGS, repeatable } from "../flags.js";

const STORE_SETTINGS = { data: SETTINGS.data, postgres: SETTINGS.postgres };
const OBJECTIVES_HELP = Object.values(DEFAULT_OBJECTIVES)
  .map(({ wait, thresholdMs, target }) => `${wait} ${formatDuration(thresholdMs)} ${target * 100}%`)
  .join(", ");

interface Flags {
  readonly data?: string;
  readonly postgres?: string;
  readonly postgresFile?: string;
  readonly from?: number;
  readonly to?: number;
  readonly vantage?: Vantage;
  readonly format?: ReportFormat;
  readonly baseline?: readonly string[];
  readonly failOnRegression?: boolean;
  readonly agent?: string;
  readonly includeSynthetic?: boolean;
  readonly objective?: readonly GivenObjective[];
  readonly publicUrl?: string;
  readonly question?: readonly string[];
  readonly confirmTool?: readonly string[];
  readonly tolerance: number;
  readonly logZone?: string;
}

export function register(program: Command): void {
  const command = program
    .command("report")
    .description("Say whether callers wait longer than they did, and why.")
    .argument("[file...]", "files that `audit` reads, or - for standard input, instead of a store")
    .option(
      "--from <time>",
      "calls that began at or after this ISO date or time (default for a store: 7 days before --to)",
      parseTimeMs,
    )
    .option("--to <time>", "calls that began before this (default for a store: now)", parseTimeMs)
    .addOption(
      new Option("--vantage <side>", "whose waits (default: server, where there are any)").choices(
        VANTAGES,
      ),
    )
    .addOption(
      new Option(
        "--format <format>",
        "default: markdown on a terminal, and html elsewhere",
      ).choices(REPORT_FORMATS),
    )
    .option(
      "--baseline <file>",
      "compare with a report's JSON, or with files that `audit` reads (repeatable), instead of the previous period",
      repeatable(parseText),
    )
    .option("--fail-on-regression", "exit 1 on a regression, or if no comparison could be made")
    .option("--agent <name>", "only this agent's calls", parseText)
    .option("--include-synthetic", "count synthetic calls too")
    .option(
      "--objective <spec>",
      `such as wait=answer,within=6s,target=99% (repeatable; default: ${OBJECTIVES_HELP})`,
      repeatable(parseReportObjective),
    )
    .option("--public-url <url>", "the web view's address, for links to calls", parseLinkUrl)
    .option("--question <text>", "for files, as in `audit` (repeatable)", repeatable(parseText))
    .option("--confirm-tool <name>", "for files, as in `audit` (repeatable)", repeatable(parseName))
    .addOption(
      new Option("--tolerance <duration>", "for files, as in `audit`")
        .argParser(parseDurationMs)
        .default(DEFAULT_TOLERANCE_MS, formatDuration(DEFAULT_TOLERANCE_MS)),
    )
    .addHelpText("after", "\nExits 0, 1 if --fail-on-regression failed, and 2 if it could not run.")
    .action(print);
  addFlags(command, { ...FILE_SETTINGS, ...STORE_SETTINGS });
}

async function print(paths: readonly string[], flags: Flags): Promise<void> {
  const report = await build(paths, flags);
  const { agent, agents, comparison } = report;
  if (agent !== null && agents.length > 0 && !agents.includes(agent)) {
    const known = agents.slice(0, 10).join(", ");
    throw new Error(`--agent ${agent} has no calls in this period. These do: ${known}.`);
  }
  const format = flags.format ?? (process.stdout.isTTY ? "markdown" : "html");
  process.stdout.write(renderReport(report, format));
  if (flags.failOnRegression && comparison.verdict !== "no_regression") {
    console.error(printable(`deadair: ${comparison.verdict}: ${comparison.reason}`));
    process.exitCode = 1;
  }
}

async function build(paths: readonly string[], flags: Flags): Promise<Report> {
  const sources = [paths[0], flags.data, flags.postgres ?? flags.postgresFile];
  if (sources.filter((source) => source !== undefined).length > 1) {
    throw new Error("Give files, --data or --postgres, but only one of them.");
  }
  const options: ReportOptions = {
    vantage: flags.vantage,
    agent: flags.agent,
    includeSynthetic: flags.includeSynthetic,
    objectives: objectivesWith(flags.objective ?? []),
    baseUrl: flags.publicUrl,
    baseline: await readBaseline(flags.baseline ?? [], (files) => judge(files, flags)),
  };
  if (paths.length > 0) {
    const range = { fromMs: flags.from ?? -Infinity, toMs: flags.to ?? Infinity };
    return reportOfBatches(judge(paths, flags), range, options);
  }
  const range = weekUnlessGiven({ fromMs: flags.from, toMs: flags.to }, Date.now());
  const store = await openStore(flags);
  try {
    return await reportOfStore(store, range, options);
  } finally {
    await store.close();
  }
}

async function* judge(paths: readonly string[], flags: Flags): AsyncIterable<Verdicts> {
  const progress = createProgressBar(process.stderr, Date.now);
  try {
    yield* judgeFiles(paths, {
      ...resolve(FILE_SETTINGS, { logZone: flags.logZone }, process.env),
      toleranceMs: flags.tolerance,
      confirmTools: flags.confirmTool,
      questions: flags.question,
      onProgress: progress.show,
      onWarning: ({ file, line, message }) => {
        progress.clear();
        console.error(printable(`deadair: ${file}:${line}: ${message}`));
      },
    });
  } finally {
    progress.clear();
  }
}

/** Each driver is loaded only when it is needed. */
async function openStore({
  data: folder,
  postgres: url,
  postgresFile,
}: Flags): Promise<StoreReader> {
  const given = { data: folder, postgres: url, postgresFile };
  const { data, postgres } = resolve(STORE_SETTINGS, given, process.env);
  // A folder that is named outright wins over a database in the environment.
  if (postgres !== undefined && folder === undefined) {
    return (await import("../../store/postgres/index.js")).openPostgresReader(postgres);
  }
  return (await import("../../store/sqlite/index.js")).openEmbeddedReader(data);
}

function parseTimeMs(text: string): number {
  const atMs = parseIsoTime(text);
  if (atMs !== null) return atMs;
  throw new InvalidArgumentError(
    "Expected a real ISO date or time, such as 2026-03-02 or 2026-03-02T09:30+01:00.",
  );
}
