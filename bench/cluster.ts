// What a span costs a cluster's node, beside a lone server.

import { startKafka, startPostgres } from "../test/support/programs/index.js";
import { pollMetrics, startDeadair, using } from "./support/contenders.js";
import { cpuSeconds, demand, round } from "./support/figures.js";
import { flatOut, standardLoad } from "./throughput.js";

const LEAST_SHARE = 0.5;

export async function run(): Promise<void> {
  const load = standardLoad();
  const embedded = await using(startDeadair(), (server) => flatOut(server, load, "http"));
  const node = await using(startKafka(), (kafka) =>
    using(startPostgres(), (postgres) =>
      using(startDeadair(["--kafka", kafka.broker, "--postgres", postgres.url]), async (server) => {
        await pollMetrics(server.url, () => server.output().includes("shared out its partitions"));
        const before = cpuSeconds(kafka.pid());
        const figures = await flatOut(server, load, "http");
        console.log(`Kafka used ${round(cpuSeconds(kafka.pid()) - before, 1)} CPU-seconds.`);
        return figures;
      }),
    ),
  );
  const share = node.spansPerCpuSecond / embedded.spansPerCpuSecond;
  console.table({ embedded, "cluster node": { ...node, share: round(share, 2) } });
  demand({ [`${LEAST_SHARE} of the embedded figure`]: share >= LEAST_SHARE });
}
