import type { Command } from "commander";
import { type Check, checksOf, GATES, type Gate } from "../../report/gate.js";
import { type Report, renderReport } from "../../report/index.js";
import { junitXml } from "../../report/render/junit.js";
import { listNames } from "../../report/words.js";
import { loadConfig } from "../config.js";
import { addReportFlags, type ReportFlags, refuseConflicts } from "../report/flags.js";
import { writeJunit } from "../report/junit-file.js";
import { buildReport } from "../report/local.js";
import { fetchReport } from "../report/remote.js";
import { say } from "../say.js";

const MOST_NAMES_LISTED = 10;

export function register(program: Command): void {
  const command = program
    .command("report")
    .description("Say whether callers wait longer than they did, and why.")
    .argument("[file...]", "files that `audit` reads, or - for standard input, instead of a store")
    .addHelpText(
      "after",
      "\nExits 0; 1 if a gate failed; and 2 if it could not run, or could not check a gate of --fail-on.",
    )
    .action(run);
  addReportFlags(command);
}

async function run(paths: readonly string[], flags: ReportFlags): Promise<void> {
  const report = await obtain(paths, flags).catch(async (error: Error) => {
    // An earlier run's file must not stand for this one.
    if (flags.junit)
      await writeJunit(flags.junit, junitOfError(error, flags)).catch(({ message }) =>
        say(message),
      );
    throw error;
  });
  const format = flags.format ?? (process.stdout.isTTY ? "markdown" : "html");
  if (flags.junit) await writeJunit(flags.junit, junitOf(report, flags));
  process.stdout.write(format === "junit" ? junitOf(report, flags) : renderReport(report, format));
  for (const warning of report.warnings) say(`warning: ${warning}`);
  process.exitCode = applyGates(report, flags);
}

async function obtain(paths: readonly string[], flags: ReportFlags): Promise<Report> {
  refuseConflicts(paths, flags);
  const config = await loadConfig(flags);
  const report = await (flags.url
    ? fetchReport(flags.url, flags, config)
    : buildReport(paths, flags, config));
  const { agents, service_versions: versions } = report;
  // With no calls at all, the name is not what is wrong.
  if (agents.length === 0) return report;
  requireSeen("--agent", flags.agent, agents);
  requireSeen("--environment", flags.environment, report.environments);
  requireSeen("--service-version", flags.serviceVersion, versions);
  requireSeen("--baseline-version", flags.baselineVersion, versions);
  return report;
}

function requireSeen(flag: string, name: string | undefined, seen: readonly string[]): void {
  if (name === undefined || seen.includes(name)) return;
  const known =
    seen.length > 0 ? `These do: ${listNames(seen, MOST_NAMES_LISTED)}.` : "No call names one.";
  throw new Error(`${flag} ${name} has no calls in this period. ${known}`);
}

function gatesOf({ failOn = [], failOnRegression }: ReportFlags): readonly Gate[] {
  return failOnRegression ? [...failOn, "regression"] : failOn;
}

/** Says why each gate did not pass, and gives the exit code. A sure failure outranks a doubt. */
function applyGates(report: Report, flags: ReportFlags): number {
  const problems = checksOf(report, gatesOf(flags)).filter(({ status }) => status !== "passed");
  const isStrict = ({ gate }: Check): boolean => gate === "regression" && !!flags.failOnRegression;
  for (const check of problems) {
    const doubt = isStrict(check) ? "inconclusive" : `${check.gate} could not be checked`;
    say(`${check.status === "failed" ? check.gate : doubt}: ${check.reason}`);
  }
  if (problems.some((check) => check.status === "failed" || isStrict(check))) return 1;
  return problems.length > 0 ? 2 : 0;
}

function junitOf(report: Report, flags: ReportFlags): string {
  const { from, to, vantage, summary, warnings } = report;
  const gates = gatesOf(flags);
  return junitXml({
    agent: flags.agent,
    properties: {
      from,
      to,
      vantage,
      environment: flags.environment,
      service_version: flags.serviceVersion,
      baseline_version: flags.baselineVersion,
    },
    checks: checksOf(report, gates.length > 0 ? gates : GATES),
    notes: [summary.text, summary.url ?? [], warnings].flat(),
  });
}

function junitOfError({ message }: Error, { agent }: ReportFlags): string {
  return junitXml({
    agent,
    checks: [{ gate: "report", name: "The report is made", status: "unchecked", reason: message }],
  });
}
