import type { Objective } from "../../config/objectives.js";
import { METRICS } from "../../metrics/catalogue.js";
import { LABELS, WAITS, type Wait } from "../../metrics/labels.js";
import { growth } from "../../metrics/promql.js";
import { all, any, type Condition, percent, tidy } from "../condition.js";
import { DEPLOYMENT, type Scope, type ScopedAlert } from "../per-agent.js";
import { AGENT, affectedCalls, SHARE } from "../templates.js";

interface Burn {
  readonly long: string;
  readonly short: string;
  /** How many times faster than a 30-day budget allows. */
  readonly factor: number;
}

export const FASTEST_BURN = 14.4;

/** The multi-window, multi-burn-rate policy of Google's SRE Workbook. */
const PACES = [
  {
    name: "DeadairLatencyBurnFast",
    pages: true,
    group: "trends",
    pace: "fast",
    windowMinutes: 6 * 60,
    burns: [
      { long: "1h", short: "5m", factor: FASTEST_BURN },
      { long: "6h", short: "30m", factor: 6 },
    ],
  },
  {
    name: "DeadairLatencyBurnSlow",
    pages: false,
    group: "budgets",
    pace: "steadily",
    windowMinutes: 3 * 24 * 60,
    burns: [
      { long: "1d", short: "2h", factor: 3 },
      { long: "3d", short: "6h", factor: 1 },
    ],
  },
] as const;

const WAIT_WORDS = { first_audio: "first audio", answer: "the answer" };

function burning(
  objective: Objective,
  target: number,
  burn: Burn,
  { deployments, thresholds }: Scope,
): Condition {
  const { wait, vantage, thresholdMs } = objective;
  const turns = (window: string, result?: "missed"): string =>
    growth(METRICS.objectiveTurns, {
      where: {
        ...deployments,
        synthetic: "false",
        vantage,
        wait,
        threshold: String(thresholdMs / 1000),
        result,
      },
      by: DEPLOYMENT,
      window,
    });
  const overBudget = (window: string): string =>
    `${turns(window, "missed")}\n/ ${turns(window)}\n> ${burn.factor} * ${tidy(1 - target)}`;
  return all(
    overBudget(burn.long),
    overBudget(burn.short),
    `${turns(burn.long, "missed")}\n>= ${thresholds["burn-misses"]}`,
  );
}

function burnAlert(wait: Wait, vantage: string, policy: (typeof PACES)[number]): ScopedAlert {
  const { name, pages, group, pace, windowMinutes, burns } = policy;
  const rates = burns.map(({ long, short, factor }) => `${factor}× over ${long} and ${short}`);
  const note =
    vantage === "server" ? " Rasa's server figures leave out end-of-speech detection." : "";
  return (scope) => {
    const objective = scope.objectives.find((one) => one.wait === wait && one.vantage === vantage);
    if (!objective || objective.target === null) return null;
    const { target, thresholdMs, isSet } = objective;
    const withinSeconds = thresholdMs / 1000;
    return {
      name,
      variant: `${wait}, ${vantage}`,
      // Our default is a guess, and a guess should wake nobody.
      severity: pages && isSet ? "critical" : "warning",
      group,
      condition: any(...burns.map((burn) => burning(objective, target, burn, scope))),
      labels: { wait, vantage, objective: `${percent(target)} within ${withinSeconds}s` },
      when: `An objective's budget burns at more than ${rates.join(", or ")}, with at least ${scope.thresholds["burn-misses"]} missed turns.${pages ? " It is critical for an objective that you set." : ""}`,
      summary: `${AGENT}: callers are waiting too long for ${WAIT_WORDS[wait]}`,
      description: `${SHARE} of turns waited over ${withinSeconds} s for ${WAIT_WORDS[wait]} or never got it. The objective allows ${percent(1 - target)}, and its budget is burning ${pace}.${note}`,
      callsPath: affectedCalls(`by=slow_${wait}&within=${withinSeconds}s&vantage=${vantage}`),
      windowMinutes,
      dashboard: "latency",
    };
  };
}

export const OBJECTIVE_ALERTS: readonly ScopedAlert[] = LABELS.vantage.values.flatMap((vantage) =>
  WAITS.flatMap((wait) => PACES.map((pace) => burnAlert(wait, vantage, pace))),
);
