import type { Metric } from "../../metrics/metric.js";
import { growth, type Selection } from "../../metrics/promql.js";
import { all, type Condition } from "../condition.js";

/** The share of a counter's growth that matches `selection.where`. */
export function shareOf<Name extends string>(
  counter: Metric<Name>,
  selection: Selection<NoInfer<Name>>,
): string {
  return `${growth(counter, selection)}\n/ ${growth(counter, { ...selection, where: {} })}`;
}

/** A share alone would alert on one bad event in a quiet hour, so it also needs a count. */
export function highShare<Name extends string>(
  counter: Metric<Name>,
  selection: Selection<NoInfer<Name>>,
  limits: { share: number; events: number },
): Condition {
  return all(
    `${shareOf(counter, selection)} > ${limits.share}`,
    `${growth(counter, selection)} >= ${limits.events}`,
  );
}
