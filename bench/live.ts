// 20,000 calls in progress at once, arriving at 10,000 spans a second, so that each turn is judged alone.

import { sumOf } from "../test/support/exposition.js";
import { Load, SPANS_PER_BATCH } from "./load.js";
import {
  type Contender,
  type Figures,
  MOST_KIB_PER_TURN,
  measure,
  scrape,
  startBaseline,
  startDeadair,
  startSpanMetrics,
  stopAndWeigh,
  using,
} from "./support/contenders.js";
import { demand } from "./support/figures.js";
import { sendPaced, TRANSPORTS, type Transport } from "./support/sender.js";

export const OPEN_CALLS = 20_000;
const SPANS_PER_SECOND = 10_000;
const SCRAPE_EVERY_MS = 5000;
export const MOST_MEMORY_MIB = 512;
export const MOST_ACK_P99_MS = 100;

export async function run(): Promise<void> {
  const load = new Load({ calls: 1000, turns: 6, spacingMs: 5 });
  const rows: Record<string, Figures & { mostOpen?: number }> = {};
  const requirements: Record<string, boolean> = {};
  for (const transport of TRANSPORTS) {
    rows[`span_metrics ${transport}`] = await using(startSpanMetrics(), (contender) =>
      paced(contender, load, transport),
    );
    const deadair = await using(startDeadair(), async (server) => ({
      ...(await paced(server, load, transport)),
      ...(await stopAndWeigh(server, (load.turnsPerCopy * OPEN_CALLS) / load.calls.length)),
    }));
    rows[`deadair ${transport}`] = deadair;
    if (startBaseline) {
      const baseline = await using(startBaseline(), (server) => paced(server, load, transport));
      rows[`baseline ${transport}`] = baseline;
      requirements[`the baseline's share over ${transport}`] =
        deadair.spansPerCpuSecond >= baseline.spansPerCpuSecond;
    }
    requirements[`${OPEN_CALLS} calls open over ${transport}`] =
      (deadair.mostOpen ?? 0) >= OPEN_CALLS;
    requirements[`${MOST_MEMORY_MIB} MiB over ${transport}`] = deadair.peakMiB <= MOST_MEMORY_MIB;
    requirements[`${MOST_KIB_PER_TURN} KiB a turn over ${transport}`] =
      deadair.kibPerTurn <= MOST_KIB_PER_TURN;
    requirements[`p99 of ${MOST_ACK_P99_MS} ms over ${transport}`] =
      deadair.ackP99Ms <= MOST_ACK_P99_MS;
  }
  console.table(rows);
  demand(requirements);
}

/** Keeps all the calls open together, on a fixed schedule. */
export async function paced(
  contender: Contender,
  load: Load,
  transport: Transport,
): Promise<Figures & { mostOpen?: number }> {
  const copies = OPEN_CALLS / load.calls.length;
  const everyMs = (1000 * SPANS_PER_BATCH) / SPANS_PER_SECOND;
  let mostOpen = 0;
  const scraping = setInterval(async () => {
    const exposition = await scrape(contender.url).catch(() => "");
    mostOpen = Math.max(mostOpen, sumOf(exposition, "deadair_open_conversations") ?? 0);
  }, SCRAPE_EVERY_MS);
  const figures = await measure(contender, { load, copies }, () =>
    sendPaced(contender, transport, load.inParallel(copies), everyMs),
  ).finally(() => clearInterval(scraping));
  return mostOpen > 0 ? { ...figures, mostOpen } : figures;
}
