import type { Command } from "commander";
import { startReplay } from "../../caller/golden/replay-server.js";
import { parsePort, parseText } from "../../config/values.js";

const RASA_PORT = 5005;

export function register(program: Command): void {
  program
    .command("replay")
    .description("Stand in for an agent by playing a golden, with no Rasa and no providers.")
    .argument("<golden>", "a .golden.json file from `deadair call --save-golden`")
    .option("--host <host>", "the address to listen on", parseText, "127.0.0.1")
    .option("--port <port>", "the port to listen on; 0 picks a free one", parsePort, RASA_PORT)
    .action(async (path: string, { host, port }: { host: string; port: number }): Promise<void> => {
      const server = await startReplay(path, host, port);
      for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => server.close());
      console.log(`Replaying at ${server.url}`);
    });
}
