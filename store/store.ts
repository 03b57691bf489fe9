import type { CoverageCount } from "../processor/coverage.js";
import type { Evidence, ToolOutcome } from "../processor/model/evidence.js";
import type { Revision } from "../processor/model/revision.js";
import type { Delivery, Resolution, UnboundEvent, Verdicts } from "../processor/model/verdict.js";
import type { FindingUpdate } from "../processor/publish/findings.js";
import type { Preview } from "../processor/publish/preview.js";
import type {
  CallKey,
  CallOutline,
  CallsQuery,
  HistoryQuery,
  Step,
  StoredCall,
  TimeRange,
} from "../processor/publish/stored.js";
import type { CallSummary } from "../processor/summary.js";
import type {
  BulkReviewResult,
  FindingFacets,
  FindingQuery,
  FindingSummary,
  Review,
  ReviewFields,
  StoredFinding,
} from "./findings.js";

export type { FindingQuery, Review, StoredFinding };

/** Evidence that has been acknowledged, in order of arrival. A conversation keeps to one partition. */
export interface Journal {
  /** Resolves once the evidence is durable. A rejection means that the sender should try again. */
  append(evidence: readonly Evidence[], arrivedAtMs: number): Promise<void>;
  /** Starts handing each partition that this process owns to a reader, from its stored cursor on. */
  follow(open: OpenReader): Promise<void>;
  /** Why appends are failing, or null while they work. It clears without anyone appending. */
  readonly fault: string | null;
  /** For a local journal, the position of its newest entry. */
  readonly lastPosition?: number;
  /** For a remote journal, how long this process has been unable to read it. No reader sees that. */
  readonly stalledMs?: number;
  /** Closes every reader, then the journal. */
  close(): Promise<void>;
}

/** `reopen` asks the journal to close this reader and start another from the stored cursor. */
export type OpenReader = (cursor: Cursor, reopen: () => void) => PartitionReader;

export interface PartitionReader {
  /**
   * Takes the next entries. The journal waits for the promise before it hands over more. `atHead`
   * says that nothing newer is waiting; an idle partition reports that once, with no entries.
   */
  take(entries: readonly JournalEntry[], atHead: boolean): Promise<void>;
  close(): Promise<void>;
}

/** A record that could not be read has no evidence. */
export interface JournalEntry {
  /**
   * Where the cursor may stand once this entry and all before it are stored. It never falls, but it
   * can repeat: of an oversized record's entries, all but the last have the position before it.
   */
  readonly position: number;
  readonly arrivedAtMs: number;
  /** One for each conversation and `ownTraceId`. */
  readonly evidence: readonly PackedEvidence[];
}

/**
 * Evidence in its stored form, in which it waits out its grace: as objects it takes five times the
 * memory, and collecting them costs more than judging them does.
 */
export interface PackedEvidence extends CallKey, Preview {
  /** How many pieces there are. */
  readonly size: number;
  unpack(): Evidence[];
}

export interface Cursor {
  readonly partition: number;
  /** The last entry that is wholly in the store; -1 before any. */
  readonly position: number;
  /** How many commits the partition has had, which is what a commit compares and swaps. */
  readonly commits: number;
}

/** Someone else has committed to the partition since this cursor was read. */
export class StaleCursorError extends Error {}

/** Gathers all that one round of judging changed, to be stored whole or not at all. */
export interface Commit {
  /** Encodes at once, while the update is in the CPU's cache, and keeps none of its objects. */
  add(update: CallUpdate): void;
  /**
   * Returns the new cursor, or throws `StaleCursorError` and changes nothing. After any other error
   * it can be tried again.
   */
  save(round: RoundTotals): Promise<Cursor>;
}

export interface RoundTotals {
  readonly from: Cursor;
  readonly position: number;
  /** Amounts to add to this partition's totals. */
  readonly totals: readonly Total[];
  readonly coverage: readonly CoverageCount[];
  readonly outbox: readonly OutboxMessage[];
}

export interface CallUpdate extends CallKey {
  readonly revision: NewRevision | null;
  /** Null when it is as stored, and the call's own verdict is too. The first update always has it. */
  readonly outline: CallOutline | null;
  /** It was open, and still is. Saying so only saves time. */
  readonly isOpen?: boolean;
  /** It could not be read or judged. The next update without this takes the mark off. */
  readonly isSetAside?: boolean;
  /** Of a call that has closed. It only saves a report time, and stands until the next revision. */
  readonly summary?: CallSummary;
  readonly findings: readonly FindingUpdate[];
}

export interface NewRevision extends Step, Pick<Revision, "judgedAtMs" | "build"> {
  /** More evidence, from the journal, whose bytes are stored as they are. */
  readonly packed: readonly PackedEvidence[];
  /** The part of the call that it bears on. */
  readonly range: TimeRange;
}

/** One number behind `/metrics`. The store does not interpret `series`. */
export interface Total {
  readonly series: string;
  readonly amount: number;
  /** When it last grew, as the store reads it back. Absent if that was in an earlier release. */
  readonly addedAtMs?: number;
}

export type OutboxChannel = "webhook" | "verdict-spans";

export interface OutboxMessage {
  readonly channel: OutboxChannel;
  readonly body: string;
}

export interface QueuedMessage extends OutboxMessage {
  readonly id: number;
  readonly queuedAtMs: number;
}

export interface PageRequest {
  readonly limit: number;
  /** The `next` of the page before. A value that the store never gave is a `RangeError`. */
  readonly after?: string;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly next: string | null;
}

/** How many confirmation findings of one sort stand unreviewed. */
export interface OpenFindings {
  readonly partition: number;
  readonly agent: string;
  readonly environment?: string;
  readonly synthetic: boolean;
  readonly delivery: Delivery;
  readonly resolution: Resolution;
  readonly ttsProvider: string | null;
  readonly acceptedUndelivered: boolean;
  readonly count: number;
}

/** How many calls have an unreviewed yes to one tool's undelivered question. */
export interface AcceptedCalls
  extends Pick<OpenFindings, "partition" | "agent" | "environment" | "synthetic" | "count"> {
  readonly tool: string | null;
  /** For a call with several, the one in which the tool is likeliest to have taken effect. */
  readonly toolOutcome: ToolOutcome;
}

export interface Retention {
  readonly nowMs: number;
  /** Both run from arrival. The second is for calls with a confirmation finding. */
  readonly keepMs: number;
  readonly keepFindingsMs: number;
}

/** What the web view and the report read. */
export interface StoreReader {
  /**
   * A conversation's revisions, oldest first, and how many more could not be read. With `callId`, a
   * trace id or a channel's id, only those of that call and of what fits no call.
   */
  revisions(
    conversationId: string,
    callId?: string,
  ): Promise<{ revisions: Revision[]; unreadable: number }>;
  /** The standing findings of a conversation. */
  findingsOf(conversationId: string): Promise<StoredFinding[]>;
  /** The conversation with this id; failing that, those that have it as a trace or call id. */
  findConversations(id: string): Promise<string[]>;
  /** The conversation ids that are this one in any case; failing those, the trace and call ids. */
  findSpellings(id: string): Promise<string[]>;
  /**
   * The standing verdicts of the calls that began in the range, a batch of whole calls at a time,
   * with the event loop free between batches.
   */
  scanCalls(fromMs: number, toMs: number): AsyncIterable<Verdicts>;
  /** The same calls, as a report reads them. */
  scanSummaries(fromMs: number, toMs: number): AsyncIterable<readonly CallSummary[]>;
  /** Accepted undelivered first, then newest first. */
  findings(query: FindingQuery, page: PageRequest): Promise<Page<StoredFinding>>;
  /** The match that is listed after this finding, whether or not that one matches. */
  findingAfter(query: FindingQuery, findingId: string): Promise<StoredFinding | undefined>;
  findingSummary(query: FindingQuery): Promise<FindingSummary>;
  findingFacets(): Promise<FindingFacets>;
  /** Newest first. */
  unboundEvents(page: PageRequest): Promise<Page<UnboundEvent>>;
  /** Oldest first, those of retracted findings included. */
  reviews(conversationId: string): Promise<Review[]>;
  coverage(): Promise<CoverageCount[]>;
  close(): Promise<void>;
}

/** For a reader that does not know the server's settings. */
export interface RetainedReader extends StoreReader {
  /** Retention has removed calls that began before this time. Undefined until it has removed any. */
  retainedFromMs(): Promise<number | undefined>;
}

export interface Store extends RetainedReader {
  cursor(partition: number): Promise<Cursor>;
  begin(): Commit;
  /** Those with an open call. */
  openConversations(partition: number): Promise<string[]>;
  /** One list for each query. */
  calls(queries: readonly CallsQuery[]): Promise<StoredCall[][]>;
  /** For each query its revisions, oldest first, or why one of them cannot be decoded. */
  history(queries: readonly HistoryQuery[]): Promise<(Step[] | Error)[]>;
  /** Every stored call, or only those set aside, a batch at a time. A conversation's are together. */
  listCalls(
    which: "all" | "set-aside",
  ): AsyncIterable<readonly (CallKey & { partition: number })[]>;
  /** How many calls are set aside. */
  setAsideCount(partition: number): Promise<number>;
  totals(partition: number): Promise<Total[]>;
  /** Unreviewed confirmation findings whose `judged_at_ms` is `sinceMs` or later. */
  openFindings(sinceMs: number): Promise<OpenFindings[]>;
  /** The calls of those that are accepted undelivered. */
  acceptedCalls(sinceMs: number): Promise<AcceptedCalls[]>;
  /**
   * False if there is no such finding, or it has changed since `asOf`. A review that repeats the
   * finding's latest is taken, and not stored again.
   */
  addReview(review: Review, asOf?: string): Promise<boolean>;
  /** Does the same for every match, all or none. Both can throw `UnknownAsOfError`. */
  reviewFindings(
    query: FindingQuery,
    review: ReviewFields,
    asOf: string,
  ): Promise<BulkReviewResult>;
  /**
   * The channel's oldest messages, which stay until they are removed. In a cluster, one can appear
   * after another with a higher id, but never after a later one about the same call.
   */
  peekOutbox(channel: OutboxChannel, limit: number, afterId?: number): Promise<QueuedMessage[]>;
  outboxIds(channel: OutboxChannel): Promise<number[]>;
  removeFromOutbox(ids: readonly number[]): Promise<void>;
  outboxDepth(channel: OutboxChannel, throughId?: number): Promise<number>;
  /** The latest time that was claimed for a schedule. */
  claimedThroughMs(schedule: string): Promise<number | undefined>;
  /**
   * Claims a schedule's time and queues its messages, both or neither. False if that time or a
   * later one was claimed before, by any node.
   */
  claim(schedule: string, atMs: number, messages: readonly OutboxMessage[]): Promise<boolean>;
  /** Ends a browser's session on every node. It is remembered until it would have expired. */
  signOut(sessionId: string, expiresAtMs: number): Promise<void>;
  isSignedOut(sessionId: string): Promise<boolean>;
  /** Removes one small step of what has outlived its retention. True if more is due. */
  expire(retention: Retention): Promise<boolean>;
}
