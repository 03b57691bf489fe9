// Whether a span costs the same with ten times the calls, the stored history or the call length.
import { Load, SPANS_PER_BATCH } from "./load.js";
import { type Contender, measure, startDeadair, using } from "./support/contenders.js";
import { demand, round } from "./support/figures.js";
import { sendFlatOut, sendPaced } from "./support/sender.js";
import { standardLoad } from "./throughput.js";

const COPIES = 5;
/** Such a run takes seconds, and a shared machine's speed drifts, so the two lengths take turns. */
const ROUNDS_AT_FULL_SPEED = 4;
export const MOST_GROWTH = 1.3;

/**
 * With next to no grace a long call is judged turn by turn. At full speed a short one still arrives
 * within one round and is judged whole, so the two are also sent slowly enough for each turn to have a
 * round. With none at all, requests that overtake each other would change the counts.
 */
export const BRIEF_GRACE = ["--grace", "100ms"];
const PACED_SPANS_PER_SECOND = 10_000;

type Send = (server: Contender, batches: Generator<Buffer>) => Promise<number[]>;

const flatOut: Send = (server, batches) => sendFlatOut(server, "http", batches);
export const paced: Send = (server, batches) =>
  sendPaced(server, "http", batches, (1000 * SPANS_PER_BATCH) / PACED_SPANS_PER_SECOND);

export async function run(): Promise<void> {
  const load = standardLoad();
  const [few, history] = await using(startDeadair(), async (server) => {
    const costOf = await warmed(server, load, flatOut);
    const first = await costOf(COPIES);
    const many = await costOf(COPIES * 10);
    return [
      { base: first, tenfold: many },
      { base: first, tenfold: await costOf(COPIES) },
    ];
  });
  const byLength = (turns: number, copies: number, send: Send): Promise<number> =>
    using(startDeadair(BRIEF_GRACE), async (server) => {
      const costOf = await warmed(server, new Load({ calls: 1000, turns, spacingMs: 5 }), send);
      return costOf(copies);
    });
  const lengths = async (send: Send, rounds = 1): Promise<{ base: number; tenfold: number }> => {
    const mean = { base: 0, tenfold: 0 };
    for (let turn = 0; turn < rounds; turn++) {
      mean.base += (await byLength(6, 10, send)) / rounds;
      mean.tenfold += (await byLength(60, 1, send)) / rounds;
    }
    return mean;
  };

  const rows = Object.entries({
    calls: few,
    "stored history": history,
    "call length at full speed": await lengths(flatOut, ROUNDS_AT_FULL_SPEED),
    "call length, paced": await lengths(paced),
  }).map(([measured, { base, tenfold }]) => ({
    measured,
    baseMicrosPerSpan: round(base, 2),
    tenfoldMicrosPerSpan: round(tenfold, 2),
    growth: round(tenfold / base, 2),
  }));
  console.table(rows);
  demand(
    Object.fromEntries(
      rows.map(({ measured, growth }) => [
        `${MOST_GROWTH} times at ten times the ${measured}`,
        growth <= MOST_GROWTH,
      ]),
    ),
  );
}

/** Sends enough for the compiler to settle, lest the base look dearer than it is. Gives µs a span. */
async function warmed(
  server: Contender,
  load: Load,
  send: Send,
): Promise<(copies: number) => Promise<number>> {
  let earlierCopies = 0;
  const costOf = async (copies: number): Promise<number> => {
    const { spansPerCpuSecond } = await measure(server, { load, copies, earlierCopies }, () =>
      send(server, load.inSequence(copies, earlierCopies)),
    );
    earlierCopies += copies;
    return 1e6 / spansPerCpuSecond;
  };
  await costOf(Math.ceil(300_000 / load.spansPerCopy));
  return costOf;
}
