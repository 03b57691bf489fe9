import { METRICS } from "../../metrics/catalogue.js";
import type { Metric } from "../../metrics/metric.js";
import { aggregate, partitionGrowth, range, select, total } from "../../metrics/promql.js";
import type { Alert } from "../alert.js";
import { all, any, type Condition, percent, unless } from "../condition.js";
import {
  DEPLOYMENT,
  type Deployments,
  OWN_DEPLOYMENT,
  type Scope,
  type ScopedAlert,
} from "../per-agent.js";
import { AGENT, affectedCalls, COUNT, eachResult, filterBy, label, SHARE } from "../templates.js";
import { highShare, shareOf } from "./shares.js";

const OUTAGE_WINDOW = "10m";

/** The outage turns on a handful of calls, so they are counted exactly. `increase()` extrapolates. */
function exactGrowth(counter: Metric, deployments: Deployments): string {
  const clustered = partitionGrowth(counter, { where: deployments, window: OUTAGE_WINDOW });
  const samples = range(select(counter, { ...deployments, partition: "" }), OUTAGE_WINDOW);
  const embedded = `last_over_time(${samples})\n  - min_over_time(${samples})`;
  return aggregate("sum", DEPLOYMENT, `\n  ${clustered}\n  or\n  ${embedded}\n`);
}

function isOutage(count: typeof exactGrowth, { deployments, thresholds }: Scope): Condition {
  const failed = count(METRICS.speechFailedCalls, deployments);
  return all(
    `${failed} >= ${thresholds["outage-calls"]}`,
    `${failed} >= ${thresholds["outage-share"]} * ${count(METRICS.calls, deployments)}`,
  );
}

/** A new agent's series are born above zero and show no growth, so its whole totals are judged. */
function isOutageFromFirstCall(scope: Scope): Condition {
  const earlier = `last_over_time(${range(select(METRICS.calls), "1h", OUTAGE_WINDOW)})`;
  return unless(
    isOutage((counter, deployments) => total(counter, deployments, DEPLOYMENT), scope),
    `${aggregate("sum", DEPLOYMENT, earlier)} > 0`,
  );
}

/** Providers go in the text. As labels they would make one outage several alerts. */
function failingProviders(): string {
  const failures = select(METRICS.failures, {
    ...OWN_DEPLOYMENT,
    stage: { anyOf: ["recognition", "synthesis"] },
  });
  const grown = `increase(${range(failures, OUTAGE_WINDOW)}) > 0`;
  const born = `(${failures} > 0 unless ${failures} offset ${OUTAGE_WINDOW})`;
  const query = aggregate("sum", ["stage", "provider"], `${grown} or ${born}`);
  return eachResult(query, ` Failing: ${label("stage")} by ${label("provider")}.`, "provider");
}

function outage(scope: Scope): Alert {
  const { thresholds } = scope;
  return {
    name: "DeadairSpeechOutage",
    severity: "critical",
    group: "urgent",
    condition: any(isOutage(exactGrowth, scope), isOutageFromFirstCall(scope)),
    when: `In 10 minutes, at least ${thresholds["outage-calls"]} calls and ${percent(thresholds["outage-share"])} of an agent's calls had a synthesis or recognition failure.`,
    summary: `${AGENT}: speech is failing`,
    description: `${COUNT} calls in 10 minutes had a synthesis or recognition failure.`,
    queriedDetail: failingProviders(),
    callsPath: affectedCalls("by=speech_failure"),
    windowMinutes: 10,
    dashboard: "on-call",
  };
}

function silenceRising({ deployments, thresholds }: Scope): Alert {
  const limits = { share: thresholds["silent-share"], events: thresholds["share-events"] };
  const silent = {
    where: { ...deployments, delivery: { anyOf: ["no_first_audio", "zero_playback"] } },
    by: [...DEPLOYMENT, "tts_provider"],
    window: "15m",
  } as const;
  const silentBefore = shareOf(METRICS.messages, { ...silent, window: "1d", offset: "15m" });
  return {
    name: "DeadairSilentMessagesRising",
    severity: "warning",
    group: "trends",
    condition: unless(
      highShare(METRICS.messages, silent, limits),
      `${shareOf(METRICS.messages, silent)}\n<= 2 * ${silentBefore}`,
    ),
    when: `In 15 minutes, over ${percent(limits.share)} of an agent's messages through one provider were silent, at least ${limits.events}, and over twice the share of the day before.`,
    summary: `${AGENT}: more messages are silent`,
    description: `${SHARE} of messages in 15 minutes had no audio. Speech provider: ${label("tts_provider")}.`,
    callsPath: affectedCalls(`by=silence&provider=${filterBy("tts_provider")}`),
    windowMinutes: 15,
    dashboard: "on-call",
  };
}

function underruns({ deployments, thresholds }: Scope): Alert {
  const limits = { share: thresholds["underrun-share"], events: thresholds["share-events"] };
  const where = { ...deployments, playback: "underrun" };
  return {
    name: "DeadairPlaybackUnderruns",
    severity: "warning",
    group: "trends",
    condition: highShare(METRICS.playbackTurns, { where, by: DEPLOYMENT, window: "30m" }, limits),
    when: `In 30 minutes, the player ran dry in over ${percent(limits.share)} of the turns that callers' clients reported, and in at least ${limits.events}.`,
    summary: `${AGENT}: speech is stuttering at the caller's end`,
    description: `The player ran dry in ${SHARE} of the turns reported in 30 minutes.`,
    callsPath: affectedCalls("by=underrun"),
    windowMinutes: 30,
    dashboard: "on-call",
  };
}

export const SPEECH_ALERTS: readonly ScopedAlert[] = [outage, silenceRising, underruns];
