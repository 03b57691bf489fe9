import type { TurnVerdict, WorkCall } from "../processor/model/verdict.js";
import { METRICS } from "./catalogue.js";
import { UNKNOWN } from "./labels.js";
import type { AgentSeries, SeriesNode } from "./series-tree.js";

/** One duration that a turn may give, and the histogram that it goes into. */
export interface Timing {
  durationMs(turn: TurnVerdict): number | null;
  histogram(turn: TurnVerdict, series: AgentSeries): SeriesNode;
}

function differenceMs(later: number | null, earlier: number | null): number | null {
  return later === null || earlier === null || later < earlier ? null : later - earlier;
}

function stage(name: string, durationMs: Timing["durationMs"]): Timing {
  return {
    durationMs: (turn) =>
      turn.vantage === "server" && turn.first_audio_ms !== null ? durationMs(turn) : null,
    histogram: (_turn, series) => series.of(METRICS.firstAudioStage).at(name),
  };
}

export const TIMINGS: readonly Timing[] = [
  {
    durationMs: (turn) => turn.first_audio_ms,
    histogram: ({ vantage, cache }, series) =>
      series
        .of(METRICS.firstAudio)
        .at(vantage)
        .at(cache ?? UNKNOWN),
  },
  {
    durationMs: (turn) => turn.answer_ms,
    histogram: ({ vantage, cache }, series) =>
      series
        .of(METRICS.answer)
        .at(vantage)
        .at(cache ?? UNKNOWN),
  },
  {
    // Equal waits mean that no filler came first.
    durationMs: (turn) => differenceMs(turn.answer_ms, turn.first_audio_ms) || null,
    histogram: (turn, series) => series.of(METRICS.fillerGap).at(turn.vantage),
  },
  {
    durationMs: (turn) =>
      turn.vantage === "server" ? differenceMs(turn.ended_at_ms, turn.at_ms) : null,
    histogram: (_turn, series) => series.of(METRICS.turnDuration),
  },
  stage("processing", (turn) => turn.processing_ms),
  stage("first_byte", (turn) => turn.first_byte_ms),
  stage("rest", (turn) =>
    differenceMs(differenceMs(turn.first_audio_ms, turn.processing_ms), turn.first_byte_ms),
  ),
];

/**
 * The runs in a turn that have not been observed. A span can come after its turn was told, and a
 * revision can move a run here from another of the turns that it `replaced`.
 */
export function newToolRuns(
  { tools }: TurnVerdict,
  earlier: readonly TurnVerdict[],
  replaced: readonly TurnVerdict[],
): readonly WorkCall[] {
  if (tools.length === 0 || earlier.length + replaced.length === 0) return tools;
  const told = [...earlier, ...replaced];
  return tools.filter((run, position) => {
    // Runs in parallel can be alike in every way, and are then told apart by their number.
    const alike = (runs: readonly WorkCall[]): number =>
      runs.filter(
        ({ name, started_at_ms, ms }) =>
          name === run.name && started_at_ms === run.started_at_ms && ms === run.ms,
      ).length;
    const before = alike(tools.slice(0, position));
    return told.every((version) => alike(version.tools) <= before);
  });
}
