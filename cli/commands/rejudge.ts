import { existsSync } from "node:fs";
import type { Command } from "commander";
import { BUILD } from "../../config/build.js";
import { withSettings } from "../../config/policy.js";
import { type Flags, resolve } from "../../config/setting.js";
import { SETTINGS, serveSettings } from "../../config/settings.js";
import { pipelineSettings } from "../../server/context.js";
import { createLog } from "../../server/log.js";
import { Pipeline } from "../../server/pipeline.js";
import { requireStore } from "../../store/sqlite/folder.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import type { Store } from "../../store/store.js";
import { configOption, loadConfig } from "../config.js";
import { addFlags } from "../flags.js";

const { data, postgres, tolerance, confirmTool, webhook, exportVerdicts, publicUrl } = SETTINGS;
const REJUDGE_SETTINGS = {
  data,
  postgres,
  tolerance,
  confirmTool,
  webhook,
  exportVerdicts,
  publicUrl,
};

export function register(program: Command): void {
  const command = program
    .command("rejudge")
    .description("Judge stored calls again. Give it the settings that the server has.")
    .argument("[id...]", "conversation, trace or call ids; by default, every call")
    .option("--set-aside", "only the calls that could not be read or judged")
    .addOption(configOption())
    .addHelpText("after", "\nExits 0, 1 if a call is still set aside, and 2 if it could not run.")
    .action(run);
  addFlags(command, REJUDGE_SETTINGS);
}

async function run(ids: readonly string[], flags: Flags): Promise<void> {
  const config = await loadConfig(flags);
  const settings = resolve(REJUDGE_SETTINGS, flags, process.env, config.settings);
  const policies = withSettings(config.policies, settings);
  // A folder that is named outright wins over a database that is not.
  const isFolderNamed = flags.data && !(flags.postgres || flags.postgresFile);
  const postgresUrl = isFolderNamed ? undefined : settings.postgres;
  const store = await openStore(settings.data, postgresUrl);
  try {
    const pipeline = new Pipeline({
      store,
      log: createLog("error"),
      onFinding() {},
      build: BUILD,
      now: Date.now,
      env: {},
      isClustered: postgresUrl !== undefined,
      settings: pipelineSettings({ ...serveSettings({}, {}), ...settings, policies }),
    });
    const { calls, revised, setAside, open } = await pipeline.rejudge({
      ids,
      onlySetAside: Boolean(flags.setAside),
    });
    console.log(`Calls judged again: ${calls}\n  revised: ${revised}\n  set aside: ${setAside}`);
    if (open > 0) console.log(`Calls still open, and left to the server: ${open}`);
    process.exitCode = setAside > 0 ? 1 : 0;
  } finally {
    await store.close();
  }
}

async function openStore(dataDir: string, postgresUrl: string | undefined): Promise<Store> {
  if (postgresUrl) return (await import("../../store/postgres/index.js")).openPostgres(postgresUrl);
  if (!existsSync(dataDir)) throw new Error(`--data: there is no folder ${dataDir}.`);
  requireStore(dataDir);
  return (await openEmbedded(dataDir)).store;
}
