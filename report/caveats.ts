import type { Vantage } from "../processor/model/verdict.js";
import type { PeriodTally } from "./period-tally.js";
import type { Period } from "./shape.js";
import { counted, formatTime, listNames, shownName } from "./words.js";

/** Why a period has no turns: the first filter that left nothing. Null if it has some. */
export function emptyReasonOf(tally: PeriodTally, vantage: Vantage): string | null {
  const { vantages, agents, serviceVersions, syntheticCalls, selection, retained } = tally;
  const { agent, environment, serviceVersion, baselineVersion } = selection;
  if (vantages[vantage].table.length > 0) return null;
  const other = vantage === "server" ? "caller" : "server";
  if (vantages[other].table.length > 0) {
    return `Only the ${other}'s vantage has any: ${counted(vantages[other].table.length, "turn")}.`;
  }
  if (tally.calls > 0) {
    return `No caller spoke or pressed a key in the ${counted(tally.calls, "call")}, and greetings are not timed.`;
  }
  if (retained.leftOut > 0 || (agents.size === 0 && tally.isPastRetention)) {
    return `Retention keeps calls from ${formatTime(retained.fromMs)} UTC on, and earlier ones only for their findings.`;
  }
  if (syntheticCalls.left_out > 0) {
    return `There are only synthetic calls (${syntheticCalls.left_out}), which are left out unless asked for.`;
  }
  if (agents.size === 0) {
    const outside = tally.callsOutsideRange;
    return outside > 0
      ? `No call began in that period; ${counted(outside, "call")} began outside it.`
      : "No calls were found.";
  }
  if (agent !== undefined && !agents.has(agent)) {
    return `Agent ${shownName(agent)} has no calls. These do: ${listNames(agents)}.`;
  }
  if (environment !== undefined && !tally.environments.has(environment)) {
    const known = listKnown(tally.environments, "deployment.environment.name");
    return `Environment ${shownName(environment)} has no calls. ${known}`;
  }
  if (serviceVersion === undefined) {
    return `Every call is of release ${shownName(baselineVersion ?? "")}, which is the baseline.`;
  }
  return `Release ${shownName(serviceVersion)} has no calls. ${listKnown(serviceVersions, "service.version")}`;
}

function listKnown(names: ReadonlySet<string>, attribute: string): string {
  return names.size > 0 ? `These do: ${listNames(names)}.` : `No call has a ${attribute}.`;
}

export function retentionWarnings(
  tally: PeriodTally,
  subject: "This period" | "The baseline",
): string[] {
  if (!tally.isPastRetention) return [];
  const { fromMs, leftOut } = tally.retained;
  const reach = `${subject} reaches past retention: calls from before ${formatTime(fromMs)} UTC may have been removed.`;
  if (leftOut === 0) return [reach];
  return [
    `${reach} Those kept for their findings (${counted(leftOut, "call")}) are not typical, so only their confirmations are counted.`,
  ];
}

export function savedReportWarnings({ past_retention, profile }: Period): string[] {
  const warnings: string[] = [];
  if (past_retention)
    warnings.push("The baseline reached past retention, so it may lack its earlier calls.");
  if (!profile) {
    warnings.push(
      "An earlier release saved the baseline without stages, so no tool or model can be named as a cause.",
    );
  }
  return warnings;
}
