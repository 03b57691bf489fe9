import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { DEFAULT_DATA_DIR } from "../../config/defaults.js";
import { netOf, sumOf } from "../../test/support/exposition.js";
import { startCollector } from "../../test/support/programs/monitoring.js";
import {
  freePort,
  LOOPBACK,
  type Service,
  serviceDir,
  startService,
} from "../../test/support/programs/service.js";
import type { Load } from "../load.js";
import { cpuSeconds, peakMemoryMiB, percentile, round } from "./figures.js";
import type { Endpoints } from "./sender.js";
import { verifyVerdicts } from "./verify.js";

const BIN = fileURLToPath(new URL("../../cli/main.js", import.meta.url));
const BASELINE = process.env.DEADAIR_BENCH_BASELINE;
const POLL_MS = 1000;
const PATIENCE_MS = 180_000;

/** A program that takes the load. */
export interface Contender extends Service, Endpoints {
  readonly url: string;
  /** Resolves once it has dealt with these copies of the load, which are all that it has had. */
  finished(load: Load, copies: number): Promise<void>;
  /** Throws unless its results are exactly right. */
  verify(load: Load, copies: number): Promise<void>;
}

export interface Figures {
  readonly spansPerCpuSecond: number;
  readonly peakMiB: number;
  readonly ackP50Ms: number;
  readonly ackP99Ms: number;
}

/** Charges a contender for all of its CPU time from the first request to its last result. */
export async function measure(
  contender: Contender,
  { load, copies, earlierCopies = 0 }: { load: Load; copies: number; earlierCopies?: number },
  send: () => Promise<number[]>,
): Promise<Figures> {
  const before = cpuSeconds(contender.pid());
  const latenciesMs = await send();
  await contender.finished(load, earlierCopies + copies);
  const figures = {
    spansPerCpuSecond: round((load.spansPerCopy * copies) / (cpuSeconds(contender.pid()) - before)),
    peakMiB: peakMemoryMiB(contender.pid()),
    ackP50Ms: percentile(latenciesMs, 50),
    ackP99Ms: percentile(latenciesMs, 99),
  };
  await contender.verify(load, earlierCopies + copies);
  return figures;
}

export async function using<Program extends Service, Result>(
  starting: Promise<Program>,
  work: (program: Program) => Promise<Result>,
): Promise<Result> {
  const program = await starting;
  return work(program).finally(program.close);
}

async function addresses(): Promise<Endpoints & { url: string }> {
  const at = async (): Promise<string> => `http://${LOOPBACK}:${await freePort()}`;
  return { url: await at(), otlpHttpUrl: await at(), otlpGrpcUrl: await at() };
}

export async function scrape(url: string): Promise<string> {
  return (await fetch(`${url}/metrics`)).text();
}

export async function pollMetrics(
  url: string,
  isDone: (exposition: string) => boolean,
): Promise<void> {
  const deadlineMs = Date.now() + PATIENCE_MS;
  while (!isDone(await scrape(url))) {
    if (Date.now() > deadlineMs) throw new Error("The expected totals never came.");
    await sleep(POLL_MS);
  }
}

/** `deadair serve` as shipped, but for its ports and any further flags. */
export async function startDeadair(flags: readonly string[] = [], bin = BIN): Promise<Contender> {
  const at = await addresses();
  const ports = {
    "--port": at.url,
    "--otlp-http-port": at.otlpHttpUrl,
    "--otlp-grpc-port": at.otlpGrpcUrl,
  };
  const service = await startService({
    dir: serviceDir("deadair"),
    command: process.execPath,
    args: [
      bin,
      "serve",
      ...Object.entries(ports).flatMap(([flag, url]) => [flag, new URL(url).port]),
      ...flags,
    ],
    isReady: (output) => output.includes('"listening"'),
  });
  return {
    ...service,
    ...at,
    finished: (load, copies) =>
      pollMetrics(
        at.url,
        (text) =>
          netOf(text, "deadair_turns_total") >= load.turnsPerCopy * copies &&
          sumOf(text, "deadair_open_conversations") === 0,
      ),
    verify: (load, copies) => verifyVerdicts(at.url, load, copies),
  };
}

/** The built checkout that `DEADAIR_BENCH_BASELINE` names, such as the last release's, to run beside this one. */
export const startBaseline = BASELINE
  ? (): Promise<Contender> => startDeadair([], resolve(BASELINE, "dist/cli/main.js"))
  : undefined;

export const MOST_KIB_PER_TURN = 1.5;

/** Stops a server of `startDeadair`, which folds its log in, and measures its data folder. */
export async function stopAndWeigh(
  server: Contender,
  turns: number,
): Promise<{ kibPerTurn: number }> {
  await server.stop();
  const dataDir = join(server.dir, DEFAULT_DATA_DIR);
  const bytes = readdirSync(dataDir, { recursive: true, encoding: "utf8" })
    .map((name) => statSync(join(dataDir, name)).size)
    .reduce((sum, size) => sum + size);
  return { kibPerTurn: round(bytes / 1024 / turns, 2) };
}

/** The real Collector, doing nothing but count spans and time them with `span_metrics`. */
export async function startSpanMetrics(): Promise<Contender> {
  const at = await addresses();
  const endpoint = (url: string) => ({ endpoint: new URL(url).host });
  const config = {
    receivers: {
      otlp: { protocols: { grpc: endpoint(at.otlpGrpcUrl), http: endpoint(at.otlpHttpUrl) } },
    },
    connectors: { span_metrics: { metrics_flush_interval: "1s" } },
    exporters: { prometheus: endpoint(at.url) },
    service: {
      pipelines: {
        traces: { receivers: ["otlp"], exporters: ["span_metrics"] },
        metrics: { receivers: ["span_metrics"], exporters: ["prometheus"] },
      },
    },
  };
  const counted = (text: string): number => sumOf(text, "traces_span_metrics_calls_total") ?? 0;
  return {
    ...(await startCollector({ config: JSON.stringify(config) })),
    ...at,
    finished: (load, copies) =>
      pollMetrics(at.url, (text) => counted(text) >= load.spansPerCopy * copies),
    async verify(load, copies) {
      const spans = counted(await scrape(at.url));
      if (spans !== load.spansPerCopy * copies)
        throw new Error(`The Collector counted ${spans} spans.`);
    },
  };
}
