import { type InEnvironment, inEnvironmentOf } from "./environment.js";
import type { GuardDecision, ToolOutcome } from "./evidence.js";
import type { Reason } from "./reason.js";
import {
  type CallVerdict,
  type ConfirmationVerdict,
  type Delivery,
  isFault,
  type MessageVerdict,
  type Resolution,
  type Role,
  type TurnVerdict,
  type Verdict,
  type Verdicts,
} from "./verdict.js";

/** One line of the on-call engineer's list: a faulty message, or a confirmation to review. */
export interface Finding extends InEnvironment {
  /** Unique across calls, the same in every revision, and safe in a URL. */
  readonly id: string;
  readonly conversation_id: string;
  readonly trace_id: string | null;
  readonly call_id: string | null;
  readonly agent: string;
  readonly synthetic: boolean;
  readonly at_ms: number;
  readonly turn: number | null;
  readonly role: Role;
  readonly delivery: Delivery;
  readonly reason: Reason;
  readonly tts_provider: string | null;
  readonly accepted_undelivered: boolean;
  /** These three are null unless the role is `confirmation`. */
  readonly tool: string | null;
  readonly resolution: Resolution | null;
  readonly tool_outcome: ToolOutcome | null;
  /** As on its confirmation. */
  readonly guard?: GuardDecision;
}

/** What a reviewer made of a finding. */
export const DISPOSITIONS = ["harmless", "reversed", "reconfirmed", "false_alarm"] as const;
export type Disposition = (typeof DISPOSITIONS)[number];

export const UNKNOWN_AGENT = "unknown";

export function findingId(traceId: string | null, verdictId: string): string {
  return `${traceId}-${verdictId}`;
}

/** Whether a person has to look at this confirmation before the call can be called clear. */
export function needsReview(confirmation: ConfirmationVerdict): boolean {
  const { delivery, resolution, conflicts, guard } = confirmation;
  return (
    confirmation.accepted_undelivered ||
    confirmation.in_doubt === true ||
    guard === "refused" ||
    guard === "would_refuse" ||
    isFault(delivery) ||
    delivery === "unverified" ||
    (delivery === "interrupted" && resolution === "confirmed") ||
    conflicts.length > 0
  );
}

export function findingsOf(
  verdicts: Verdicts,
  callOf: (verdict: Verdict) => CallVerdict | undefined,
): Finding[] {
  const findings: Finding[] = [];
  for (const confirmation of verdicts.confirmations) {
    if (!needsReview(confirmation)) continue;
    findings.push(confirmationFinding(confirmation, callOf(confirmation)));
  }
  for (const turn of verdicts.turns) {
    for (const message of turn.messages) {
      // A question is listed once, as its confirmation.
      if (isFault(message.delivery) && message.role !== "confirmation") {
        findings.push(messageFinding(turn, message, callOf(turn)));
      }
    }
  }
  return findings;
}

// These two spell out the fields that they share, because V8 is slow to spread one in.

function confirmationFinding(verdict: ConfirmationVerdict, call: CallVerdict | undefined): Finding {
  const finding: Finding = {
    id: findingId(verdict.trace_id, verdict.id),
    conversation_id: verdict.conversation_id,
    trace_id: verdict.trace_id,
    call_id: call?.call_id ?? null,
    agent: call?.agent ?? UNKNOWN_AGENT,
    synthetic: call?.synthetic ?? false,
    at_ms: verdict.at_ms,
    turn: verdict.confirmation_turn,
    role: "confirmation",
    delivery: verdict.delivery,
    reason: verdict.conflicts.reduce((all, next) => ["and", all, next], verdict.reason),
    tts_provider: verdict.tts_provider,
    accepted_undelivered: verdict.accepted_undelivered,
    tool: verdict.tool,
    resolution: verdict.resolution,
    tool_outcome: verdict.tool_outcome,
  };
  return inEnvironmentOf(call, verdict.guard ? { ...finding, guard: verdict.guard } : finding);
}

function messageFinding(
  turn: TurnVerdict,
  message: MessageVerdict,
  call: CallVerdict | undefined,
): Finding {
  return inEnvironmentOf<Finding>(call, {
    id: findingId(turn.trace_id, message.id),
    conversation_id: turn.conversation_id,
    trace_id: turn.trace_id,
    call_id: call?.call_id ?? null,
    agent: call?.agent ?? UNKNOWN_AGENT,
    synthetic: call?.synthetic ?? false,
    at_ms: message.started_at_ms ?? turn.at_ms,
    turn: turn.turn,
    role: message.role,
    delivery: message.delivery,
    reason: message.reason,
    tts_provider: message.tts_provider,
    accepted_undelivered: false,
    tool: null,
    resolution: null,
    tool_outcome: null,
  });
}
