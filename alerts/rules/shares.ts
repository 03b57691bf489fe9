import type { Metric } from "../../metrics/metric.js";
import { growth, type Matchers, type Selection } from "../../metrics/promql.js";
import { all, type Condition } from "../condition.js";

/** The share of some agents' growth of a counter that matches the rest of `selection.where`. */
export function shareOf<Name extends string>(
  counter: Metric<Name>,
  selection: Selection<NoInfer<Name>>,
): string {
  const { agent } = selection.where as Matchers<"agent">;
  const whole = { ...selection, where: { agent } as Matchers<Name> };
  return `${growth(counter, selection)}\n/ ${growth(counter, whole)}`;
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
