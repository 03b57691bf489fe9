import type { CallerReport } from "../model/playback-report.js";
import type { TurnVerdict } from "../model/verdict.js";
import { callerView } from "./caller-view.js";
import { exchangesOf } from "./exchanges.js";
import { countFits, type Pair, pairUp } from "./pairing.js";
import { sight } from "./rulings.js";
import type { CallerJoin, CallerView, SpanCall } from "./view.js";

/** Each connection is tried against every call, and a browser can invent connections at will. */
const MAX_SESSIONS = 32;

const UNBOUND = {
  untrusted: "It came from a browser, and a trusted sender reported on the same conversation.",
  contradicted: "Another report with other figures claims the same turn.",
  noCall: "It matches no one call of its conversation.",
  noTurn: "Its audio matches no turn of its call.",
};

type Unbind = (reports: readonly CallerReport[], reason: string) => void;

/** One connection, read as if it were one call's. */
interface Reading {
  readonly session: readonly CallerReport[];
  readonly call: SpanCall;
  readonly pairs: readonly Pair[];
  readonly score: number;
}

/** Joins one conversation's reports, free of duplicates, to its calls. In doubt it joins nothing. */
export function joinCallerReports(
  reports: readonly CallerReport[],
  calls: readonly SpanCall[],
): CallerJoin {
  const views = new Map<TurnVerdict, CallerView>();
  const unbound: { report: CallerReport; reason: string }[] = [];
  const unbind: Unbind = (some, reason) => {
    for (const report of some) unbound.push({ report, reason });
  };
  const sessions = sessionsOf(reports, unbind);
  const readings = sessions.length > MAX_SESSIONS ? [] : readEveryWay(sessions, calls);
  for (const session of sessions) {
    const reading = readings.find(
      (one) => one.session === session && beatsItsRivals(one, readings),
    );
    if (!reading) {
      unbind(session, UNBOUND.noCall);
      continue;
    }
    for (const pair of reading.pairs) addViews(views, pair, reading.score > 0);
    // A report with no sound and no turn is only an input that the agent let pass.
    const joined = new Set(reading.pairs.flatMap((pair) => pair.reports));
    const left = session.filter((report) => !joined.has(report) && report.firstAudibleMs !== null);
    unbind(left, UNBOUND.noTurn);
  }
  return { views, unbound };
}

/** The believable reports of each connection, in order. */
function sessionsOf(reports: readonly CallerReport[], unbind: Unbind): CallerReport[][] {
  const anyTrusted = reports.some(({ trusted }) => trusted);
  const sessions = new Map<string, CallerReport[]>();
  for (const report of reports.toSorted((left, right) => left.sequence - right.sequence)) {
    const session = sessions.get(report.session);
    if (anyTrusted && !report.trusted) unbind([report], UNBOUND.untrusted);
    else if (session) session.push(report);
    else sessions.set(report.session, [report]);
  }
  return [...sessions.values()].map((session) =>
    session.filter((report, at) => {
      const rivalled = [at - 1, at + 1].some((next) => session[next]?.sequence === report.sequence);
      if (rivalled) unbind([report], UNBOUND.contradicted);
      return !rivalled;
    }),
  );
}

function readEveryWay(sessions: readonly CallerReport[][], calls: readonly SpanCall[]): Reading[] {
  return sessions.flatMap((session) =>
    calls.flatMap((call) => {
      const pairs = pairUp(exchangesOf(call.turns), session);
      return pairs.length > 0 ? { session, call, pairs, score: countFits(pairs) } : [];
    }),
  );
}

function beatsItsRivals(reading: Reading, readings: readonly Reading[]): boolean {
  return readings
    .filter(({ session, call }) => (session === reading.session) !== (call === reading.call))
    .every(({ score }) => score < reading.score);
}

function addViews(views: Map<TurnVerdict, CallerView>, pair: Pair, calibrated: boolean): void {
  const sightings = pair.portions.flatMap((portion) => sight(pair, portion, calibrated));
  for (const turn of pair.exchange.turns) {
    const own = sightings.filter(({ message }) => turn.messages.includes(message));
    views.set(turn, callerView(pair, turn, own));
  }
}
