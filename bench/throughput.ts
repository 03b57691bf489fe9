// What a span costs when they come as fast as they are taken, beside the Collector's span_metrics.
import { Load } from "./load.js";
import {
  type Contender,
  type Figures,
  measure,
  startDeadair,
  startSpanMetrics,
  using,
} from "./support/contenders.js";
import { demand, round } from "./support/figures.js";
import { sendFlatOut, TRANSPORTS, type Transport } from "./support/sender.js";

const COPIES = 50;
const LEAST_SHARE = 0.5;

/** About 200 calls are in progress at any point in it. */
export function standardLoad(): Load {
  return new Load({ calls: 1000, spacingMs: 300 });
}

export function flatOut(contender: Contender, load: Load, transport: Transport): Promise<Figures> {
  return measure(contender, { load, copies: COPIES }, () =>
    sendFlatOut(contender, transport, load.inSequence(COPIES)),
  );
}

export async function run(): Promise<void> {
  const load = standardLoad();
  console.log(
    `${load.calls.length * COPIES} calls, ${load.turnsPerCopy * COPIES} turns, ${load.spansPerCopy * COPIES} spans`,
  );
  const rows: Record<string, Figures & { share?: number }> = {};
  const requirements: Record<string, boolean> = {};
  for (const transport of TRANSPORTS) {
    const collector = await using(startSpanMetrics(), (contender) =>
      flatOut(contender, load, transport),
    );
    const deadair = await using(startDeadair(), (contender) => flatOut(contender, load, transport));
    const share = deadair.spansPerCpuSecond / collector.spansPerCpuSecond;
    rows[`span_metrics ${transport}`] = collector;
    rows[`deadair ${transport}`] = { ...deadair, share: round(share, 2) };
    requirements[`${LEAST_SHARE} of span_metrics over ${transport}`] = share >= LEAST_SHARE;
  }
  console.table(rows);
  demand(requirements);
}
