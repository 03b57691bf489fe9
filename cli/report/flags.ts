import { type Command, InvalidArgumentError, Option } from "commander";
import type { Config } from "../../config/config.js";
import { DEFAULT_OBJECTIVES, parseReportObjective } from "../../config/objectives.js";
import { reportObjectives, withSettings } from "../../config/policy.js";
import { flagOf, resolve } from "../../config/setting.js";
import { SETTINGS } from "../../config/settings.js";
import { formatDuration, oneOf, parseLinkUrl, parseText } from "../../config/values.js";
import { VANTAGES, type Vantage } from "../../processor/model/verdict.js";
import { GATES, type Gate } from "../../report/gate.js";
import { REPORT_FORMATS } from "../../report/index.js";
import { parseTimeMs, UnreadableTime } from "../../report/parse-time.js";
import { configOption } from "../config.js";
import { addFlags, repeatable } from "../flags.js";
import { addJudgingFlags } from "../judging.js";

export const STORE_SETTINGS = { data: SETTINGS.data, postgres: SETTINGS.postgres };
export const SERVER_SETTINGS = {
  token: { ...SETTINGS.token, help: "the token of --url's server" },
};

const FORMATS = [...REPORT_FORMATS, "junit"] as const;
const OBJECTIVES_HELP = Object.values(DEFAULT_OBJECTIVES)
  .map(({ wait, thresholdMs, target }) => `${wait} ${formatDuration(thresholdMs)} ${target * 100}%`)
  .join(", ");

export interface ReportFlags {
  readonly config?: string;
  readonly data?: string;
  readonly postgres?: string;
  readonly postgresFile?: string;
  readonly url?: string;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly from?: number;
  readonly to?: number;
  readonly vantage?: Vantage;
  readonly agent?: string;
  readonly environment?: string;
  readonly serviceVersion?: string;
  readonly includeSynthetic?: boolean;
  readonly baseline?: readonly string[];
  readonly baselineVersion?: string;
  /** As they were typed, which is also how a server takes them. */
  readonly objective?: readonly string[];
  readonly failOn?: readonly Gate[];
  readonly failOnRegression?: boolean;
  readonly format?: (typeof FORMATS)[number];
  readonly junit?: string;
  readonly publicUrl?: string;
  readonly question?: readonly string[];
  readonly confirmTool?: readonly string[];
  readonly tolerance?: string;
  readonly logZone?: string;
}

export function addReportFlags(command: Command): void {
  command
    .addOption(configOption())
    .option(
      "--from <time>",
      "calls that began at or after this time, such as 2026-03-02 or now-24h (default for a store: 7 days before --to)",
      parseTime,
    )
    .option("--to <time>", "calls that began before this (default for a store: now)", parseTime)
    .addOption(
      new Option("--vantage <side>", "whose waits (default: server, where there are any)").choices(
        VANTAGES,
      ),
    )
    .option("--agent <name>", "only this agent's calls", parseText)
    .option("--environment <name>", "only the calls in this deployment.environment.name", parseText)
    .option("--service-version <version>", "only the calls of this service.version", parseText)
    .option("--include-synthetic", "count synthetic calls too")
    .option(
      "--baseline <file>",
      "compare with a report's JSON, or with files that `audit` reads (repeatable), instead of the previous period",
      repeatable(parseText),
    )
    .option(
      "--baseline-version <version>",
      "compare --service-version with this one, in the same period",
      parseText,
    )
    .option(
      "--objective <spec>",
      `over the file's, such as wait=answer,within=6s,target=99% (repeatable; default: ${OBJECTIVES_HELP})`,
      repeatable((spec) => parseReportObjective(spec) && spec),
    )
    .option("--fail-on <gates>", `exit 1 on any of these: ${GATES.join(",")}`, parseGates)
    .option("--fail-on-regression", "exit 1 on a regression, or if no comparison could be made")
    .addOption(
      new Option(
        "--format <format>",
        "default: markdown on a terminal, and html elsewhere",
      ).choices(FORMATS),
    )
    .option("--junit <file>", "also write the gates' results as JUnit XML", parseText)
    .option("--public-url <url>", "the web view's address, for links to calls", parseLinkUrl)
    .option("--url <url>", "read a running server, at its web view's address", parseLinkUrl);
  addFlags(command, { ...SERVER_SETTINGS, ...STORE_SETTINGS });
  addJudgingFlags(command);
}

/** As the server has them, but a flag wins even over an agent's own. */
export function objectivesOf(
  flags: ReportFlags,
  config: Config,
): ReturnType<typeof reportObjectives> {
  const table = { objective: SETTINGS.objective };
  const given = { objective: flags.objective };
  const { objective } = resolve(table, given, process.env, config.settings);
  return flags.objective
    ? reportObjectives(config.policies, flags.agent, objective)
    : reportObjectives(withSettings(config.policies, { objective }), flags.agent);
}

export function publicUrlOf({ publicUrl }: ReportFlags, config: Config): string | undefined {
  const table = { publicUrl: { ...SETTINGS.publicUrl, parse: parseLinkUrl } };
  return resolve(table, { publicUrl }, process.env, config.settings).publicUrl;
}

/** A flag that was passed over in silence could let a gate pass on other calls than were meant. */
export function refuseConflicts(paths: readonly string[], flags: ReportFlags): void {
  const { url, baseline, baselineVersion, serviceVersion } = flags;
  const firstOf = (...names: (keyof ReportFlags)[]): string | undefined =>
    names.filter((name) => flags[name] !== undefined).map(flagOf)[0];
  const sources = [paths[0], flags.data, flags.postgres ?? flags.postgresFile, url];
  const forFiles = firstOf("question", "confirmTool", "tolerance", "logZone");
  const forServer = firstOf("token", "tokenFile");
  const conflict = [
    sources.filter((source) => source !== undefined).length > 1 &&
      "Give files, --data, --postgres or --url, but only one of them.",
    url &&
      forFiles &&
      `${forFiles} does not go with --url: the server has judged its calls already.`,
    url &&
      baseline &&
      "--baseline does not go with --url. A server compares with its previous period, or with --baseline-version.",
    !url && forServer && `${forServer} needs --url as well.`,
    baseline?.includes("-") && "--baseline cannot be standard input (-). Save it to a file first.",
    baseline && baselineVersion && "Give --baseline or --baseline-version, not both.",
    baselineVersion &&
      (serviceVersion ?? baselineVersion) === baselineVersion &&
      "--baseline-version needs another release as --service-version, to compare with it.",
  ].find(Boolean);
  if (conflict) throw new Error(conflict);
}

function parseGates(list: string, earlier: readonly Gate[] = []): Gate[] {
  return [...earlier, ...list.split(",").map((name) => oneOf(GATES)(name.trim()))];
}

function parseTime(text: string): number {
  try {
    return parseTimeMs(text, Date.now());
  } catch (error) {
    throw error instanceof UnreadableTime ? new InvalidArgumentError(`It ${error.message}`) : error;
  }
}
