// The `live` load again, with calls ten times as long: more turns are in progress than memory could hold.
import { MOST_ACK_P99_MS, MOST_MEMORY_MIB, OPEN_CALLS, paced } from "./live.js";
import { Load } from "./load.js";
import { MOST_GROWTH } from "./scaling.js";
import { startDeadair, using } from "./support/contenders.js";
import { demand, round } from "./support/figures.js";

export async function run(): Promise<void> {
  const withTurns = (turns: number): ReturnType<typeof paced> => {
    const load = new Load({ calls: 1000, turns, spacingMs: 5 });
    return using(startDeadair(), (server) => paced(server, load, "grpc"));
  };
  const short = await withTurns(6);
  const long = await withTurns(60);
  const growth = round(short.spansPerCpuSecond / long.spansPerCpuSecond, 2);
  console.table({ "6 turns": short, "60 turns": { ...long, growth } });
  demand({
    [`${OPEN_CALLS} calls open`]: (long.mostOpen ?? 0) >= OPEN_CALLS,
    [`${MOST_GROWTH} times at ten times the call length`]: growth <= MOST_GROWTH,
    [`${MOST_MEMORY_MIB} MiB`]: long.peakMiB <= MOST_MEMORY_MIB,
    [`p99 of ${MOST_ACK_P99_MS} ms`]: long.ackP99Ms <= MOST_ACK_P99_MS,
  });
}
