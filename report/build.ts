import { setImmediate } from "node:timers/promises";
import { turnPath } from "../processor/model/call-path.js";
import type { Vantage, Verdicts } from "../processor/model/verdict.js";
import { type CallSummary, summariesOf } from "../processor/summary.js";
import type { StoreReader } from "../store/store.js";
import type { Examples } from "./causes/sums.js";
import { emptyReasonOf, retentionWarnings, savedReportWarnings } from "./caveats.js";
import { type Baseline, compare } from "./compare.js";
import { PeriodTally, type Selection } from "./period-tally.js";
import { ALL_TIME, checkRange, previousRange, type Range } from "./range.js";
import { countReviews } from "./reviews.js";
import { distributionOf, seriesOf } from "./series.js";
import type { Latency, Period, Report, TurnLink } from "./shape.js";
import { type Overall, overallOf, periodOf } from "./summarise.js";
import { summaryOf } from "./summary.js";
import type { Pause } from "./turn-group.js";
import { scopeOfWaits } from "./words.js";

/** Each batch holds whole calls. */
export type Batches = AsyncIterable<Verdicts> | Iterable<Verdicts>;

export type CallScanner = Pick<StoreReader, "scanSummaries">;

export interface LatencyOptions extends Selection {
  /** By default the server's, where there is any. */
  readonly vantage?: Vantage;
  /** Where the web view is, for links to calls. "" gives links within the same site. */
  readonly baseUrl?: string;
  readonly signal?: AbortSignal;
}

export interface ReportOptions extends LatencyOptions {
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
  store: CallScanner & Pick<StoreReader, "findings">,
  range: Range,
  options: ReportOptions = {},
): Promise<Report> {
  const previous = baselineRange(checkRange(range), options);
  // The first period's turns can be freed before the second's are read.
  const current = await describe(await scan(store, range, options), options, store);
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
  await fill(earlier ? [tally, earlier] : [tally], summarised(batches), options);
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

async function* summarised(batches: Batches): AsyncIterable<CallSummary[]> {
  for await (const batch of batches) yield summariesOf(batch);
}

async function fill(
  tallies: readonly PeriodTally[],
  batches: AsyncIterable<readonly CallSummary[]>,
  options: LatencyOptions,
): Promise<void> {
  for await (const batch of batches) {
    for (const call of batch) {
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
  await fill([tally], store.scanSummaries(range.fromMs, range.toMs), options);
  return tally;
}

function latencyOf(tally: PeriodTally, overall: Overall, options: LatencyOptions): Latency {
  const { group, figures } = overall;
  const { slowest, invalidWaits } = tally.vantages[figures.vantage];
  return {
    scope: scopeOfWaits(figures.vantage, tally.frameworks),
    agent: options.agent ?? null,
    agents: [...tally.agents].sort(),
    environment: options.environment ?? null,
    environments: [...tally.environments].sort(),
    service_versions: [...tally.serviceVersions].sort(),
    synthetic_calls: tally.syntheticCalls,
    ...figures,
    invalid_waits: invalidWaits,
    warnings: retentionWarnings(tally, "This period"),
    empty_reason: emptyReasonOf(tally, figures.vantage),
    series: seriesOf(group, tally.span),
    distribution: distributionOf(group),
    slowest_turns: slowest.map((turn) => linked(turn, options)),
  };
}

function linked<Turn extends Omit<TurnLink, "url">>(
  turn: Turn,
  { baseUrl }: LatencyOptions,
): Turn & TurnLink {
  if (baseUrl === undefined || turn.trace_id === null) return { ...turn, url: null };
  const path = turnPath(turn.trace_id, turn.turn);
  return { ...turn, url: baseUrl.replace(/\/+$/, "") + path };
}

interface Uncompared {
  readonly current: Omit<Report, "deadair_report" | "summary" | "comparison" | "splits"> & Period;
  readonly examples: Examples;
}

async function describe(
  tally: PeriodTally,
  options: LatencyOptions,
  store?: Pick<StoreReader, "findings">,
): Promise<Uncompared> {
  const pause = pauser(options);
  const vantage = options.vantage ?? tally.usualVantage;
  const overall = await overallOf(tally, vantage, pause);
  const { objectives, stages } = tally.vantages[vantage];
  const { period, examples } = await periodOf(tally, overall, pause);
  const current = {
    ...latencyOf(tally, overall, options),
    objectives: { first_audio: objectives.first_audio.result, answer: objectives.answer.result },
    stages_ms: stages,
    confirmations: tally.confirmations,
    accepted_undelivered: tally.acceptedUndelivered.length,
    accepted_reviews: store ? await countReviews(store, tally.acceptedUndelivered) : null,
    guard: tally.guard,
    findings: tally.findings,
    rates: tally.rates,
    ...period,
  };
  return { current, examples };
}

async function finish(
  { current, examples }: Uncompared,
  options: ReportOptions,
  previous: () => Promise<PeriodTally | null>,
): Promise<Report> {
  const { baseline, warnings } = await baselineOf(current.vantage, options, previous);
  const { comparison, splits, example } = compare(current, baseline, examples);
  const causes = comparison.causes.map((cause) => ({
    ...cause,
    example: cause.example && linked(cause.example, options),
  }));
  const body = {
    comparison: { ...comparison, causes },
    ...current,
    warnings: [...current.warnings, ...warnings],
    splits,
  };
  return {
    deadair_report: 1,
    summary: summaryOf(body, example && linked(example, options)),
    ...body,
  };
}

async function baselineOf(
  vantage: Vantage,
  options: ReportOptions,
  previous: () => Promise<PeriodTally | null>,
): Promise<{ baseline: Baseline | null; warnings: string[] }> {
  const given = options.baseline;
  if (given && "period" in given)
    return { baseline: given, warnings: savedReportWarnings(given.period) };
  // Retention does not reach into files.
  const ofFiles = { ...baselineOptions(options), retainedFromMs: undefined };
  const tally = given ? new PeriodTally(ALL_TIME, ofFiles) : await previous();
  if (!tally) return { baseline: null, warnings: [] };
  if (given) await fill([tally], summarised(given.batches), options);
  const pause = pauser(options);
  const { period } = await periodOf(tally, await overallOf(tally, vantage, pause), pause);
  return {
    baseline: { period, file: given?.file ?? null, emptyReason: emptyReasonOf(tally, vantage) },
    warnings: retentionWarnings(tally, "The baseline"),
  };
}
