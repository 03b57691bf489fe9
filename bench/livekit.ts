import { text } from "node:stream/consumers";
import { install, startPython } from "../examples/live-calls.js";
import { demand, percentile } from "./support/figures.js";

const MUST_ADD_UNDER_MS = 5;

/** The processor time that deadair_livekit.py adds to a turn, with its guard on. */
export async function run(): Promise<void> {
  install("livekit");
  const agent = startPython("livekit", "bench/livekit_turn.py", []);
  const [output, log] = await Promise.all([text(agent.stdout), text(agent.stderr)]);
  if (!output) throw new Error(log);
  const times = JSON.parse(output) as Record<"with" | "without", number[]>;
  const addedMs = times.with.map((ms, turn) => ms - (times.without[turn] as number));
  const meanMs = addedMs.reduce((sum, ms) => sum + ms) / addedMs.length;
  console.log(
    `${addedMs.length} turns of each, median ${percentile(times.without, 50)} ms without the file ` +
      `and ${percentile(times.with, 50)} ms with it. It adds ${meanMs.toFixed(1)} ms on average.`,
  );
  demand({ [`it adds under ${MUST_ADD_UNDER_MS} ms`]: meanMs < MUST_ADD_UNDER_MS });
}
