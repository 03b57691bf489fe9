import type { CallerReport, Segment } from "../model/playback-report.js";
import type { MessageVerdict } from "../model/verdict.js";
import type { Exchange } from "./exchanges.js";
import { fits, layOut, type Portion } from "./layout.js";

/** How much quicker than the anchor's audio a later input may have crossed the network. */
const JITTER_MS = 100;
/** The longest that a recogniser takes to call an input final. */
const RECOGNITION_MS = 5000;
/** Audio that has not arrived this long after it was sent is missing rather than on its way. */
const TRANSIT_MS = 1000;
/** How many pairs are tried as the anchor. A client is often busiest just as its greeting comes. */
const ANCHORS = 4;
/** More inputs than any caller makes during one response. It bounds the work for made-up ones. */
const MAX_GROUP = 32;

type Reports = readonly [CallerReport, ...CallerReport[]];

/** An exchange as the caller's side saw it. */
export interface Pair {
  readonly exchange: Exchange;
  /** The report of its input, then those of any input during it that started no turn. */
  readonly reports: Reports;
  readonly portions: readonly Portion[];
  /** The report whose input started the next exchange, if that is known. */
  readonly reply: CallerReport | undefined;
  /** Add this to one of the client's times to get the agent's. */
  readonly offsetMs: number;
}

/**
 * Pairs a call's opening turns with one connection's reports, which must be in order. Counting alone
 * would go wrong at the first cough or lost span, so only one pair, the anchor, is found by its
 * number. The rest follow by how long after it they came, which each side measures on its own clock.
 */
export function pairUp(exchanges: readonly Exchange[], reports: readonly CallerReport[]): Pair[] {
  const [first = [], ...others] = findOffsets(exchanges, reports).map((offsetMs) =>
    pairAt(exchanges, reports, offsetMs),
  );
  return others.reduce((best, next) => (isBetter(next, best) ? next : best), first);
}

/** On the agent's clock, a time after the input that began the report and before the next one. */
export function timeOfReport({ endedMs }: CallerReport, offsetMs: number): number {
  return endedMs + offsetMs - JITTER_MS;
}

/**
 * When the next input began. The agent can take it before the client finds its end, as on a noisy
 * line, so a report may be about either side of a moment between this and `timeOfReport`.
 */
export function earliestTimeOfReport(report: CallerReport, offsetMs: number): number {
  return Math.min(report.nextInputStartedMs ?? Infinity, report.endedMs) + offsetMs - JITTER_MS;
}

/** How many times the audio was exactly what the spans say was sent. */
export function countFits(pairs: readonly Pair[]): number {
  return pairs.flatMap(({ portions }) => portions).filter(fits).length;
}

function isBetter(next: readonly Pair[], best: readonly Pair[]): boolean {
  if (countFits(next) !== countFits(best)) return countFits(next) > countFits(best);
  // Late audio can only shorten an offset, so of two that pair alike the longer is the truer.
  return best.every(({ exchange, reports, offsetMs }, position) => {
    const pair = next[position];
    return (
      pair?.exchange === exchange && pair.reports[0] === reports[0] && pair.offsetMs > offsetMs
    );
  });
}

export function pairAt(
  exchanges: readonly Exchange[],
  reports: readonly CallerReport[],
  offsetMs: number,
): Pair[] {
  const starts = findStarts(exchanges, reports, offsetMs);
  const taken = new Set(starts);
  // The offset is short by however late the anchor's audio was, hence the margin.
  const predates = ({ soundedMs }: Segment, message: MessageVerdict): boolean =>
    (soundedMs ?? Number.NaN) + offsetMs + TRANSIT_MS < (message.first_audio_at_ms ?? Number.NaN);
  return exchanges.flatMap((exchange, position) => {
    const start = starts[position];
    if (start === undefined) return [];
    const group: [CallerReport, ...CallerReport[]] = [reports[start] as CallerReport];
    for (let at = start + 1; !taken.has(at) && group.length < MAX_GROUP; at += 1) {
      const next = reports[at];
      if (next?.sequence !== group[0].sequence + group.length) break;
      if (exchange.voiced.every((one) => arrivedBy(one, next.inputEndedMs + offsetMs))) break;
      group.push(next);
    }
    const reply = reports[starts[position + 1] ?? reports.length];
    const portions = layOut(exchange.voiced, group, predates);
    return { exchange, reports: group, portions, reply, offsetMs };
  });
}

/** Whether the reports cover all the time in which a message could have arrived. */
export function wasWatched({ reports, offsetMs }: Pair, message: MessageVerdict): boolean {
  const fromMs = reports[0].inputEndedMs + offsetMs;
  const untilMs = (reports.at(-1) as CallerReport).endedMs + offsetMs;
  const sentAtMs = message.first_audio_at_ms ?? Number.NaN;
  return fromMs <= sentAtMs + JITTER_MS && arrivedBy(message, untilMs);
}

function arrivedBy(message: MessageVerdict, atMs: number): boolean {
  return (message.ended_at_ms ?? Number.NaN) + TRANSIT_MS <= atMs;
}

function findOffsets(exchanges: readonly Exchange[], reports: readonly CallerReport[]): number[] {
  const offsets: number[] = [];
  const bySequence = new Map(reports.map((report) => [report.sequence, report]));
  for (const { sequence, voiced } of exchanges) {
    const report = bySequence.get(sequence);
    const sentAtMs = voiced[0]?.first_audio_at_ms;
    if (report && sentAtMs && layOut(voiced, [report], () => false).every(fits)) {
      // A layout that fits has sound in it.
      offsets.push(sentAtMs - (report.firstAudibleMs as number));
    }
  }
  if (offsets.length > 0) return offsets.slice(0, ANCHORS);
  // With no audio to go by, the two sides still agree on where the call began.
  const greeting = exchanges[0]?.lead;
  const opening = bySequence.get(1);
  if (greeting?.trigger !== "greeting" || !opening) return [];
  return [(greeting.messages[0]?.started_at_ms ?? greeting.at_ms) - (opening.firstMarkerMs ?? 0)];
}

/** For each exchange, the position of the report whose input started it. */
function findStarts(
  exchanges: readonly Exchange[],
  reports: readonly CallerReport[],
  offsetMs: number,
): (number | undefined)[] {
  let free = 0;
  return exchanges.map(({ lead }) => {
    if (lead.trigger === "greeting") return reports[free]?.sequence === 1 ? free++ : undefined;
    // A silence timeout has no input, and so matches nothing.
    const takenMs = (lead.input_ended_at_ms ?? Number.NaN) - offsetMs + JITTER_MS;
    while ((reports[free]?.endedMs ?? Number.NaN) <= takenMs) free += 1;
    const report = reports[free];
    if (!report || report.sequence === 1) return undefined;
    const started = report.inputStartedMs <= takenMs;
    return started && takenMs - report.inputEndedMs <= RECOGNITION_MS ? free++ : undefined;
  });
}
