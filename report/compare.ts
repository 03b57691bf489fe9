import { attribute } from "./attribute.js";
import { changesBetween, regressions } from "./changes.js";
import {
  type Changes,
  type ComparedRow,
  type Comparison,
  MEASURES,
  type Measure,
  type Period,
  type Split,
} from "./shape.js";
import { MIN_CALLS, MIN_TURNS } from "./statistics.js";
import { counted, DIMENSION_NAMES, describeChange, UNKNOWN_VALUE } from "./words.js";

export interface Baseline {
  readonly period: Period;
  /** Null for the previous period. */
  readonly file: string | null;
}

/** A pass needs all of these. The 95th percentiles join in once there are turns enough. */
const REQUIRED: readonly Measure[] = ["first_audio_p50", "answer_p50", "unanswered"];

/** Sets a period against its baseline. It needs only their summaries, so a saved report will do. */
export function compare(
  current: Period,
  baseline: Baseline | null,
): { comparison: Comparison; splits: Split<ComparedRow>[] } {
  const obstacle = obstacleTo(current, baseline?.period);
  const described = baseline && describeBaseline(baseline);
  if (obstacle || !baseline) {
    return {
      comparison: {
        verdict: "inconclusive",
        reason: obstacle ?? "There is no baseline to compare with.",
        baseline: described,
        changes: null,
        cause: null,
      },
      splits: current.splits.map((split) => compareSplit(split, null)),
    };
  }

  const { period } = baseline;
  const changes = changesBetween(period, current);
  const compared = current.splits.map((split) => compareSplit(split, period));
  const [overall] = regressions(changes);
  const [inOneRow] = compared.flatMap(worseRows).flatMap((row) => regressions(row.changes));
  const improved = MEASURES.find((measure) => changes[measure].status === "better");
  const periods = { baseline: period, current };
  const suspects = overall ? regressions(changes) : [inOneRow ?? improved ?? "answer_p50"];
  const attributions = suspects.map((measure) =>
    attribute(compared, periods, measure, overall !== undefined),
  );
  const { splits = compared, cause = null } =
    attributions.find((attribution) => attribution.cause) ?? attributions[0] ?? {};
  return {
    comparison: { ...judge(changes, splits, periods), baseline: described, changes, cause },
    splits,
  };
}

function describeBaseline({ period, file }: Baseline): Comparison["baseline"] {
  const { splits, uncertainty, ...figures } = period;
  return { file, ...figures };
}

function obstacleTo(current: Period, baseline: Period | undefined): string | null {
  const { vantage } = current;
  if (current.turns === 0) return `This period has no turns from the ${vantage}'s vantage.`;
  if (baseline && baseline.vantage !== vantage) {
    return `The baseline is from the ${baseline.vantage}'s vantage and this period from the ${vantage}'s, which cannot be compared.`;
  }
  return baseline?.turns === 0 ? `The baseline has no turns from the ${vantage}'s vantage.` : null;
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

/** The rows that are worse than they themselves were. The other vantage has its own report. */
function worseRows({ dimension, rows }: Split<ComparedRow>): ComparedRow[] {
  if (dimension === "vantage") return [];
  return rows.filter((row) => !row.new && regressions(row.changes).length > 0);
}

function judge(
  changes: Changes,
  splits: readonly Split<ComparedRow>[],
  { baseline, current }: { baseline: Period; current: Period },
): Pick<Comparison, "verdict" | "reason"> {
  const worse = regressions(changes).map((measure) => `${describeChange(measure, changes)}.`);
  if (worse.length > 0) return { verdict: "regression", reason: worse.join(" ") };

  for (const split of splits) {
    const [row] = worseRows(split);
    const [measure] = regressions(row?.changes ?? null);
    if (!row?.changes || !measure) continue;
    const where = `${DIMENSION_NAMES[split.dimension]} ${row.value ?? UNKNOWN_VALUE}`;
    return {
      verdict: "regression",
      reason: `${describeChange(measure, row.changes)} for ${where}, though not over all turns.`,
    };
  }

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
