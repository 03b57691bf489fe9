// The web view and the weekly report over two weeks of a million turns each, while evidence keeps
// arriving.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { DEFAULT_DATA_DIR } from "../config/defaults.js";
import type { Report } from "../report/index.js";
import type { SimulatedTurn } from "../simulator/conversation.js";
import type { Page, StoredFinding } from "../store/store.js";
import { netOf } from "../test/support/exposition.js";
import { Load, SPANS_PER_BATCH } from "./load.js";
import {
  type Contender,
  MOST_KIB_PER_TURN,
  pollMetrics,
  startDeadair,
  stopAndWeigh,
  using,
} from "./support/contenders.js";
import { demand, peakMemoryMiB, percentile, round } from "./support/figures.js";
import { sendFlatOut, sendPaced } from "./support/sender.js";

const BIN = fileURLToPath(new URL("../cli/main.js", import.meta.url));
const PEAK_MEMORY_HOOK = new URL("./support/report-peak-memory.js", import.meta.url).href;

/** Fewer, such as 50000, give a quick try. */
const TURNS_A_WEEK = Number(process.env.DEADAIR_BENCH_VIEWS_TURNS ?? 1_000_000);
/** In each copy of the load. */
const CALLS_A_WEEK = 1000;
/**
 * Live calls are stored a turn at a time, which takes more room and more reading than a whole call
 * does. Many calls at once and a short grace give the same, without taking as long as the calls.
 */
const COPIES_AT_ONCE = 10;
const FILLING_GRACE = "500ms";
const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;
const LIVE_SPANS_PER_SECOND = 2000;
const VIEWS_PER_PAGE = 40;

const MOST_PAGE_MS = 200;
const MOST_REPORT_SECONDS = 10;
const GOAL_REPORT_SECONDS = 1;
const MOST_REPORT_MIB = 512;
const MOST_ACK_MS = 1000;
const MOST_RESTART_SECONDS = 5;

/** The reports cover the later of the two weeks, and none of the live turns. */
interface Period {
  readonly from: string;
  readonly to: string;
  readonly timedTurns: number;
  readonly timedTurnsBefore: number;
}

interface ReportCost {
  readonly seconds: number;
  readonly peakMiB: number;
}

export async function run(): Promise<void> {
  const weekStartMs = Date.now() - DAY_MS - WEEK_MS;
  const spacingMs = WEEK_MS / CALLS_A_WEEK;
  const load = new Load({
    calls: 2 * CALLS_A_WEEK,
    spacingMs,
    startMs: weekStartMs - WEEK_MS + 1000,
    inStep: true,
    // With a change between the weeks, the report has a cause to look for.
    optionsAt: (atMs) => ({
      work: true,
      slowTool: atMs >= weekStartMs ? "search_transactions" : undefined,
    }),
  });
  const earlier = load.calls.slice(0, CALLS_A_WEEK).flatMap(({ turns }) => turns);
  const reported = load.calls.slice(CALLS_A_WEEK).flatMap(({ turns }) => turns);
  const copies = Math.ceil(TURNS_A_WEEK / Math.min(earlier.length, reported.length));
  const timedOf = (turns: readonly SimulatedTurn[]): number =>
    copies * turns.filter(({ trigger }) => trigger === "speech" || trigger === "dtmf").length;
  const period = {
    from: new Date(weekStartMs).toISOString(),
    to: new Date(weekStartMs + WEEK_MS).toISOString(),
    timedTurns: timedOf(reported),
    timedTurnsBefore: timedOf(earlier),
  };

  await using(startDeadair(["--grace", FILLING_GRACE]), async (server) => {
    for (let first = 0; first < copies; first += COPIES_AT_ONCE) {
      const count = Math.min(COPIES_AT_ONCE, copies - first);
      await sendFlatOut(server, "http", load.inParallel(count, first));
    }
    await server.finished(load, copies);
    await server.verify(load, copies);
    const turns = load.turnsPerCopy * copies;
    const storage = await measureStorage(server, turns);

    const longCall = new Load({ calls: 1, turns: 200, spacingMs: 0, startMs: Date.now() - 3600e3 });
    await sendFlatOut(server, "http", longCall.inSequence(1, copies));
    const turnsBefore = turns + longCall.turnsPerCopy;
    await pollMetrics(server.url, (now) => netOf(now, "deadair_turns_total") >= turnsBefore);
    const longIds = longCall.calls.map((call) => longCall.conversationId(call, copies));

    const stopIngesting = ingest(server, copies + 1, turnsBefore);
    const pages = await measurePages(server.url, longIds);
    const reports = {
      served: await servedReport(server, period),
      "deadair report": await commandReport(server, period),
    };
    const ingestion = await stopIngesting();

    console.log(`${turns} stored turns; ${LIVE_SPANS_PER_SECOND} spans a second arrive meanwhile`);
    for (const figures of [pages, reports, { ingestion }, { storage }]) console.table(figures);
    const slowestSeconds = Math.max(...Object.values(reports).map(({ seconds }) => seconds));
    const goal = slowestSeconds <= GOAL_REPORT_SECONDS ? "met" : "not met";
    console.log(`The report's goal of ${GOAL_REPORT_SECONDS} s is ${goal}.`);
    demand({
      [`each page within ${MOST_PAGE_MS} ms at p95`]: Object.values(pages).every(
        ({ p95Ms }) => p95Ms <= MOST_PAGE_MS,
      ),
      [`the report within ${MOST_REPORT_SECONDS} s`]: Object.values(reports).every(
        ({ seconds }) => seconds <= MOST_REPORT_SECONDS,
      ),
      [`the report within ${MOST_REPORT_MIB} MiB`]: Object.values(reports).every(
        ({ peakMiB }) => peakMiB <= MOST_REPORT_MIB,
      ),
      [`every batch acknowledged within ${MOST_ACK_MS} ms`]: ingestion.ackMaxMs <= MOST_ACK_MS,
      [`${MOST_KIB_PER_TURN} KiB a turn`]: storage.kibPerTurn <= MOST_KIB_PER_TURN,
      [`ready in ${MOST_RESTART_SECONDS} s`]: storage.restartSeconds <= MOST_RESTART_SECONDS,
    });
  });
}

const secondsSince = (startMs: number): number => round((performance.now() - startMs) / 1000, 2);

async function get(url: string): Promise<string> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} was answered with ${response.status}.`);
  return response.text();
}

/** The restart also clears the server's peak memory of what filling it took. */
async function measureStorage(
  server: Contender,
  turns: number,
): Promise<{ kibPerTurn: number; restartSeconds: number }> {
  const { kibPerTurn } = await stopAndWeigh(server, turns);
  const startMs = performance.now();
  await server.start();
  await get(`${server.url}/readyz`);
  return { kibPerTurn, restartSeconds: secondsSince(startMs) };
}

/** Sends calls until the function that it returns is called, which checks that all were judged. */
function ingest(
  server: Contender,
  firstCopy: number,
  turnsBefore: number,
): () => Promise<{ batches: number; ackP99Ms: number; ackMaxMs: number }> {
  const load = new Load({ calls: 100, spacingMs: 300, startMs: Date.now() - 3600e3 });
  let copies = 0;
  let wanted = true;
  function* batches(): Generator<Buffer> {
    for (; wanted; copies += 1) yield* load.inSequence(1, firstCopy + copies);
  }
  const everyMs = (1000 * SPANS_PER_BATCH) / LIVE_SPANS_PER_SECOND;
  const sending = sendPaced(server, "grpc", batches(), everyMs);
  return async () => {
    wanted = false;
    const acksMs = await sending;
    const turns = turnsBefore + load.turnsPerCopy * copies;
    await pollMetrics(server.url, (now) => netOf(now, "deadair_turns_total") === turns);
    return {
      batches: acksMs.length,
      ackP99Ms: percentile(acksMs, 99),
      ackMaxMs: percentile(acksMs, 100),
    };
  };
}

async function measurePages(
  url: string,
  longIds: readonly string[],
): Promise<Record<string, { p50Ms: number; p95Ms: number; maxMs: number }>> {
  const { items, next }: Page<StoredFinding> = JSON.parse(
    await get(`${url}/api/findings?accepted=false&limit=${VIEWS_PER_PAGE}`),
  );
  const pages = {
    findings: ["/findings?review=open"],
    "findings, a later page": [`/findings?after=${next}`],
    "findings, none matching": ["/findings?provider=nobody"],
    "call, by conversation id": items.map((finding) => `/calls/${finding.conversation_id}`),
    "call, by trace id": items.map((finding) => `/calls/${finding.trace_id}`),
    "call of 200 turns": longIds.map((id) => `/calls/${id}`),
  };
  const figures: Awaited<ReturnType<typeof measurePages>> = {};
  for (const [name, paths] of Object.entries(pages)) {
    const timesMs: number[] = [];
    for (let view = 0; view < VIEWS_PER_PAGE; view += 1) {
      const startMs = performance.now();
      await get(url + paths[view % paths.length]);
      timesMs.push(performance.now() - startMs);
    }
    const at = (percent: number): number => percentile(timesMs, percent);
    figures[name] = { p50Ms: at(50), p95Ms: at(95), maxMs: at(100) };
  }
  return figures;
}

function checkReport(json: string, { timedTurns, timedTurnsBefore }: Period): void {
  const { turns, comparison }: Report = JSON.parse(json);
  const found = `${turns} turns against ${comparison.baseline?.turns}`;
  const stored = `${timedTurns} turns against ${timedTurnsBefore}`;
  if (found !== stored) throw new Error(`The report has ${found}, and should have ${stored}.`);
}

/** The memory is that of the whole server. */
async function servedReport(server: Contender, period: Period): Promise<ReportCost> {
  const startMs = performance.now();
  const json = await get(`${server.url}/api/report?from=${period.from}&to=${period.to}`);
  const cost = { seconds: secondsSince(startMs), peakMiB: peakMemoryMiB(server.pid()) };
  checkReport(json, period);
  return cost;
}

async function commandReport(server: Contender, period: Period): Promise<ReportCost> {
  const flags = ["--from", period.from, "--to", period.to, "--format", "json"];
  const startMs = performance.now();
  const child = spawn(
    process.execPath,
    ["--import", PEAK_MEMORY_HOOK, BIN, "report", "--data", DEFAULT_DATA_DIR, ...flags],
    { cwd: server.dir, stdio: ["ignore", "pipe", "inherit", "pipe"] },
  );
  const [json, peakKiB] = await Promise.all([
    text(child.stdout as Readable),
    text(child.stdio[3] as Readable),
    once(child, "close"),
  ]);
  const cost = { seconds: secondsSince(startMs), peakMiB: round(Number(peakKiB) / 1024) };
  checkReport(json, period);
  return cost;
}
