import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import type { Flags } from "../../config/setting.js";
import { SETTINGS, serveSettings } from "../../config/settings.js";
import { configOption, loadConfig } from "../config.js";
import { addFlags } from "../flags.js";
import { closeOnSignal, startServer } from "../serve/server.js";

const V8_FLAGS = [
  // Left alone, garbage may reach three times the live heap on a machine with memory to spare.
  "--heap-growing-percent=150",
  // V8 sees a few calls stay in memory, and would put every later verdict straight into old space.
  "--no-allocation-site-pretenuring",
  // Evidence comes in about ten shapes. Past four, V8 would look up every field in a shared table.
  "--max-valid-polymorphic-map-count=16",
  // Longer functions run no quicker inside their callers, and would be compiled again with each.
  "--max-inlined-bytecode-size=200",
];

export function register(program: Command): void {
  const command = program
    .command("serve")
    .description(
      "Receive a voice agent's traces, judge each turn, and serve metrics and the web view.",
    )
    .addOption(configOption())
    .addHelpText(
      "after",
      "\nEvery flag can also be set as DEADAIR_<FLAG>, or by its name in the file. Durations read 500ms, 10s or 35d.",
    )
    .action(async (flags: Flags) => {
      for (const flag of V8_FLAGS) setFlagsFromString(flag);
      const starting = startServer(serveSettings(flags, process.env, await loadConfig(flags)));
      closeOnSignal(async () => (await starting).close());
      await starting;
    });
  addFlags(command, SETTINGS);
}
