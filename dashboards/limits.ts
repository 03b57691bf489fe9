import { agentGroups } from "../config/agent-groups.js";
import type { Policies } from "../config/policy.js";
import type { ThresholdName } from "../config/thresholds.js";
import { METRICS } from "../metrics/catalogue.js";
import { LABELS, WAITS } from "../metrics/labels.js";
import { type Matcher, type Matchers, total } from "../metrics/promql.js";
import { PICKED, type Query, share } from "./panel.js";

// Queries that hold each agent to the same limits as its alerts do.

const picked = (agents: Matcher): Matchers<"agent" | "environment"> => ({
  agent: { allOf: [PICKED.agent, agents] },
  environment: PICKED.environment,
});

/** A level line for each agent that has had calls. */
function level(agents: Matcher, value: number): string {
  const calls = total(METRICS.calls, picked(agents), ["agent"]);
  return `0 * (${calls} > 0) + ${Number(value.toPrecision(10))}`;
}

export function thresholdLine(name: ThresholdName): (policies: Policies) => Query[] {
  return (policies) => [
    {
      expr: agentGroups(policies, ({ thresholds }) => thresholds[name])
        .map(({ agents, value }) => level(agents, value))
        .join(" or "),
      legend: "{{agent}}: alerts above",
      overlay: true,
    },
  ];
}

/** Each agent's share of missed turns, as a multiple of what its objective allows. */
export function burnRates(policies: Policies): Query[] {
  const scopes = WAITS.flatMap((wait) =>
    LABELS.vantage.values.map((vantage) => ({ wait, vantage })),
  );
  return scopes.flatMap(({ wait, vantage }) => {
    const groups = agentGroups(policies, ({ objectives }) => {
      const objective = objectives.find((one) => one.wait === wait && one.vantage === vantage);
      return objective?.target
        ? { thresholdMs: objective.thresholdMs, target: objective.target }
        : null;
    });
    const rates = groups.flatMap(({ agents, value }) => {
      if (!value) return [];
      const threshold = String(value.thresholdMs / 1000);
      const turns = { ...picked(agents), synthetic: "false", wait, vantage, threshold };
      const missed = share(METRICS.objectiveTurns, turns, { result: "missed" }, { by: ["agent"] });
      return `${missed} / (1 - ${value.target})`;
    });
    const legend = `{{agent}}: ${wait.replace("_", " ")}, ${vantage}`;
    return rates.length > 0 ? { expr: rates.join(" or "), legend } : [];
  });
}
