import type { Thresholds } from "../../config/thresholds.js";
import { METRICS } from "../../metrics/catalogue.js";
import { aggregate, growth, type Matcher, select, UP } from "../../metrics/promql.js";
import type { Alert } from "../alert.js";
import { all, any, unless } from "../condition.js";
import { durationText } from "../settings.js";
import { COUNT, label } from "../templates.js";

const COMMON = { group: "trends", callsPath: "/setup", dashboard: "pipeline" } as const;

function blindAlerts(thresholds: Thresholds): Alert[] {
  return [
    {
      ...COMMON,
      name: "DeadairDown",
      severity: "critical",
      // This also covers a job that has no targets at all.
      condition: `absent(${select(UP)} == 1)`,
      for: "2m",
      when: "No node can be scraped.",
      summary: "deadair is down",
      description:
        "No node can be scraped, so a silent confirmation would not page. Check that `deadair serve` is running, and read its last log lines.",
    },
    {
      ...COMMON,
      name: "DeadairStoreUnreadable",
      severity: "critical",
      condition: `${aggregate("sum", [], `${select(METRICS.storeReadable)} == bool 0`)} > 0`,
      for: "2m",
      when: "A node cannot read its store.",
      summary: "deadair cannot read its store",
      description: `Findings are not reaching the alerts. Nodes affected: ${COUNT}.`,
    },
    {
      ...COMMON,
      name: "DeadairJudgingLate",
      severity: "critical",
      condition: `${aggregate("max", [], select(METRICS.journalLag))} > ${thresholds.lag}`,
      for: "5m",
      when: `Evidence is waiting over ${durationText(thresholds.lag)} beyond its grace.`,
      summary: "deadair is falling behind",
      description: `Evidence has waited ${COUNT} s to be judged, and any page will be as late.`,
    },
  ];
}

function clusterAlerts(thresholds: Thresholds): Alert[] {
  const rebalances = growth(METRICS.rebalances, { by: ["instance"], window: "15m" });
  return [
    {
      ...COMMON,
      name: "DeadairNodeDown",
      severity: "warning",
      condition: { ...all(`${select(UP)} == 0`, `${select(UP)} == 1`), on: ["job"] },
      for: "5m",
      when: "One node cannot be scraped, while another can.",
      summary: `deadair node ${label("instance")} is down`,
      description:
        "If it has stopped, other nodes have its calls. If it is running and cannot be scraped, its findings do not alert.",
    },
    {
      ...COMMON,
      name: "DeadairRebalancing",
      severity: "warning",
      // Every node sees the same rebalance, so a sum would grow with the cluster.
      condition: `${aggregate("max", [], rebalances)} > ${thresholds.rebalances}`,
      when: `A node saw over ${thresholds.rebalances} rebalances in 15 minutes.`,
      summary: "deadair's cluster keeps rebalancing",
      description: `Partitions were shared out ${COUNT} times in 15 minutes. Judging pauses each time.`,
    },
  ];
}

function collectorDropping(): Alert {
  // Any job may scrape a Collector, and its settings decide whether a counter's name ends in _total.
  // A full queue loses no log lines, which wait in their file.
  const names = "otelcol_exporter_(enqueue_failed_spans|send_failed_(spans|log_records))(_total)?";
  const counters = `{__name__=~"${names}", exporter=~".+/deadair"}`;
  const dropped = (offset = ""): string => aggregate("sum", ["instance"], counters + offset);
  return {
    ...COMMON,
    name: "DeadairCollectorDropping",
    severity: "warning",
    // These counters begin with their first drop, which `increase()` would not see.
    condition: unless(`${dropped()} > 0`, `${dropped()} == ${dropped(" offset 15m")}`),
    when: "In 15 minutes, a Collector dropped data for deadair: its queue was full, or deadair refused the data for good.",
    summary: `the Collector ${label("instance")} is dropping deadair's data`,
    description: `It has dropped ${COUNT} spans or log lines since it started. A silent confirmation among them cannot page.`,
  };
}

function flowAlerts(): Alert[] {
  const turnedAway = growth(METRICS.records, {
    where: { result: { anyOf: ["refused", "malformed"] } },
    by: ["kind", "result"],
    window: "5m",
  });
  const outbox = (result: Matcher): string =>
    growth(METRICS.outboxMessages, { where: { result }, by: ["channel"], window: "15m" });
  const waiting = aggregate("max", ["channel"], select(METRICS.outboxDepth));
  return [
    {
      ...COMMON,
      name: "DeadairEvidenceRefused",
      severity: "warning",
      // `for` is longer than the window, so that one bad request is no alert.
      condition: `${turnedAway} > 0`,
      for: "10m",
      when: "Requests keep being refused, or records keep arriving malformed.",
      summary: "deadair is turning evidence away",
      description: `Input of kind ${label("kind")} keeps being ${label("result")}: ${COUNT} in 5 minutes.`,
    },
    {
      ...COMMON,
      name: "DeadairEvidenceDropped",
      severity: "warning",
      condition: any(
        `${growth(METRICS.evidenceDropped, { window: "15m" })} > 0`,
        `${growth(METRICS.unreadableRecords, { window: "15m" })} > 0`,
      ),
      when: "Acknowledged evidence was dropped at a limit, or could not be read from the journal.",
      summary: "deadair dropped evidence that it had acknowledged",
      description: `${COUNT} pieces or records in 15 minutes were over a limit or unreadable, and were not judged.`,
    },
    {
      ...COMMON,
      name: "DeadairCallsSetAside",
      severity: "warning",
      condition: `${aggregate("max", [], select(METRICS.setAsideCalls))} > 0`,
      when: "A call is set aside, because it could not be read from the store or judged.",
      summary: "deadair has set calls aside",
      description: `Calls set aside: ${COUNT}. Their evidence is kept, but no page can come for them until they are judged again.`,
    },
    {
      ...COMMON,
      name: "DeadairEventBrokerDown",
      severity: "warning",
      condition: `${aggregate("max", [], select(METRICS.brokerConnected))} == 0`,
      for: "5m",
      when: "No node is connected to the configured event broker.",
      summary: "deadair cannot reach the event broker",
      description: "Confirmations that only tracker events report will not page until it is back.",
    },
    {
      ...COMMON,
      name: "DeadairOutboxFailing",
      severity: "warning",
      condition: any(
        unless(`${waiting} > 0`, `${outbox("sent")} > 0`),
        `${outbox({ anyOf: ["set_aside", "dropped"] })} > 0`,
      ),
      for: "10m",
      when: "Outbox messages are waiting and none is being sent, or some were set aside or dropped.",
      summary: `deadair's ${label("channel")} messages are not getting through`,
      description: `Messages waiting, set aside or dropped: ${COUNT}. Verdicts and alerts are not affected.`,
      callsPath: "/findings?review=open",
    },
  ];
}

/** Alerts about deadair itself. They have no agent. */
export function healthAlerts(thresholds: Thresholds): Alert[] {
  return [
    ...blindAlerts(thresholds),
    ...clusterAlerts(thresholds),
    collectorDropping(),
    ...flowAlerts(),
  ];
}
