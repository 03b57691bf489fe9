#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { BUILD } from "../config/build.js";
import { ConfigFaults } from "../config/config.js";
import { say } from "./say.js";

const COMMANDS = [
  "serve",
  "audit",
  "report",
  "call",
  "replay",
  "init",
  "check",
  "test-page",
  "demo",
  "backup",
  "migrate",
  "rejudge",
];
const EXIT_COULD_NOT_RUN = 2;

/** Each module in `commands/` adds its own command to the program. */
interface CommandModule {
  register(program: Command): void;
}

async function main(): Promise<void> {
  const program = new Command("deadair")
    .description(
      "Flags silent confirmations and times the answer, for Rasa, LiveKit and Pipecat voice agents.",
    )
    .version(BUILD)
    .exitOverride();
  // Loading only the command that was asked for keeps its start quick.
  const asked = COMMANDS.filter((name) => name === process.argv[2]);
  for (const name of asked.length > 0 ? asked : COMMANDS) {
    const command: CommandModule = await import(`./commands/${name}.js`);
    command.register(program);
  }
  await program.parseAsync();
}

// A reader such as `head` may close the pipe early, which is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

main().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exit(error.exitCode === 0 ? 0 : EXIT_COULD_NOT_RUN);
  }
  const message = error instanceof Error ? error.message : String(error);
  for (const line of error instanceof ConfigFaults ? error.lines : [message]) say(line);
  process.exit(EXIT_COULD_NOT_RUN);
});
