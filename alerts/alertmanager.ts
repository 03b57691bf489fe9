import type { Receivers } from "../config/receivers.js";
import { alertmanagerReceivers } from "./receivers.js";
import type { AlertName } from "./runbooks/index.js";

interface Inhibition {
  readonly cause: AlertName;
  readonly effects: readonly AlertName[];
  readonly equal?: readonly string[];
}

const CONFIRMATION_WARNINGS: readonly AlertName[] = [
  "DeadairConfirmationNoFirstAudio",
  "DeadairConfirmationZeroPlayback",
  "DeadairConfirmationCutShort",
];

const INHIBITIONS: readonly Inhibition[] = [
  // Confirmations that are still unreviewed page once the outage is over, when they can be undone.
  {
    cause: "DeadairSpeechOutage",
    effects: [
      "DeadairAcceptedUndelivered",
      ...CONFIRMATION_WARNINGS,
      "DeadairSilentMessagesRising",
      "DeadairLatencyBurnFast",
      "DeadairLatencyBurnSlow",
    ],
    equal: ["agent"],
  },
  {
    cause: "DeadairAcceptedUndelivered",
    effects: CONFIRMATION_WARNINGS,
    equal: ["agent", "tts_provider"],
  },
  {
    cause: "DeadairLatencyBurnFast",
    effects: ["DeadairLatencyBurnSlow"],
    equal: ["agent", "wait", "vantage"],
  },
  { cause: "DeadairDown", effects: ["DeadairTrafficStopped", "DeadairNoConfirmationSource"] },
  {
    cause: "DeadairStoreUnreadable",
    effects: ["DeadairJudgingLate", "DeadairTrafficStopped", "DeadairNoConfirmationSource"],
  },
  { cause: "DeadairJudgingLate", effects: ["DeadairTrafficStopped", "DeadairTestCallOverdue"] },
];

export function alertmanagerConfig(receivers: Receivers): object {
  const ours = 'alertname=~"Deadair.*"';
  return {
    route: {
      receiver: "deadair-warning",
      routes: [
        {
          matchers: [ours, 'severity="critical"'],
          receiver: "deadair-page",
          // All that is wrong with one agent is one incident.
          group_by: ["agent"],
          group_wait: "5s",
          // A group outlives its last alert by this long, and a new page would wait as long.
          group_interval: "10s",
          repeat_interval: "4h",
        },
        {
          matchers: [ours],
          receiver: "deadair-warning",
          group_by: ["alertname", "agent"],
          // Long enough for the page that would inhibit it to arrive first.
          group_wait: "1m",
          group_interval: "5m",
          repeat_interval: "24h",
        },
      ],
    },
    inhibit_rules: INHIBITIONS.map(({ cause, effects, equal }) => ({
      source_matchers: [`alertname="${cause}"`],
      target_matchers: [`alertname=~"${effects.join("|")}"`],
      equal,
    })),
    receivers: alertmanagerReceivers(receivers),
  };
}
