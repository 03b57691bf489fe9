// Whether a call costs more when its caller has called 600 times before, under the same id.
import { netOf, sumOf } from "../test/support/exposition.js";
import { Load } from "./load.js";
import { BRIEF_GRACE, paced } from "./scaling.js";
import { type Contender, pollMetrics, scrape, startDeadair, using } from "./support/contenders.js";
import { cpuSeconds, demand, round } from "./support/figures.js";
import { sendFlatOut } from "./support/sender.js";

/** Enough that each call has rounds of its own. */
const CALLERS = 100;
const EARLIER_CALLS = 600;
const CALLS_MEASURED = 5000;
/** Each caller rings again a few minutes after hanging up. */
const SPACING_MS = 3000;
const MOST_GROWTH = 1.5;

export async function run(): Promise<void> {
  const [first, returning] = await using(startDeadair(BRIEF_GRACE), async (server) => {
    let startMs = Date.now() - 30 * 86_400_000;
    let seed = 0;
    const next = (calls: number, turns: number, callers: number): Load => {
      const load = new Load({
        calls,
        turns,
        callers,
        seed: ++seed,
        startMs,
        spacingMs: SPACING_MS,
      });
      startMs += calls * SPACING_MS;
      return load;
    };
    for (let made = 0; made < EARLIER_CALLS; made += 50) {
      const load = next(50 * CALLERS, 2, CALLERS);
      await costOf(server, load, () => sendFlatOut(server, "http", load.inSequence(1)));
    }
    const measure = (callers: number, copy: number): Promise<number> => {
      const load = next(CALLS_MEASURED, 6, callers);
      return costOf(server, load, () => paced(server, load.inSequence(1, copy)));
    };
    // Another copy has other conversation ids. The first two let the compiler settle on both paths.
    await measure(CALLS_MEASURED, 1);
    await measure(CALLERS, 3);
    return [await measure(CALLS_MEASURED, 2), await measure(CALLERS, 0)];
  });
  const growth = round(returning / first, 2);
  console.table({
    microsPerSpan: { first: round(first, 2), returning: round(returning, 2), growth },
  });
  demand({ [`${MOST_GROWTH} times with ${EARLIER_CALLS} earlier calls`]: growth <= MOST_GROWTH });
}

/** In µs a span. Throws unless each turn was counted once. */
async function costOf(
  server: Contender,
  load: Load,
  send: () => Promise<unknown>,
): Promise<number> {
  const turnsIn = (exposition: string): number => netOf(exposition, "deadair_turns_total") || 0;
  const expected = turnsIn(await scrape(server.url)) + load.turnsPerCopy;
  const before = cpuSeconds(server.pid());
  await send();
  await pollMetrics(
    server.url,
    (text) => turnsIn(text) >= expected && sumOf(text, "deadair_open_conversations") === 0,
  );
  const seconds = cpuSeconds(server.pid()) - before;
  const counted = turnsIn(await scrape(server.url));
  if (counted !== expected) throw new Error(`${counted} turns were counted, not ${expected}.`);
  return (seconds * 1e6) / load.spansPerCopy;
}
