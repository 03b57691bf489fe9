import type { Thresholds } from "../../config/thresholds.js";
import { METRICS } from "../../metrics/catalogue.js";
import { aggregate, growth, select } from "../../metrics/promql.js";
import type { Alert } from "../alert.js";
import { all, any, percent, unless } from "../condition.js";
import { DEPLOYMENT, type Scope, type ScopedAlert } from "../per-agent.js";
import { durationText } from "../settings.js";
import { AGENT, affectedCalls, COUNT, label, SHARE } from "../templates.js";
import { highShare } from "./shares.js";

const by = DEPLOYMENT;

function trafficStopped({ deployments, thresholds }: Scope): Alert {
  // A synthetic monitor keeps calling when real callers cannot.
  const real = { where: { ...deployments, synthetic: "false" }, by, window: "30m" };
  const calls = (offset: string): string => growth(METRICS.calls, { ...real, offset });
  return {
    name: "DeadairTrafficStopped",
    severity: "warning",
    group: "trends",
    // Last week knows about nights and weekends. Yesterday stands in until there is a last week.
    condition: unless(
      `(${calls("1w")}\n  or ${calls("1d")}) >= ${thresholds["usual-calls"]}`,
      `${growth(METRICS.turns, real)} > 0`,
      // This matches only calls that named no environment. They may since have been given one.
      `${growth(METRICS.turns, { ...real, by: ["agent"] })} > 0`,
    ),
    when: `An agent had no turns for 30 minutes, and at least ${thresholds["usual-calls"]} calls in the same half hour last week (or yesterday, in its first week).`,
    summary: `${AGENT}: no calls are arriving`,
    description: `No turns arrived in 30 minutes. This half hour usually has about ${COUNT} calls.`,
    callsPath: "/setup",
    dashboard: "pipeline",
  };
}

function noSource({ deployments, thresholds, withoutConfirmations }: Scope): Alert | null {
  if (withoutConfirmations) return null;
  const silenceSeconds = thresholds["source-silence"];
  const window = durationText(silenceSeconds);
  const lastSeen = aggregate("max", ["agent"], select(METRICS.sourceLastSeen));
  return {
    name: "DeadairNoConfirmationSource",
    severity: "warning",
    group: "trends",
    condition: {
      ...unless(
        `${growth(METRICS.turns, { where: deployments, by, window })} >= ${thresholds["sourceless-turns"]}`,
        `time() - ${lastSeen} <= ${silenceSeconds}`,
      ),
      on: ["agent"],
    },
    for: "15m",
    when: `In ${window}, an agent had at least ${thresholds["sourceless-turns"]} turns and no confirmation source was seen, unless it is declared to have no confirmations.`,
    summary: `${AGENT}: deadair cannot see its confirmations`,
    description: `${COUNT} turns arrived with nothing from the hook, events, logs or wording. A silent confirmation would not page.`,
    callsPath: "/setup",
    dashboard: "pipeline",
  };
}

export function unboundAlerts(thresholds: Thresholds): Alert[] {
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

/** A call is quiet for this long before its root is given up on. */
const ROOT_WAIT_MINUTES = 5;

function losingRoots({ deployments, thresholds }: Scope): Alert {
  const events = thresholds["share-events"];
  const lastHour = { by, window: "1h" };
  const rootless = growth(METRICS.gaps, {
    ...lastHour,
    where: { ...deployments, kind: "missing_root" },
  });
  return {
    name: "DeadairCallsLosingRoots",
    severity: "warning",
    group: "trends",
    // A root is given up on long after its call began, when there may be no new calls to divide by.
    condition: all(
      `${rootless} >= ${events}`,
      `${rootless} > ${thresholds["rootless-share"]} * ${growth(METRICS.calls, lastHour)}`,
    ),
    when: `In an hour, over ${percent(thresholds["rootless-share"])} of an agent's calls, and at least ${events}, ended with no root span.`,
    summary: `${AGENT}: calls are losing their root spans`,
    description: `${COUNT} calls in an hour ended with no root span. The agent may be crashing in mid-call.`,
    callsPath: affectedCalls("by=missing_root"),
    windowMinutes: 60 + ROOT_WAIT_MINUTES,
    dashboard: "pipeline",
  };
}

function unverified({ deployments, thresholds }: Scope): Alert {
  const limits = { share: thresholds["unverified-share"], events: thresholds["share-events"] };
  const lately = { by, window: "30m" };
  return {
    name: "DeadairEvidenceUnverified",
    severity: "warning",
    group: "trends",
    // A turn whose speech spans were all lost has no messages to count.
    condition: any(
      highShare(
        METRICS.messages,
        { ...lately, where: { ...deployments, delivery: "unverified" } },
        limits,
      ),
      highShare(
        METRICS.turns,
        { ...lately, where: { ...deployments, outcome: "unverified" } },
        limits,
      ),
    ),
    when: `In 30 minutes, over ${percent(limits.share)} of an agent's messages or turns, and at least ${limits.events}, were unverified.`,
    summary: `${AGENT}: speech is being left unverified`,
    description: `${SHARE} of messages or turns in 30 minutes lacked the evidence for a verdict.`,
    callsPath: affectedCalls("by=unverified"),
    windowMinutes: 30,
    dashboard: "pipeline",
  };
}

/** Alerts for an agent that deadair is running for, and cannot properly see. */
export const COVERAGE_ALERTS: readonly ScopedAlert[] = [
  trafficStopped,
  noSource,
  losingRoots,
  unverified,
];
