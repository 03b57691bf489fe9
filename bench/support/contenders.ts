import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Verdicts } from "../../processor/verdict.js";
import type { Load } from "../load.js";
import { netOf, sumOf } from "./exposition.js";
import { cpuSeconds, peakMemoryMiB, percentile, round } from "./figures.js";
import { startCollector } from "./monitoring.js";
import type { Endpoints } from "./sender.js";
import { freePort, LOOPBACK, type Service, serviceDir, startService } from "./service.js";

const BIN = fileURLToPath(new URL("../../cli/main.js", import.meta.url));
const POLL_MS = 1000;
const PATIENCE_MS = 180_000;
const CALLS_COMPARED = 200;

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
export async function startDeadair(flags: readonly string[] = []): Promise<Contender> {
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
      BIN,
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
    async verify(load, copies) {
      verifyTotals(await scrape(at.url), load, copies);
      await verifyCalls(at.url, load, copies);
    },
  };
}

function verifyTotals(exposition: string, load: Load, copies: number): void {
  const expected = new Map<string, number>();
  const count = (name: string, labels: Record<string, string> = {}): void => {
    const series = JSON.stringify([name, labels]);
    expected.set(series, (expected.get(series) ?? 0) + copies);
  };
  for (const { expected: call } of load.calls) {
    for (const { trigger, messages, first_audio_ms, answer_ms } of call.turns) {
      count("deadair_turns_total", { trigger });
      if (first_audio_ms !== null) count("deadair_first_audio_seconds_count");
      if (answer_ms !== null) count("deadair_answer_seconds_count");
      for (const { role, delivery } of messages)
        count("deadair_messages_total", { role, delivery });
    }
    for (const { delivery, accepted_undelivered } of call.confirmations) {
      count("deadair_confirmations_total", { delivery });
      if (accepted_undelivered) count("deadair_accepted_undelivered_total");
    }
  }
  for (const [series, amount] of expected) {
    const [name, labels] = JSON.parse(series) as [string, Record<string, string>];
    const actual = name.endsWith("_total")
      ? netOf(exposition, name, labels)
      : sumOf(exposition, name, labels);
    if (actual !== amount) throw new Error(`${series} is ${actual}, and should be ${amount}.`);
  }
}

async function verifyCalls(url: string, load: Load, copies: number): Promise<void> {
  const summary = (turns: Load["calls"][number]["expected"]["turns"] | Verdicts["turns"]): string =>
    JSON.stringify(
      turns.map(({ turn, messages }) => [
        turn,
        messages.map(({ role, delivery }) => [role, delivery]),
      ]),
    );
  const isNear = (left: number | null, right: number | null = null): boolean =>
    left === null || right === null ? left === right : Math.abs(left - right) <= 1;
  for (const [index, call] of load.calls.slice(0, CALLS_COMPARED).entries()) {
    const id = load.conversationId(call, index % copies);
    const { turns } = (await (await fetch(`${url}/api/calls/${id}`)).json()) as Verdicts;
    const isRight =
      summary(turns) === summary(call.expected.turns) &&
      call.expected.turns.every(
        (turn, at) =>
          isNear(turn.first_audio_ms, turns[at]?.first_audio_ms) &&
          isNear(turn.answer_ms, turns[at]?.answer_ms),
      );
    if (!isRight) throw new Error(`The verdicts of ${id} are wrong.`);
  }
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
