import type { Evidence } from "../model/evidence.js";
import { groupBy } from "../model/order.js";
import type { CallerReport } from "../model/playback-report.js";
import type { TurnVerdict } from "../model/verdict.js";
import { exchangesOf } from "./exchanges.js";
import { countFits, pairUp } from "./pairing.js";
import { STANDINGS, standingOf } from "./standing.js";

/** Each connection is tried against every call, and a browser can invent connections at will. */
const MAX_CONNECTIONS = 32;

/** Twice a call's opening turns, since an input need not start a turn. */
const OPENING_REPORTS = 16;

/** The one connection of a client that reported on a call. */
export interface Connection {
  readonly session: string;
  readonly trusted: boolean;
  /** Reports with no ticket found it, so nothing may rest on its offset. */
  readonly isUnticketed: boolean;
  /** Add this to one of the client's times to get the agent's. */
  readonly offsetMs: number;
  /** Some message was exactly as long as its bytes, so the client's sample rate is right. */
  readonly isCalibrated: boolean;
  /** A trusted report says that this is a test call. */
  readonly isSynthetic: boolean;
}

/** Whether a report has a part in finding its connection's call. */
export function isOpening({ sequence }: CallerReport): boolean {
  return sequence <= OPENING_REPORTS;
}

/** Where there is one, no browser's report on the conversation is believed. */
export function isTrustedReport(piece: Evidence): boolean {
  return piece.kind === "caller-report" && piece.trusted && isOpening(piece);
}

export function isOf(report: CallerReport, connection: Connection | undefined): boolean {
  return report.session === connection?.session && report.trusted === connection.trusted;
}

/** In order, and without those that claim the same turn as another. */
export function withoutRivals(reports: readonly CallerReport[]): CallerReport[] {
  return reports
    .toSorted((left, right) => left.sequence - right.sequence)
    .filter(
      ({ sequence }, at, all) =>
        all[at - 1]?.sequence !== sequence && all[at + 1]?.sequence !== sequence,
    );
}

/**
 * Finds each call's connection, by how well the audio that opened it fits the call's first turns. A
 * report has no trace id, and its client's clock says nothing. In doubt a call gets none.
 */
export function matchConnections<Call>(
  reports: readonly CallerReport[],
  calls: readonly Call[],
  openingTurnsOf: (call: Call) => readonly TurnVerdict[],
): Map<Call, Connection> {
  const opening = reports.filter(isOpening);
  const byStanding = groupBy(opening, standingOf);
  const best = STANDINGS.find((standing) => byStanding.has(standing));
  if (!best) return new Map();
  const trusted = best === "trusted";
  const isUnticketed = best === "unticketed";
  const sessions = groupBy(byStanding.get(best) ?? [], ({ session }) => session);
  if (sessions.size > MAX_CONNECTIONS) return new Map();

  const candidates = calls.flatMap((call) => {
    const exchanges = exchangesOf(openingTurnsOf(call));
    return [...sessions].flatMap(([session, own]) => {
      const pairs = pairUp(exchanges, withoutRivals(own));
      if (!pairs[0]) return [];
      const fits = countFits(pairs);
      const isSynthetic = trusted && own.some(({ origin }) => origin.synthetic);
      const { offsetMs } = pairs[0];
      return {
        call,
        fits,
        connection: {
          session,
          trusted,
          isUnticketed,
          offsetMs,
          isCalibrated: fits > 0,
          isSynthetic,
        },
      };
    });
  });
  const winners = candidates.filter(({ call, fits, connection: { session } }) =>
    candidates
      .filter((rival) => (rival.connection.session === session) !== (rival.call === call))
      .every((rival) => rival.fits < fits),
  );
  return new Map(winners.map(({ call, connection }) => [call, connection]));
}
