import { demandLittleAdded, timeTurns } from "./support/agent-file.js";

export async function run(): Promise<void> {
  const addedMs = await timeTurns("pipecat");
  console.log("With 10 s of the caller's audio in each, whose cost is spread over those 10 s:");
  await timeTurns("pipecat", "listening");
  demandLittleAdded(addedMs);
}
