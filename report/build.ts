import { setImmediate } from "node:timers/promises";
import type { Vantage, Verdicts } from "../processor/model/verdict.js";
import type { StoreReader } from "../store/store.js";
import { wholeCalls } from "./calls.js";
import { type Baseline, compare } from "./compare.js";
import { PeriodTally, type Selection } from "./period-tally.js";
import { ALL_TIME, checkRange, previousRange, type Range } from "./range.js";
import { distributionOf, seriesOf } from "./series.js";
import type { Latency, Period, Report } from "./shape.js";
import { type Overall, overallOf, periodOf } from "./summarise.js";
import type { Pause } from "./turn-group.js";
import { scopeOfWaits } from "./words.js";

/** Each batch holds whole calls. */
export type Batches = AsyncIterable<Verdicts> | Iterable<Verdicts>;

export type CallScanner = Pick<StoreReader, "scanCalls">;

export interface LatencyOptions extends Selection {
  /** By default the server's, where there is any. */
  readonly vantage?: Vantage;
  /** Where the web view is, for links to calls. "" gives links within the same site. */
  readonly baseUrl?: string;
  /** Of the calls before this time, retention has left only those with findings. */
  readonly retainedFromMs?: number;
  readonly signal?: AbortSignal;
}

export interface ReportOptions extends LatencyOptions {
  /** Compares `serviceVersion` with this one, in the same period. */
  readonly baselineVersion?: string;
  /** Takes the place of the previous period: an earlier report's figures, or other calls. */
  readonly baseline?: { readonly file: string } & ({ period: Period } | { batches: Batches });
}

/** The two waits of a range, over time and as distributions, with the slowest turns. */
export async function latencyOfStore(
  store: CallScanner,
  range: Range,
  options: LatencyOptions = {},
): Promise<Latency> {
  const tally = await scan(store, checkRange(range), options);
  const overall = await overallOf(tally, options.vantage ?? tally.usualVantage, pauser(options));
  return latencyOf(tally, overall, options);
}

/** Reports on the calls that began in the range, against the range of the same length before it. */
export async function reportOfStore(
  store: CallScanner,
  range: Range,
  options: ReportOptions = {},
): Promise<Report> {
  const previous = baselineRange(checkRange(range), options);
  // The first period's turns can be freed before the second's are read.
  const current = await describe(await scan(store, range, options), options);
  return finish(
    current,
    options,
    async () => previous && scan(store, previous, baselineOptions(options)),
  );
}

/** Reports on batches that can be read only once. A range with a start has a previous period. */
export async function reportOfBatches(
  batches: Batches,
  range: Range = ALL_TIME,
  options: ReportOptions = {},
): Promise<Report> {
  const earlierRange = baselineRange(checkRange(range), options);
  const tally = new PeriodTally(range, options);
  const earlier = earlierRange && new PeriodTally(earlierRange, baselineOptions(options));
  await fill(earlier ? [tally, earlier] : [tally], batches, options);
  return finish(await describe(tally, options), options, async () => earlier);
}

function baselineRange(range: Range, { baselineVersion }: ReportOptions): Range | null {
  return baselineVersion === undefined ? previousRange(range) : range;
}

function baselineOptions(options: ReportOptions): ReportOptions {
  return { ...options, serviceVersion: options.baselineVersion };
}

function pauser({ signal }: LatencyOptions): Pause {
  return () => setImmediate(undefined, { signal });
}

async function fill(
  tallies: readonly PeriodTally[],
  batches: Batches,
  options: LatencyOptions,
): Promise<void> {
  for await (const batch of batches) {
    for (const call of wholeCalls(batch)) {
      for (const tally of tallies) tally.add(call);
    }
    await pauser(options)();
  }
}

async function scan(
  store: CallScanner,
  range: Range,
  options: LatencyOptions,
): Promise<PeriodTally> {
  const tally = new PeriodTally(range, options);
  await fill([tally], store.scanCalls(range.fromMs, range.toMs), options);
  return tally;
}

function latencyOf(tally: PeriodTally, overall: Overall, options: LatencyOptions): Latency {
  const { group, figures } = overall;
  const { slowest, invalidWaits } = tally.vantages[figures.vantage];
  const base = options.baseUrl?.replace(/\/+$/, "");
  return {
    scope: scopeOfWaits(figures.vantage, tally.frameworks),
    agent: options.agent ?? null,
    agents: [...tally.agents].sort(),
    synthetic_calls: tally.syntheticCalls,
    ...figures,
    invalid_waits: invalidWaits,
    warnings: [],
    empty_reason: figures.turns === 0 ? "No turns were timed in this period." : null,
    series: seriesOf(group, tally.span),
    distribution: distributionOf(group),
    slowest_turns: slowest.map((turn) => ({
      ...turn,
      url:
        base === undefined || turn.trace_id === null
          ? null
          : `${base}/calls/${encodeURIComponent(turn.trace_id)}#turn-${turn.turn}`,
    })),
  };
}

type Uncompared = Omit<Report, "deadair_report" | "summary" | "comparison" | "splits"> & Period;

async function describe(tally: PeriodTally, options: LatencyOptions): Promise<Uncompared> {
  const pause = pauser(options);
  const vantage = options.vantage ?? tally.usualVantage;
  const overall = await overallOf(tally, vantage, pause);
  const { objectives, stages } = tally.vantages[vantage];
  await pause();
  return {
    ...latencyOf(tally, overall, options),
    objectives: { first_audio: objectives.first_audio.result, answer: objectives.answer.result },
    stages_ms: stages,
    confirmations: tally.confirmations,
    accepted_undelivered: tally.acceptedUndelivered,
    rates: tally.rates,
    splits: (await periodOf(tally, overall, pause)).splits,
  };
}

async function finish(
  current: Uncompared,
  options: ReportOptions,
  previous: () => Promise<PeriodTally | null>,
): Promise<Report> {
  const baseline = await baselineOf(current.vantage, options, previous);
  const { comparison, splits } = compare(current, baseline);
  return {
    deadair_report: 1,
    summary: { text: comparison.reason, url: null },
    comparison,
    ...current,
    splits,
  };
}

async function baselineOf(
  vantage: Vantage,
  options: ReportOptions,
  previous: () => Promise<PeriodTally | null>,
): Promise<Baseline | null> {
  const { baseline } = options;
  if (baseline && "period" in baseline) return baseline;
  const tally = baseline ? new PeriodTally(ALL_TIME, options) : await previous();
  if (!tally) return null;
  if (baseline) await fill([tally], baseline.batches, options);
  const pause = pauser(options);
  const period = await periodOf(tally, await overallOf(tally, vantage, pause), pause);
  return { period, file: baseline?.file ?? null };
}
