import { METRICS } from "../../metrics/catalogue.js";
import { aggregate, select } from "../../metrics/promql.js";
import type { Alert } from "../alert.js";
import { AGENT_NAME, COUNT, label } from "../templates.js";

/** A take is told when it ends, so allow for a long one and for a scheduler that starts late. */
const SLACK_SECONDS = 300;

const by = ["agent", "scenario"];
const SCENARIO = label("scenario");

/** Every node reads these gauges from the one store, so `max` makes one alert of them. */
export function testCallAlerts(): Alert[] {
  const common = {
    severity: "warning",
    // A canary's agent need not be the service name in its calls' spans.
    callsPath: "/affected-calls?by=synthetic",
    windowMinutes: 60,
    dashboard: "on-call",
  } as const;
  const notPassed = select(METRICS.testCallResult, { result: { not: ["passed"] } });
  const lateSeconds = `time() - ${aggregate("max", by, select(METRICS.testCallDue))}`;
  const interval = aggregate("max", by, select(METRICS.testCallInterval));
  return [
    {
      ...common,
      name: "DeadairTestCallFailed",
      group: "urgent",
      condition: `${aggregate("max", [...by, "result"], notPassed)} > 0`,
      when: "The latest take of a test call failed, or could not run.",
      summary: `${AGENT_NAME}: the test call ${SCENARIO} did not pass`,
      description: `Its latest result is ${label("result")}. The output of deadair call says why.`,
    },
    {
      ...common,
      name: "DeadairTestCallOverdue",
      group: "trends",
      condition: `(${lateSeconds}) / 60\n> (${interval} / 2 + ${SLACK_SECONDS}) / 60`,
      when: `A scheduled test call is late by over half its interval and ${SLACK_SECONDS / 60} minutes more.`,
      summary: `${AGENT_NAME}: the test call ${SCENARIO} is overdue`,
      description: `Its result was due ${COUNT} minutes ago. Until one comes, a fault on its path would not alert.`,
    },
  ];
}
