import { demandLittleAdded, timeTurns } from "./support/agent-file.js";

export async function run(): Promise<void> {
  demandLittleAdded(await timeTurns("livekit"));
}
