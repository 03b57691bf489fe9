import { meanRiseMs, measuredBy } from "./causes/explain.js";
import { msOf } from "./causes/search.js";
import { isShare, regressions } from "./changes.js";
import type { Cause, Dimension, Measure, Report, Scope, TurnLink } from "./shape.js";
import { DIMENSION_NAMES, formatMs, formatShare, shownName, UNKNOWN_VALUE } from "./words.js";

type Body = Omit<Report, "deadair_report" | "summary">;

/** The first of these that got worse is what the sentence tells of. */
const TOLD_FIRST: readonly Measure[] = [
  "answer_p50",
  "answer_p95",
  "unanswered",
  "first_audio_p50",
  "first_audio_p95",
  "abandoned",
];

/** What got worse, by how much and why, with a turn that shows it. */
export function summaryOf(report: Body, example: TurnLink | null): Report["summary"] {
  const { verdict, reason, causes } = report.comparison;
  const scope =
    (report.agent === null ? "" : ` for agent ${shownName(report.agent)}`) +
    (report.environment ? ` in ${shownName(report.environment)}` : "");
  if (verdict === "inconclusive") {
    return {
      text: `Cannot tell whether callers wait longer${scope}. ${report.empty_reason ?? reason}`,
      url: null,
    };
  }
  const [first] = causes;
  if (verdict === "no_regression" && !first) {
    return {
      text: `Nothing got worse${scope} by more than noise: ${describeMedian(report)}.`,
      url: null,
    };
  }
  const shown = example ?? report.slowest_turns[0];
  const instance = shown
    ? `; see call ${shownName(shown.conversation_id)}, turn ${shown.turn}`
    : "";
  const news =
    verdict === "no_regression" && first
      ? `No regression${scope} overall, but ${describeCause(first)} (${addedBy(first)})`
      : describeRegression(report, scope);
  return { text: `${news}${instance}.`, url: shown?.url ?? null };
}

function describeMedian({ answer_ms, comparison }: Body): string {
  const before = comparison.baseline?.answer_ms.p50 ?? null;
  return `the median wait for the answer is ${formatMs(answer_ms.p50)}, against ${formatMs(before)}`;
}

function describeRegression(report: Body, scope: string): string {
  const { changes, baseline, causes, cause, reason } = report.comparison;
  const measure = TOLD_FIRST.find((candidate) => regressions(changes).includes(candidate));
  if (measure && changes && isShare(measure)) {
    const { baseline: before, current } = changes[measure];
    const where =
      cause && isShare(cause.measure) ? `, mainly with ${nameScope(cause)}` : ", cause unknown";
    return `More turns are ${measure}${scope}: ${formatShare(current)}, up from ${formatShare(before)}${where}`;
  }
  const [first, second] = causes;
  const wait =
    measuredBy(first?.measure ?? measure ?? "answer_p50") === "answer" ? "answer" : "first_audio";
  const riseMs = baseline ? meanRiseMs(wait, baseline, report) : 0;
  const why = first
    ? `${msOf(causes) < riseMs / 2 ? "partly" : "mainly"} because ${describeCause(first)} (${addedBy(first)})` +
      (second ? `, and also ${describeCause(second)} (+${formatMs(second.ms)})` : "")
    : `cause unknown${wait === "answer" && report.answer_parts?.turns_with_work === 0 ? " (no tool or model time is reported)" : ""}`;
  if (first && riseMs > 0 && wait === "answer" && (!measure || measuredBy(measure) !== wait)) {
    const means = `${formatMs(baseline?.answer_ms.mean ?? null)} to ${formatMs(report.answer_ms.mean)}`;
    return `Answers are ${formatMs(riseMs)} slower on average${scope} (${means}), ${why}`;
  }
  if (!measure || !changes) return `${reason.slice(0, -1)}${scope}, ${why}`;
  const { baseline: before, current, change } = changes[measure];
  const subject = measuredBy(measure) === "answer" ? "Answers are" : "First audio is";
  const rank = measure.endsWith("p50") ? "the median" : "p95";
  return `${subject} ${formatMs(change)} slower at ${rank}${scope} (${formatMs(before)} to ${formatMs(current)}), ${why}`;
}

function addedBy({ ms, measure }: Cause): string {
  return `+${formatMs(ms)} on the mean wait${measuredBy(measure) === "answer" ? "" : " for first audio"}`;
}

function nameScope({ dimension, value }: Scope): string {
  const noun = dimension === "service_version" ? "release" : DIMENSION_NAMES[dimension];
  return `${noun} ${value === null ? UNKNOWN_VALUE : shownName(value)}`;
}

/** Such as "tool find_order is slower in release 2.1". */
export function describeCause(cause: Cause): string {
  const { within, service_version: value } = cause;
  const where = within && within.dimension !== "service_version" ? ` for ${nameScope(within)}` : "";
  const release = value === null ? "" : ` in ${nameScope({ dimension: "service_version", value })}`;
  return `${describeChange(cause)}${where}${release}`;
}

function describeChange({ kind, value, change }: Cause): string {
  const name = value === null ? null : shownName(value);
  if (kind === "tool" || kind === "model") {
    const unnamed = kind === "tool" ? "an unnamed tool" : "the model";
    const verbs = { slower: "is slower", new: "is new", more: "is called more often" };
    return `${name === null ? unnamed : `${kind} ${name}`} ${verbs[change]}`;
  }
  if (kind === "speech" && change === "slower") {
    return `speech${name === null ? "" : ` from TTS provider ${name}`} is slower`;
  }
  const dimension: Dimension = kind === "speech" ? "tts_provider" : kind;
  if (dimension === "cache" && value === "miss") return "the speech cache misses more often";
  const scope = nameScope({ dimension, value });
  if (change === "slower" || (change === "new" && dimension === "service_version"))
    return `${scope} is slower`;
  return change === "new" ? `${scope} is new and slower` : `more turns have the slower ${scope}`;
}
