import type { Thresholds } from "../../config/thresholds.js";
import { METRICS } from "../../metrics/catalogue.js";
import { aggregate, growth, select } from "../../metrics/promql.js";
import { AGENT, type Alert, agentPage, COUNT, label, SHARE } from "../alert.js";
import { all, any, percent, unless } from "../condition.js";
import { type AlertSettings, durationText } from "../settings.js";
import { highShare } from "./shares.js";

const by = ["agent"] as const;

function trafficStopped(thresholds: Thresholds): Alert {
  // A synthetic monitor keeps calling when real callers cannot.
  const real = { where: { synthetic: "false" }, by, window: "30m" };
  const calls = (offset: string): string => growth(METRICS.calls, { ...real, offset });
  return {
    name: "DeadairTrafficStopped",
    severity: "warning",
    group: "trends",
    // Last week knows about nights and weekends. Yesterday stands in until there is a last week.
    condition: unless(
      `(${calls("1w")}\n  or ${calls("1d")}) >= ${thresholds["usual-calls"]}`,
      `${growth(METRICS.turns, real)} > 0`,
    ),
    when: `An agent had no turns for 30 minutes, and at least ${thresholds["usual-calls"]} calls in the same half hour last week (or yesterday, in its first week).`,
    summary: `${AGENT}: no calls are arriving`,
    description: `No turns arrived in 30 minutes. This half hour usually has about ${COUNT} calls.`,
    callsPath: "/setup",
    dashboard: "pipeline",
  };
}

function noSource({ thresholds, agentsWithoutConfirmations }: AlertSettings): Alert {
  const silenceSeconds = thresholds["source-silence"];
  const window = durationText(silenceSeconds);
  const where = { agent: { not: agentsWithoutConfirmations } };
  const lastSeen = aggregate("max", by, select(METRICS.sourceLastSeen));
  return {
    name: "DeadairNoConfirmationSource",
    severity: "warning",
    group: "trends",
    condition: unless(
      `${growth(METRICS.turns, { where, by, window })} >= ${thresholds["sourceless-turns"]}`,
      `time() - ${lastSeen} <= ${silenceSeconds}`,
    ),
    for: "15m",
    when: `In ${window}, an agent had at least ${thresholds["sourceless-turns"]} turns and no confirmation source was seen, unless it is declared to have no confirmations.`,
    summary: `${AGENT}: deadair cannot see its confirmations`,
    description: `${COUNT} turns arrived in ${window}, and nothing from the hook, events, logs or wording. A silent confirmation would not page.`,
    callsPath: "/setup",
    dashboard: "pipeline",
  };
}

function unboundAlerts(thresholds: Thresholds): Alert[] {
  // What fits no call has no agent. `for` gives late spans the time to bind it.
  const common = {
    severity: "warning",
    group: "trends",
    for: "5m",
    callsPath: "/setup",
    dashboard: "pipeline",
  } as const;
  const lastHour = { by: ["source"], window: "1h" } as const;
  const reports = (result: string): string =>
    growth(METRICS.sourceReports, { ...lastHour, where: { result } });
  const enough = thresholds["unbound-reports"];
  // `increase()` estimates, so a count less its retraction is not always a whole number.
  const atLeast = (count: number): string => `> ${count - 0.5}`;
  return [
    {
      ...common,
      name: "DeadairSourceUnbound",
      condition: unless(
        `${reports("unbound")} ${atLeast(enough)}`,
        `${reports("bound")} ${atLeast(1)}`,
      ),
      when: `In an hour, a source sent at least ${enough} questions or replies, and none was bound to a call.`,
      summary: `nothing from the source ${label("source")} fits a call`,
      description: `${COUNT} questions and replies in an hour were left unbound, and none was bound. A silent confirmation would not page.`,
    },
    {
      ...common,
      name: "DeadairAcceptedUnbound",
      condition: `${growth(METRICS.unboundYeses, lastHour)} ${atLeast(1)}`,
      when: "In an hour, a yes fitted no call or question. One is enough.",
      summary: "a caller said yes, and deadair cannot find the question",
      description: `Yeses from the source ${label("source")} that were left unbound in an hour: ${COUNT}. Their questions may have been silent.`,
    },
  ];
}

/** Alerts for an agent that deadair is running for, and cannot properly see. */
export function coverageAlerts(settings: AlertSettings): Alert[] {
  const { thresholds } = settings;
  const events = thresholds["share-events"];
  const rootless = growth(METRICS.gaps, { where: { kind: "missing_root" }, by, window: "1h" });
  const calls = growth(METRICS.calls, { by, window: "1h" });
  const limits = { share: thresholds["unverified-share"], events };
  const window = "30m";
  return [
    trafficStopped(thresholds),
    noSource(settings),
    ...unboundAlerts(thresholds),
    {
      name: "DeadairCallsLosingRoots",
      severity: "warning",
      group: "trends",
      // A root is given up on long after its call began, when there may be no new calls to divide by.
      condition: all(
        `${rootless} >= ${events}`,
        `${rootless} > ${thresholds["rootless-share"]} * ${calls}`,
      ),
      when: `In an hour, over ${percent(thresholds["rootless-share"])} of an agent's calls, and at least ${events}, ended with no root span.`,
      summary: `${AGENT}: calls are losing their root spans`,
      description: `${COUNT} calls in an hour ended with no root span. The agent may be crashing in mid-call.`,
      callsPath: "/setup",
      dashboard: "pipeline",
    },
    {
      name: "DeadairEvidenceUnverified",
      severity: "warning",
      group: "trends",
      // A turn whose speech spans were all lost has no messages to count.
      condition: any(
        highShare(METRICS.messages, { where: { delivery: "unverified" }, by, window }, limits),
        highShare(METRICS.turns, { where: { outcome: "unverified" }, by, window }, limits),
      ),
      when: `In 30 minutes, over ${percent(limits.share)} of an agent's messages or turns, and at least ${events}, were unverified.`,
      summary: `${AGENT}: speech is being left unverified`,
      description: `${SHARE} of messages or turns in 30 minutes lacked the evidence for a verdict.`,
      callsPath: agentPage("/findings", "delivery=unverified"),
      dashboard: "pipeline",
    },
  ];
}
