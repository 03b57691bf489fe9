import type { Command } from "commander";
import type { JudgeFilesOptions } from "../audit/judge-files.js";
import type { Config } from "../config/config.js";
import { confirmedTools, withSettings } from "../config/policy.js";
import { type Flags, resolve } from "../config/setting.js";
import { SETTINGS } from "../config/settings.js";
import { addFlags } from "./flags.js";

const { question, confirmTool, tolerance, logZone } = SETTINGS;

/** The server's settings that also apply to judging files. */
const JUDGING_SETTINGS = { question, confirmTool, tolerance, logZone };

export function addJudgingFlags(command: Command): void {
  addFlags(command, { question, confirmTool, tolerance }, { checksAtOnce: true });
  addFlags(command, { logZone });
}

export function judgingOptions(flags: object, config: Config): JudgeFilesOptions {
  const settings = resolve(JUDGING_SETTINGS, flags as Flags, process.env, config.settings);
  return {
    ...confirmedTools(withSettings(config.policies, settings)),
    toleranceMs: settings.tolerance,
    questions: settings.question,
    logZone: settings.logZone,
  };
}
