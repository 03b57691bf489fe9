import { METRICS } from "../../../metrics/catalogue.js";
import type { Metric } from "../../../metrics/metric.js";
import { UP } from "../../../metrics/promql.js";
import { BANK, type Case, during, flat, jump, series, steady, type Values } from "../promtool.js";
import { shareCases } from "./shares.js";

const DAY = 24 * 60;
const B = { instance: "b" };
const ANSWERED = { trigger: "speech", outcome: "answered" };

/** A fault that is there from the start fires after `minutes`, and not a minute sooner. */
const heldFor = (minutes: number, title: string, input: Case["series"], firing = {}): Case[] => [
  { title: `${title}, for long enough`, series: input, at: minutes, fires: [firing] },
  { title: `${title}, for a minute less`, series: input, at: minutes - 1, fires: [] },
];

function trafficStopped(): Case[] {
  const at = 7 * DAY + 60;
  const halfHour = (daysAgo: number, calls: number) => jump(at - daysAgo * DAY - 10, calls);
  const traffic = (calls: Values, turns = flat(0)) => [
    ...series(METRICS.calls, {}, calls),
    ...series(METRICS.turns, ANSWERED, turns),
  ];
  const firstWeek = (calls: Values) => during(5 * DAY, Infinity, calls);
  return [
    { title: "last week had ten calls", series: traffic(halfHour(7, 10)), fires: [BANK] },
    { title: "last week had six: a quiet night", series: traffic(halfHour(7, 6)), fires: [] },
    {
      title: "yesterday was busy and last week not: a weekend",
      series: traffic(halfHour(1, 99)),
      fires: [],
    },
    {
      title: "yesterday was busy, in the first week",
      series: traffic(firstWeek(halfHour(1, 10))),
      fires: [BANK],
    },
    {
      title: "the agent has since named its environment",
      series: [
        ...traffic(halfHour(7, 99)),
        ...series(METRICS.turns, { ...ANSWERED, environment: "production" }, halfHour(0, 1)),
      ],
      fires: [],
    },
    {
      title: "production has stopped, and staging has not",
      series: [
        ...series(METRICS.calls, { environment: "production" }, halfHour(7, 99)),
        ...series(METRICS.turns, { ...ANSWERED, environment: "staging" }, halfHour(0, 1)),
      ],
      fires: [{ ...BANK, environment: "production" }],
    },
    {
      title: "production is still calling",
      series: [
        ...series(METRICS.calls, { environment: "production" }, halfHour(7, 99)),
        ...series(METRICS.turns, { ...ANSWERED, environment: "production" }, halfHour(0, 1)),
      ],
      fires: [],
    },
    { title: "one turn arrived", series: traffic(halfHour(7, 99), halfHour(0, 1)), fires: [] },
    {
      title: "only a synthetic monitor is calling",
      series: [
        ...traffic(halfHour(7, 99)),
        ...series(METRICS.turns, { ...ANSWERED, synthetic: "true" }, steady(1)),
      ],
      fires: [BANK],
    },
  ].map((test) => ({ ...test, at, step: 10 }));
}

export const turnsBy = (agent: string, count: number) =>
  series(METRICS.turns, { ...ANSWERED, agent }, jump(1, count));

function noSource(): Case[] {
  const seen = (secondsAgo: number, agent = "bank") =>
    series(METRICS.sourceLastSeen, { agent, source: "hook" }, (minute) => minute * 60 - secondsAgo);
  // Early in a window, increase() stretches a step by up to half, so the turns come late in it.
  const turns = (count: number) => series(METRICS.turns, ANSWERED, jump(40, count));
  return [
    ...heldFor(
      55,
      "twenty turns, and only another agent has a source",
      [...turns(20), ...seen(0, "shop")],
      BANK,
    ),
    { title: "nineteen turns", series: turns(19), at: 60, fires: [] },
    {
      title: "the hook was seen 6 h ago",
      series: [...turns(99), ...seen(21_600)],
      at: 60,
      fires: [],
    },
    {
      title: "the hook was seen before that",
      series: [...turns(99), ...seen(21_601)],
      at: 60,
      fires: [BANK],
    },
  ];
}

const NO_AGENT = { agent: "unknown" };
const LOGS = { source: "logs" };

function sourceUnbound(): Case[] {
  const reports = (result: string, labels: object, values: Values, retracted?: Values) =>
    series(METRICS.sourceReports, { ...LOGS, result, ...labels }, values, retracted);
  const unbound = (count: number, labels = {}, retracted?: Values) =>
    reports("unbound", { ...NO_AGENT, ...labels }, jump(70, count), retracted);
  return [
    ...["logs", "events", "hook"].flatMap((source) =>
      heldFor(75, `one question and its reply, from ${source}`, unbound(2, { source }), { source }),
    ),
    ...[
      { title: "one stray question", series: unbound(1), fires: [] },
      { title: "late spans bound them", series: unbound(2, {}, jump(72, 2)), fires: [] },
      {
        title: "the source bound another",
        series: [...unbound(9), ...reports("bound", {}, jump(60, 1))],
        fires: [],
      },
      {
        title: "it bound some over an hour ago, and only the hook has since",
        series: [
          ...unbound(2),
          ...reports("bound", {}, jump(5, 9)),
          ...reports("bound", { source: "hook" }, steady(1)),
        ],
        fires: [LOGS],
      },
    ].map((test) => ({ ...test, at: 80 })),
  ];
}

function acceptedUnbound(): Case[] {
  const yeses = (values: Values, retracted?: Values) =>
    series(METRICS.unboundYeses, { ...NO_AGENT, ...LOGS }, values, retracted);
  return [
    ...heldFor(15, "the first yes ever", yeses(jump(10, 1)), LOGS),
    { title: "late spans bound it", series: yeses(jump(10, 1, 7), jump(13, 1)), at: 20, fires: [] },
    {
      title: "they bound one of two",
      series: yeses(jump(10, 2), jump(13, 1)),
      at: 20,
      fires: [LOGS],
    },
    { title: "it was over an hour ago", series: yeses(jump(10, 1)), at: 71, fires: [] },
  ];
}

function collectorDropping(): Case[] {
  const counter = (name: string, values: Values, exporter = "otlp_http/deadair") => ({
    name: `otelcol_exporter_${name}`,
    labels: { job: "any", instance: "a", exporter },
    values,
  });
  const full = (values: Values, exporter?: string) => [
    counter("enqueue_failed_spans", values, exporter),
  ];
  const since = (minute: number) => during(minute, Infinity, flat(40));
  const fires = [{ instance: "a" }];
  return [
    { title: "the counter begins with its first drop", series: full(since(20)), fires },
    { title: "it grows", series: full(jump(20, 1, 40)), fires },
    { title: "it drops again after a restart", series: full(jump(20, -30, 40)), fires },
    {
      title: "deadair refuses spans and logs",
      series: ["spans_total", "log_records_total"].map((name) =>
        counter(`send_failed_${name}`, since(20)),
      ),
      fires,
    },
    { title: "the last drop was 15 minutes ago", series: full(since(15)), fires: [] },
    { title: "a new counter is at zero", series: full(during(20, Infinity, flat(0))), fires: [] },
    { title: "another exporter drops", series: full(steady(9), "otlp_grpc/other"), fires: [] },
    {
      title: "log lines wait in their file",
      series: [counter("enqueue_failed_log_records", steady(9))],
      fires: [],
    },
  ].map((test) => ({ ...test, at: 30 }));
}

function losingRoots(): Case[] {
  const lost = (rootless: number, calls: number, late = 0) => [
    ...series(METRICS.gaps, { kind: "missing_root" }, jump(50, rootless), jump(55, late)),
    ...series(METRICS.calls, {}, jump(45, calls)),
  ];
  return [
    { title: "five of 49", series: lost(5, 49), fires: [BANK] },
    { title: "five of 51", series: lost(5, 51), fires: [] },
    { title: "four of four", series: lost(4, 4), fires: [] },
    { title: "the roots came late", series: lost(9, 9, 8), fires: [] },
  ].map((test) => ({ ...test, at: 60 }));
}

function outbox(): Case[] {
  const firing = { channel: "webhook" };
  const state = (depth: number, sent: Values, lost = flat(0), result = "dropped") => [
    ...series(METRICS.outboxDepth, firing, flat(depth)),
    ...series(METRICS.outboxMessages, { ...firing, result: "sent" }, sent),
    ...series(METRICS.outboxMessages, { ...firing, result }, lost),
  ];
  return [
    ...heldFor(10, "one is waiting and none is sent", state(1, flat(0)), firing),
    { title: "a backlog is draining", series: state(50, steady(1)), at: 15, fires: [] },
    { title: "it is empty", series: state(0, flat(0)), at: 15, fires: [] },
    { title: "one was dropped", series: state(0, steady(1), jump(2, 1)), at: 15, fires: [firing] },
    {
      title: "one was set aside, and the rest are sent",
      series: state(0, steady(1), jump(2, 1), "set_aside"),
      at: 15,
      fires: [firing],
    },
    {
      title: "one was retried",
      series: state(0, steady(1), jump(2, 1), "retried"),
      at: 15,
      fires: [],
    },
  ];
}

const message = (delivery: string) => ({ role: "answer", tts_provider: "voice", delivery });
const spans = (result: string, values: Values) =>
  series(METRICS.records, { kind: "spans", result }, values);
const onTwoNodes = (metric: Metric, first: Values, second = first) => [
  ...series(metric, {}, first),
  ...series(metric, B, second),
];

export const MONITOR_CASES: Record<string, Case[]> = {
  DeadairTrafficStopped: trafficStopped(),
  DeadairNoConfirmationSource: noSource(),
  DeadairSourceUnbound: sourceUnbound(),
  DeadairAcceptedUnbound: acceptedUnbound(),
  DeadairCollectorDropping: collectorDropping(),
  DeadairCallsLosingRoots: losingRoots(),
  DeadairEvidenceUnverified: [
    ...shareCases(METRICS.messages, 0.1, message("unverified"), message("sent"), BANK),
    ...shareCases(METRICS.turns, 0.1, { ...ANSWERED, outcome: "unverified" }, ANSWERED, BANK),
  ],
  DeadairDown: [
    ...heldFor(2, "every scrape fails", onTwoNodes(UP, flat(0))),
    ...heldFor(2, "the job has no targets", series(UP, { job: "other" }, flat(1))),
    { title: "one node of two is up", series: onTwoNodes(UP, flat(0), flat(1)), at: 9, fires: [] },
  ],
  DeadairNodeDown: [
    ...heldFor(5, "one node of two is down", onTwoNodes(UP, flat(1), flat(0)), {
      job: "deadair",
      ...B,
    }),
    {
      title: "both are down, which pages instead",
      series: onTwoNodes(UP, flat(0)),
      at: 9,
      fires: [],
    },
    { title: "both are up", series: onTwoNodes(UP, flat(1)), at: 9, fires: [] },
  ],
  DeadairStoreUnreadable: [
    ...heldFor(2, "one node cannot read", onTwoNodes(METRICS.storeReadable, flat(1), flat(0))),
    { title: "both can", series: onTwoNodes(METRICS.storeReadable, flat(1)), at: 9, fires: [] },
  ],
  DeadairJudgingLate: [
    ...heldFor(5, "one node is 121 s late", onTwoNodes(METRICS.journalLag, flat(0), flat(121))),
    {
      title: "both are 120 s late",
      series: onTwoNodes(METRICS.journalLag, flat(120)),
      at: 9,
      fires: [],
    },
  ],
  DeadairRebalancing: [
    { title: "eleven", series: series(METRICS.rebalances, {}, jump(15, 11)), at: 20, fires: [{}] },
    {
      title: "nine, seen by two nodes",
      series: onTwoNodes(METRICS.rebalances, jump(15, 9)),
      at: 20,
      fires: [],
    },
  ],
  DeadairEvidenceRefused: [
    ...heldFor(11, "refusals go on", spans("refused", steady(1)), {
      kind: "spans",
      result: "refused",
    }),
    ...heldFor(11, "malformed spans go on", spans("malformed", steady(1)), {
      kind: "spans",
      result: "malformed",
    }),
    {
      title: "one burst of refusals, among spans of other services",
      series: [...spans("refused", jump(1, 500)), ...spans("ignored", steady(99))],
      at: 11,
      fires: [],
    },
  ],
  DeadairEvidenceDropped: [
    {
      title: "one piece was over a limit",
      series: series(METRICS.evidenceDropped, {}, jump(15, 1)),
      at: 20,
      fires: [{}],
    },
    {
      title: "one record was unreadable",
      series: series(METRICS.unreadableRecords, {}, jump(15, 1)),
      at: 20,
      fires: [{}],
    },
    {
      title: "it was long ago",
      series: series(METRICS.evidenceDropped, {}, jump(2, 1)),
      at: 20,
      fires: [],
    },
  ],
  DeadairCallsSetAside: [
    {
      title: "one node of two reports a call, however long ago it was set aside",
      series: onTwoNodes(METRICS.setAsideCalls, flat(0), flat(1)),
      at: 60,
      fires: [{}],
    },
    {
      title: "it was judged again",
      series: series(METRICS.setAsideCalls, {}, (minute) => Number(minute < 10)),
      at: 10,
      fires: [],
    },
  ],
  DeadairEventBrokerDown: [
    ...heldFor(5, "no node is connected", onTwoNodes(METRICS.brokerConnected, flat(0))),
    {
      title: "one is",
      series: onTwoNodes(METRICS.brokerConnected, flat(0), flat(1)),
      at: 9,
      fires: [],
    },
    { title: "none is configured", series: series(UP, {}, flat(1)), at: 9, fires: [] },
  ],
  DeadairOutboxFailing: outbox(),
};
