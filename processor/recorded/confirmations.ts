import { inWords } from "../model/reason.js";
import type { ConfirmationVerdict, Resolution } from "../model/verdict.js";
import { deliveredBeforeYes, isUndelivered } from "../rules/claims.js";
import { AUDIO_IN_TURN, audioOf, describeAudio } from "./audio.js";
import { eventsAbout, obstacleToBinding } from "./binding.js";
import { DELIVERY_OF, findingFor } from "./finding.js";
import { mayHaveBeenRepeated, orderOfReply } from "./order.js";
import type { AskedQuestion } from "./questions.js";
import type { RecordedCall } from "./run.js";
import { conversationIdOf, messageId, timeOf, turnId } from "./turns.js";
import type { RecordedConfirmation } from "./verdict.js";

/** What other sources add to a question. */
export type Corroboration = Pick<ConfirmationVerdict, "sources" | "conflicts">;

const UNKNOWN_MESSAGE = "The run does not show which message was the question.";
const REPLY_FIRST =
  "The reply is in the same turn, and no marker shows the question's audio before the caller stopped.";

export function judgeQuestion(
  question: AskedQuestion & Corroboration,
  position: number,
  call: RecordedCall,
): RecordedConfirmation {
  const { message, reply } = question;
  const turnNumber = Number(question.turn);
  const turn = call.turns[turnNumber - 1];
  const { finding, reason } = findingFor(message, turn, call);
  const delivery = DELIVERY_OF[finding];
  const order = orderOfReply(question, call);
  const delivered = deliveredBeforeYes(delivery, order === "first" ? false : null);
  const resolution = resolutionOf(question);
  const isYes = resolution === "confirmed";
  const pages = isYes && (order === "first" || isUndelivered({ delivery, sent_bytes: null }));
  const isRepeated = pages && mayHaveBeenRepeated(question, call);
  const isUnordered = isYes && !pages && order === "maybe_first";
  const isInaudible = turn?.firstSound === "never" && delivery === "turn_had_audio";
  const reasons = [
    question.request || question.worded ? reason : inWords(["no_question"]),
    turn && !message && UNKNOWN_MESSAGE,
    order === "first" && REPLY_FIRST,
    isUnordered && inWords(["maybe_yes_first"]),
    isRepeated && inWords(["replied_between"]),
  ];
  return {
    conversation_id: conversationIdOf(call),
    trace_id: null,
    id: `confirmation-${position}`,
    at_ms: question.request?.atMs ?? timeOf(turn, call),
    call_id: null,
    confirmation_turn: question.turn,
    turn_id: turn ? turnId(turnNumber) : null,
    message_id: turn && message ? messageId(turnNumber, turn.messages.indexOf(message)) : null,
    tool: question.tool,
    delivery,
    reason: reasons.filter(Boolean).join(" "),
    resolution,
    resolved_at_ms: reply?.atMs ?? null,
    accepted_undelivered: pages && !isRepeated,
    tool_outcome: reply?.toolOutcome ?? "unknown",
    claims: {
      audio_in_turn: AUDIO_IN_TURN[audioOf(turn)],
      delivered_before_yes: delivered.claim,
    },
    claim_reasons: {
      audio_in_turn: describeAudio(turn),
      delivered_before_yes: inWords(delivered.reason),
    },
    tts_provider: null,
    sources: question.sources,
    conflicts: [...question.conflicts, ...toolMismatch(question)],
    ...((isRepeated || isUnordered || isInaudible) && { in_doubt: true }),
    case: call.name,
    finding,
    original_checks_passed: call.passed,
    bot_audio_s: turn?.audioSeconds ?? null,
    first_audio_ms: typeof turn?.firstFrame === "number" ? turn.firstFrame : null,
    missing_audio_utterance_ids: eventsAbout(message, call)
      .filter((event) => !obstacleToBinding(event, call))
      .map(({ utteranceId }) => utteranceId),
  };
}

function resolutionOf({ reply }: AskedQuestion): Resolution {
  if (!reply) return "none";
  return reply.confirmed ? "confirmed" : "declined";
}

function toolMismatch({ tool, reply }: AskedQuestion): string[] {
  if (!reply?.tool || reply.tool === tool) return [];
  return [`The question was about ${tool}, and the reply was taken for ${reply.tool}.`];
}
