import type { Change } from "../processor/model/revision.js";
import {
  type CallVerdict,
  SECTIONS,
  STAGES,
  type TurnVerdict,
  type Verdict,
} from "../processor/model/verdict.js";
import { METRICS } from "./catalogue.js";
import { type Counter, countVerdicts } from "./counts.js";
import { bucketOf, SUM, type Total } from "./series-key.js";
import { type AgentSeries, type SeriesNode, SeriesTree } from "./series-tree.js";
import { newToolRuns, TIMINGS } from "./timings.js";

/** What a tally holds for one series. */
export interface Entry {
  readonly series: SeriesNode;
  amount: number;
  /** The latest call that added to it, and with what value. */
  traceId: string | null;
  exemplarValue: number;
}

/** What one commit adds to the stored totals. No amount is ever negative. */
export class Tally implements Counter {
  readonly #tree: SeriesTree;
  readonly #entries: Entry[] = [];
  readonly #byIndex: (Entry | undefined)[];
  readonly #netted: SeriesNode[] = [];
  /** While a revision is being counted, whether counts are for it or for what it replaced. */
  #nettingSign = 0;
  /** A call's verdicts come together, which saves looking up its labels for each. */
  #latest: { call: CallVerdict | undefined; series: AgentSeries } | undefined;

  constructor(tree = new SeriesTree()) {
    this.#tree = tree;
    this.#byIndex = new Array(tree.size);
  }

  add(change: Change): void {
    const { added, removed } = change;
    const seriesNow = (verdict: Verdict) => this.#seriesOf(change.callOf(verdict));
    // What is taken back was counted under the call as it stood then.
    const seriesThen = (verdict: Verdict) =>
      this.#seriesOf(
        removed.calls.find((call) => call.trace_id === verdict.trace_id) ?? change.callOf(verdict),
      );
    if (SECTIONS.every((section) => section === "calls" || removed[section].length === 0)) {
      countVerdicts(added, seriesNow, this);
    } else {
      this.#nettingSign = 1;
      countVerdicts(added, seriesNow, this);
      this.#nettingSign = -1;
      countVerdicts(removed, seriesThen, this);
      this.#nettingSign = 0;
      this.#settleNets();
    }

    for (const turn of added.turns) this.#time(turn, change);
    for (const call of added.calls) this.#countCall(call, change.earlier("calls", call));
    for (const confirmation of added.confirmations) {
      if (!confirmation.accepted_undelivered) continue;
      const earlier = change.earlier("confirmations", confirmation);
      if (earlier.some((version) => version.accepted_undelivered)) continue;
      this.#increment(seriesNow(confirmation).of(METRICS.acceptedUndelivered), confirmation);
    }
  }

  get entries(): readonly Entry[] {
    return this.#entries.filter(({ amount }) => amount > 0);
  }

  get totals(): Total[] {
    return this.entries.map(({ series, amount }) => ({ series: series.key, amount }));
  }

  count(series: SeriesNode, amount: number, exemplar?: Verdict): void {
    const sign = this.#nettingSign;
    if (exemplar && sign >= 0) this.#entry(series).traceId = exemplar.trace_id;
    if (sign === 0) this.#entry(series).amount += amount;
    else {
      if (series.net === 0) this.#netted.push(series);
      series.net += sign * amount;
    }
  }

  #seriesOf(call: CallVerdict | undefined): AgentSeries {
    if (!this.#latest || this.#latest.call !== call)
      this.#latest = { call, series: this.#tree.forCall(call) };
    return this.#latest.series;
  }

  /** A revised verdict is both added and removed, and cancels out wherever its labels are the same. */
  #settleNets(): void {
    for (const series of this.#netted) {
      const { net, metric } = series;
      series.net = 0;
      if (net > 0) this.#entry(series).amount += net;
      else if (net < 0 && metric.retracted) this.#entry(series.in(metric.retracted)).amount -= net;
    }
    this.#netted.length = 0;
  }

  /** A histogram cannot take a sample back, so the first figure for a turn is the one that stays. */
  #time(turn: TurnVerdict, change: Change): void {
    const series = this.#seriesOf(change.callOf(turn));
    const earlier = change.earlier("turns", turn);
    for (const timing of TIMINGS) {
      const durationMs = timing.durationMs(turn);
      if (durationMs === null) continue;
      if (earlier.some((version) => timing.durationMs(version) !== null)) continue;
      this.#observe(timing.histogram(turn, series), durationMs, turn);
    }
    // The caller's verdict on a turn repeats the server's work.
    if (turn.vantage !== "server") return;
    const stages = turn.answer_stages_ms;
    // All or none: a stage that was added later would also be within the `other` of the first split.
    if (stages && !earlier.some((version) => version.answer_stages_ms)) {
      const histograms = series.of(METRICS.answerStage);
      for (const stage of STAGES) {
        const durationMs = stages[stage];
        if (durationMs !== null) this.#observe(histograms.at(stage), durationMs, turn);
      }
    }
    for (const { name, ms } of newToolRuns(turn, earlier, change.removed.turns)) {
      const tool = this.#tree.names.within(series.agent, "tool", name);
      this.#observe(series.of(METRICS.tool).at(tool), ms, turn);
    }
  }

  #observe(histogram: SeriesNode, durationMs: number, turn: TurnVerdict): void {
    if (!Number.isFinite(durationMs) || durationMs < 0) return;
    const seconds = durationMs / 1000;
    this.#increment(histogram.bucket(bucketOf(seconds)), turn, seconds);
    this.#entry(histogram.at(SUM)).amount += Math.round(durationMs * 1000);
  }

  #countCall(call: CallVerdict, earlier: readonly CallVerdict[]): void {
    const series = this.#seriesOf(call);
    if (earlier.length === 0) this.#increment(series.of(METRICS.calls), call);
    if (call.speech_failed && !earlier.some((version) => version.speech_failed)) {
      this.#increment(series.of(METRICS.speechFailedCalls), call);
    }
  }

  #increment(series: SeriesNode, exemplar: Verdict, exemplarValue = 1): void {
    const entry = this.#entry(series);
    entry.amount += 1;
    entry.traceId = exemplar.trace_id;
    entry.exemplarValue = exemplarValue;
  }

  #entry(series: SeriesNode): Entry {
    let entry = this.#byIndex[series.index];
    if (!entry) {
      entry = { series, amount: 0, traceId: null, exemplarValue: 1 };
      this.#byIndex[series.index] = entry;
      this.#entries.push(entry);
    }
    return entry;
  }
}
