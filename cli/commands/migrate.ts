import type { Command } from "commander";
import { type Flags, resolve } from "../../config/setting.js";
import { SETTINGS } from "../../config/settings.js";
import { migrate } from "../../store/migrate.js";
import { configOption, loadConfig } from "../config.js";
import { addFlags } from "../flags.js";

const { data, postgres, kafkaPartitions } = SETTINGS;
const MIGRATE_SETTINGS = { data, postgres, kafkaPartitions };

export function register(program: Command): void {
  const command = program
    .command("migrate")
    .description("Copy a stopped server's data folder into PostgreSQL, for a cluster.")
    .addOption(configOption())
    .action(run);
  addFlags(command, MIGRATE_SETTINGS);
}

async function run(flags: Flags): Promise<void> {
  const config = await loadConfig(flags);
  const settings = resolve(MIGRATE_SETTINGS, flags, process.env, config.settings);
  if (settings.postgres === undefined) throw new Error("Give --postgres, the database to copy to.");
  const counts = await migrate({
    dataDir: settings.data,
    postgresUrl: settings.postgres,
    partitions: settings.kafkaPartitions,
  });
  console.log(`Copied ${settings.data} into PostgreSQL. The folder keeps its data.
  calls: ${counts.calls}
  findings: ${counts.findings}
  reviews: ${counts.reviews}
  messages still to send: ${counts.outbox}
  journal records still to judge: ${counts.journal}`);
}
