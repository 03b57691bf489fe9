import type { Command } from "commander";
import { type Flags, resolve } from "../../config/setting.js";
import { SETTINGS } from "../../config/settings.js";
import { parseText } from "../../config/values.js";
import { backUp } from "../../store/sqlite/backup.js";
import { configOption, loadConfig } from "../config.js";
import { addFlags } from "../flags.js";

const BACKUP_SETTINGS = { data: SETTINGS.data };

export function register(program: Command): void {
  const command = program
    .command("backup")
    .description("Copy a data folder as of one moment, while its server runs.")
    .argument("<dir>", "a new folder for the copy", parseText)
    .addOption(configOption())
    .action(async (backupDir: string, flags: Flags) => {
      const { settings } = await loadConfig(flags);
      const { data } = resolve(BACKUP_SETTINGS, flags, process.env, settings);
      await backUp(data, backupDir);
      console.log(`Backed up ${data} to ${backupDir}. To restore, give a copy of it to --data.`);
    });
  addFlags(command, BACKUP_SETTINGS);
}
