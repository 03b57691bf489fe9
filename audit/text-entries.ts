import type { ToolOutcome } from "../processor/model/evidence.js";
import { inWords } from "../processor/model/reason.js";
import type {
  ClaimName,
  ConfirmationVerdict,
  MessageVerdict,
  Resolution,
  TurnVerdict,
  UnboundEvent,
  Verdict,
} from "../processor/model/verdict.js";
import type { RecordedConfirmation, RecordedUnboundEvent } from "../processor/recorded/verdict.js";
import { evidenceToChange } from "../processor/rules/claims.js";
import type { FileWarning } from "./judge-files.js";
import { field, paragraph, utcTime } from "./layout.js";

type AnyConfirmation = ConfirmationVerdict | RecordedConfirmation;

const REPLIES: Readonly<Record<Resolution, string>> = {
  confirmed: "yes",
  declined: "no",
  none: "no reply",
};

const TOOL_OUTCOMES: Readonly<Record<ToolOutcome, string>> = {
  succeeded: "ran and succeeded",
  failed: "ran and failed",
  not_run: "did not run",
  unknown: "has no known outcome",
};

const CLAIMS: readonly (readonly [ClaimName, string])[] = [
  ["audio_in_turn", "Audio in turn"],
  ["delivered_before_yes", "Delivered before yes"],
];

/** A confirmation that needs review, with all that a reviewer needs to weigh it. */
export function confirmationEntry(confirmation: AnyConfirmation): string {
  const { delivery, resolution, tool, tool_outcome, claims, claim_reasons } = confirmation;
  const what = confirmation.accepted_undelivered ? "ACCEPTED UNDELIVERED" : "Confirmation";
  const toChange = evidenceToChange(confirmation);
  return [
    paragraph(`${what}: ${placeOf(confirmation, confirmation.confirmation_turn)}`),
    field("Delivery", `${delivery}. ${inWords(confirmation.reason)}`),
    ...confirmation.conflicts.map((conflict) => field("Conflict", inWords(conflict))),
    field("Reply", `${REPLIES[resolution]}; ${tool ?? "the tool"} ${TOOL_OUTCOMES[tool_outcome]}`),
    ...CLAIMS.flatMap(([name, label]) => [
      field(label, `${claims[name]}. ${inWords(claim_reasons[name])}`),
      field("  what would change it", toChange[name]),
    ]),
    "finding" in confirmation && confirmation.turn_id ? field("Run", runOf(confirmation)) : "",
    field("Sources", confirmation.sources.join(", ")),
    whereabouts(confirmation),
  ].join("");
}

/** A faulty message that is not a confirmation. */
export function messageEntry(turn: TurnVerdict, message: MessageVerdict): string {
  const what = message.role === "filler" ? "Filler" : "Answer";
  return [
    paragraph(`${what}: ${placeOf(turn, turn.turn)}`),
    field("Delivery", `${message.delivery}. ${inWords(message.reason)}`),
    message.tts_provider ? field("Provider", message.tts_provider) : "",
    whereabouts(turn),
  ].join("");
}

/** A confirmation that needs no review, in a line and its reason. */
export function clearedEntry(confirmation: AnyConfirmation): string {
  const { confirmation_turn, tool, delivery, resolution, reason } = confirmation;
  const outline = `${tool ?? "unknown tool"}, ${delivery}, ${REPLIES[resolution]}`;
  return (
    paragraph(`${placeOf(confirmation, confirmation_turn)}: ${outline}`) +
    paragraph(inWords(reason), "    ")
  );
}

export function unboundEntry(event: UnboundEvent | RecordedUnboundEvent): string {
  const tool = event.tool ? ` for ${event.tool}` : "";
  const when = event.at_ms ? ` at ${utcTime(event.at_ms)}` : "";
  return [
    paragraph(`${nameOf(event)}: ${event.kind}${tool} from ${event.source}${when}`),
    paragraph(inWords(event.reason), "    "),
    "event" in event ? paragraph(JSON.stringify(event.event), "    ") : "",
  ].join("");
}

export function warningEntry({ file, line, message }: FileWarning): string {
  return paragraph(`${file}, line ${line}: ${message}`);
}

function nameOf(verdict: Verdict & { readonly case?: string }): string {
  return verdict.case ?? verdict.conversation_id;
}

function placeOf(verdict: Verdict, turn: number | null): string {
  return `${nameOf(verdict)}, turn ${turn ?? "unknown"}`;
}

function whereabouts({ at_ms, trace_id, conversation_id }: Verdict): string {
  const id = trace_id ? field("Trace", trace_id) : field("Conversation", conversation_id);
  return at_ms ? field("Time", utcTime(at_ms)) + id : id;
}

function runOf({ finding, original_checks_passed: passed }: RecordedConfirmation): string {
  if (passed === null) return finding;
  return `${finding}; the run's own checks ${passed ? "passed" : "failed"}`;
}
