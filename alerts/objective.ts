import { InvalidArgumentError } from "commander";
import {
  DEFAULT_OBJECTIVES,
  type GivenObjective,
  objectiveFields,
  parseObjective,
} from "../config/objectives.js";
import { BUCKETS_SECONDS } from "../metrics/labels.js";
import { percent } from "./condition.js";
import { FASTEST_BURN } from "./rules/objectives.js";

export function parseAlertObjective(text: string): GivenObjective {
  const keys = objectiveFields(text).map(([key]) => key);
  const repeated = keys.find((key, position) => keys.indexOf(key) !== position);
  if (repeated) throw new InvalidArgumentError(`It gives ${repeated} twice.`);
  const given = parseObjective(text);
  checkAlertObjective(given);
  // An agent's own, given as a flag, takes nothing from the general one.
  return given.agent ? { ...DEFAULT_OBJECTIVES[given.wait], ...given } : given;
}

/** Refuses an objective that no alert could keep. A report counts single turns, so it takes more. */
export function checkAlertObjective(given: GivenObjective): void {
  const { thresholdMs, target } = { ...DEFAULT_OBJECTIVES[given.wait], ...given };
  if (!BUCKETS_SECONDS.includes(thresholdMs / 1000)) {
    const buckets = BUCKETS_SECONDS.map((bound) => `${bound}s`).join(", ");
    throw new InvalidArgumentError(
      `${thresholdMs / 1000}s is not a histogram bucket. Use one of ${buckets}.`,
    );
  }
  if (target !== null && FASTEST_BURN * (1 - target) >= 1) {
    const lowest = percent(Math.ceil(1000 * (1 - 1 / FASTEST_BURN)) / 1000);
    throw new InvalidArgumentError(
      `At ${percent(target)}, missing every turn would not burn the budget ${FASTEST_BURN} times too fast, so the fastest alert could never fire. Use ${lowest} or more, with a longer wait if need be.`,
    );
  }
}
