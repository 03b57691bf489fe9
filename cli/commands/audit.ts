import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { createJsonOutput } from "../../audit/json-output.js";
import { judgeFiles } from "../../audit/judge-files.js";
import type { Output } from "../../audit/output.js";
import { createProgressBar } from "../../audit/progress.js";
import { SpillFile } from "../../audit/spill-file.js";
import { Summary } from "../../audit/summary.js";
import { createTextOutput } from "../../audit/text-output.js";
import { DEFAULT_TOLERANCE_MS } from "../../config/defaults.js";
import { resolve } from "../../config/setting.js";
import { formatDuration, parseDurationMs, parseName, parseText } from "../../config/values.js";
import { addFlags, FILE_SETTINGS, repeatable } from "../flags.js";

const FORMATS = { text: createTextOutput, json: createJsonOutput };

interface AuditOptions {
  readonly format: keyof typeof FORMATS;
  readonly question?: readonly string[];
  readonly confirmTool?: readonly string[];
  readonly tolerance: number;
  readonly logZone?: string;
}

export function register(program: Command): void {
  const command = program
    .command("audit")
    .description("Judge saved traces, tracker events, logs and recorded test runs together.")
    .argument(
      "<file...>",
      "files in any mix, or - for standard input; each one's format is told from its content",
    )
    .addOption(
      new Option("--format <format>", "how to print the result")
        .choices(Object.keys(FORMATS))
        .default("text"),
    )
    .option(
      "--question <text>",
      "wording that marks a confirmation question, ignoring case and spacing (repeatable)",
      repeatable(parseText),
    )
    .option(
      "--confirm-tool <name>",
      "a tool that must be confirmed first, so that its running is a yes (repeatable)",
      repeatable(parseName),
    )
    .addOption(
      new Option("--tolerance <duration>", "how long into a silent message cutting in excuses it")
        .argParser(parseDurationMs)
        .default(DEFAULT_TOLERANCE_MS, formatDuration(DEFAULT_TOLERANCE_MS)),
    )
    .addHelpText("after", "\nExits 0 if clear, 1 if review is required, and 2 if it could not run.")
    .action(audit);
  addFlags(command, FILE_SETTINGS);
}

async function audit(paths: readonly string[], options: AuditOptions): Promise<void> {
  const spillFile = new SpillFile();
  try {
    const output = FORMATS[options.format](spillFile);
    const summary = await judgeInto(output, paths, options);
    process.exitCode = summary.reviewRequired ? 1 : 0;
    await pipeline(output.render(summary), process.stdout, { end: false });
  } catch (error) {
    // A closed pipe means that a reader such as `head` has seen enough, and the verdict stands.
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
  } finally {
    spillFile.close();
  }
}

async function judgeInto(
  output: Output,
  paths: readonly string[],
  { question = [], confirmTool, tolerance, logZone }: AuditOptions,
): Promise<Summary> {
  const summary = new Summary();
  const progress = createProgressBar(process.stderr, Date.now);
  const conversations = judgeFiles(paths, {
    ...resolve(FILE_SETTINGS, { logZone }, process.env),
    toleranceMs: tolerance,
    confirmTools: confirmTool,
    questions: question,
    coverage: summary.coverage,
    onProgress: progress.show,
    onIgnored: (count) => {
      summary.ignored += count;
    },
    onWarning: (warning) => {
      summary.warnings += 1;
      output.warn(warning);
    },
  });
  try {
    for await (const verdicts of conversations) {
      summary.add(verdicts);
      output.add(verdicts);
    }
  } finally {
    progress.clear();
  }
  return summary;
}
