import type { Command } from "commander";
import { checkAlertObjective } from "../../alerts/objective.js";
import { CONFIG_FILE } from "../../config/config.js";
import { serveSettings } from "../../config/settings.js";
import { configOption, loadConfig } from "../config.js";
import { monitoringFiles } from "../init/monitoring.js";
import { initOptions } from "../init/options.js";
import { say } from "../say.js";

interface CheckFlags {
  readonly config?: string;
  readonly secrets: boolean;
}

export function register(program: Command): void {
  program
    .command("check")
    .description("Read the configuration, and say what is wrong in it.")
    .argument("[file]", "the same as --config")
    .addOption(configOption())
    .option("--no-secrets", "check the file alone, without the variables and files that it names")
    .addHelpText("after", "\nExits 0 if `serve` and `init` would both take it, and 2 if not.")
    .action(check);
}

async function check(file: string | undefined, flags: CheckFlags): Promise<void> {
  if (file && flags.config) throw new Error("Give a file or --config, not both.");
  const config = await loadConfig(
    { config: file ?? flags.config },
    { readsNamed: flags.secrets, checkObjective: checkAlertObjective },
  );
  if (flags.secrets) {
    serveSettings({}, process.env, config);
    monitoringFiles(initOptions({}, process.env, config));
  }
  if (config.path === null) {
    console.log(`There is no ${CONFIG_FILE} here. The defaults and variables are valid.`);
    return;
  }
  if (config.receivers.ticket && !config.receivers.page)
    say("warning: receivers has no page, so nobody is paged.");
  console.log(`${config.path} is valid.`);
}
