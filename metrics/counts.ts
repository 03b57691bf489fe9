import type { Playback } from "../processor/model/playback-report.js";
import { unendedWaitMs } from "../processor/model/unended-wait.js";
import type {
  ConfirmationVerdict,
  Moment,
  TurnVerdict,
  UnboundEvent,
  Verdict,
  Verdicts,
} from "../processor/model/verdict.js";
import { METRICS } from "./catalogue.js";
import { UNKNOWN, type Wait } from "./labels.js";
import { bucketOf } from "./series-key.js";
import type { AgentSeries, SeriesNode } from "./series-tree.js";

// What verdicts add to the revisable counters. It depends on the verdicts alone, so running it
// over the ones that a revision removed gives exactly what to take back.

export interface Counter {
  count(series: SeriesNode, amount: number, exemplar?: Verdict): void;
}

export function countVerdicts(
  verdicts: Verdicts,
  seriesOf: (verdict: Verdict) => AgentSeries,
  counter: Counter,
): void {
  for (const turn of verdicts.turns) countTurn(turn, seriesOf(turn), counter);
  for (const confirmation of verdicts.confirmations)
    countConfirmation(confirmation, seriesOf(confirmation), counter);
  for (const moment of verdicts.moments)
    counter.count(momentSeries(moment, seriesOf(moment)), 1, moment);
  for (const gap of verdicts.gaps)
    counter.count(seriesOf(gap).of(METRICS.gaps).at(gap.kind), 1, gap);
  for (const event of verdicts.unbound_events) countUnbound(event, seriesOf(event), counter);
}

function countConfirmation(
  verdict: ConfirmationVerdict,
  series: AgentSeries,
  counter: Counter,
): void {
  counter.count(series.of(METRICS.confirmations).at(verdict.delivery), 1, verdict);
  if (verdict.guard) counter.count(series.of(METRICS.guardDecisions).at(verdict.guard), 1, verdict);
  for (const source of verdict.sources) {
    if (source === "recording") continue;
    counter.count(series.of(METRICS.sourceReports).at(source).at("bound"), 1);
  }
}

function countUnbound(
  { kind, source, resolution }: UnboundEvent,
  series: AgentSeries,
  counter: Counter,
): void {
  counter.count(series.of(METRICS.unboundEvents).at(source), 1);
  if (kind !== "question" && kind !== "reply") return;
  counter.count(series.of(METRICS.sourceReports).at(source).at("unbound"), 1);
  if (resolution === "confirmed") counter.count(series.of(METRICS.unboundYeses).at(source), 1);
}

function countTurn(turn: TurnVerdict, series: AgentSeries, counter: Counter): void {
  // A turn that the caller's side also reported has two verdicts, and is still one turn.
  if (turn.vantage === "server") {
    counter.count(series.of(METRICS.turns).at(turn.trigger).at(turn.outcome), 1, turn);
    for (const { role, delivery, tts_provider } of turn.messages) {
      const provider = series.tree.names.within(series.agent, "tts_provider", tts_provider);
      counter.count(series.of(METRICS.messages).at(role).at(delivery).at(provider), 1, turn);
    }
  }
  if (turn.invalid_waits > 0) {
    counter.count(series.of(METRICS.invalidWaits).at(turn.vantage), turn.invalid_waits, turn);
  }
  if (turn.playback) {
    const { underruns, overlaps } = turn.playback;
    counter.count(series.of(METRICS.playbackTurns).at(playbackLabel(turn.playback)), 1, turn);
    if (underruns > 0) counter.count(series.of(METRICS.underruns), underruns, turn);
    if (overlaps > 0) counter.count(series.of(METRICS.overlaps), overlaps, turn);
  }
  if (turn.outcome === "untimed") return;
  countObjective(turn, "first_audio", turn.first_audio_ms, series, counter);
  countObjective(turn, "answer", turn.answer_ms, series, counter);
}

function countObjective(
  turn: TurnVerdict,
  wait: Wait,
  waitMs: number | null,
  series: AgentSeries,
  counter: Counter,
): void {
  const waitedMs = waitMs ?? unendedWaitMs(turn, wait);
  if (waitedMs === null) return;
  const results = series.of(METRICS.objectiveTurns).at(turn.vantage).at(wait);
  // The thresholds are the bucket bounds, so those below the wait's bucket are the ones missed.
  const firstMet = bucketOf(waitedMs / 1000);
  const missed = results.at("missed").everyChild;
  for (let at = 0; at < firstMet; at++) counter.count(missed[at] as SeriesNode, 1);
  if (waitMs === null) return;
  const met = results.at("met").everyChild;
  for (let at = firstMet; at < met.length; at++) counter.count(met[at] as SeriesNode, 1);
}

function playbackLabel({ underruns, complete, played_ms }: Playback): string {
  if (underruns > 0) return "underrun";
  if (!complete || played_ms === null) return UNKNOWN;
  return played_ms > 0 ? "smooth" : "silent";
}

function momentSeries({ kind, detail, provider }: Moment, series: AgentSeries): SeriesNode {
  switch (kind) {
    case "barge_in":
      return series.of(METRICS.bargeIns).at(detail ?? UNKNOWN);
    case "suppressed_input":
      return series.of(METRICS.suppressedInputs).at(String(detail === "question_pending"));
    case "silence_timeout":
      return series.of(METRICS.silenceTimeouts);
    case "failure":
      return series
        .of(METRICS.failures)
        .at(detail ?? UNKNOWN)
        .at(series.tree.names.within(series.agent, "provider", provider));
  }
}
