import type { ToolOutcome } from "../processor/model/evidence.js";
import type { Disposition, Finding } from "../processor/model/finding.js";
import type { Delivery, Resolution, Role } from "../processor/model/verdict.js";

/** What a reviewer says, of one finding or of many. */
export interface ReviewFields {
  readonly reviewer: string;
  readonly note: string;
  readonly disposition: Disposition | null;
  readonly ticket: string | null;
  readonly reviewed_at_ms: number;
}

export interface Review extends ReviewFields {
  readonly finding_id: string;
}

/** A finding's latest review. Every field is null while it is open. */
export type LatestReview = { readonly [Field in keyof ReviewFields]: ReviewFields[Field] | null };

export interface StoredFinding extends Finding, LatestReview {
  /** When it was first stored, or when it became accepted undelivered. */
  readonly judged_at_ms: number;
  /** A yes that follows a review reopens it. */
  readonly reviewed: boolean;
  /** Names this version of it. */
  readonly as_of: string;
}

export interface FindingQuery {
  readonly ids?: readonly string[];
  readonly agent?: string;
  readonly environment?: string;
  readonly role?: Role;
  readonly delivery?: Delivery;
  readonly provider?: string;
  readonly tool?: string;
  readonly toolOutcome?: ToolOutcome;
  readonly resolution?: Resolution;
  readonly synthetic?: boolean;
  readonly acceptedUndelivered?: boolean;
  readonly reviewed?: boolean;
  /** These two are of the latest review. */
  readonly disposition?: Disposition;
  readonly ticket?: string;
  /** By call time: from is inclusive, and to is not. */
  readonly fromMs?: number;
  readonly toMs?: number;
}

/** The values that findings can be filtered by. */
export interface FindingFacets {
  readonly agents: string[];
  readonly environments: string[];
  readonly providers: string[];
  readonly tools: string[];
}

export interface FindingSummary {
  readonly findings: number;
  readonly open: number;
  readonly calls: number;
  readonly accepted_undelivered: number;
  readonly first_at_ms: number | null;
  readonly last_at_ms: number | null;
  /** Names the moment at which this was read. */
  readonly as_of: string;
  /** Of the confirmations, with the most accepted undelivered first. */
  readonly tools: readonly ToolSummary[];
}

/** The four outcomes add up to `findings`. */
export interface ToolSummary extends Readonly<Record<ToolOutcome, number>> {
  readonly tool: string | null;
  readonly findings: number;
  readonly accepted_undelivered: number;
}

export interface BulkReviewResult {
  /** How many findings got a review that they did not have. */
  readonly reviewed: number;
  /** How many that match are open afterwards. */
  readonly still_open: number;
}

/** This store never gave out that `as_of`. */
export class UnknownAsOfError extends Error {}
