import type { Metric } from "../../metrics/metric.js";
import { growth, type Matchers, type Selection } from "../../metrics/promql.js";
import { all, type Condition } from "../condition.js";
import type { Deployments } from "../per-agent.js";

/** The share of some deployments' growth of a counter that matches the rest of `selection.where`. */
export function shareOf<Name extends string>(
  counter: Metric<Name>,
  selection: Selection<NoInfer<Name>>,
): string {
  const { agent, environment } = selection.where as Deployments;
  const whole = { ...selection, where: { agent, environment } as Matchers<Name> };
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
