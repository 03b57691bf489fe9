import { needsReview } from "./model/finding.js";
import {
  type CallVerdict,
  type ConfirmationVerdict,
  isFault,
  type Moment,
  type Stages,
  type TurnVerdict,
  type Verdicts,
  type WorkCall,
} from "./model/verdict.js";
import { type JudgedCall, wholeCalls } from "./model/whole-calls.js";
import { validWait } from "./rules/waits.js";

// All that a report reads of a call. Summaries are stored, so a change to what one holds or means
// needs a new version in `store/codec/summary.ts`.

export const RATES = [
  "barge_in",
  "silence_timeout",
  "silent_message",
  "failure",
  "suppressed_while_question_pending",
] as const;
export type RateName = (typeof RATES)[number];

export type Run = Pick<WorkCall, "name" | "waited_ms">;

/** A turn that was timed or owed an answer. */
export interface TimedTurn
  extends Pick<
    TurnVerdict,
    | "turn"
    | "at_ms"
    | "vantage"
    | "outcome"
    | "first_audio_ms"
    | "answer_ms"
    | "abandoned_after_ms"
    | "invalid_waits"
    | "processing_ms"
    | "first_byte_ms"
    | "tts_provider"
    | "tts_model"
    | "language"
    | "cache"
  > {
  /** How long the caller is known to have waited for an answer that never came. */
  readonly unanswered_ms: number | null;
  readonly answer_stages_ms: Omit<Stages, "other"> | null;
  readonly tools: readonly Run[];
  readonly models: readonly Run[];
}

export interface CallSummary {
  readonly call: Omit<CallVerdict, "id" | "call_id" | "ended_at_ms" | "speech_failed">;
  readonly turns: readonly TimedTurn[];
  readonly confirmations: readonly Pick<
    ConfirmationVerdict,
    "id" | "delivery" | "accepted_undelivered" | "guard"
  >[];
  /** One of its confirmations needs review, so retention keeps it for longer. */
  readonly needsReview: boolean;
  /** How many of its messages are findings. */
  readonly findings: number;
  /** One for each time that it happened. */
  readonly events: readonly RateName[];
}

/** `verdicts` must hold whole calls. */
export function summariesOf(verdicts: Verdicts): CallSummary[] {
  return wholeCalls(verdicts).map(summaryOf);
}

function summaryOf(whole: JudgedCall): CallSummary {
  const { call, confirmations } = whole;
  const turns: TimedTurn[] = [];
  const events: RateName[] = [];
  let findings = 0;
  for (const moment of whole.moments) {
    const name = rateOf(moment);
    if (name) events.push(name);
  }
  for (const turn of whole.turns) {
    if (turn.trigger === "speech" || turn.trigger === "dtmf") turns.push(timedTurn(turn, whole));
    for (const { delivery } of turn.messages) {
      if (!isFault(delivery)) continue;
      findings += 1;
      if (delivery !== "partial") events.push("silent_message");
    }
  }
  return {
    call,
    turns,
    confirmations,
    needsReview: confirmations.some(needsReview),
    findings,
    events,
  };
}

function timedTurn(turn: TurnVerdict, whole: JudgedCall): TimedTurn {
  return {
    turn: turn.turn,
    at_ms: turn.at_ms,
    vantage: turn.vantage,
    outcome: turn.outcome,
    first_audio_ms: turn.first_audio_ms,
    answer_ms: turn.answer_ms,
    abandoned_after_ms: turn.abandoned_after_ms,
    invalid_waits: turn.invalid_waits,
    processing_ms: turn.processing_ms,
    first_byte_ms: turn.first_byte_ms,
    tts_provider: turn.tts_provider,
    tts_model: turn.tts_model,
    language: turn.language,
    cache: turn.cache,
    unanswered_ms: waitInVain(turn, whole),
    answer_stages_ms: turn.answer_stages_ms,
    tools: turn.tools,
    models: turn.models,
  };
}

function rateOf({ kind, detail }: Moment): RateName | null {
  switch (kind) {
    case "barge_in":
      return detail === "accepted" ? kind : null;
    case "suppressed_input":
      return detail === "question_pending" ? "suppressed_while_question_pending" : null;
    default:
      return kind;
  }
}

function waitInVain(turn: TurnVerdict, whole: JudgedCall): number | null {
  const fromMs = turn.input_ended_at_ms;
  if (turn.outcome !== "unanswered" || fromMs === null) return null;
  const until = (atMs: number | null): number | null =>
    atMs === null ? null : validWait(atMs - fromMs);
  return until(endOfSilence(turn, whole)) ?? until(turn.ended_at_ms);
}

/** When the caller spoke again, the agent prompted them or the call ended. Null if a turn was lost. */
function endOfSilence(turn: TurnVerdict, { call, turns }: JudgedCall): number | null {
  let latest = turn;
  for (let at = turns.indexOf(turn) + 1; at < turns.length; at++) {
    const next = turns[at] as TurnVerdict;
    if (next.vantage !== turn.vantage) continue;
    if (next.turn !== latest.turn + 1) return null;
    const spoken = next.messages.find((message) => message.first_audio_at_ms !== null);
    const atMs = next.input_started_at_ms ?? next.input_ended_at_ms ?? spoken?.first_audio_at_ms;
    if (typeof atMs === "number") return atMs;
    latest = next;
  }
  // The call's end is on the server's clock.
  return (turn.vantage === "server" ? call.ended_at_ms : null) ?? latest.ended_at_ms;
}
