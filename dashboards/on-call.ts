import { METRICS } from "../metrics/catalogue.js";
import { aggregate, select, total } from "../metrics/promql.js";
import { thresholdLine } from "./limits.js";
import { type Board, type Panel, PICKED, perMinute, share } from "./panel.js";

const FAULTY = { anyOf: ["no_first_audio", "zero_playback", "partial"] };
const SILENT = { anyOf: ["no_first_audio", "zero_playback"] };

// Series are exposed at 0 before they are needed. These guards keep that 0 from reading as good
// news where nothing could have been counted.
const WITH_A_SOURCE = `and on () ${select(METRICS.sourceLastSeen, { agent: PICKED.agent })}`;
const WITH_CALLER_REPORTS = `and on () ${perMinute(METRICS.playbackTurns, PICKED)} > 0`;
const WITH_TURNS = `and on () ${perMinute(METRICS.turns, PICKED)} > 0`;

function openStat(title: string, description: string, expr: string, query: string): Panel {
  return {
    kind: "stat",
    title,
    description: `${description} Unreviewed, from the last 24 h. No data means that no confirmation source has been seen.`,
    unit: "short",
    width: 6,
    alarm: "orange",
    queries: [{ expr: `${expr} ${WITH_A_SOURCE}`, legend: title }],
    callsPath: `/findings?review=open&${query}`,
  };
}

function openFindings(title: string, description: string, delivery: string): Panel {
  const expr = total(METRICS.findingsOpen, { ...PICKED, delivery });
  return openStat(title, description, expr, `role=confirmation&delivery=${delivery}`);
}

const confirmations: Panel[] = [
  {
    ...openStat(
      "Accepted undelivered",
      "A yes followed a question that was not delivered.",
      total(METRICS.acceptedUndeliveredOpen, PICKED),
      "accepted=true",
    ),
    alarm: "red",
  },
  openFindings("No first audio", "No speech was produced for the question.", "no_first_audio"),
  openFindings(
    "Zero playback",
    "Speech was produced, and none was sent or played.",
    "zero_playback",
  ),
  openFindings("Cut short", "The question stopped partway, with no barge-in.", "partial"),
  {
    kind: "lines",
    title: "Callers to review, by agent and tool",
    description: "Calls with an accepted undelivered confirmation that is waiting for review.",
    unit: "short",
    width: 8,
    queries: [
      {
        expr: `${total(METRICS.acceptedCallsOpen, PICKED, ["agent", "tool"])} > 0`,
        legend: "{{agent}}: {{tool}}",
      },
    ],
    callsPath: "/findings?review=open&accepted=true",
  },
  {
    kind: "stacked",
    title: "Confirmations a minute",
    description: "By delivery. Sent means that the audio left the agent, not that it played.",
    unit: "short",
    width: 8,
    queries: [
      {
        expr: `${perMinute(METRICS.confirmations, PICKED, ["delivery"])} > 0`,
        legend: "{{delivery}}",
        exemplars: true,
      },
    ],
  },
  {
    kind: "stacked",
    title: "Guard decisions a minute",
    description:
      "Refused is a prevented action. Failed open means that the guard could not tell, and the tool ran. It needs the guard.",
    unit: "short",
    width: 8,
    queries: [
      {
        expr: `${perMinute(METRICS.guardDecisions, PICKED, ["decision"])} > 0`,
        legend: "{{decision}}",
        exemplars: true,
      },
    ],
    callsPath: "/findings?resolution=confirmed&tool_outcome=not_run",
  },
];

const providers: Panel[] = [
  {
    kind: "stacked",
    title: "Failures a minute",
    description: "By stage and provider, failed connections included.",
    unit: "short",
    width: 12,
    queries: [
      {
        expr: `${perMinute(METRICS.failures, PICKED, ["stage", "provider"])} > 0`,
        legend: "{{stage}}: {{provider}}",
        exemplars: true,
      },
    ],
  },
  {
    kind: "lines",
    title: "Calls with a speech failure",
    description: "Calls whose recognition or synthesis first failed, beside calls begun, a minute.",
    unit: "short",
    width: 12,
    queries: [
      {
        expr: perMinute(METRICS.speechFailedCalls, PICKED, ["agent"]),
        legend: "{{agent}}: failed",
      },
      { expr: perMinute(METRICS.calls, PICKED, ["agent"]), legend: "{{agent}}: all" },
    ],
    callsPath: "/affected-calls?by=speech_failure",
  },
  {
    kind: "lines",
    title: "Share of messages that were silent",
    description: "No first audio or zero playback, out of all that each provider was asked to say.",
    unit: "percentunit",
    width: 12,
    queries: [
      {
        expr: share(METRICS.messages, PICKED, { delivery: SILENT }, { by: ["tts_provider"] }),
        legend: "{{tts_provider}}",
      },
    ],
    policyQueries: thresholdLine("silent-share"),
    callsPath: "/findings",
  },
  {
    kind: "stacked",
    title: "Faulty messages a minute",
    description: "No first audio points to the provider; zero playback to the channel or client.",
    unit: "short",
    width: 12,
    queries: [
      {
        expr: `${perMinute(METRICS.messages, { ...PICKED, delivery: FAULTY }, ["delivery", "tts_provider"])} > 0`,
        legend: "{{delivery}}: {{tts_provider}}",
        exemplars: true,
      },
    ],
    callsPath: "/findings",
  },
];

const bargeIns = perMinute(METRICS.bargeIns, PICKED, ["decision"]);
const reported = perMinute(METRICS.playbackTurns, PICKED, ["playback"]);

const callers: Panel[] = [
  {
    kind: "lines",
    title: "Signs of trouble a minute",
    description: "Callers who meet silence cut in, repeat themselves or time out.",
    unit: "short",
    width: 8,
    queries: [
      { expr: `${bargeIns} ${WITH_TURNS}`, legend: "barge-in {{decision}}" },
      {
        expr: `${perMinute(METRICS.suppressedInputs, PICKED)} ${WITH_TURNS}`,
        legend: "suppressed input",
      },
      {
        expr: `${perMinute(METRICS.silenceTimeouts, PICKED)} ${WITH_TURNS}`,
        legend: "silence timeout",
      },
    ],
  },
  {
    kind: "stacked",
    title: "Playback at the caller's end",
    description: "Turns a minute that callers' clients reported. It needs the playback meter.",
    unit: "short",
    width: 8,
    queries: [{ expr: `${reported} > 0`, legend: "{{playback}}", exemplars: true }],
  },
  {
    kind: "lines",
    title: "Underruns and overlaps a minute",
    description:
      "The player ran dry, or started chunks over one another. It needs the playback meter.",
    unit: "short",
    width: 8,
    queries: [
      {
        expr: `${perMinute(METRICS.underruns, PICKED)} ${WITH_CALLER_REPORTS}`,
        legend: "underruns",
        exemplars: true,
      },
      { expr: `${perMinute(METRICS.overlaps, PICKED)} ${WITH_CALLER_REPORTS}`, legend: "overlaps" },
    ],
  },
];

const ofScenarios = (selector: string, ...more: string[]): string =>
  aggregate("max", ["agent", "scenario", ...more], selector);

const testCalls: Panel[] = [
  {
    kind: "stacked",
    title: "Scenarios by latest result",
    description: "Each that did not pass is named. It needs deadair call --report-to.",
    unit: "short",
    width: 12,
    queries: [
      {
        expr: `sum(${ofScenarios(select(METRICS.testCallResult, { agent: PICKED.agent, result: "passed" }))})`,
        legend: "passed",
      },
      {
        expr: `${ofScenarios(select(METRICS.testCallResult, { agent: PICKED.agent, result: { not: ["passed"] } }), "result")} > 0`,
        legend: "{{agent}}: {{scenario}} {{result}}",
      },
    ],
  },
  {
    kind: "lines",
    title: "Time past due",
    description: "How late each scenario's next result is. It needs deadair call --every.",
    unit: "s",
    width: 12,
    queries: [
      {
        expr: `clamp_min(time() - ${ofScenarios(select(METRICS.testCallDue, { agent: PICKED.agent }))}, 0)`,
        legend: "{{agent}}: {{scenario}}",
      },
    ],
  },
];

export const ON_CALL: Board = {
  uid: "deadair-on-call",
  title: "On call",
  description: "Silent confirmations, and the failures behind them.",
  from: "now-3h",
  synthetic: "shown",
  variables: ["agent", "environment", "synthetic"],
  rows: {
    "Silent confirmations": confirmations,
    "By provider": providers,
    Callers: callers,
    "Test calls": testCalls,
  },
};
