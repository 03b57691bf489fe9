import { TEST_RESULTS } from "../processor/model/test-call.js";
import { FAULTS, STAGES } from "../processor/model/verdict.js";
import {
  BUCKETS_SECONDS,
  CALL_LABELS,
  LABELS,
  type Label,
  NAME,
  oneOf,
  UNKNOWN,
  WAITS,
} from "./labels.js";
import type { Metric, Revisable } from "./metric.js";

// Every metric is declared here, once. The outputs, the alerts, the dashboards and
// the manual all follow from it. Names are a promise, and are also part of the stored format.

type CallLabel = keyof typeof CALL_LABELS;

function ofCalls<Name extends string = never>(
  type: Metric["type"],
  name: string,
  help: string,
  labels = {} as Record<Name, Label>,
): Metric<CallLabel | Name> {
  return { name, type, help, labels: { ...CALL_LABELS, ...labels }, scope: "partition" };
}

function revisable<Name extends string = never>(
  name: string,
  help: string,
  labels = {} as Record<Name, Label>,
): Revisable<CallLabel | Name> {
  const retractedName = name.replace(/_total$/, "_retracted_total");
  const retractedHelp = `Counts in ${name} that later evidence took back.`;
  return {
    ...ofCalls("counter", name, help, labels),
    retracted: ofCalls("counter", retractedName, retractedHelp, labels),
  };
}

function ofProcess<Name extends string = never>(
  type: "counter" | "gauge",
  name: string,
  help: string,
  labels = {} as Record<Name, Label>,
): Metric<Name> {
  return { name, type, help, labels, scope: "process" };
}

function ofTestCalls<Name extends string = never>(
  name: string,
  help: string,
  labels = {} as Record<Name, Label>,
): Metric<"agent" | "scenario" | Name> {
  const all = { agent: NAME, scenario: NAME, ...labels };
  return { name, type: "gauge", help, labels: all, scope: "store" };
}

const { vantage, delivery, role, trigger, outcome, cache, source, gap, channel } = LABELS;
const SERVER_NOTE = "Rasa's server figures leave out end-of-speech detection.";

const sourceLastSeen: Metric<"agent" | "source"> = {
  name: "deadair_confirmation_source_last_seen_timestamp_seconds",
  type: "gauge",
  help: "When each source of confirmations was last seen. Absent for one that never was.",
  labels: { agent: NAME, source },
  scope: "store",
};

export const METRICS = {
  confirmations: revisable(
    "deadair_confirmations_total",
    "Confirmation questions, by how they were delivered.",
    { delivery },
  ),
  acceptedUndelivered: ofCalls(
    "counter",
    "deadair_accepted_undelivered_total",
    "Confirmations where a yes followed a question that was not delivered. Each counts once.",
  ),
  acceptedUndeliveredOpen: ofCalls(
    "gauge",
    "deadair_accepted_undelivered_open",
    "Accepted undelivered confirmations judged in the last 24 h, and neither reviewed nor revised away.",
    { tts_provider: NAME },
  ),
  // As labels of the gauge above, these two would make earlier releases' rules count too few.
  acceptedCallsOpen: ofCalls(
    "gauge",
    "deadair_accepted_undelivered_calls_open",
    "The calls that have such a confirmation, by tool. One with several for a tool counts once, under the first outcome listed here that it has.",
    { tool: NAME, tool_outcome: oneOf("succeeded", "unknown", "failed", "not_run") },
  ),
  findingsOpen: ofCalls(
    "gauge",
    "deadair_confirmation_findings_open",
    "Confirmations that need review, judged in the last 24 h, and neither reviewed nor revised away.",
    {
      tts_provider: NAME,
      delivery: { ...delivery, initial: [...FAULTS, "unverified"] },
      resolution: oneOf("confirmed", "declined", "none"),
    },
  ),
  guardDecisions: revisable(
    "deadair_guard_decisions_total",
    "Yeses that reached the guard, by what it decided. A refused one is a prevented action.",
    { decision: LABELS.guardDecision },
  ),
  messages: revisable("deadair_messages_total", "Things the agent said, by role and delivery.", {
    role,
    delivery,
    tts_provider: NAME,
  }),
  turns: revisable("deadair_turns_total", "Turns in the agent's spans, by trigger and outcome.", {
    trigger,
    outcome,
  }),
  calls: ofCalls("counter", "deadair_calls_total", "Calls, each counted when it is first judged."),
  speechFailedCalls: ofCalls(
    "counter",
    "deadair_speech_failed_calls_total",
    "Calls in which recognition or synthesis failed, a failed connection included. Each counts once.",
  ),
  failures: revisable("deadair_failures_total", "Failures, by stage and provider.", {
    stage: oneOf("recognition", "synthesis", "playback", "channel"),
    provider: NAME,
  }),
  bargeIns: revisable("deadair_barge_ins_total", "Barge-ins, by what the agent decided.", {
    decision: oneOf("accepted", "ignored", "failed"),
  }),
  suppressedInputs: revisable(
    "deadair_suppressed_inputs_total",
    "Input that the agent dropped, and whether a confirmation was waiting for its reply.",
    { question_pending: oneOf("false", "true") },
  ),
  silenceTimeouts: revisable("deadair_silence_timeouts_total", "Silence timeouts."),

  firstAudio: ofCalls(
    "histogram",
    "deadair_first_audio_seconds",
    `From the end of the caller's input to the first speech, filler or not. ${SERVER_NOTE}`,
    { vantage, cache },
  ),
  answer: ofCalls(
    "histogram",
    "deadair_answer_seconds",
    `From the end of the caller's input to the first speech that is not a filler. ${SERVER_NOTE}`,
    { vantage, cache },
  ),
  fillerGap: ofCalls(
    "histogram",
    "deadair_filler_gap_seconds",
    "From first audio to the answer, in turns where a filler came first.",
    { vantage },
  ),
  firstAudioStage: ofCalls(
    "histogram",
    "deadair_first_audio_stage_seconds",
    "The stages of the server's wait for first audio.",
    { stage: oneOf("processing", "first_byte", "rest") },
  ),
  answerStage: ofCalls(
    "histogram",
    "deadair_answer_stage_seconds",
    "The stages of the server's wait for the answer, which add up to it. One that is not reported has no sample, and its time is in other.",
    { stage: oneOf(...STAGES) },
  ),
  tool: ofCalls(
    "histogram",
    "deadair_tool_seconds",
    "Each run of a tool, from its start to its end, whether or not the answer waited for it.",
    { tool: NAME },
  ),
  turnDuration: ofCalls(
    "histogram",
    "deadair_turn_duration_seconds",
    "Whole turns, from the start of the turn's span to its end.",
  ),
  objectiveTurns: revisable(
    "deadair_objective_turns_total",
    "Turns that met or missed each threshold, in seconds. A wait that never ended is a miss, unless the caller cut in within the threshold.",
    {
      vantage,
      wait: oneOf(...WAITS),
      result: oneOf("met", "missed"),
      threshold: oneOf(...BUCKETS_SECONDS.map(String)),
    },
  ),
  invalidWaits: revisable(
    "deadair_invalid_waits_total",
    "Waits that were negative or absurd, and so gave no sample.",
    { vantage },
  ),

  playbackTurns: revisable(
    "deadair_playback_turns_total",
    "Turns that the caller's side reported, by how playback went.",
    { playback: oneOf("smooth", "underrun", "silent", UNKNOWN) },
  ),
  underruns: revisable(
    "deadair_playback_underruns_total",
    "Times that the caller's player ran dry in the middle of speech.",
  ),
  overlaps: revisable(
    "deadair_playback_overlaps_total",
    "Chunks of audio that the caller's player started over one another.",
  ),

  gaps: revisable(
    "deadair_coverage_gaps_total",
    "Things that deadair should have seen and did not, or saw and did not understand.",
    { kind: gap },
  ),
  unboundEvents: revisable(
    "deadair_unbound_events_total",
    "Evidence that belongs to no call, turn or question.",
    { source: oneOf(...(source.values ?? []), "caller") },
  ),
  sourceReports: revisable(
    "deadair_source_reports_total",
    "Confirmations that each source was bound to, and its questions and replies that were left unbound.",
    { source, result: oneOf("bound", "unbound") },
  ),
  unboundYeses: revisable(
    "deadair_unbound_yeses_total",
    "Yeses that belong to no call or question, so that nothing shows what was asked.",
    { source },
  ),
  sourceLastSeen,
  testCallResult: ofTestCalls(
    "deadair_test_call_result",
    "1 for the latest result of each test call, and 0 for the other results. One with no schedule is dropped after 24 h.",
    { result: oneOf(...TEST_RESULTS) },
  ),
  testCallDue: ofTestCalls(
    "deadair_test_call_due_timestamp_seconds",
    "When each scheduled test call's next result is due: an interval after the last scheduled one arrived.",
  ),
  testCallInterval: ofTestCalls(
    "deadair_test_call_interval_seconds",
    "How often each scheduled test call is due.",
  ),

  testPage: ofProcess(
    "gauge",
    "deadair_test_page",
    "1 for a minute after deadair test-page, on every node of a cluster, and otherwise 0.",
    { severity: oneOf("page", "ticket") },
  ),
  records: ofProcess(
    "counter",
    "deadair_records_total",
    "Records that arrived, by what became of them. Refused counts whole requests.",
    {
      kind: oneOf("spans", "events", "logs", "caller"),
      result: oneOf("accepted", "ignored", "malformed", "refused"),
    },
  ),
  evidenceDropped: ofProcess(
    "counter",
    "deadair_evidence_dropped_total",
    "Pieces of evidence dropped because their call was over its limit.",
  ),
  callsSetAside: ofProcess(
    "counter",
    "deadair_calls_set_aside_total",
    "Calls set aside with their evidence, because a stored revision could not be decoded or the judge threw.",
    { cause: oneOf("unreadable", "judge_error") },
  ),
  setAsideCalls: ofProcess(
    "gauge",
    "deadair_set_aside_calls",
    "Calls that are set aside now. The nodes of a cluster share one store, so do not sum it.",
  ),
  brokerConnected: ofProcess(
    "gauge",
    "deadair_event_broker_connected",
    "1 while the event broker is connected, and 0 while not. Absent if none is configured.",
  ),
  openConversations: ofProcess(
    "gauge",
    "deadair_open_conversations",
    "Conversations for which this process expects more evidence.",
  ),
  commitFailures: ofProcess(
    "counter",
    "deadair_commit_failures_total",
    "Attempts to store verdicts that failed. Their evidence stays in the journal.",
  ),
  storeReadable: ofProcess(
    "gauge",
    "deadair_store_readable",
    "1 if the store answered for this scrape. At 0, only the process's own metrics are served.",
  ),
  journalLag: ofProcess(
    "gauge",
    "deadair_journal_lag_seconds",
    "How long the oldest evidence that this process has yet to judge has waited beyond its grace.",
  ),
  unreadableRecords: ofProcess(
    "counter",
    "deadair_journal_unreadable_records_total",
    "Journal records that could not be read, and were skipped.",
  ),
  rebalances: ofProcess(
    "counter",
    "deadair_rebalances_total",
    "Times that the cluster shared out its partitions again, as this node saw it.",
  ),
  outboxDepth: ofProcess(
    "gauge",
    "deadair_outbox_depth",
    "Messages waiting to be sent. The nodes of a cluster share one outbox, so do not sum it.",
    { channel },
  ),
  outboxMessages: ofProcess(
    "counter",
    "deadair_outbox_messages_total",
    "Outbox messages that were sent, that failed and will be retried, that kept failing and were set aside, or that were dropped.",
    { channel, result: oneOf("sent", "retried", "set_aside", "dropped") },
  ),
  logLinesDropped: ofProcess(
    "counter",
    "deadair_log_lines_dropped_total",
    "Lines of deadair's own log that were dropped, because its reader had stalled.",
  ),
  buildInfo: ofProcess("gauge", "deadair_build_info", "Always 1, with the version and commit.", {
    version: NAME,
  }),
  cpu: ofProcess("counter", "process_cpu_seconds_total", "User and system CPU time."),
  memory: ofProcess("gauge", "process_resident_memory_bytes", "Resident memory."),
} as const;

export const ALL_METRICS: readonly Metric[] = Object.values<Metric>(METRICS).flatMap((metric) =>
  metric.retracted ? [metric, metric.retracted] : [metric],
);

/** The Prometheus job that queries select, until `forJob` gives them the user's. */
export const JOB = "deadair";

/** How long a test page fires. */
export const TEST_PAGE_MS = 60_000;

/** How far back the `_open` gauges look. */
export const OPEN_WINDOW_MS = 24 * 3600e3;
