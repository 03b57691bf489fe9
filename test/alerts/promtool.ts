import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Alert } from "../../alerts/alert.js";
import { prometheusRules } from "../../alerts/prometheus.js";
import type { AlertSettings } from "../../alerts/settings.js";
import type { Metric } from "../../metrics/metric.js";
import { scratchDir } from "../support/cli.js";
import { programPath } from "../support/programs/index.js";

type Labels = Record<string, string>;

/** A series' value at each minute; null while it is not exposed. */
export type Values = (minute: number) => number | null;

export interface Series {
  name: string;
  labels: Labels;
  values: Values;
}

export interface Case {
  title: string;
  series: Series[];
  /** The minute at which the alert is looked at. */
  at: number;
  /** Minutes between samples. */
  step?: number;
  /** By default, that of the first rule. Alerts of another are not looked at. */
  severity?: string;
  /** The labels of each alert that should be firing, besides those that the rule sets. */
  fires: Labels[];
  /** Every annotation of the one alert that fires. */
  annotations?: Labels;
}

export const BANK = { agent: "bank" };

export const flat =
  (value: number): Values =>
  () =>
    value;
export const jump =
  (at: number, amount: number, from = 0): Values =>
  (minute) =>
    minute < at ? from : from + amount;
export const steady =
  (perMinute: number, start = 0, end = Infinity): Values =>
  (minute) =>
    perMinute * Math.max(0, Math.min(minute, end) - start);
export const during =
  (start: number, end: number, values: Values): Values =>
  (minute) =>
    minute >= start && minute < end ? values(minute) : null;
export const sum =
  (...parts: Values[]): Values =>
  (minute) =>
    parts.reduce((total, part) => total + (part(minute) ?? 0), 0);

/** One series of node `a`, with its retracted twin if it has one. */
export function series(
  metric: Metric,
  labels: Labels,
  values: Values,
  retracted = flat(0),
): Series[] {
  const ofCalls = "synthetic" in metric.labels ? { ...BANK, synthetic: "false" } : {};
  const all = { job: "deadair", instance: "a", ...ofCalls, ...labels };
  const twin: Values = (minute) => (values(minute) === null ? null : retracted(minute));
  return [
    { name: metric.name, labels: all, values },
    ...(metric.retracted ? [{ name: metric.retracted.name, labels: all, values: twin }] : []),
  ];
}

const labelText = (labels: Labels) =>
  `{${Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`)}}`;

function inputSeries({ name, labels, values }: Series, { at, step = 1 }: Case) {
  const samples = Array.from({ length: at / step + 1 }, (_, index) => values(index * step));
  // Prometheus marks a series stale at the first scrape that lacks it.
  const gap = (index: number) => (typeof samples[index - 1] === "number" ? "stale" : "_");
  return {
    series: name + labelText(labels),
    values: samples.map((value, index) => value ?? gap(index)).join(" "),
  };
}

function testGroup(test: Case, rules: Alert[]) {
  const { name } = rules[0];
  const { severity = rules[0].severity } = test;
  const eval_time = `${test.at}m`;
  const firing = `ALERTS{alertname="${name}", alertstate="firing", severity="${severity}"}`;
  return {
    name: test.title,
    interval: `${test.step ?? 1}m`,
    input_series: test.series.map((one) => inputSeries(one, test)),
    promql_expr_test: [
      {
        expr: `sum without (alertname, alertstate, severity) (${firing})`,
        eval_time,
        exp_samples: test.fires.map((labels) => ({ labels: labelText(labels), value: 1 })),
      },
    ],
    alert_rule_test: test.annotations && [
      {
        alertname: name,
        eval_time,
        exp_alerts: [
          { exp_labels: { severity, ...test.fires[0] }, exp_annotations: test.annotations },
        ],
      },
    ],
  };
}

const gcd = (left: number, right: number): number => (right ? gcd(right, left % right) : left);

/** Runs `promtool test rules` on rules that share a name. Resolves with what failed, or with "". */
export function promtoolFailures(rules: Alert[], cases: Case[], settings: AlertSettings) {
  const dir = scratchDir();
  // A rule with no `for` has no memory, so it need only be evaluated when it is looked at.
  const every = rules[0].for ? 1 : cases.map(({ at }) => at).reduce(gcd);
  const tests = {
    rule_files: ["rules.json"],
    evaluation_interval: `${every}m`,
    tests: cases.map((test) => testGroup(test, rules)),
  };
  writeFileSync(join(dir, "rules.json"), JSON.stringify(prometheusRules(rules, settings)));
  writeFileSync(join(dir, "tests.json"), JSON.stringify(tests));
  return new Promise<string>((resolve) => {
    execFile(
      programPath("promtool"),
      ["test", "rules", "tests.json"],
      { cwd: dir },
      (error, stdout) => resolve(error ? `${stdout}${error.message}` : ""),
    );
  });
}
