import type { Command } from "commander";
import { backUp } from "../../store/sqlite/backup.js";
import { addFlags, type Flags, resolve } from "../serve/setting.js";
import { SETTINGS } from "../serve/settings.js";
import { parseText } from "../values.js";

const BACKUP_SETTINGS = { data: SETTINGS.data };

export function register(program: Command): void {
  const command = program
    .command("backup")
    .description("Copy a data folder as of one moment, while its server runs.")
    .argument("<dir>", "a new folder for the copy", parseText)
    .action(async (backupDir: string, flags: Flags) => {
      const { data } = resolve(BACKUP_SETTINGS, flags, process.env);
      await backUp(data, backupDir);
      console.log(`Backed up ${data} to ${backupDir}. To restore, give a copy of it to --data.`);
    });
  addFlags(command, BACKUP_SETTINGS);
}
