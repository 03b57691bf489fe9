import type { CoverageCount } from "../processor/coverage.js";
import { scenariosIn, TEST_RESULTS } from "../processor/model/test-call.js";
import { METRICS } from "./catalogue.js";
import { MAX_SCENARIOS, OVERFLOW } from "./labels.js";
import type { Family } from "./metric.js";
import { SampleSet } from "./sample-set.js";

/** Nothing may ever replace the result of a take that has no schedule, so it lapses. */
export const UNSCHEDULED_RESULT_MS = 24 * 3600e3;

/**
 * The gauges of test calls. Labels go by the store's order, and not by arrival as other names' do:
 * every node must agree on them, and an overdue scenario must not lose its place for being idle.
 * Those past the limit share one, which shows each of their results and the first that is due.
 */
export function testCallFamilies(coverage: readonly CoverageCount[], nowMs: number): Family[] {
  const { testCallResult, testCallDue, testCallInterval } = METRICS;
  const samples = new SampleSet();
  const scenarios = scenariosIn(coverage).filter(
    ({ schedule, toldAtMs }) => schedule || nowMs - toldAtMs < UNSCHEDULED_RESULT_MS,
  );
  for (const [place, { agent, scenario, result: latest, schedule }] of scenarios.entries()) {
    const labels =
      place < MAX_SCENARIOS ? { agent, scenario } : { agent: OVERFLOW, scenario: OVERFLOW };
    for (const result of TEST_RESULTS) {
      samples.at(testCallResult, { ...labels, result }).value ||= Number(result === latest);
    }
    if (!schedule) continue;
    const due = samples.at(testCallDue, labels);
    if (due.value > 0 && due.value <= schedule.dueAtMs / 1000) continue;
    due.value = schedule.dueAtMs / 1000;
    samples.at(testCallInterval, labels).value = schedule.everyMs / 1000;
  }
  return [testCallResult, testCallDue, testCallInterval].map((metric) => ({
    metric,
    samples: samples.of(metric),
  }));
}
