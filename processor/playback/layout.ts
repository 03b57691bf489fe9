import type { CallerReport, Segment } from "../model/playback-report.js";
import type { MessageVerdict } from "../model/verdict.js";

/** Lengths are exact but for the rounding of each segment. */
const FIT_MS = 1;
/** More silent segments than any message begins with. It bounds the search in a made-up report. */
const MAX_SILENT_LEAD = 8;

export interface Received extends Segment {
  readonly report: CallerReport;
}

/** Some messages, and all the audio that can be theirs. */
export interface Portion {
  readonly messages: readonly MessageVerdict[];
  readonly segments: readonly Received[];
  /** How much more arrived than was sent; NaN where the spans do not say what was sent. */
  readonly surplusMs: number;
}

interface Found {
  readonly runs: Received[][];
  /** How many segments the runs, and the silence between them, take up. */
  used: number;
}

export function sum<Item>(items: readonly Item[], amount: (item: Item) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}

export function fits({ surplusMs }: Portion): boolean {
  return Math.abs(surplusMs) <= FIT_MS;
}

/**
 * Finds each message in the audio that arrived. Markers all look alike and pacing silence has no
 * span, so a message is known by its length: a run of segments exactly as long as its bytes. Those
 * that cannot be found share one portion, of whatever audio is left where they should be.
 * `predates` says that some audio played before a message was sent, and so cannot be it.
 */
export function layOut(
  messages: readonly MessageVerdict[],
  reports: readonly [CallerReport, ...CallerReport[]],
  predates: (segment: Segment, message: MessageVerdict) => boolean,
): Portion[] {
  const segments = reports.flatMap((report) => report.segments.map((one) => ({ ...one, report })));
  const lengthOf = (message: MessageVerdict): number =>
    ((message.sent_bytes ?? Number.NaN) * 1000) / reports[0].bytesPerSecond;
  const portion = (of: readonly MessageVerdict[], audio: readonly Received[]): Portion => ({
    messages: of,
    segments: audio,
    surplusMs: sum(audio, ({ receivedMs }) => receivedMs) - sum(of, lengthOf),
  });
  const each = (of: readonly MessageVerdict[], runs: Received[][]): Portion[] =>
    runs.map((run, position) => portion(of.slice(position, position + 1), run));

  /** Finds messages one after another, with only silence between them, until one is not there. */
  const findRuns = (wanted: readonly MessageVerdict[], audio: readonly Received[]): Found => {
    const found: Found = { runs: [], used: 0 };
    for (const message of wanted) {
      const place = findRun(lengthOf(message), audio, found.used);
      if (!place) break;
      const run = audio.slice(place.start, place.end);
      if (run.some((segment) => predates(segment, message))) break;
      found.runs.push(run);
      found.used = place.end;
    }
    return found;
  };

  const front = findRuns(messages, segments);
  if (front.runs.length === messages.length) return each(messages, front.runs);

  const back = findRuns(messages.toReversed(), segments.toReversed());
  const backRuns = back.runs.map((run) => run.toReversed()).toReversed();
  const backFrom = messages.length - backRuns.length;
  // Audio of an earlier turn can still be arriving, and hide from the front what the back shows.
  if (backFrom === 0 && front.runs.length === 0) return each(messages, backRuns);
  const lost = messages.slice(front.runs.length, backFrom);
  // Read from its two ends, the audio tells two stories.
  if (lost.length === 0 || front.used + back.used > segments.length) {
    return [portion(messages, trim(segments))];
  }
  return [
    ...each(messages, front.runs),
    portion(lost, trim(segments.slice(front.used, segments.length - back.used))),
    ...each(messages.slice(backFrom), backRuns),
  ];
}

function findRun(
  lengthMs: number,
  segments: readonly Received[],
  from: number,
): { start: number; end: number } | undefined {
  const firstSound = segments.findIndex(({ audible }, position) => position >= from && audible);
  // Silence before the first sound is pacing, unless the message is too short without it.
  for (let start = firstSound; start >= Math.max(from, firstSound - MAX_SILENT_LEAD); start -= 1) {
    let totalMs = 0;
    let end = start;
    for (; end < segments.length && totalMs < lengthMs - FIT_MS; end += 1) {
      totalMs += (segments[end] as Received).receivedMs;
    }
    if (end > firstSound && Math.abs(totalMs - lengthMs) <= FIT_MS) return { start, end };
  }
  return undefined;
}

function trim(segments: readonly Received[]): Received[] {
  const isAudible = ({ audible }: Received): boolean => audible;
  return segments.slice(segments.findIndex(isAudible), segments.findLastIndex(isAudible) + 1);
}
