import type { ConfirmationVerdict, UnboundEvent, Verdicts } from "../model/verdict.js";

// A recorded run's verdicts carry some more fields, which teams' existing scripts read.

export type RecordedFinding =
  | "missing_audio_corroborated"
  | "conflicting_or_incomplete_evidence"
  | "audio_recorded_in_turn"
  | "delivery_unverified";

export interface RecordedConfirmation extends ConfirmationVerdict {
  readonly case: string;
  readonly finding: RecordedFinding;
  readonly original_checks_passed: boolean | null;
  readonly bot_audio_s: number | null;
  /** The turn's first audio frame, which may have been silence. */
  readonly first_audio_ms: number | null;
  readonly missing_audio_utterance_ids: readonly (string | null)[];
}

export interface RecordedUnboundEvent extends UnboundEvent {
  readonly case: string;
  /** As the file has it. It can hold the agent's words. */
  readonly event: unknown;
  readonly finding: "event_cannot_be_bound_to_one_confirmation";
}

export interface RecordedVerdicts extends Verdicts {
  readonly confirmations: readonly RecordedConfirmation[];
  readonly unbound_events: readonly RecordedUnboundEvent[];
}
