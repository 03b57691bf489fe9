import type { MessageVerdict } from "../verdict.js";
import type { Exchange } from "./exchanges.js";
import { fits, layOut, type Portion } from "./layout.js";
import type { CallerReport } from "./report.js";

/** How much quicker than the anchor's audio a later input may have crossed the network. */
const JITTER_MS = 100;
/** The longest that a recogniser takes to call an input final. */
const RECOGNITION_MS = 5000;
/** Audio that has not arrived this long after it was sent is missing rather than on its way. */
const TRANSIT_MS = 1000;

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
 * Pairs one call with one connection's reports, which must be in order. Counting alone would go
 * wrong at the first cough or lost span, so only one pair is found by its number. The rest follow
 * by how long after that one they came, which each side measures on its own clock.
 */
export function pairUp(exchanges: readonly Exchange[], reports: readonly CallerReport[]): Pair[] {
  const offsetMs = findOffset(exchanges, reports);
  if (offsetMs === undefined) return [];
  const starts = findStarts(exchanges, reports, offsetMs);
  const taken = new Set(starts);
  return exchanges.flatMap((exchange, position) => {
    const start = starts[position];
    if (start === undefined) return [];
    const group: [CallerReport, ...CallerReport[]] = [reports[start] as CallerReport];
    for (let at = start + 1; !taken.has(at); at += 1) {
      const next = reports[at];
      if (next?.sequence !== group[0].sequence + group.length) break;
      if (exchange.voiced.every((one) => arrivedBy(one, next.inputEndedMs + offsetMs))) break;
      group.push(next);
    }
    const reply = reports[starts[position + 1] ?? reports.length];
    return { exchange, reports: group, portions: layOut(exchange.voiced, group), reply, offsetMs };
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

function findOffset(
  exchanges: readonly Exchange[],
  reports: readonly CallerReport[],
): number | undefined {
  const bySequence = new Map(reports.map((report) => [report.sequence, report]));
  for (const { sequence, voiced } of exchanges) {
    const report = bySequence.get(sequence);
    const sentAtMs = voiced[0]?.first_audio_at_ms;
    if (report && sentAtMs && layOut(voiced, [report]).every(fits)) {
      // A layout that fits has sound in it.
      return sentAtMs - (report.firstAudibleMs as number);
    }
  }
  // With no audio to go by, the two sides still agree on where the call began.
  const greeting = exchanges[0]?.lead;
  const opening = bySequence.get(1);
  if (greeting?.trigger !== "greeting" || !opening) return undefined;
  return (greeting.messages[0]?.started_at_ms ?? greeting.at_ms) - (opening.firstMarkerMs ?? 0);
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
