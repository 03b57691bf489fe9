import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type Chain, startChain } from "../test/support/programs/chain.js";
import { percentile } from "./support/figures.js";

const BIN = fileURLToPath(new URL("../cli/main.js", import.meta.url));
const GIVE_UP_AFTER_MS = 120_000;
const TRIALS = 12;
/** Shares no factor with the timers on the way, so that the trials meet them at every phase. */
const SPACING_MS = 2300;

/** For the median. */
const WAYS = {
  Alertmanager: { mustMs: 12_000, goalMs: 5000 },
  webhook: { mustMs: 5000, goalMs: 2000 },
};
type Way = keyof typeof WAYS;

/** The time from a caller's yes to a silent question until the pager, and the webhook, have it. */
export async function run(): Promise<void> {
  const chain = await startChain(BIN);
  try {
    // Prometheus takes a few seconds to find its targets, which a running one has behind it.
    await until(async () => (await chain.prometheus.query("up == 1"))[1], "A first scrape");
    const trials = await Promise.all(
      Array.from({ length: TRIALS }, (_, index) => timeOnePage(chain, index)),
    );
    const tooSlow = (Object.keys(WAYS) as Way[]).filter((way) => {
      const timesMs = trials.map((trial) => trial[way]);
      console.log(describe(way, timesMs));
      return percentile(timesMs, 50) > WAYS[way].mustMs;
    });
    if (tooSlow.length > 0) throw new Error(`Pages took too long by ${tooSlow.join(" and ")}.`);
  } finally {
    await chain.close();
  }
}

function describe(way: Way, timesMs: number[]): string {
  const seconds = (timeMs: number): string => `${(timeMs / 1000).toFixed(1)} s`;
  return (
    `Yes to page by ${way}, ${TRIALS} trials: fastest ${seconds(Math.min(...timesMs))}, ` +
    `median ${seconds(percentile(timesMs, 50))}, slowest ${seconds(Math.max(...timesMs))} ` +
    `(the median must be within ${seconds(WAYS[way].mustMs)}; the goal is ${seconds(WAYS[way].goalMs)})`
  );
}

/** Each trial is a new agent's first call. The call stays open, and nothing is flushed. */
async function timeOnePage(chain: Chain, index: number): Promise<Record<Way, number>> {
  await sleep(index * SPACING_MS);
  const agent = `agent-${index}`;
  const { repliedAtMs } = await chain.startAgent(agent).call(`call-${index}`, "silent");
  const page = await until(
    () => chain.pages().find(({ labels }) => labels.agent === agent),
    `The page for ${agent}`,
  );
  const post = await until(
    () => chain.posts().find((one) => one.event === "accepted" && one.agent === agent),
    `The post for ${agent}`,
  );
  return { Alertmanager: page.atMs - repliedAtMs, webhook: post.atMs - repliedAtMs };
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
