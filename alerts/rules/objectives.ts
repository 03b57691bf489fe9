import type { Objective } from "../../config/objectives.js";
import { METRICS } from "../../metrics/catalogue.js";
import { growth } from "../../metrics/promql.js";
import { AGENT, type Alert, agentPage, SHARE } from "../alert.js";
import { all, any, type Condition, percent, tidy } from "../condition.js";
import type { AlertSettings } from "../settings.js";

interface Burn {
  readonly long: string;
  readonly short: string;
  /** How many times faster than a 30-day budget allows. */
  readonly factor: number;
}

export const FASTEST_BURN = 14.4;

/** The multi-window, multi-burn-rate policy of Google's SRE Workbook. */
const POLICIES = [
  {
    name: "DeadairLatencyBurnFast",
    severity: "critical",
    group: "trends",
    pace: "fast",
    burns: [
      { long: "1h", short: "5m", factor: FASTEST_BURN },
      { long: "6h", short: "30m", factor: 6 },
    ],
  },
  {
    name: "DeadairLatencyBurnSlow",
    severity: "warning",
    group: "budgets",
    pace: "steadily",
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
  settings: AlertSettings,
): Condition {
  const { wait, vantage, agent, thresholdMs } = objective;
  const withTheirOwn = settings.objectives
    .filter((other) => other.wait === wait && other.vantage === vantage)
    .flatMap((other) => other.agent ?? []);
  const turns = (window: string, result?: "missed"): string =>
    growth(METRICS.objectiveTurns, {
      where: {
        agent: agent ?? { not: withTheirOwn },
        synthetic: "false",
        vantage,
        wait,
        threshold: String(thresholdMs / 1000),
        result,
      },
      by: ["agent"],
      window,
    });
  const overBudget = (window: string): string =>
    `${turns(window, "missed")}\n/ ${turns(window)}\n> ${burn.factor} * ${tidy(1 - target)}`;
  return all(
    overBudget(burn.long),
    overBudget(burn.short),
    `${turns(burn.long, "missed")}\n>= ${settings.thresholds["burn-misses"]}`,
  );
}

function alertsOf(objective: Objective, settings: AlertSettings): Alert[] {
  const { wait, vantage, agent, thresholdMs, target } = objective;
  if (target === null) return [];
  const withinSeconds = thresholdMs / 1000;
  const note = vantage === "server" ? " Server figures leave out end-of-speech detection." : "";
  return POLICIES.map(({ name, severity, group, pace, burns }) => {
    const rates = burns.map(({ long, short, factor }) => `${factor}× over ${long} and ${short}`);
    return {
      name,
      variant: [wait, vantage, ...(agent === null ? [] : [agent])].join(", "),
      severity,
      group,
      condition: any(...burns.map((burn) => burning(objective, target, burn, settings))),
      labels: { wait, vantage, objective: `${percent(target)} within ${withinSeconds}s` },
      when: `An objective's budget burns at more than ${rates.join(", or ")}, with at least ${settings.thresholds["burn-misses"]} missed turns.`,
      summary: `${AGENT}: callers are waiting too long for ${WAIT_WORDS[wait]}`,
      description: `${SHARE} of turns waited over ${withinSeconds} s for ${WAIT_WORDS[wait]} or never got it. The objective allows ${percent(1 - target)}, and its budget is burning ${pace}.${note}`,
      callsPath: agentPage("/latency", `vantage=${vantage}`),
      dashboard: "latency",
    };
  });
}

export function objectiveAlerts(settings: AlertSettings): Alert[] {
  return settings.objectives.flatMap((objective) => alertsOf(objective, settings));
}
