import type { CallerReport } from "../model/playback-report.js";
import { isFault, type TurnVerdict } from "../model/verdict.js";
import type { Unbind } from "../rules/unbound.js";
import { type CallerView, callerView } from "./caller-view.js";
import { type Connection, withoutRivals } from "./connections.js";
import { type ReportedMessage, reportedMessages } from "./delivery.js";
import { exchangesOf } from "./exchanges.js";
import { countFits, type Pair, pairAt } from "./pairing.js";

/** Joins the reports of a call's connection to a block's turns. In doubt it joins nothing. */
export function joinReports(
  reports: readonly CallerReport[],
  turns: readonly TurnVerdict[],
  connection: Connection,
  unbind: Unbind,
): Map<TurnVerdict, CallerView> {
  const believed = connection.isUnticketed ? [] : reports.filter(({ unticketed }) => !unticketed);
  if (believed.length < reports.length) askForReview(reports, believed, turns, connection, unbind);
  const views = new Map<TurnVerdict, CallerView>();
  for (const [pair, reported] of read(believed, turns, connection, unbind)) {
    for (const turn of pair.exchange.turns) {
      const own = reported.filter(({ message }) => turn.messages.includes(message));
      views.set(turn, callerView(pair, turn, own));
    }
  }
  return views;
}

/** A report with no ticket changes no verdict. Where it would have made a finding, it is listed. */
function askForReview(
  reports: readonly CallerReport[],
  believed: readonly CallerReport[],
  turns: readonly TurnVerdict[],
  connection: Connection,
  unbind: Unbind,
): void {
  const settled = new Set(believed.map(({ sequence }) => sequence));
  const doubted = reports.filter(({ sequence }) => !settled.has(sequence));
  const list: Unbind = (piece, reason) => {
    if (doubted.includes(piece as CallerReport)) unbind(piece, reason);
  };
  for (const [pair, reported] of read([...believed, ...doubted], turns, connection, list)) {
    if (reported.some(({ judged }) => judged && isFault(judged.delivery))) {
      for (const report of pair.reports) list(report, ["unticketed_report"]);
    }
  }
}

/** What the reports say of each exchange's messages. */
function read(
  reports: readonly CallerReport[],
  turns: readonly TurnVerdict[],
  { offsetMs, isCalibrated }: Connection,
  unbind: Unbind,
): [Pair, ReportedMessage[]][] {
  const unrivalled = withoutRivals(reports);
  const pairs = pairAt(exchangesOf(turns), unrivalled, offsetMs);
  const joined = new Set(pairs.flatMap((pair) => pair.reports));
  for (const report of reports) {
    if (joined.has(report)) continue;
    if (!unrivalled.includes(report)) unbind(report, ["rival_report"]);
    // A report with no sound and no turn is only an input that the agent let pass.
    else if (report.firstAudibleMs !== null) unbind(report, ["fits_no_turn"]);
  }
  const calibrated = isCalibrated || countFits(pairs) > 0;
  return pairs.map((pair) => [
    pair,
    pair.portions.flatMap((portion) => reportedMessages(pair, portion, calibrated)),
  ]);
}
