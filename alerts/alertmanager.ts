import { SEVERITIES, type Severity } from "../config/policy.js";
import type { Receivers } from "../config/receivers.js";
import { SEVERITY_LABELS } from "./alert.js";
import { DEPLOYMENT } from "./per-agent.js";
import { alertmanagerReceivers, RECEIVER_NAMES } from "./receivers.js";
import type { AlertName } from "./runbooks/index.js";

interface Inhibition {
  readonly cause: AlertName;
  readonly effects: readonly AlertName[];
  readonly equal?: readonly string[];
  /** The cause holds the effects back only when it pages. */
  readonly mustPage?: boolean;
}

const CONFIRMATION_WARNINGS: readonly AlertName[] = [
  "DeadairConfirmationNoFirstAudio",
  "DeadairConfirmationZeroPlayback",
  "DeadairConfirmationCutShort",
];

const INHIBITIONS: readonly Inhibition[] = [
  // Nothing inhibits a yes: it may have run a tool, which mending the outage will not undo.
  {
    cause: "DeadairSpeechOutage",
    effects: [
      ...CONFIRMATION_WARNINGS,
      "DeadairSilentMessagesRising",
      "DeadairLatencyBurnFast",
      "DeadairLatencyBurnSlow",
    ],
    equal: DEPLOYMENT,
  },
  {
    cause: "DeadairAcceptedUndelivered",
    effects: CONFIRMATION_WARNINGS,
    equal: DEPLOYMENT,
    mustPage: true,
  },
  {
    cause: "DeadairLatencyBurnFast",
    effects: ["DeadairLatencyBurnSlow"],
    equal: [...DEPLOYMENT, "wait", "vantage"],
  },
  { cause: "DeadairDown", effects: ["DeadairTrafficStopped", "DeadairNoConfirmationSource"] },
  {
    cause: "DeadairStoreUnreadable",
    effects: ["DeadairJudgingLate", "DeadairTrafficStopped", "DeadairNoConfirmationSource"],
  },
  { cause: "DeadairJudgingLate", effects: ["DeadairTrafficStopped", "DeadairTestCallOverdue"] },
];

/** Each tool is an incident of its own. Its alert is alone in its group, so it waits for no other. */
function routeOfYeses(severity: Severity): object {
  const names: AlertName[] = ["DeadairAcceptedUndelivered", "DeadairTestPage"];
  return {
    matchers: [`alertname=~"${names.join("|")}"`, `severity="${SEVERITY_LABELS[severity]}"`],
    receiver: RECEIVER_NAMES[severity],
    group_by: ["alertname", ...DEPLOYMENT, "tool"],
    group_wait: "0s",
    group_interval: "10s",
    repeat_interval: severity === "page" ? "4h" : "24h",
  };
}

export function alertmanagerConfig(receivers: Receivers): object {
  const ours = 'alertname=~"Deadair.*"';
  return {
    route: {
      receiver: "deadair-warning",
      routes: [
        ...SEVERITIES.map(routeOfYeses),
        {
          matchers: [ours, 'severity="critical"'],
          receiver: "deadair-page",
          // All else that is wrong with one agent in one environment is one incident.
          group_by: DEPLOYMENT,
          group_wait: "5s",
          // A group outlives its last alert by this long, and a new page would wait as long.
          group_interval: "10s",
          repeat_interval: "4h",
        },
        {
          matchers: [ours],
          receiver: "deadair-warning",
          group_by: ["alertname", ...DEPLOYMENT],
          // Long enough for the page that would inhibit it to arrive first.
          group_wait: "1m",
          group_interval: "5m",
          repeat_interval: "24h",
        },
      ],
    },
    inhibit_rules: INHIBITIONS.map(({ cause, effects, equal, mustPage }) => ({
      source_matchers: [`alertname="${cause}"`, ...(mustPage ? ['severity="critical"'] : [])],
      target_matchers: [`alertname=~"${effects.join("|")}"`],
      equal,
    })),
    receivers: alertmanagerReceivers(receivers),
  };
}
