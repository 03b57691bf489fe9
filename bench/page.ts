import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Chain, startChain } from "../test/support/programs/chain.js";
import { percentile } from "./support/figures.js";

const BIN = fileURLToPath(new URL("../cli/main.js", import.meta.url));
const MUST_PAGE_WITHIN_MS = 45_000;
const GIVE_UP_AFTER_MS = 120_000;
const TRIALS = 12;
/** Shares no factor with the 5 s timers on the way, so that the trials meet them at every phase. */
const SPACING_MS = 2300;

/** The time from a caller's yes to a silent question until the pager has the page. */
export async function run(): Promise<void> {
  const chain = await startChain(BIN);
  try {
    // Prometheus takes a few seconds to find its targets, which a running one has behind it.
    await until(async () => (await chain.prometheus.query("up == 1"))[0], "A first scrape");
    const trials = Array.from({ length: TRIALS }, (_, index) => timeOnePage(chain, index));
    const timesMs = await Promise.all(trials);
    const seconds = (timeMs: number): string => `${(timeMs / 1000).toFixed(1)} s`;
    console.log(
      `Yes to page, ${TRIALS} trials: fastest ${seconds(Math.min(...timesMs))}, ` +
        `median ${seconds(percentile(timesMs, 50))}, slowest ${seconds(Math.max(...timesMs))} ` +
        `(must be within ${MUST_PAGE_WITHIN_MS / 1000} s)`,
    );
    if (Math.max(...timesMs) > MUST_PAGE_WITHIN_MS) throw new Error("A page took too long.");
  } finally {
    await chain.close();
  }
}

/** Each trial is a new agent's first call. The call stays open, and nothing is flushed. */
async function timeOnePage(chain: Chain, index: number): Promise<number> {
  await sleep(index * SPACING_MS);
  const agent = `agent-${index}`;
  const { repliedAtMs } = await chain.startAgent(agent).call(`call-${index}`, "silent");
  const page = await until(
    () => chain.pages().find(({ labels }) => labels.agent === agent),
    `The page for ${agent}`,
  );
  return page.atMs - repliedAtMs;
}

async function until<Found>(
  find: () => Found | undefined | Promise<Found | undefined>,
  what: string,
): Promise<Found> {
  for (const deadline = Date.now() + GIVE_UP_AFTER_MS; Date.now() < deadline; await sleep(250)) {
    const found = await find();
    if (found !== undefined) return found;
  }
  throw new Error(`${what} never came.`);
}
