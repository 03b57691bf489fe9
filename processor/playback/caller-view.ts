import type { Playback } from "../model/playback-report.js";
import type { TurnVerdict } from "../model/verdict.js";
import { withOther } from "../rules/stages.js";
import { checkWaits } from "../rules/waits.js";
import type { ReportedDelivery, ReportedMessage } from "./delivery.js";
import { sum } from "./layout.js";
import type { Pair } from "./pairing.js";
import { soundingStretches } from "./stretches.js";

/** What the caller's side adds to one turn. */
export interface CallerView {
  /** The `vantage: caller` verdict. Its `id` is the server verdict's, followed by `.caller`. */
  readonly verdict: TurnVerdict;
  /** Whether the caller's side recorded audio in the turn; null if its report cannot say. */
  readonly gotAudio: boolean | null;
  /** By message id. A message that is not here keeps the delivery that the spans gave it. */
  readonly messages: ReadonlyMap<string, ReportedDelivery>;
}

/** `reported` are those of the turn's own messages, in order. */
export function callerView(
  pair: Pair,
  turn: TurnVerdict,
  reported: readonly ReportedMessage[],
): CallerView {
  const playback = playbackOf(pair);
  const waits = waitsOf(pair, turn, reported);
  const answerMs = waits.answer_ms ?? null;
  return {
    verdict: {
      ...turn,
      ...waits,
      answer_stages_ms: answerMs === null ? null : withOther(answerMs, turn.answer_stages_ms),
      ...outcomeOf(turn, reported, playback.complete),
      id: `${turn.id}.caller`,
      vantage: "caller",
      // These are stages of the server's first audio, which this is not.
      processing_ms: null,
      first_byte_ms: null,
      abandoned_after_ms: null,
      messages: [],
      // The client saw one turn, and its counts must not be added once for each prompt.
      playback: turn === pair.exchange.lead ? playback : null,
    },
    gotAudio: playback.complete ? gotAudio(pair, reported) : null,
    messages: new Map(
      reported.flatMap(({ message, judged }) => (judged ? [[message.id, judged]] : [])),
    ),
  };
}

type Timing = Pick<TurnVerdict, "input_started_at_ms" | "input_ended_at_ms"> &
  ReturnType<typeof checkWaits>;

function waitsOf(
  { reports: [report], offsetMs }: Pair,
  turn: TurnVerdict,
  reported: readonly ReportedMessage[],
): Partial<Timing> {
  if (turn.outcome === "untimed") return {};
  // A message that may have played ends the search, since a later one would overstate the wait.
  const waitFor = (among: readonly ReportedMessage[]): number | null => {
    const soundedMs = among.find(({ sounded }) => sounded !== false)?.soundedMs ?? null;
    return soundedMs === null ? null : soundedMs - report.inputEndedMs;
  };
  return {
    ...checkWaits(waitFor(reported), waitFor(reported.filter(isAnswer))),
    input_started_at_ms: report.inputStartedMs + offsetMs,
    input_ended_at_ms: report.inputEndedMs + offsetMs,
  };
}

function isAnswer({ message }: ReportedMessage): boolean {
  return message.role !== "filler";
}

function outcomeOf(
  turn: TurnVerdict,
  reported: readonly ReportedMessage[],
  complete: boolean,
): Pick<TurnVerdict, "outcome" | "reason"> {
  if (turn.outcome !== "answered") return { outcome: turn.outcome, reason: turn.reason };
  const answers = reported.filter(isAnswer);
  if (answers.some(({ sounded }) => sounded)) {
    return { outcome: "answered", reason: ["answer_played"] };
  }
  if (!complete || answers.some(({ sounded }) => sounded === null)) {
    return { outcome: "unverified", reason: ["answer_unreported"] };
  }
  return answers.some(({ judged }) => judged?.delivery === "zero_playback")
    ? { outcome: "unanswered", reason: ["answer_unplayed"] }
    : { outcome: "abandoned", reason: ["cut_before_playback"] };
}

function gotAudio({ reports }: Pair, reported: readonly ReportedMessage[]): boolean | null {
  if (reported.some(({ arrived }) => arrived)) return true;
  if (reported.length > 0) return reported.every(({ arrived }) => arrived === false) ? false : null;
  // The spans show no speech, so any that arrived was another turn's, or has lost its spans.
  return reports.every(({ firstAudibleMs }) => firstAudibleMs === null) ? false : null;
}

function playbackOf({ reports, offsetMs }: Pair): Playback {
  const segments = reports.flatMap((report) => report.segments);
  return {
    complete: reports.every(({ complete }) => complete),
    received_ms: Math.round(sum(segments, ({ receivedMs }) => receivedMs)),
    played_ms: Math.round(sum(segments, ({ playedMs }) => playedMs)),
    underruns: sum(reports, ({ underruns }) => underruns),
    overlaps: sum(reports, ({ overlaps }) => overlaps),
    interruptions: sum(reports, ({ interruptions }) => interruptions),
    client_build: reports[0].clientBuild,
    stretches: reports.flatMap(soundingStretches).map(({ startedMs, endedMs }) => ({
      started_at_ms: startedMs + offsetMs,
      ended_at_ms: endedMs + offsetMs,
    })),
  };
}
