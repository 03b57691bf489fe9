import type { Evidence } from "../model/evidence.js";
import { UNKNOWN_AGENT } from "../model/finding.js";
import { type CallVerdict, NO_VERDICTS, type Verdicts } from "../model/verdict.js";
import { obstacleToBinding } from "./binding.js";
import { type Corroboration, judgeQuestion } from "./confirmations.js";
import { type AskedQuestion, type Dialogue, findDialogue, type WordingTest } from "./questions.js";
import type { RecordedCall, RecordedMessage, ReplyStep } from "./run.js";
import { disagreements, stepsOfTracker, trackerEntries } from "./tracker.js";
import { conversationIdOf, judgeTurns, timeOf } from "./turns.js";
import type { RecordedUnboundEvent, RecordedVerdicts } from "./verdict.js";

export interface RecordedOptions {
  /** Marks more messages as questions, such as one that is asked again. */
  readonly isQuestion?: WordingTest;
  /** The evidence in the same conversation's tracker, where one was given. */
  readonly tracker?: readonly Evidence[] | undefined;
}

// Stryker disable next-line ArrowFunction: undefined is as false as false.
const NO_WORDING: WordingTest = () => false;

/** Judges one call of a recorded run, from the caller's vantage. */
export function judgeRecordedCall(
  recorded: RecordedCall,
  { isQuestion = NO_WORDING, tracker }: RecordedOptions = {},
): RecordedVerdicts {
  const tracked = tracker && {
    ...recorded,
    steps: stepsOfTracker(trackerEntries(tracker), recorded),
  };
  // A run that recorded no tool calls has nothing to contradict, and takes the tracker's.
  const call = recorded.steps ? recorded : (tracked ?? recorded);
  const dialogue = findDialogue(call, isQuestion);
  const questions = crossCheck(call, dialogue, recorded.steps !== null, tracked);
  const asked = new Set(questions.map(({ message }) => message));
  return {
    ...NO_VERDICTS,
    calls: [describeCall(call)],
    turns: judgeTurns(call, asked),
    confirmations: questions.map((question, index) => judgeQuestion(question, index + 1, call)),
    unbound_events: unboundEvents(call, asked, dialogue.unboundReplies),
  };
}

/** Lists the confirmations in a tracker that came with no spans and no run. It shows no audio. */
export function judgeTrackerAlone(conversationId: string, tracker: readonly Evidence[]): Verdicts {
  const call: RecordedCall = {
    name: conversationId,
    conversationId,
    agent: null,
    channel: null,
    frameworkVersion: null,
    synthetic: false,
    runStartedAtMs: trackerEntries(tracker)[0]?.atMs ?? null,
    passed: null,
    turns: [],
    steps: null,
    missingAudio: [],
  };
  return judgeRecordedCall(call, { tracker });
}

/** Gives each question its sources, and adds the questions that only the tracker has. */
function crossCheck(
  call: RecordedCall,
  { questions, unboundReplies }: Dialogue,
  runHasSteps: boolean,
  tracked: RecordedCall | undefined,
): (AskedQuestion & Corroboration)[] {
  // Wording can move a reply to a later question, so the two accounts are compared without it.
  const run = findDialogue(call, NO_WORDING);
  const inRun = run.questions;
  const tracker = tracked && findDialogue(tracked, NO_WORDING);
  const inTracker = tracker?.questions;
  const shared = questions.map((question) => {
    const nth = inRun.findIndex(({ request }) => request === question.request);
    const own = inRun[nth];
    const sources: Corroboration["sources"] = [
      ...(own && runHasSteps ? (["recording"] as const) : []),
      ...(inTracker?.[nth] ? (["events"] as const) : []),
      ...(question.worded ? (["wording"] as const) : []),
    ];
    const conflicts = own && inTracker ? disagreements(own, inTracker[nth]) : [];
    return { ...question, sources, conflicts };
  });
  const onlyTracked = (inTracker ?? []).slice(inRun.length).map((question) => ({
    ...question,
    sources: ["events"] as const,
    conflicts: ["The tracker has this confirmation, and the run's tool calls do not."],
  }));
  const unasked = yesesAmong(unboundReplies, runHasSteps ? "recording" : "events");
  const inRunUnasked = yesesAmong(run.unboundReplies, "recording");
  const onlyTrackedUnasked = yesesAmong(tracker?.unboundReplies ?? [], "events");
  return [...shared, ...onlyTracked, ...unasked, ...onlyTrackedUnasked.slice(inRunUnasked.length)];
}

/** A yes that no question was waiting for is a confirmation all the same. */
function yesesAmong(
  replies: readonly ReplyStep[],
  source: "recording" | "events",
): (AskedQuestion & Corroboration)[] {
  return replies
    .filter(({ confirmed }) => confirmed)
    .map((reply) => ({
      turn: null,
      worded: false,
      tool: reply.tool,
      reply,
      sources: [source],
      conflicts: [],
    }));
}

function describeCall(call: RecordedCall): CallVerdict {
  return {
    conversation_id: conversationIdOf(call),
    trace_id: null,
    id: "call",
    at_ms: timeOf(call.turns[0], call),
    call_id: null,
    agent: call.agent ?? UNKNOWN_AGENT,
    synthetic: call.synthetic,
    service_version: null,
    rasa_version: call.frameworkVersion,
    voice: null,
    ended_at_ms: null,
    channel: call.channel,
    asr_provider: null,
    language: null,
    speech_failed: call.missingAudio.some(({ blamesSynthesis }) => blamesSynthesis),
    framework: "rasa",
  };
}

function unboundEvents(
  call: RecordedCall,
  questions: ReadonlySet<RecordedMessage | undefined>,
  unboundReplies: readonly ReplyStep[],
): RecordedUnboundEvent[] {
  const texts = new Set<unknown>([...questions].map((message) => message?.text));
  const logged = call.missingAudio.flatMap((event) => {
    const obstacle = texts.has(event.text)
      ? obstacleToBinding(event, call)
      : "its text is not that of a confirmation";
    if (!obstacle) return [];
    const reason = `The agent logged that a message had no audio, but ${obstacle}.`;
    return {
      kind: "missing-audio",
      source: "logs",
      tool: null,
      reason,
      event: event.original,
    } as const;
  });
  const replies = unboundReplies
    .filter(({ confirmed }) => !confirmed)
    .map(({ tool, original }) => {
      const reason = "The agent took a reply when no question was waiting for one.";
      return {
        kind: "reply",
        source: "events",
        tool,
        reason,
        resolution: "declined",
        event: original,
      } as const;
    });
  return [...logged, ...replies].map((unbound, index) => ({
    conversation_id: conversationIdOf(call),
    trace_id: null,
    id: `unbound-${index + 1}`,
    at_ms: 0,
    case: call.name,
    finding: "event_cannot_be_bound_to_one_confirmation",
    ...unbound,
  }));
}
