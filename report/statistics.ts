import type { Interval } from "./shape.js";

/** Below either of these, nothing is compared. */
export const MIN_TURNS = 30;
export const MIN_CALLS = 5;

/** The z that leaves `tail` above it, to within 0.00045 (Abramowitz and Stegun, 26.2.23). */
export function normalQuantile(tail: number): number {
  const t = Math.sqrt(-2 * Math.log(tail));
  return (
    t -
    (2.515517 + 0.802853 * t + 0.010328 * t ** 2) /
      (1 + 1.432788 * t + 0.189269 * t ** 2 + 0.001308 * t ** 3)
  );
}

/** Student's t with the same tail as `z`, by Gaver and Kafadar's approximation. */
export function studentQuantile(z: number, degrees: number): number {
  return Math.sqrt(degrees * Math.expm1((z ** 2 * (degrees - 1.5)) / (degrees - 1) ** 2));
}

/** Counts turns that have some property, call by call, to learn how alike a call's turns are. */
export class ClusteredShare {
  calls = 0;
  turns = 0;
  hits = 0;
  #turnsSquared = 0;
  #hitsSquared = 0;
  #turnsByHits = 0;

  addCall(turns: number, hits: number): void {
    if (turns === 0) return;
    this.calls += 1;
    this.turns += turns;
    this.hits += hits;
    this.#turnsSquared += turns * turns;
    this.#hitsSquared += hits * hits;
    this.#turnsByHits += turns * hits;
  }

  /**
   * The share's variance with calls as the unit, over its variance if turns were independent. Never
   * below 1. Null when all turns agree or there is one call, which shows nothing either way.
   */
  get designEffect(): number | null {
    const { calls, turns, hits } = this;
    if (calls < 2 || hits === 0 || hits === turns) return null;
    const share = hits / turns;
    const residuals =
      this.#hitsSquared - 2 * share * this.#turnsByHits + share ** 2 * this.#turnsSquared;
    return Math.max(1, ((calls / (calls - 1)) * residuals) / (turns * share * (1 - share)));
  }

  /** The design effect if every call's turns were all the same. */
  get worstDesignEffect(): number {
    return this.#turnsSquared / this.turns;
  }
}

/**
 * How many independent turns a sample is worth, or null if it is too small to use. A design effect
 * from few calls is itself uncertain, which the ratio of z to t allows for (Korn and Graubard).
 */
export function effectiveTurns(
  { calls, turns }: { calls: number; turns: number },
  designEffect: number,
  z: number,
): number | null {
  if (turns < MIN_TURNS || calls < MIN_CALLS) return null;
  return (turns / designEffect) * (z / studentQuantile(z, calls - 1)) ** 2;
}

/**
 * The fractions of a sorted sample between which its true `quantile` lies (Woodruff's interval), or
 * null if they would fall outside the sample. The binomial is corrected for skew and continuity.
 */
export function quantileBounds(quantile: number, effectiveN: number, z: number): Interval | null {
  const spread = z * Math.sqrt(effectiveN * quantile * (1 - quantile)) + 0.5;
  const skew = ((1 - 2 * quantile) * (z ** 2 - 1)) / 6;
  const low = quantile + (skew - spread) / effectiveN;
  const high = quantile + (skew + spread) / effectiveN;
  // The correction for skew fails where less than one turn is expected beyond the quantile.
  const hasTail = effectiveN * (1 - quantile) >= 1;
  return hasTail && low > 0 && high < 1 ? { low, high } : null;
}

/** Wilson's interval for a share. */
export function shareBounds(share: number, effectiveN: number, z: number): Interval {
  const weight = z ** 2 / effectiveN;
  const centre = (share + weight / 2) / (1 + weight);
  const half = Math.sqrt(weight * share * (1 - share) + weight ** 2 / 4) / (1 + weight);
  return { low: centre - half, high: centre + half };
}

export interface Estimate extends Interval {
  readonly value: number;
}

/** The interval of a difference, from the two lopsided intervals of its terms (Newcombe's rule). */
export function differenceBounds(current: Estimate, baseline: Estimate): Interval {
  const change = current.value - baseline.value;
  return {
    low: change - Math.hypot(current.value - current.low, baseline.high - baseline.value),
    high: change + Math.hypot(current.high - current.value, baseline.value - baseline.low),
  };
}

/** Drops floating-point residue from a derived figure. Measured waits are never rounded. */
export function tidy(value: number): number {
  return Number(value.toPrecision(8));
}

export function sumOf<Item>(
  items: readonly Item[],
  term: (item: Item, at: number) => number,
): number {
  return items.reduce((total, item, at) => total + term(item, at), 0);
}

export function tenths(ms: number): number {
  return Math.round(ms * 10) / 10;
}
