import { expect, it } from "vitest";
import { type Condition, toPromql } from "../../alerts/condition.js";
import { parseAlertObjective } from "../../alerts/objective.js";
import { allAlerts } from "../../alerts/rules/index.js";
import { alertSettings } from "../../alerts/settings.js";
import type { MonitoringOptions } from "../../config/monitoring.js";
import { changed, NO_POLICIES, type Severity } from "../../config/policy.js";
import { parseThreshold } from "../../config/thresholds.js";
import { METRICS } from "../../metrics/catalogue.js";
import { describeNeeding } from "../support/needs.js";
import { prometheus } from "../support/programs/needs.js";
import { CONFIRMATION_CASES, callsOpen } from "./cases/confirmations.js";
import { MONITOR_CASES, turnsBy } from "./cases/monitor.js";
import { OBJECTIVE_CASES, objectiveTurns } from "./cases/objectives.js";
import { SPEECH_CASES } from "./cases/speech.js";
import { TEST_CALL_CASES } from "./cases/test-calls.js";
import {
  BANK,
  type Case,
  during,
  flat,
  jump,
  promtoolFailures,
  series,
  steady,
  type Values,
} from "./promtool.js";

const CASES: Record<string, Case[]> = {
  ...CONFIRMATION_CASES,
  ...SPEECH_CASES,
  ...OBJECTIVE_CASES,
  ...TEST_CALL_CASES,
  ...MONITOR_CASES,
};

const settings = alertSettings();
const alerts = allAlerts(settings);
const names = [...new Set(alerts.map(({ name }) => name))];

/** The condition with each clause left out in turn, at every depth. */
function withoutOneClause(condition: Condition): Condition[] {
  if (typeof condition === "string") return [];
  const { operator, clauses } = condition;
  return clauses.flatMap((clause, at) => [
    // The left of `unless` is what it filters, and not a clause of it.
    ...(operator === "unless" && at === 0
      ? []
      : [{ ...condition, clauses: clauses.toSpliced(at, 1) }]),
    ...withoutOneClause(clause).map((less) => ({ ...condition, clauses: clauses.with(at, less) })),
  ]);
}

const leaves = (condition: Condition): string[] =>
  typeof condition === "string" ? [condition] : condition.clauses.flatMap(leaves);

it("has a firing case and a silent one for every alert", () => {
  expect(Object.keys(CASES).sort()).toEqual(names.toSorted());
  for (const [name, cases] of Object.entries(CASES)) {
    expect(new Set(cases.map(({ fires }) => fires.length > 0)).size, name).toBe(2);
  }
});

it("keeps every `and` and `unless` where the clause test can drop it", () => {
  const hidden = alerts.flatMap(({ condition }) => leaves(condition));
  expect(hidden.filter((promql) => /\b(and|unless)\b/.test(promql))).toEqual([]);
});

describeNeeding([prometheus], "promtool test rules", () => {
  it.each(names)("%s fires on one side of each boundary and not on the other", async (name) => {
    const rules = alerts.filter((alert) => alert.name === name);
    expect(await promtoolFailures(rules, CASES[name], settings)).toBe("");
  });

  const combined = alerts.filter(({ condition }) => typeof condition !== "string");
  it.each(combined.map((alert) => [[alert.name, alert.variant].join(" ").trim(), alert] as const))(
    "%s fails a case without any one of its clauses",
    async (_title, alert) => {
      const cases = CASES[alert.name].filter(({ title }) =>
        title.startsWith(alert.labels?.wait ?? ""),
      );
      expect(await promtoolFailures([alert], cases, settings)).toBe("");
      for (const condition of withoutOneClause(alert.condition)) {
        const failures = await promtoolFailures([{ ...alert, condition }], cases, settings);
        // A wrong result, and not a rule that would not load.
        expect(failures, toPromql(condition)).toMatch(/exp:.*got:/s);
      }
    },
  );

  function failuresWith(options: MonitoringOptions, name: string, test: Omit<Case, "title">) {
    const chosen = alertSettings(options);
    const rules = allAlerts(chosen).filter((alert) => alert.name === name);
    return promtoolFailures(rules, [{ title: name, ...test }], chosen);
  }

  it("holds an agent to its own objective, and the others to the general one", async () => {
    const odd = 'odd "a|b", \\ $x';
    const objective = [
      `wait=answer,within=4s,target=99%,agent=${odd}`,
      "wait=answer,target=off,agent=staging",
      "wait=answer,vantage=caller,within=10s",
    ].map(parseAlertObjective);
    const missing = (labels: object) =>
      objectiveTurns({ wait: "answer", ...labels }, steady(9), steady(1));
    const firing = (agent: string, vantage: string, text: string) => ({
      agent,
      wait: "answer",
      vantage,
      objective: text,
    });
    const test = {
      series: [
        ...[odd, "staging", "bank"].flatMap((agent) =>
          ["4", "8"].flatMap((threshold) => missing({ agent, threshold })),
        ),
        ...missing({ vantage: "caller", threshold: "10" }),
      ],
      at: 60,
    };
    // Only what the user has set may page.
    const fires = {
      critical: [
        firing(odd, "server", "99% within 4s"),
        firing("bank", "caller", "95% within 10s"),
      ],
      warning: [firing("bank", "server", "95% within 8s")],
    };
    for (const [severity, expected] of Object.entries(fires)) {
      const one = { ...test, severity, fires: expected };
      expect(await failuresWith({ objective }, "DeadairLatencyBurnFast", one)).toBe("");
    }
  });

  it("gives each tool its severity, an agent's own over the general one", async () => {
    const odd = 'set.language|"$x" {{ . }}';
    const tools = (given: Record<string, Severity>) => ({
      tools: new Map(Object.entries(given).map(([name, severity]) => [name, { severity }])),
    });
    let policies = changed(NO_POLICIES, null, tools({ [odd]: "ticket", unknown: "ticket" }));
    policies = changed(policies, "cards", tools({ [odd]: "page", pay: "ticket" }));
    const names = [odd, odd.replace(".", "_"), "pay", "unknown"];
    const yeses = ["bank", "cards"].flatMap((agent) => names.map((tool) => ({ agent, tool })));
    const tickets = [yeses[0], yeses[6]];
    const test = { series: yeses.flatMap((labels) => callsOpen(flat(1), labels)), at: 5 };
    const fires = { warning: tickets, critical: yeses.filter((yes) => !tickets.includes(yes)) };
    for (const [severity, expected] of Object.entries(fires)) {
      const one = { ...test, severity, fires: expected };
      expect(await failuresWith({ policies }, "DeadairAcceptedUndelivered", one)).toBe("");
    }
    const rules = allAlerts(alertSettings({ policies }));
    expect(rules.filter(({ name }) => name === "DeadairAcceptedUndelivered")).toHaveLength(2);
  });

  it("holds an agent to its own thresholds, and the others to the general ones", async () => {
    let policies = changed(NO_POLICIES, "small", { thresholds: { "outage-calls": 2 } });
    policies = changed(policies, "large", { thresholds: { "outage-calls": 9 } });
    const failing = Object.entries({ small: 2, large: 8, bank: 3, shop: 2 }).flatMap(
      ([agent, calls]) =>
        [METRICS.speechFailedCalls, METRICS.calls].flatMap((counter) =>
          series(counter, { agent }, jump(25, calls)),
        ),
    );
    const test = { series: failing, at: 30, fires: [{ agent: "small" }, BANK] };
    expect(await failuresWith({ policies }, "DeadairSpeechOutage", test)).toBe("");
  });

  it.each([
    [
      "DeadairAcceptedUndelivered",
      { tool: "pay" },
      (labels: object) => callsOpen(flat(1), { ...labels, tool: "pay" }),
    ],
    [
      "DeadairSpeechOutage",
      {},
      (labels: object) =>
        [METRICS.speechFailedCalls, METRICS.calls].flatMap((counter) =>
          series(counter, { ...labels }, jump(55, 3)),
        ),
    ],
    [
      "DeadairLatencyBurnFast",
      { wait: "answer", vantage: "server", objective: "99% within 8s" },
      (labels: object) =>
        objectiveTurns({ wait: "answer", threshold: "8", ...labels }, steady(9), steady(1)),
    ],
  ])("%s pages for every environment, until some are listed", async (name, own, trouble) => {
    const odd = 'live.eu|"$x" {{ . }}';
    const paging = [BANK, { ...BANK, environment: odd }];
    const others = ["staging", odd.replace(".", "_")].map((environment) => ({
      ...BANK,
      environment,
    }));
    const objective = [parseAlertObjective("wait=answer,target=99%")];
    const failures = (pageEnvironment: string[], severity: string, firing: object[]) =>
      failuresWith({ objective, pageEnvironment }, name, {
        series: [...paging, ...others].flatMap(trouble),
        at: 60,
        severity,
        fires: firing.map((labels) => ({ ...labels, ...own })),
      });
    expect(await failures([], "critical", [...paging, ...others])).toBe("");
    expect(await failures([odd], "critical", paging)).toBe("");
    expect(await failures([odd], "warning", others)).toBe("");
  });

  it("counts a partition's growth once, though it left a node and came back", async () => {
    const onNode = (instance: string, values: Values) =>
      series(METRICS.gaps, { instance, partition: "1", kind: "missing_root" }, values);
    const failures = (lost: number, fires: Case["fires"]) => {
      const rootless = jump(25, lost);
      const input = [
        ...onNode("a", (minute) => (minute >= 20 && minute < 30 ? null : rootless(minute))),
        ...onNode("b", during(20, 30, rootless)),
        ...series(METRICS.calls, { partition: "1" }, jump(5, 10)),
      ];
      const threshold = [parseThreshold("share-events=5")];
      return failuresWith({ threshold }, "DeadairCallsLosingRoots", {
        series: input,
        at: 60,
        fires,
      });
    };
    expect(await failures(4, [])).toBe("");
    expect(await failures(5, [BANK])).toBe("");
  });

  it("asks no source of an agent that is declared to have no confirmations", async () => {
    const test = { series: [...turnsBy("faq", 99), ...turnsBy("bank", 99)], at: 20, fires: [BANK] };
    const options = { withoutConfirmations: ["faq", "ban."] };
    expect(await failuresWith(options, "DeadairNoConfirmationSource", test)).toBe("");
  });

  it("takes its thresholds from the settings", async () => {
    const threshold = ["outage-calls=2", "outage-share=20%"].map(parseThreshold);
    const twoOfTen = [
      ...series(METRICS.speechFailedCalls, {}, jump(25, 2)),
      ...series(METRICS.calls, {}, jump(25, 10)),
    ];
    const test = { series: twoOfTen, at: 30, fires: [BANK] };
    expect(await failuresWith({ threshold }, "DeadairSpeechOutage", test)).toBe("");
  });
});
