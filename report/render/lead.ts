import { regressions } from "../changes.js";
import { type Period, type Report, WAITS } from "../shape.js";
import { counted, formatMs, formatShare, formatTime, nameObjective } from "../words.js";
import { type Lead, present } from "./document.js";

/** Answers "do callers wait longer than they did, and why?", ahead of any table. */
export function leadOf(report: Report): Lead {
  const { comparison, accepted_undelivered: accepted, synthetic_calls: synthetic } = report;
  const tones = { regression: "bad", no_regression: "good", inconclusive: "unsure" } as const;
  return {
    subject: present([
      describePeriod(report),
      report.agent !== null && `agent ${report.agent}`,
      report.environment && `environment ${report.environment}`,
      report.service_version !== null && `release ${report.service_version}`,
      `${counted(report.turns, "turn")} in ${counted(report.calls, "call")}`,
      `${report.vantage}'s vantage`,
      synthetic.included > 0 && `${counted(synthetic.included, "synthetic call")} included`,
      synthetic.left_out > 0 && `${counted(synthetic.left_out, "synthetic call")} left out`,
    ]).join(" · "),
    tone: tones[comparison.verdict],
    headline: headlineOf(report),
    findings: present([
      { label: "In short", text: report.summary.text, url: report.summary.url },
      ...report.warnings.map((text) => ({ label: "Warning", text })),
      comparison.verdict !== "inconclusive" && { label: "Change", text: comparison.reason },
      report.turns > 0 && { label: "Now", text: describeWaits(report) },
      report.turns > 0 && { label: "Objectives", text: describeObjectives(report) },
      accepted > 0 && {
        label: "Review",
        text: `${counted(accepted, "confirmation")} got a yes although the question was not delivered.`,
      },
      report.guard.refused > 0 && {
        label: "Prevented",
        text: `The guard stopped ${counted(report.guard.refused, "action")} whose question was not delivered.`,
      },
    ]),
    scope: report.scope,
  };
}

export function describePeriod({ from, to }: Pick<Period, "from" | "to">): string | null {
  return from === null || to === null ? null : `${formatTime(from)} to ${formatTime(to)} UTC`;
}

function headlineOf({ comparison: { verdict, changes } }: Report): string {
  if (verdict === "inconclusive") return "Cannot tell whether callers wait longer";
  if (verdict === "no_regression") return "No sign that callers wait longer than they did";
  const [worse] = regressions(changes);
  if (!worse) return "Some callers are worse off than they were";
  if (worse === "unanswered") return "More turns go unanswered than before";
  if (worse === "abandoned") return "More callers cut in before the answer";
  return "Callers wait longer than they did";
}

function describeWaits({ first_audio_ms, answer_ms, no_audio, outcomes, turns }: Report): string {
  const medians = present([
    first_audio_ms.p50 !== null && `${formatMs(first_audio_ms.p50)} for first audio`,
    answer_ms.p50 !== null && `${formatMs(answer_ms.p50)} for the answer`,
  ]);
  const typical = medians.length > 0 ? `The median wait is ${medians.join(" and ")}. ` : "";
  return (
    `${typical}Of ${counted(turns, "turn")}, ${formatShare(no_audio / turns)} have no first audio ` +
    `and ${formatShare(outcomes.unanswered / turns)} went unanswered.`
  );
}

function describeObjectives({ objectives }: Report): string {
  const described = WAITS.map((wait) => {
    const { threshold_ms, status, share_within } = objectives[wait];
    const result =
      status === "no_turns" ? "no turns" : `${status}, at ${formatShare(share_within)}`;
    return `${nameObjective(wait, threshold_ms)}: ${result}.`;
  });
  return described.join(" ");
}
