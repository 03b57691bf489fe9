import { SEVERITIES } from "../../config/policy.js";
import { METRICS, TEST_PAGE_MS } from "../../metrics/catalogue.js";
import { aggregate, select } from "../../metrics/promql.js";
import { type Alert, SEVERITY_LABELS } from "../alert.js";

/** It shares its group, its route and its receiver with the alert for a yes. */
export function testPageAlerts(): Alert[] {
  return SEVERITIES.map((severity) => ({
    name: "DeadairTestPage",
    variant: severity,
    severity: SEVERITY_LABELS[severity],
    group: "pages",
    condition: `${aggregate("max", [], select(METRICS.testPage, { severity }))} > 0`,
    labels: { test: "true" },
    when: `Someone ran \`deadair test-page\` in the last ${TEST_PAGE_MS / 1000} s.`,
    summary: `TEST: this is a test ${severity} from deadair, and nothing is wrong`,
    description: `Someone ran deadair test-page. No caller is affected. It resolves by itself after ${TEST_PAGE_MS / 1000} s.`,
    callsPath: "/setup",
    dashboard: "on-call",
  }));
}
