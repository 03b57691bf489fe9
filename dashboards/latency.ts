import { METRICS } from "../metrics/catalogue.js";
import { burnRates } from "./limits.js";
import { type Board, type Panel, PICKED, perMinute, quantile, rateOf, share } from "./panel.js";

const SERVER_NOTE = "Rasa's server figures leave out end-of-speech detection.";
const FROM_VANTAGE = { ...PICKED, vantage: "$vantage" };
const LINES = { kind: "lines", unit: "s", width: 12 } as const;

type WaitHistogram = typeof METRICS.firstAudio;

function wait(title: string, meaning: string, histogram: WaitHistogram): Panel {
  return {
    ...LINES,
    title,
    description: `${meaning} A turn with no audio has no sample. ${SERVER_NOTE}`,
    queries: [
      { expr: quantile(0.5, histogram, FROM_VANTAGE), legend: "p50" },
      { expr: quantile(0.95, histogram, FROM_VANTAGE), legend: "p95", exemplars: true },
      { expr: quantile(0.99, histogram, FROM_VANTAGE), legend: "p99" },
      {
        expr: quantile(0.95, histogram, FROM_VANTAGE, { offset: "1w" }),
        legend: "p95 last week",
        overlay: true,
      },
    ],
    callsPath: "/latency?vantage=$vantage",
  };
}

function missed(title: string, name: string, variable: string): Panel {
  const turns = { ...FROM_VANTAGE, wait: name, threshold: variable };
  return {
    ...LINES,
    title,
    description: `Unanswered turns count, and so do those abandoned after the threshold. ${SERVER_NOTE}`,
    unit: "percentunit",
    queries: [
      {
        expr: share(METRICS.objectiveTurns, turns, { result: "missed" }, { by: ["agent"] }),
        legend: "{{agent}}",
      },
    ],
  };
}

const waits: Panel[] = [
  wait("First audio", "From the end of the caller's input to any speech.", METRICS.firstAudio),
  wait(
    "Answer",
    "From the end of the caller's input to speech that is not a filler.",
    METRICS.answer,
  ),
  missed(
    "Turns without first audio in $first_audio_within s",
    "first_audio",
    "$first_audio_within",
  ),
  missed("Turns without an answer in $answer_within s", "answer", "$answer_within"),
  {
    ...LINES,
    title: "Burn rate of each objective",
    description:
      "Missed turns, as a multiple of what the agent's own objective allows. Above 1, its budget is running out. Synthetic calls are left out.",
    unit: "short",
    width: 24,
    queries: [],
    policyQueries: burnRates,
  },
  {
    ...LINES,
    title: "The gap that fillers cover",
    description: "From first audio to the answer, in turns where a filler came first.",
    queries: [
      { expr: quantile(0.5, METRICS.fillerGap, FROM_VANTAGE), legend: "p50" },
      { expr: quantile(0.95, METRICS.fillerGap, FROM_VANTAGE), legend: "p95", exemplars: true },
    ],
  },
  {
    kind: "stacked",
    title: "Turns a minute",
    description: "By outcome, from the agent's spans. Greetings and silence timeouts are left out.",
    unit: "short",
    width: 12,
    queries: [
      {
        expr: `${perMinute(METRICS.turns, { ...PICKED, outcome: { not: ["untimed"] } }, ["outcome"])} > 0`,
        legend: "{{outcome}}",
      },
    ],
  },
];

const SLOWEST_TOOLS = 5;

/** Every answer has an `other`, and only one whose agent reports work has `tools`. */
const answersWith = (stage: "tools" | "other", by: "agent"[] = []): string =>
  rateOf(METRICS.answerStage, "_count", { ...PICKED, stage }, by);
const answersByAgent = answersWith("other", ["agent"]);

const work: Panel[] = [
  {
    kind: "stacked",
    title: "Mean wait for the answer, by stage",
    description: `The stages add up to the server's mean wait. Where an agent reports no work, its tools and model are within other. ${SERVER_NOTE}`,
    unit: "s",
    width: 12,
    queries: [
      {
        // Over all answers, and not each stage's own, or the means would not add up.
        expr: `${rateOf(METRICS.answerStage, "_sum", PICKED, ["stage"])} / on () group_left () ${answersWith("other")}`,
        legend: "{{stage}}",
      },
    ],
    callsPath: "/latency?vantage=server",
  },
  {
    ...LINES,
    title: "Answers with no work reported",
    description:
      "At 100%, the agent sends no spans for its tools and model, so their time is unknown, and not zero.",
    unit: "percentunit",
    queries: [
      {
        expr: `1 - (${answersWith("tools", ["agent"])} or 0 * ${answersByAgent}) / ${answersByAgent}`,
        legend: "{{agent}}",
      },
    ],
  },
  {
    ...LINES,
    title: "Slowest tools, p95",
    description: `Whole runs of the ${SLOWEST_TOOLS} slowest at each moment. An agent that reports no work has no line.`,
    width: 24,
    queries: [
      {
        expr: `topk(${SLOWEST_TOOLS}, ${quantile(0.95, METRICS.tool, PICKED, { by: ["agent", "tool"] })})`,
        legend: "{{agent}}: {{tool}}",
        exemplars: true,
      },
    ],
  },
];

const causes: Panel[] = [
  {
    ...LINES,
    title: "Stages of first audio, p95",
    description: `From the agent's spans. Percentiles do not add up to the whole. ${SERVER_NOTE}`,
    queries: [
      {
        expr: quantile(0.95, METRICS.firstAudioStage, PICKED, { by: ["stage"] }),
        legend: "{{stage}}",
        exemplars: true,
      },
    ],
  },
  {
    ...LINES,
    title: "Answer by cache, p95",
    description: `Cached speech is quick, and hides a slow provider when pooled. ${SERVER_NOTE}`,
    queries: [
      {
        expr: quantile(0.95, METRICS.answer, FROM_VANTAGE, { by: ["cache"] }),
        legend: "{{cache}}",
      },
    ],
  },
  {
    ...LINES,
    title: "Server beside caller, p95",
    description: `The caller's figures need the playback meter. ${SERVER_NOTE}`,
    queries: [
      {
        expr: quantile(0.95, METRICS.firstAudio, PICKED, { by: ["vantage"] }),
        legend: "first audio: {{vantage}}",
      },
      {
        expr: quantile(0.95, METRICS.answer, PICKED, { by: ["vantage"] }),
        legend: "answer: {{vantage}}",
      },
    ],
  },
  {
    ...LINES,
    title: "Whole turns",
    description: "From the start of the turn's span to its end.",
    queries: [
      { expr: quantile(0.5, METRICS.turnDuration, PICKED), legend: "p50" },
      { expr: quantile(0.95, METRICS.turnDuration, PICKED), legend: "p95", exemplars: true },
    ],
  },
];

export const LATENCY: Board = {
  uid: "deadair-latency",
  title: "Latency",
  description: "How long callers wait for first audio and for the answer.",
  from: "now-24h",
  synthetic: "hidden",
  variables: [
    "agent",
    "environment",
    "synthetic",
    "vantage",
    "first_audio_within",
    "answer_within",
  ],
  rows: { "The two waits": waits, "Why the answer is slow": work, "Where the time goes": causes },
};
