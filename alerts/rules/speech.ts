import type { Thresholds } from "../../config/thresholds.js";
import { METRICS } from "../../metrics/catalogue.js";
import type { Metric } from "../../metrics/metric.js";
import { aggregate, identity, range, select } from "../../metrics/promql.js";
import { AGENT, type Alert, agentPage, COUNT, label, SHARE } from "../alert.js";
import { all, any, type Condition, percent, unless } from "../condition.js";
import { highShare, shareOf } from "./shares.js";

const OUTAGE_WINDOW = "10m";

/**
 * The outage turns on a handful of calls, so they are counted exactly. `increase()` extrapolates,
 * misses what a partition gained while it moved between nodes, and counts twice what it gained
 * before it moved back. Stored counters carry on across nodes, so newest less oldest is exact.
 */
function exactGrowth(counter: Metric): string {
  const ends = (series: string): [string, string] => [
    `last_over_time(${range(series, OUTAGE_WINDOW)})`,
    `min_over_time(${range(series, OUTAGE_WINDOW)})`,
  ];
  const [newest, oldest] = ends(select(counter, { partition: { not: [""] } }));
  const by = identity(counter);
  const clustered = `${aggregate("max", by, newest)}\n  - ${aggregate("min", by, oldest)}`;
  const embedded = ends(select(counter, { partition: "" })).join("\n  - ");
  return aggregate("sum", ["agent"], `\n  ${clustered}\n  or\n  ${embedded}\n`);
}

function outage(count: (counter: Metric) => string, thresholds: Thresholds): Condition {
  const failed = count(METRICS.speechFailedCalls);
  return all(
    `${failed} >= ${thresholds["outage-calls"]}`,
    `${failed} >= ${thresholds["outage-share"]} * ${count(METRICS.calls)}`,
  );
}

/** A new agent's series are born above zero and show no growth, so its whole totals are judged. */
function outageFromFirstCall(thresholds: Thresholds): Condition {
  const total = (counter: Metric): string =>
    aggregate("sum", ["agent"], aggregate("max", identity(counter), select(counter)));
  const earlier = `last_over_time(${range(select(METRICS.calls), "1h", OUTAGE_WINDOW)})`;
  return unless(outage(total, thresholds), `${aggregate("sum", ["agent"], earlier)} > 0`);
}

/** Providers go in the text. As labels they would make one outage several alerts. */
function failingProviders(): string {
  const failures = select(METRICS.failures, {
    agent: "AGENT",
    stage: { anyOf: ["recognition", "synthesis"] },
  }).replace('"AGENT"', "%[1]q");
  const grown = `increase(${range(failures, OUTAGE_WINDOW)}) > 0`;
  const born = `(${failures} > 0 unless ${failures} offset ${OUTAGE_WINDOW})`;
  const query = aggregate("sum", ["stage", "provider"], `${grown} or ${born}`);
  const each = `Failing: ${label("stage")} by ${label("provider")}.`;
  return `{{ range printf \`${query}\` .Labels.agent | query | sortByLabel "provider" }} ${each}{{ end }}`;
}

export function speechAlerts(thresholds: Thresholds): Alert[] {
  const events = thresholds["share-events"];
  const silent = {
    where: { delivery: { anyOf: ["no_first_audio", "zero_playback"] } },
    by: ["agent", "tts_provider"],
    window: "15m",
  } as const;
  const silentBefore = shareOf(METRICS.messages, { ...silent, window: "1d", offset: "15m" });
  const underruns = { where: { playback: "underrun" }, by: ["agent"], window: "30m" } as const;
  return [
    {
      name: "DeadairSpeechOutage",
      severity: "critical",
      group: "urgent",
      condition: any(outage(exactGrowth, thresholds), outageFromFirstCall(thresholds)),
      when: `In 10 minutes, at least ${thresholds["outage-calls"]} calls and ${percent(thresholds["outage-share"])} of an agent's calls had a synthesis or recognition failure.`,
      summary: `${AGENT}: speech is failing`,
      description: `${COUNT} calls in 10 minutes had a synthesis or recognition failure.`,
      queriedDetail: failingProviders(),
      callsPath: agentPage("/findings", "from=now-1h"),
      dashboard: "on-call",
    },
    {
      name: "DeadairSilentMessagesRising",
      severity: "warning",
      group: "trends",
      condition: unless(
        highShare(METRICS.messages, silent, { share: thresholds["silent-share"], events }),
        `${shareOf(METRICS.messages, silent)}\n<= 2 * ${silentBefore}`,
      ),
      when: `In 15 minutes, over ${percent(thresholds["silent-share"])} of an agent's messages through one provider were silent, at least ${events}, and over twice the share of the day before.`,
      summary: `${AGENT}: more messages are silent`,
      description: `${SHARE} of messages in 15 minutes had no audio. Speech provider: ${label("tts_provider")}.`,
      callsPath: agentPage("/findings", "from=now-1h"),
      dashboard: "on-call",
    },
    {
      name: "DeadairPlaybackUnderruns",
      severity: "warning",
      group: "trends",
      condition: highShare(METRICS.playbackTurns, underruns, {
        share: thresholds["underrun-share"],
        events,
      }),
      when: `In 30 minutes, the player ran dry in over ${percent(thresholds["underrun-share"])} of the turns that callers' clients reported, and in at least ${events}.`,
      summary: `${AGENT}: speech is stuttering at the caller's end`,
      description: `The player ran dry in ${SHARE} of the turns reported in 30 minutes.`,
      callsPath: agentPage("/latency", "vantage=caller"),
      dashboard: "on-call",
    },
  ];
}
