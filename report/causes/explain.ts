import { isShare } from "../changes.js";
import {
  type Cause,
  DIMENSIONS,
  type Measure,
  type Period,
  type Scope,
  type SplitCause,
  type TurnLink,
  type Wait,
} from "../shape.js";
import { tenths, tidy } from "../statistics.js";
import type { Blame } from "./blame.js";
import { blameBySplits, type Measured } from "./by-splits.js";
import { CauseSearch, msOf } from "./search.js";
import type { Examples } from "./sums.js";

/** A cause must add both of these to the mean wait. */
const SMALLEST_CAUSE = { ms: 10, share: 0.01 };
const MAX_CAUSES = 10;
/** Causes of less of a rise than this would only draw the eye from the real one. */
const SMALLEST_EXPLAINED = 1 / 3;
/** A tool, model or speech with this much of what a release added is named beside the release. */
const MAIN_PART = 2 / 3;

type Waits = Pick<Period, `${Wait}_ms`>;

export interface Periods {
  readonly baseline: Period;
  readonly current: Period;
  /** Of the current period's profile. */
  readonly examples: Examples;
}

export interface Explanation {
  readonly causes: Cause[];
  /** What the causes added to the mean wait, less what surely got faster. */
  readonly netMs: number;
  /** A turn that shows the first cause, or else the largest change that has none. */
  readonly example: TurnLink | null;
  /** The split's value that the first cause points to. */
  readonly cause: SplitCause | null;
}

export const UNEXPLAINED: Explanation = { causes: [], netMs: 0, cause: null, example: null };

export function measuredBy(measure: Measure): Measured {
  if (isShare(measure)) return measure === "abandoned" ? measure : "unanswered";
  return measure.startsWith("answer") ? "answer" : "first_audio";
}

export function meanRiseMs(wait: Wait, baseline: Waits, current: Waits): number {
  return (current[`${wait}_ms`].mean ?? 0) - (baseline[`${wait}_ms`].mean ?? 0);
}

/**
 * Explains the answer's wait, whether or not a percentile of it is among the `worse` measures, since
 * a stage shows a change sooner than the whole does. Failing that, it explains those measures.
 */
export function explain(periods: Periods, worse: readonly Measure[]): Explanation {
  const { baseline, current, examples } = periods;
  const search =
    baseline.profile &&
    current.profile &&
    new CauseSearch(baseline.profile, current.profile, examples);
  const worseIn = (quantity: Measured): Measure | undefined =>
    worse.find((measure) => measuredBy(measure) === quantity);
  const blamesFor = (quantity: Measured): Blame[] => {
    if (!search) return blameBySplits(quantity, baseline, current);
    return quantity === "answer" ? search.answer() : search.whole(quantity);
  };
  const explainWait = (wait: Wait): Explanation => {
    const measure = worseIn(wait);
    const blames = blamesFor(wait);
    // A part that slowed is no news while the wait as a whole got shorter.
    if (!measure && msOf(blames) <= 0) return UNEXPLAINED;
    const smallestMs = Math.max(
      SMALLEST_CAUSE.ms,
      SMALLEST_CAUSE.share * (baseline[`${wait}_ms`].mean ?? 0),
    );
    const causes = ranked(blames, measure ?? `${wait}_p50`).filter(({ ms }) => ms >= smallestMs);
    const unnamed = blames.filter(({ culprit, ms }) => !culprit && ms > 0).sort(largestFirst);
    const riseMs = Math.max(
      msOf(causes) + msOf(unnamed),
      measure ? meanRiseMs(wait, baseline, current) : 0,
    );
    const [first] = causes;
    if (!first || msOf(causes) < SMALLEST_EXPLAINED * riseMs) {
      return { ...UNEXPLAINED, example: unnamed[0]?.example ?? null };
    }
    return {
      causes: causes.slice(0, MAX_CAUSES).map((cause) => ({ ...cause, ms: tenths(cause.ms) })),
      netMs: Math.max(0, msOf(causes) + msOf(blames.filter(({ ms }) => ms < 0))),
      example: first.example,
      cause: splitCauseOf(
        first,
        worse.includes(first.measure) ? first.measure : (worse[0] ?? first.measure),
        periods,
      ),
    };
  };

  const ofAnswer = explainWait("answer");
  if (worseIn("answer")) return ofAnswer;
  if (worseIn("first_audio")) {
    const riseMs = meanRiseMs("first_audio", baseline, current);
    const isExplained =
      ofAnswer.causes.length > 0 && msOf(ofAnswer.causes) >= SMALLEST_EXPLAINED * riseMs;
    return isExplained ? ofAnswer : explainWait("first_audio");
  }
  const [share] = worse;
  if (!share) return ofAnswer;
  // A share's causes are not in milliseconds, so they serve only to name a split's value.
  const [first] = ranked(blamesFor(measuredBy(share)), share);
  return {
    ...ofAnswer,
    cause: first ? splitCauseOf(first, share, periods) : null,
    example: first?.example ?? null,
  };
}

function largestFirst(left: { ms: number }, right: { ms: number }): number {
  return right.ms - left.ms;
}

/** One cause for each culprit, described by its largest part. */
function ranked(blames: readonly Blame[], measure: Measure): Cause[] {
  const causes = new Map<string, Cause>();
  for (const { culprit, ms, example = null } of withWholeReleases(blames).toSorted(largestFirst)) {
    if (!culprit || ms <= 0) continue;
    const { kind, value, ...details } = culprit;
    const key = JSON.stringify([kind, value]);
    const cause = causes.get(key) ?? { kind, value, measure, ms: 0, ...details, example };
    causes.set(key, { ...cause, ms: cause.ms + ms });
  }
  return [...causes.values()].sort(largestFirst);
}

/** A release whose turns are slower in many parts is itself the cause. */
function withWholeReleases(blames: readonly Blame[]): Blame[] {
  const releaseOf = ({ culprit, ms }: Blame): string | null => {
    if (!culprit || ms <= 0) return null;
    if (culprit.kind === "service_version") return culprit.value;
    return culprit.within?.dimension === "service_version" ? culprit.within.value : null;
  };
  return blames.map((one) => {
    const value = releaseOf(one);
    if (value === null || one.culprit?.kind === "service_version") return one;
    const parts = blames.filter((other) => releaseOf(other) === value);
    if (parts.some(({ ms }) => ms >= MAIN_PART * msOf(parts))) return one;
    return {
      ...one,
      culprit: {
        kind: "service_version",
        value,
        change: "slower",
        within: null,
        service_version: null,
      },
    };
  });
}

function splitCauseOf(
  { kind, value, change, within }: Cause,
  measure: Measure,
  periods: Periods,
): SplitCause | null {
  const dimension =
    kind === "speech" && !within ? "tts_provider" : DIMENSIONS.find((name) => name === kind);
  const scope = dimension && value !== null ? { dimension, value } : within;
  return scope && causeInRow(scope, measure, periods, change === "more" && scope !== within);
}

export function causeInRow(
  scope: Scope,
  measure: Measure,
  periods: Periods,
  isMix = false,
): SplitCause {
  const quantity = measuredBy(measure);
  const [before = 0, now = 0] = [periods.baseline, periods.current].map((period) => {
    const rows = period.splits.find(({ dimension }) => dimension === scope.dimension)?.rows;
    const row = rows?.find(({ value }) => value === scope.value);
    if (!row) return 0;
    if (quantity === "unanswered" || quantity === "abandoned") return row.turns / period.turns;
    return row[`${quantity}_ms`].n / (period[`${quantity}_ms`].n || 1);
  });
  const kind = before === 0 ? "new" : isMix ? "mix" : "worse";
  return { kind, ...scope, measure, baseline_share: tidy(before), current_share: tidy(now) };
}
