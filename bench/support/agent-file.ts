import { text } from "node:stream/consumers";
import { type Framework, install, startPython } from "../../examples/live-calls.js";
import { demand, percentile } from "./figures.js";

const MUST_ADD_UNDER_MS = 5;

/** Prints and returns the processor time that a framework's file, with its guard, adds to a turn. */
export async function timeTurns(framework: Framework, ...args: string[]): Promise<number> {
  install(framework);
  const agent = startPython(framework, `bench/${framework}_turn.py`, args);
  const [output, log] = await Promise.all([text(agent.stdout), text(agent.stderr)]);
  if (!output) throw new Error(log);
  const times = JSON.parse(output) as Record<"with" | "without", number[]>;
  const addedMs = times.with.map((ms, turn) => ms - (times.without[turn] as number));
  const meanMs = addedMs.reduce((sum, ms) => sum + ms) / addedMs.length;
  console.log(
    `${addedMs.length} turns of each, median ${percentile(times.without, 50)} ms without the file ` +
      `and ${percentile(times.with, 50)} ms with it. It adds ${meanMs.toFixed(1)} ms on average.`,
  );
  return meanMs;
}

export function demandLittleAdded(meanMs: number): void {
  demand({ [`it adds under ${MUST_ADD_UNDER_MS} ms`]: meanMs < MUST_ADD_UNDER_MS });
}
