import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { createJsonOutput } from "../../audit/json-output.js";
import { type JudgeFilesOptions, judgeFiles } from "../../audit/judge-files.js";
import type { Output } from "../../audit/output.js";
import { createProgressBar } from "../../audit/progress.js";
import { SpillFile } from "../../audit/spill-file.js";
import { Summary } from "../../audit/summary.js";
import { createTextOutput } from "../../audit/text-output.js";
import { configOption, loadConfig } from "../config.js";
import { addJudgingFlags, judgingOptions } from "../judging.js";

const FORMATS = { text: createTextOutput, json: createJsonOutput };

interface AuditOptions {
  readonly format: keyof typeof FORMATS;
  readonly config?: string;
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
    .addOption(configOption())
    .addHelpText("after", "\nExits 0 if clear, 1 if review is required, and 2 if it could not run.")
    .action(audit);
  addJudgingFlags(command);
}

async function audit(paths: readonly string[], options: AuditOptions): Promise<void> {
  const judging = judgingOptions(options, await loadConfig(options));
  const spillFile = new SpillFile();
  try {
    const output = FORMATS[options.format](spillFile);
    const summary = await judgeInto(output, paths, judging);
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
  judging: JudgeFilesOptions,
): Promise<Summary> {
  const summary = new Summary();
  const progress = createProgressBar(process.stderr, Date.now);
  const conversations = judgeFiles(paths, {
    ...judging,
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
