import type { CoverageCount } from "../processor/coverage.js";
import { standingIn, TEST_RESULTS } from "../processor/model/test-call.js";
import { METRICS } from "./catalogue.js";
import { MAX_SCENARIOS, OVERFLOW } from "./labels.js";
import type { Family } from "./metric.js";
import { SampleSet } from "./sample-set.js";

/**
 * The gauges of scheduled test calls. Labels go by the store's order, and not by arrival as other
 * names' do: every node must agree on them, and an overdue scenario must not lose its place for
 * being idle. Those past the limit share one, which shows each of their results and the first due.
 */
export function testCallFamilies(coverage: readonly CoverageCount[]): Family[] {
  const { testCallResult, testCallDue, testCallInterval } = METRICS;
  const samples = new SampleSet();
  let scenarios = 0;
  for (const count of coverage) {
    const standing = standingIn(count);
    if (!standing) continue;
    const labels =
      ++scenarios <= MAX_SCENARIOS
        ? { agent: count.agent, scenario: count.name }
        : { agent: OVERFLOW, scenario: OVERFLOW };
    for (const result of TEST_RESULTS) {
      samples.at(testCallResult, { ...labels, result }).value ||= Number(
        result === standing.result,
      );
    }
    const due = samples.at(testCallDue, labels);
    const dueSeconds = (count.lastSeenAtMs + standing.everyMs) / 1000;
    if (due.value > 0 && due.value <= dueSeconds) continue;
    due.value = dueSeconds;
    samples.at(testCallInterval, labels).value = standing.everyMs / 1000;
  }
  return [testCallResult, testCallDue, testCallInterval].map((metric) => ({
    metric,
    samples: samples.of(metric),
  }));
}
