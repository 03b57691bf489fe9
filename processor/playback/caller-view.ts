import type { Playback } from "../model/playback-report.js";
import type { Outcome, TurnVerdict } from "../model/verdict.js";
import { checkWaits } from "../rules/waits.js";
import { sum } from "./layout.js";
import type { Pair } from "./pairing.js";
import type { Sighting } from "./rulings.js";
import type { CallerView } from "./view.js";

/** `sightings` are those of the turn's own messages, in order. */
export function callerView(
  pair: Pair,
  turn: TurnVerdict,
  sightings: readonly Sighting[],
): CallerView {
  const playback = playbackOf(pair);
  return {
    verdict: {
      ...turn,
      ...waitsOf(pair, turn, sightings),
      ...outcomeOf(turn, sightings, playback.complete),
      id: `${turn.id}.caller`,
      vantage: "caller",
      // The stages add up to the server's wait, which this is not.
      processing_ms: null,
      first_byte_ms: null,
      abandoned_after_ms: null,
      messages: [],
      // The client saw one turn, and its counts must not be added once for each prompt.
      playback: turn === pair.exchange.lead ? playback : null,
    },
    gotAudio: playback.complete ? gotAudio(pair, sightings) : null,
    messages: new Map(
      sightings.flatMap(({ message, ruling }) => (ruling ? [[message.id, ruling]] : [])),
    ),
    synthetic: pair.reports.some(({ trusted, origin }) => trusted && origin.synthetic),
  };
}

type Timing = Pick<TurnVerdict, "input_started_at_ms" | "input_ended_at_ms"> &
  ReturnType<typeof checkWaits>;

function waitsOf(
  { reports: [report], offsetMs }: Pair,
  turn: TurnVerdict,
  sightings: readonly Sighting[],
): Partial<Timing> {
  if (turn.outcome === "untimed") return {};
  // A message that may have played ends the search, since a later one would overstate the wait.
  const waitFor = (among: readonly Sighting[]): number | null => {
    const soundedMs = among.find(({ sounded }) => sounded !== false)?.soundedMs ?? null;
    return soundedMs === null ? null : soundedMs - report.inputEndedMs;
  };
  return {
    ...checkWaits(waitFor(sightings), waitFor(sightings.filter(isAnswer))),
    input_started_at_ms: report.inputStartedMs + offsetMs,
    input_ended_at_ms: report.inputEndedMs + offsetMs,
  };
}

function isAnswer({ message }: Sighting): boolean {
  return message.role !== "filler";
}

function outcomeOf(
  turn: TurnVerdict,
  sightings: readonly Sighting[],
  complete: boolean,
): { outcome: Outcome; reason: string } {
  if (turn.outcome !== "answered") return { outcome: turn.outcome, reason: turn.reason };
  const answers = sightings.filter(isAnswer);
  if (answers.some(({ sounded }) => sounded)) {
    return { outcome: "answered", reason: "An answer played at the caller's side." };
  }
  if (!complete || answers.some(({ sounded }) => sounded === null)) {
    return { outcome: "unverified", reason: "The report does not show whether its answer played." };
  }
  return answers.some(({ ruling }) => ruling?.delivery === "zero_playback")
    ? { outcome: "unanswered", reason: "Its answer was sent, and none of it played." }
    : { outcome: "abandoned", reason: "The caller cut in before its answer played." };
}

function gotAudio({ reports }: Pair, sightings: readonly Sighting[]): boolean | null {
  if (sightings.some(({ arrived }) => arrived)) return true;
  if (sightings.length > 0)
    return sightings.every(({ arrived }) => arrived === false) ? false : null;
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
    stretches: reports
      .flatMap((report) => report.stretches)
      .map(({ startedMs, endedMs }) => ({
        started_at_ms: startedMs + offsetMs,
        ended_at_ms: endedMs + offsetMs,
      })),
  };
}
