import type { CallerReport } from "../model/playback-report.js";
import type { TurnVerdict } from "../model/verdict.js";
import type { Unbind } from "../rules/unbound.js";
import { type CallerView, callerView } from "./caller-view.js";
import { type Connection, withoutRivals } from "./connections.js";
import { reportedMessages } from "./delivery.js";
import { exchangesOf } from "./exchanges.js";
import { countFits, pairAt } from "./pairing.js";

/** Joins the reports of a call's connection to a block's turns. In doubt it joins nothing. */
export function joinReports(
  reports: readonly CallerReport[],
  turns: readonly TurnVerdict[],
  { offsetMs, isCalibrated }: Connection,
  unbind: Unbind,
): Map<TurnVerdict, CallerView> {
  const believable = withoutRivals(reports);
  const pairs = pairAt(exchangesOf(turns), believable, offsetMs);
  const calibrated = isCalibrated || countFits(pairs) > 0;
  const views = new Map<TurnVerdict, CallerView>();
  for (const pair of pairs) {
    const reported = pair.portions.flatMap((portion) =>
      reportedMessages(pair, portion, calibrated),
    );
    for (const turn of pair.exchange.turns) {
      const own = reported.filter(({ message }) => turn.messages.includes(message));
      views.set(turn, callerView(pair, turn, own));
    }
  }
  const joined = new Set(pairs.flatMap((pair) => pair.reports));
  for (const report of reports) {
    if (joined.has(report)) continue;
    if (!believable.includes(report)) unbind(report, ["rival_report"]);
    // A report with no sound and no turn is only an input that the agent let pass.
    else if (report.firstAudibleMs !== null) unbind(report, ["fits_no_turn"]);
  }
  return views;
}
