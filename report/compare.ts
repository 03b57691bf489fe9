import { causeInRow, type Explanation, explain, UNEXPLAINED } from "./causes/explain.js";
import type { Examples } from "./causes/sums.js";
import { changesBetween, isLargeEnough, regressions } from "./changes.js";
import { orderSplits } from "./order-splits.js";
import {
  type Changes,
  type ComparedRow,
  type Comparison,
  MEASURES,
  type Measure,
  type Period,
  type Scope,
  type Split,
  type TurnLink,
} from "./shape.js";
import { MIN_CALLS, MIN_TURNS } from "./statistics.js";
import {
  counted,
  DIMENSION_NAMES,
  describeChange,
  formatMs,
  shownName,
  UNKNOWN_VALUE,
} from "./words.js";

export interface Baseline {
  readonly period: Period;
  /** Null for the previous period, or another release in the same one. */
  readonly file: string | null;
  /** Why it has no turns, where that is known. */
  readonly emptyReason?: string | null;
}

export interface Compared {
  readonly comparison: Comparison;
  readonly splits: Split<ComparedRow>[];
  /** A turn that shows what got worse. */
  readonly example: TurnLink | null;
}

type Judgement = Pick<Comparison, "verdict" | "reason">;

/** A pass needs all of these. The 95th percentiles join in once there are turns enough. */
const REQUIRED: readonly Measure[] = ["first_audio_p50", "answer_p50", "unanswered"];

/** Sets a period against its baseline. It needs only their summaries, so a saved report will do. */
export function compare(current: Period, baseline: Baseline | null, examples: Examples): Compared {
  const obstacle = obstacleTo(current, baseline);
  const described = baseline && describeBaseline(baseline);
  if (obstacle || !baseline) {
    return {
      comparison: {
        verdict: "inconclusive",
        reason: obstacle ?? "There is no baseline to compare with.",
        baseline: described,
        changes: null,
        causes: [],
        cause: null,
      },
      splits: current.splits.map((split) => compareSplit(split, null)),
      example: null,
    };
  }

  const periods = { baseline: baseline.period, current, examples };
  const changes = changesBetween(baseline.period, current);
  const splits = current.splits.map((split) => compareSplit(split, baseline.period));
  const worse = regressions(changes);
  const isTooSmall = worse.length === 0 && changes.answer_p50.status === "too_few";
  const explanation = isTooSmall ? UNEXPLAINED : explain(periods, worse);
  const { causes, example } = explanation;
  const overall = worseOverall(changes) ?? worseInMean(explanation, periods);
  const row = overall ? null : worseRow(splits);
  const judgement = overall ?? row?.judgement ?? passOrDoubt(changes, periods);
  const ofRow = row && causes.length === 0 ? causeInRow(row.scope, row.measure, periods) : null;
  const cause = judgement.verdict === "regression" ? (explanation.cause ?? ofRow) : null;
  return {
    comparison: { ...judgement, baseline: described, changes, causes, cause },
    splits: orderSplits(splits, cause, worse[0] ?? "answer_p50"),
    example,
  };
}

function describeBaseline({ period, file }: Baseline): Comparison["baseline"] {
  const { splits, uncertainty, profile, ...figures } = period;
  return { file, ...figures };
}

function obstacleTo(current: Period, baseline: Baseline | null): string | null {
  const { vantage, service_version: release } = current;
  if (current.turns === 0) return `This period has no turns from the ${vantage}'s vantage.`;
  if (!baseline) return null;
  const { period, file, emptyReason } = baseline;
  if (period.vantage !== vantage) {
    return `The baseline is from the ${period.vantage}'s vantage and this period from the ${vantage}'s, which cannot be compared.`;
  }
  if (period.turns === 0) {
    return `The baseline has no turns from the ${vantage}'s vantage.${emptyReason ? ` ${emptyReason}` : ""}`;
  }
  return file === null && release !== null && release === period.service_version
    ? `Release ${shownName(release)} cannot be compared with itself.`
    : null;
}

function compareSplit(split: Split, baseline: Period | null): Split<ComparedRow> {
  const earlier = baseline?.splits.find(({ dimension }) => dimension === split.dimension);
  const rows = split.rows.map((row) => {
    const before = earlier?.rows.find(({ value }) => value === row.value);
    // Among the baseline's other turns, the value may have been there without a row.
    const isNew =
      !before && earlier?.other_turns === 0 && row.value !== null && split.dimension !== "vantage";
    const against = isNew ? baseline : before;
    return { ...row, new: isNew, changes: against ? changesBetween(against, row) : null };
  });
  return { ...split, rows };
}

function worseOverall(changes: Changes): Judgement | null {
  const worse = regressions(changes).map((measure) => `${describeChange(measure, changes)}.`);
  return worse.length > 0 ? { verdict: "regression", reason: worse.join(" ") } : null;
}

/** A slower tool can add much to the mean, and yet touch too few turns to move a percentile surely. */
function worseInMean(
  { netMs }: Explanation,
  { baseline, current }: Record<"baseline" | "current", Period>,
): Judgement | null {
  const [before, now] = [baseline.answer_ms.mean ?? 0, current.answer_ms.mean ?? 0];
  if (now <= before || !isLargeEnough("answer_p50", netMs, before)) return null;
  return {
    verdict: "regression",
    reason: `The mean wait for the answer rose from ${formatMs(before)} to ${formatMs(now)}.`,
  };
}

/** The first row that is worse than it itself was. The other vantage has its own report. */
function worseRow(
  splits: readonly Split<ComparedRow>[],
): { judgement: Judgement; scope: Scope; measure: Measure } | null {
  for (const { dimension, rows } of splits) {
    if (dimension === "vantage") continue;
    for (const { value, changes, new: isNew } of rows) {
      const [measure] = regressions(changes);
      if (isNew || !changes || !measure) continue;
      const where = `${DIMENSION_NAMES[dimension]} ${value === null ? UNKNOWN_VALUE : shownName(value)}`;
      const reason = `${describeChange(measure, changes)} for ${where}, though not over all turns.`;
      return { judgement: { verdict: "regression", reason }, scope: { dimension, value }, measure };
    }
  }
  return null;
}

function passOrDoubt(
  changes: Changes,
  { baseline, current }: Record<"baseline" | "current", Period>,
): Judgement {
  if (changes.unverified.status === "worse") {
    return {
      verdict: "inconclusive",
      reason: `${describeChange("unverified", changes)}, and those turns could hide a regression.`,
    };
  }
  if (REQUIRED.some((measure) => changes[measure].status === "too_few")) {
    const size = ({ answer_ms, calls }: Period): string =>
      `${counted(answer_ms.n, "timed answer")} in ${counted(calls, "call")}`;
    return {
      verdict: "inconclusive",
      reason:
        `Too few turns to compare: ${size(current)}, against ${size(baseline)}. Each side needs ` +
        `at least ${MIN_TURNS} in ${MIN_CALLS} calls, and more where the turns of a call are alike.`,
    };
  }
  const better = MEASURES.find((measure) => changes[measure].status === "better");
  const tailsUnknown = MEASURES.some((measure) => changes[measure].status === "too_few");
  const sentences = [
    "Nothing got worse by more than noise.",
    better && `${describeChange(better, changes)}.`,
    tailsUnknown && "There were too few turns to compare every p95.",
  ];
  return { verdict: "no_regression", reason: sentences.filter(Boolean).join(" ") };
}
