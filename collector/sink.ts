import type { Evidence } from "../processor/model/evidence.js";

export const INPUT_KINDS = ["spans", "events", "logs", "caller"] as const;
export type InputKind = (typeof INPUT_KINDS)[number];

/**
 * What became of a record. `ignored` is someone else's, such as another service's span; `refused`
 * is a whole request turned away, and counts requests because its records were never read or kept.
 */
export type InputResult = "accepted" | "ignored" | "malformed" | "refused";

/** Where every live source hands over its evidence. */
export interface Sink {
  /** Resolves once the evidence is durable. Any rejection is to be answered as retryable. */
  accept(evidence: readonly Evidence[]): Promise<void>;
  count(kind: InputKind, result: InputResult, amount: number): void;
}
