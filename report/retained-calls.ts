import type { CallSummary } from "../processor/summary.js";

/** A call with a finding is taken to be one of a whole set if an ordinary one began this soon after. */
const NEARBY_MS = 3_600_000;

/**
 * Holds back the calls that outlived retention only because of a finding, as they make any period
 * look bad. Retention runs from arrival, so calls that arrived late may be old and yet all there. An
 * old call without a finding shows that. Calls must come in time order.
 */
export class RetainedCalls {
  leftOut = 0;
  #held: CallSummary[] = [];
  #isWhole = false;

  constructor(readonly fromMs: number) {}

  /** The calls that can be counted now that this one has come. */
  admit(summary: CallSummary): CallSummary[] {
    const atMs = summary.call.at_ms;
    if (this.#isWhole || atMs >= this.fromMs) return [summary];
    const nearby = this.#held.filter(({ call }) => atMs - call.at_ms <= NEARBY_MS);
    if (summary.needsReview) {
      this.leftOut += 1;
      this.#held = [...nearby, summary];
      return [];
    }
    this.#isWhole = true;
    this.leftOut -= nearby.length;
    this.#held = [];
    return [...nearby, summary];
  }
}
