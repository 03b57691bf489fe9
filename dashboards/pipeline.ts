import { METRICS } from "../metrics/catalogue.js";
import { aggregate, growth, select, UP } from "../metrics/promql.js";
import { type Board, type Panel, PICKED, perMinute, STEP, share } from "./panel.js";

const STAT = { kind: "stat", unit: "short", width: 4 } as const;
const LINES = { kind: "lines", unit: "short", width: 8 } as const;
const NODE = "{{instance}}";
const WAITING = aggregate("max", ["channel"], select(METRICS.outboxDepth));
const STORE = select(METRICS.storeReadable);

const status: Panel[] = [
  {
    ...STAT,
    title: "Nodes up",
    width: 8,
    description: "Nodes that Prometheus can scrape, by version.",
    queries: [
      { expr: aggregate("sum", ["version"], select(METRICS.buildInfo)), legend: "{{version}}" },
    ],
  },
  {
    ...STAT,
    title: "Nodes down",
    description: "Targets that Prometheus cannot scrape.",
    alarm: "red",
    queries: [{ expr: aggregate("sum", [], `1 - ${select(UP)}`), legend: "down" }],
  },
  {
    ...STAT,
    title: "Broken connections",
    description: "Nodes that cannot read the store, or cannot reach a configured event broker.",
    alarm: "red",
    queries: [
      {
        // `or` takes a node's store if that is broken, else its broker if it has one.
        expr: `sum(1 - (${STORE} == 0 or ${select(METRICS.brokerConnected)} or ${STORE}))`,
        legend: "broken",
      },
    ],
  },
  {
    ...STAT,
    title: "Calls set aside",
    description: "Calls that could not be read or judged. No page can come for them.",
    alarm: "red",
    queries: [{ expr: aggregate("max", [], select(METRICS.setAsideCalls)), legend: "set aside" }],
  },
  {
    ...STAT,
    title: "Open conversations",
    description: "Conversations for which more evidence is expected.",
    queries: [{ expr: aggregate("sum", [], select(METRICS.openConversations)), legend: "open" }],
  },
];

const coverage: Panel[] = [
  {
    ...LINES,
    title: "Since each confirmation source was seen",
    description: "An agent with no line here has no source, and its confirmations cannot page.",
    unit: "s",
    queries: [
      {
        expr: `time() - ${aggregate("max", ["agent", "source"], select(METRICS.sourceLastSeen, { agent: PICKED.agent }))}`,
        legend: "{{agent}}: {{source}}",
      },
    ],
    callsPath: "/setup",
  },
  {
    ...LINES,
    title: "Gaps in the evidence a minute",
    description: "Spans that are missing or unknown, and evidence that fits no call.",
    queries: [
      { expr: perMinute(METRICS.gaps, PICKED, ["kind"]), legend: "{{kind}}", exemplars: true },
      // Evidence that fits no call has no agent to be picked by.
      { expr: perMinute(METRICS.unboundEvents, {}), legend: "unbound, any agent" },
      { expr: perMinute(METRICS.unboundYeses, {}), legend: "unbound yes, any agent" },
      { expr: perMinute(METRICS.invalidWaits, PICKED), legend: "invalid wait" },
    ],
    callsPath: "/setup",
  },
  {
    ...LINES,
    title: "Share of messages left unverified",
    description: "Their evidence is missing or conflicts.",
    unit: "percentunit",
    queries: [
      {
        expr: share(METRICS.messages, PICKED, { delivery: "unverified" }, { by: ["agent"] }),
        legend: "{{agent}}",
      },
    ],
  },
];

const flow: Panel[] = [
  {
    ...LINES,
    title: "Records a minute",
    description: "Ignored records are other services'. Refused counts whole requests.",
    queries: [
      {
        expr: `${perMinute(METRICS.records, {}, ["kind", "result"])} > 0`,
        legend: "{{kind}}: {{result}}",
      },
    ],
  },
  {
    ...LINES,
    title: "Judging lag",
    description:
      "How long the oldest evidence has waited beyond its grace. A page is this much later.",
    unit: "s",
    queries: [{ expr: select(METRICS.journalLag), legend: NODE }],
  },
  {
    ...LINES,
    title: "Setbacks a minute",
    description:
      "Failed commits are retried. Dropped and unreadable evidence is not judged. deadair drops lines of its own log while their reader is stalled.",
    queries: [
      { expr: perMinute(METRICS.commitFailures, {}), legend: "failed commits" },
      { expr: perMinute(METRICS.evidenceDropped, {}), legend: "dropped at a limit" },
      { expr: perMinute(METRICS.unreadableRecords, {}), legend: "unreadable records" },
      { expr: perMinute(METRICS.logLinesDropped, {}), legend: "own log lines dropped" },
      { expr: perMinute(METRICS.callsSetAside, {}, ["cause"]), legend: "set aside: {{cause}}" },
      {
        expr: aggregate("max", [], perMinute(METRICS.rebalances, {}, ["instance"])),
        legend: "rebalances",
      },
    ],
  },
  {
    ...LINES,
    title: "Outbox",
    description: "Webhook messages and verdict spans that are waiting, and attempts a minute.",
    queries: [
      {
        // Only a channel that is configured has a depth.
        expr: `label_replace(${WAITING}, "result", "waiting", "", "") or ${perMinute(METRICS.outboxMessages, {}, ["channel", "result"])}`,
        legend: "{{channel}}: {{result}}",
      },
    ],
  },
  {
    ...LINES,
    title: "CPU",
    description: "As a share of one core.",
    unit: "percentunit",
    queries: [
      { expr: growth(METRICS.cpu, { by: ["instance"], window: STEP }, "rate"), legend: NODE },
    ],
  },
  {
    ...LINES,
    title: "Memory",
    description: "Resident memory.",
    unit: "bytes",
    queries: [{ expr: select(METRICS.memory), legend: NODE }],
  },
];

export const PIPELINE: Board = {
  uid: "deadair-pipeline",
  title: "Pipeline health",
  description: "Whether deadair can see the calls, and is keeping up.",
  from: "now-6h",
  synthetic: "shown",
  variables: ["agent", "environment", "synthetic"],
  rows: { Status: status, Coverage: coverage, Flow: flow },
};
