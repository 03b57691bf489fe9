import { callVerdict, type Rules } from "../judge-block.js";
import { Call, type PausedCall } from "../model/call.js";
import { type Dated, type Evidence, type Origin, ownTraceId } from "../model/evidence.js";
import { insertInOrder, mapped } from "../model/order.js";
import type { CallerReport } from "../model/playback-report.js";
import { currentVerdicts } from "../model/revision.js";
import { NO_VERDICTS, type Verdicts } from "../model/verdict.js";
import { type Connection, isOf, isOpening } from "../playback/connections.js";
import { type Standing, standingOf } from "../playback/standing.js";
import { isBindable, isSignal } from "../routing.js";
import { confirmToolsOf, everyConfirmTool } from "../rules/confirmed-tools.js";
import { gapsAtEnd } from "../rules/gaps.js";
import type { Bindable } from "../rules/unbound.js";
import { Blocks, type PausedBlocks } from "./blocks.js";
import { type Clock, Grace, type PausedGrace } from "./grace.js";
import { type Arrival, type CallNews, Unsaved } from "./news.js";
import {
  hasOtherLabels,
  isEqual,
  type PausedPublished,
  type Publication,
  Published,
} from "./published.js";
import {
  ALL_TIME,
  type CallOutline,
  evidenceAfter,
  type Reading,
  readHistory,
  type Step,
  type TimeRange,
} from "./stored.js";

/** About 8,000 turns. Past it a call's evidence is dropped, so that one call cannot fill memory. */
export const MAX_EVIDENCE_PER_CALL = 50_000;

/** Browsers' reports have room of their own, so that they crowd out nothing that stands above them. */
export const MAX_EVIDENCE: Readonly<Record<Standing, number>> = {
  trusted: MAX_EVIDENCE_PER_CALL,
  browser: 2000,
  unticketed: 200,
};

/** The rules compare each question and reply with the others of its block, so these have a lower limit. */
export const MAX_SIGNALS_PER_CALL = 2000;

/** An outage can end thousands of long calls at once, and to read them all back would hold up pages. */
const MAX_TURNS_SUMMARISED_WHEN_BEHIND = 16;

export type PausedOpenCall = [
  PausedCall,
  PausedBlocks,
  PausedGrace,
  PausedPublished,
  matched: Bindable[],
  roots: Evidence[],
  lastArrivedAtMs: number,
  heldFromMs: number,
  pieceCounts: [trusted: number, browser: number, unticketed: number, signals: number],
];

/** A call that is being judged as its evidence arrives. */
export class OpenCall {
  readonly call: Call;
  readonly blocks: Blocks;
  grace = new Grace();
  /** Its evidence with no trace id that could yet prove to be another call's. It stays in memory. */
  matched: Bindable[] = [];
  lastArrivedAtMs = -Infinity;
  readonly #rules: Rules;
  readonly #published = new Published();
  #roots: Evidence[] = [];
  /** Null between arrivals, when it would only grow old. */
  #changes: Unsaved | null = null;
  #outline: CallOutline | null = null;
  #heldFromMs = Infinity;
  #pieceCounts: Record<Standing, number> = { trusted: 0, browser: 0, unticketed: 0 };
  #signalCount = 0;
  #dropped = 0;

  constructor(call: Call, rules: Rules) {
    this.call = call;
    this.#rules = rules;
    this.blocks = new Blocks(this.call, rules, (range) => this.#readBack(range));
  }

  /** Takes up a stored call, from all of its history. Undefined if it has no spans. */
  static restore(steps: readonly Step[], outline: CallOutline, rules: Rules): OpenCall | undefined {
    const evidence = evidenceAfter(steps);
    const first = evidence.find((piece) => ownTraceId(piece) !== null);
    if (!first) return undefined;
    const open = new OpenCall(new Call(first as Dated<Evidence>), rules);
    for (const piece of evidence) {
      if (ownTraceId(piece) !== null) open.#addSpan(piece as Dated<Evidence>);
      else if (isBindable(piece)) open.#addMatched(piece);
    }
    open.#published.restore(steps, () => true);
    open.#outline = outline;
    return open;
  }

  static resume(paused: PausedOpenCall, rules: Rules): OpenCall {
    const [call, blocks, grace, published, matched, roots, arrivedAtMs, heldFromMs, counts] =
      paused;
    const open = new OpenCall(Call.resume(call), rules);
    open.blocks.resume(blocks);
    open.grace.resume(grace);
    open.#published.resume(published);
    open.matched = matched;
    open.#roots = roots;
    open.lastArrivedAtMs = arrivedAtMs;
    open.#heldFromMs = heldFromMs;
    open.#pieceCounts = { trusted: counts[0], browser: counts[1], unticketed: counts[2] };
    open.#signalCount = counts[3];
    // The store has this outline already, so it only has to be remembered.
    open.#updateOutline(true, true);
    return open;
  }

  /** It must have been published, and be open. */
  pause(): PausedOpenCall {
    const { trusted, browser, unticketed } = this.#pieceCounts;
    return [
      this.call.pause(),
      this.blocks.pause(),
      this.grace.pause(),
      this.#published.pause(),
      this.matched,
      this.#roots,
      this.lastArrivedAtMs,
      this.#heldFromMs,
      [trusted, browser, unticketed, this.#signalCount],
    ];
  }

  get traceId(): string {
    return this.call.origin.traceId as string;
  }

  /** Its root has come, and waited out its grace. */
  get hasEnded(): boolean {
    return this.call.root !== null && !this.grace.holdsRoot;
  }

  /** How many pieces it has dropped for being full, since it was last asked. */
  takeDropped(): number {
    const dropped = this.#dropped;
    this.#dropped = 0;
    return dropped;
  }

  /** Takes an arrival of the call's own spans, whose blocks must be in memory. */
  receive(arrival: Arrival, evidence: readonly Evidence[], clock: Clock): void {
    this.lastArrivedAtMs = Math.max(this.lastArrivedAtMs, arrival.arrivedAtMs);
    const isWaiting = arrival.position > clock.graceEndedThrough;
    // Work can come before the spans that name the call's agent.
    const confirmTools = everyConfirmTool(this.#rules);
    const unsaved = this.#unsaved;
    const before = unsaved.evidence.length;
    for (const piece of evidence as Dated<Evidence>[]) {
      if (this.#drops(piece)) continue;
      const isNew = this.#addSpan(piece);
      if (isWaiting) this.grace.add(piece, arrival.position, isNew, confirmTools);
      // A root reaches back to the call's start, and no block has to be read back with it.
      if (isNew) unsaved.add(piece, piece.kind === "root" ? piece.endMs : piece.atMs);
    }
    if (unsaved.evidence.length - before < evidence.length) return;
    unsaved.evidence.length = before;
    unsaved.arrivals.push(arrival);
  }

  /** Takes a piece with no trace id that was matched to it. */
  *take(piece: Bindable): Reading<void> {
    if (this.#drops(piece)) return;
    yield* this.blocks.loadFor(piece);
    if (this.#addMatched(piece)) this.#unsaved.add(piece, this.blocks.timeOf(piece));
  }

  /** Gives up an event or a log line that has proved not to be its own. */
  *release(piece: Bindable): Reading<void> {
    yield* this.blocks.loadFor(piece);
    this.blocks.remove(piece);
    this.matched = this.matched.filter((other) => other !== piece);
    this.#unsaved.move(piece, this.blocks.timeOf(piece));
  }

  /** Returns the reports that are no longer its own. */
  *connect(connection: Connection | undefined): Reading<CallerReport[]> {
    const { blocks } = this;
    const before = blocks.connection;
    const hasReports = this.matched.some(({ kind }) => kind === "caller-report");
    if (connection ? isEqual(connection, before) : !hasReports) return [];
    const reports = yield* blocks.takeReports();
    blocks.connection = connection;
    this.matched = this.matched.filter(
      (piece) => piece.kind !== "caller-report" || isOf(piece, connection),
    );
    for (const report of reports) {
      const atMs = blocks.timeOf(report);
      if (!isOf(report, connection)) this.#unsaved.move(report, atMs);
      // It is read back by its time, which has moved.
      else if (blocks.add(report) && before && !isOpening(report)) this.#unsaved.add(report, atMs);
    }
    return reports.filter((report) => !isOf(report, connection));
  }

  /** Judges what has changed, and tells what is ready. `mayClose` is false to keep it open. */
  *publish(clock: Clock, mayClose: boolean): Reading<CallNews> {
    const { call, blocks, grace } = this;
    const labels = callVerdict(call, blocks.carry, blocks.connection);
    if (hasOtherLabels(this.#published.call, labels)) blocks.makeStale(-Infinity);
    if (this.#heldFromMs !== Infinity) blocks.needFrom(this.#heldFromMs);
    // The clock may have stepped back.
    this.lastArrivedAtMs = Math.min(this.lastArrivedAtMs, clock.nowMs);
    const isIdle = this.lastArrivedAtMs <= clock.idleIfQuietSinceMs;
    if (isIdle && !call.root) blocks.needFrom(call.lastMs);
    const judged = yield* blocks.judge();

    const isReady = grace.readiness(judged, blocks.running, call.root, clock);
    const isOver = grace.nextPosition === Infinity && (isIdle || call.root !== null);
    const own = {
      ...NO_VERDICTS,
      calls: [callVerdict(call, blocks.carry, blocks.connection)],
      gaps: isOver ? gapsAtEnd(call, judged.at(-1)?.verdicts.confirmations ?? []) : [],
    };
    const publication = this.#published.update(
      call.hasVoiceSpans ? [own, ...mapped(judged, ({ verdicts }) => verdicts)] : [],
      (atMs) => blocks.blockAt(atMs).judged !== null,
      isOver ? () => true : isReady,
    );
    const revision = this.#unsaved.with(publication, call.lastMs);
    this.#changes = null;
    // What is said of a lost end has to be taken back if the call goes on.
    this.#heldFromMs = own.gaps[0]?.at_ms ?? publication.heldFromMs;

    const isOpen = !(isOver && mayClose);
    const isSummarised = !isOpen && (revision || this.isOpen || clock.isRejudging);
    const standing = isSummarised ? yield* this.#standing(publication, clock) : undefined;
    if (isOpen && blocks.keepFrom(Math.min(this.#heldFromMs, call.lastMs))) this.#forgetVerdicts();
    // Even a dead object, being old, would have the garbage collector keep all that it points to.
    if (!isOpen && this.#outline) this.leaveMemory();
    const outline = this.#updateOutline(isOpen, publication.added.calls.length > 0);
    const { conversationId, traceId } = call.origin;
    return { conversationId, traceId, revision, publication, isOpen, outline, standing };
  }

  get isOpen(): boolean {
    return this.#outline?.isOpen ?? true;
  }

  /** Keeps only where its blocks begin. The next arrival has the last one read back. */
  leaveMemory(): void {
    this.blocks.keepFrom(Infinity);
    this.#forgetVerdicts();
  }

  get #unsaved(): Unsaved {
    this.#changes ??= new Unsaved();
    return this.#changes;
  }

  /** All of its verdicts, for its summary. Undefined if there is no time to read them. */
  *#standing(
    { added, withdrawn }: Publication,
    { isBehind }: Clock,
  ): Reading<Verdicts | undefined> {
    const { standing } = this.#published;
    if (standing) return standing;
    if (isBehind && this.blocks.carry.turnNumber > MAX_TURNS_SUMMARISED_WHEN_BEHIND)
      return undefined;
    const { conversationId, traceId } = this.call.origin;
    const stored = yield* readHistory({
      conversationId,
      traceId,
      ...ALL_TIME,
      isForVerdicts: true,
    });
    return currentVerdicts([...stored, { verdicts: added, withdrawn }]);
  }

  #forgetVerdicts(): void {
    this.#published.forget((atMs) => this.blocks.blockAt(atMs).contents !== null);
  }

  /** While a call is open its range goes unwritten, as open calls are always read. */
  #updateOutline(isOpen: boolean, hasNewVerdict: boolean): CallOutline | null {
    const [first] = this.matched;
    const untraced = first ? (first.atMs === null ? "undated" : "dated") : "none";
    const outline: CallOutline = { range: this.call.range, isOpen, untraced };
    const stored = this.#outline;
    const isSame = isOpen
      ? stored?.isOpen && stored.untraced === untraced
      : isEqual(outline, stored);
    if (isSame && !hasNewVerdict) return null;
    this.#outline = outline;
    return outline;
  }

  /** True if it has no room for the piece, which is then counted as dropped. */
  #drops(piece: Evidence): boolean {
    const standing = standingOf(piece);
    const isFull =
      this.#pieceCounts[standing] >= MAX_EVIDENCE[standing] ||
      (isSignal(piece) && this.#signalCount >= MAX_SIGNALS_PER_CALL);
    if (isFull) this.#dropped += 1;
    return isFull;
  }

  #count(piece: Evidence): void {
    this.#pieceCounts[standingOf(piece)] += 1;
    if (isSignal(piece)) this.#signalCount += 1;
  }

  #addSpan(piece: Dated<Evidence>): boolean {
    const { call, blocks } = this;
    const { root, origin, hasVoiceSpans } = call;
    call.note(piece);
    if (call.hasVoiceSpans !== hasVoiceSpans || this.#isJudgedOtherwise(origin, call.origin))
      blocks.makeStale(-Infinity);
    const isNew = piece.kind === "root" ? insertInOrder(this.#roots, piece) : blocks.add(piece);
    if (isNew) this.#count(piece);
    if (call.root && call.root !== root) {
      // The root says when the caller hung up, and lends its provider to messages that lack one.
      const hasOtherProvider = call.root.ttsProvider !== (root?.ttsProvider ?? null);
      const wasLent = typeof root?.ttsProvider === "string";
      blocks.makeStale(
        call.root.disconnectMs ?? Infinity,
        ({ judged, lacksProvider }) =>
          judged !== null || (hasOtherProvider && (lacksProvider || wasLent)),
      );
    }
    return isNew;
  }

  #isJudgedOtherwise(before: Origin, after: Origin): boolean {
    if (before === after) return false;
    const rules = this.#rules;
    return (
      before.framework !== after.framework ||
      confirmToolsOf(rules, before) !== confirmToolsOf(rules, after)
    );
  }

  #addMatched(piece: Bindable): boolean {
    if (!this.blocks.add(piece)) return false;
    if (piece.kind !== "caller-report" || isOpening(piece)) insertInOrder(this.matched, piece);
    this.#count(piece);
    return true;
  }

  *#readBack({ fromMs, toMs }: TimeRange): Reading<Evidence[]> {
    const { conversationId, traceId } = this.call.origin;
    const steps = yield* readHistory({ conversationId, traceId, fromMs, toMs });
    this.#published.restore(steps, (atMs) => atMs >= fromMs && atMs < toMs);
    const evidence: Evidence[] = [...this.matched];
    for (const step of steps) {
      for (const piece of step.evidence) {
        const isOnlyStored =
          piece.kind === "caller-report"
            ? !isOpening(piece) && isOf(piece, this.blocks.connection)
            : piece.kind !== "root" && ownTraceId(piece) !== null;
        if (isOnlyStored) evidence.push(piece);
      }
    }
    return evidence;
  }
}
