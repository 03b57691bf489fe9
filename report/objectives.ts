import type { Objectives, Wait } from "../config/objectives.js";
import type { Outcome } from "../processor/model/verdict.js";
import type { ObjectiveResult } from "./shape.js";
import { tidy } from "./statistics.js";

/** Counts turns for and against one objective. */
export class ObjectiveTally {
  readonly #objective: Objectives[Wait];
  readonly #counts = { within: 0, missed: 0, unverified: 0, excused: 0 };

  constructor(objective: Objectives[Wait]) {
    this.#objective = objective;
  }

  add(waitMs: number | null, outcome: Outcome, abandonedAfterMs: number | null): void {
    const { thresholdMs } = this.#objective;
    const counts = this.#counts;
    if (waitMs !== null && waitMs <= thresholdMs) counts.within += 1;
    else if (waitMs !== null || outcome === "unanswered") counts.missed += 1;
    else if (outcome !== "abandoned" || abandonedAfterMs === null) counts.unverified += 1;
    else counts[abandonedAfterMs <= thresholdMs ? "excused" : "missed"] += 1;
  }

  get result(): ObjectiveResult {
    const { thresholdMs, target } = this.#objective;
    const { within, missed, unverified } = this.#counts;
    const turns = within + missed + unverified;
    const budget = tidy(turns * (1 - target));
    let status: ObjectiveResult["status"] = "unverified";
    if (turns === 0) status = "no_turns";
    else if (missed > budget) status = "missed";
    else if (missed + unverified <= budget) status = "met";
    return {
      threshold_ms: thresholdMs,
      target,
      status,
      ...this.#counts,
      share_within: turns === 0 ? null : tidy(within / turns),
      budget_left: turns === 0 ? null : tidy(1 - (missed + unverified) / budget),
    };
  }
}
