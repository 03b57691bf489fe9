// What a span costs when they come as fast as they are taken, beside the Collector's span_metrics.
import { Load } from "./load.js";
import {
  type Contender,
  type Figures,
  measure,
  startBaseline,
  startDeadair,
  startSpanMetrics,
  using,
} from "./support/contenders.js";
import { demand, round } from "./support/figures.js";
import { sendFlatOut, TRANSPORTS, type Transport } from "./support/sender.js";

const COPIES = 50;
/** A shared machine's speed drifts, so the two take turns, and the share is of all their time. */
const ROUNDS = 3;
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
    let [collectorCost, deadairCost, baselineCost] = [0, 0, 0];
    for (let turn = 1; turn <= ROUNDS; turn++) {
      const play = (contender: Contender): Promise<Figures> => flatOut(contender, load, transport);
      const collector = await using(startSpanMetrics(), play);
      const deadair = await using(startDeadair(), play);
      const baseline = startBaseline && (await using(startBaseline(), play));
      if (baseline) rows[`baseline ${transport} ${turn}`] = baseline;
      baselineCost += 1 / (baseline?.spansPerCpuSecond ?? Infinity);
      collectorCost += 1 / collector.spansPerCpuSecond;
      deadairCost += 1 / deadair.spansPerCpuSecond;
      rows[`span_metrics ${transport} ${turn}`] = collector;
      rows[`deadair ${transport} ${turn}`] = {
        ...deadair,
        share: round(deadair.spansPerCpuSecond / collector.spansPerCpuSecond, 2),
      };
    }
    const share = collectorCost / deadairCost;
    console.log(`Over ${transport}, deadair does ${round(share, 2)} of span_metrics.`);
    requirements[`${LEAST_SHARE} of span_metrics over ${transport}`] = share >= LEAST_SHARE;
    if (!startBaseline) continue;
    console.log(`The baseline does ${round(collectorCost / baselineCost, 2)}.`);
    requirements[`the baseline's share over ${transport}`] = deadairCost <= baselineCost;
  }
  console.table(rows);
  demand(requirements);
}
