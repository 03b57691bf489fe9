import { isCut } from "../cuts.js";
import { type Contents, fold } from "../fold.js";
import { type JudgedBlock, OPENING_TURNS, openingTurns, type Rules } from "../judge-block.js";
import { type Carry, FIRST_CARRY } from "../model/block.js";
import type { Call } from "../model/call.js";
import type { Evidence } from "../model/evidence.js";
import { compareEvidence, countLeading, insertInOrder, mapped } from "../model/order.js";
import type { CallerReport } from "../model/playback-report.js";
import type { TurnVerdict } from "../model/verdict.js";
import type { Connection } from "../playback/connections.js";
import { earliestTimeOfReport, timeOfReport } from "../playback/pairing.js";
import { confirmToolsOf } from "../rules/confirmed-tools.js";
import {
  emptyBlock,
  forget,
  type KeptBlock,
  keptBlock,
  type PausedBlock,
  pauseBlock,
  resumeBlock,
} from "./kept-block.js";
import { isEqual } from "./published.js";
import type { Reading, TimeRange } from "./stored.js";

/** About how much of a call one late piece has read back. */
const TURNS_READ_BACK = 8;
/** The next turn may touch these, and must not have more read back with them. */
const LAST_KEPT_APART = 2;

interface OpeningTurns {
  readonly turns: readonly TurnVerdict[];
  readonly toMs: number;
}

export type PausedBlocks = [
  blocks: PausedBlock[],
  activeFromMs: number,
  lastReportMs: number,
  connection: Connection | undefined,
  opening: OpeningTurns | null,
];

/**
 * The fold, kept from one arrival to the next. A change makes its block stale, and the blocks after
 * that are judged again only while what it leaves to them changes.
 */
export class Blocks {
  connection: Connection | undefined;
  #blocks = [emptyBlock(-Infinity)];
  /** No earlier block is stale or in memory, so no step has to look at all of a long call. */
  #activeFromMs = -Infinity;
  #lastReportMs = -Infinity;
  #opening: OpeningTurns | null = null;
  readonly #call: Call;
  readonly #rules: Rules;
  readonly #readBack: (range: TimeRange) => Reading<readonly Evidence[]>;

  /** `readBack` gives at least the evidence of a range, of which the end is left out. */
  constructor(
    call: Call,
    rules: Rules,
    readBack: (range: TimeRange) => Reading<readonly Evidence[]>,
  ) {
    this.#call = call;
    this.#rules = rules;
    this.#readBack = readBack;
  }

  pause(): PausedBlocks {
    const blocks = mapped(this.#blocks, pauseBlock);
    return [blocks, this.#activeFromMs, this.#lastReportMs, this.connection, this.#opening];
  }

  resume([blocks, activeFromMs, lastReportMs, connection, opening]: PausedBlocks): void {
    this.#blocks = mapped(blocks, resumeBlock);
    this.#activeFromMs = activeFromMs;
    this.#lastReportMs = lastReportMs;
    this.connection = connection;
    this.#opening = opening;
  }

  /** What the call carried on when it was last judged. */
  get carry(): Carry {
    return this.#blocks.findLast(({ carry }) => carry)?.carry ?? FIRST_CARRY;
  }

  /** How many pieces are in memory. */
  get size(): number {
    let size = 0;
    for (const { contents } of this.#active)
      size += (contents?.evidence.length ?? 0) + (contents?.reports.length ?? 0);
    return size;
  }

  /** The last block awaits a turn or a reply, so what comes next will be joined to it. */
  get isMidTurn(): boolean {
    const { ending } = this.#at(this.#blocks.length - 1);
    return !ending?.lastTurn || ending.needsNextTurn || ending.turnsToReply > 0;
  }

  /** The ids of the turns that have more to come, among those that `judge` last returned. */
  get running(): readonly string[] {
    return this.#at(this.#blocks.length - 1).judged?.running ?? [];
  }

  get hasOpeningTurns(): boolean {
    return this.#opening !== null;
  }

  timeOf(piece: Evidence): number {
    if (piece.kind !== "caller-report") return piece.atMs ?? -Infinity;
    return timeOfReport(piece, this.connection?.offsetMs ?? 0);
  }

  blockAt(atMs: number): KeptBlock {
    return this.#at(this.#positionAt(atMs));
  }

  /** Whether these can be added with nothing read back. */
  hasRoomFor(evidence: readonly Evidence[]): boolean {
    const isNew = this.#blocks.length === 1 && !this.#at(0).ending && this.#at(0).contents !== null;
    return isNew || evidence.every((piece) => this.#findRoomFor(piece));
  }

  *makeRoomFor(evidence: readonly Evidence[]): Reading<void> {
    for (const piece of evidence) if (!this.#findRoomFor(piece)) yield* this.loadFor(piece);
  }

  /**
   * A piece that comes after all that was judged gets a block of its own, which is joined to the
   * one before if no cut proves to lie between.
   */
  #findRoomFor(piece: Evidence): boolean {
    if (piece.kind === "root") return true;
    const atMs = this.timeOf(piece);
    const { ending, isStale, contents } = this.blockAt(atMs);
    if (isStale || !ending || this.#positionAt(atMs) < this.#blocks.length - 1) return !!contents;
    const quietFromMs = Math.max(ending.busyToMs, this.#lastReportMs) + 1;
    if (atMs < quietFromMs) return !!contents;
    this.#activate(this.#blocks.push(emptyBlock(quietFromMs)) - 1);
    return true;
  }

  /** Brings into memory the block that a piece falls in. */
  *loadFor(piece: Evidence): Reading<void> {
    yield* this.#load(this.#positionAt(this.timeOf(piece)));
  }

  /** Its block must be in memory. False for a duplicate. */
  add(piece: Evidence): boolean {
    const atMs = this.timeOf(piece);
    const position = this.#positionAt(atMs);
    const { evidence, reports } = this.#at(position).contents as Contents;
    const isReport = piece.kind === "caller-report";
    if (!insertInOrder(isReport ? reports : evidence, piece)) return false;
    if (isReport) this.#lastReportMs = Math.max(this.#lastReportMs, atMs);
    this.#makeStale(position);
    return true;
  }

  /** Its block must be in memory. */
  remove(piece: Evidence): void {
    const position = this.#positionAt(this.timeOf(piece));
    const contents = this.#at(position).contents as Contents;
    contents.evidence = contents.evidence.filter((other) => compareEvidence(other, piece) !== 0);
    this.#makeStale(position);
  }

  /** Has the blocks judged again that reach past a time, or pass a test. */
  makeStale(fromMs: number, test?: (block: KeptBlock) => boolean): void {
    const first = this.#positionAt(fromMs);
    for (let at = test ? 0 : first; at < this.#blocks.length; at++) {
      if (at >= first || test?.(this.#at(at))) this.#makeStale(at);
    }
  }

  /** Has the verdicts from a time on at hand again, if they have left memory. */
  needFrom(fromMs: number): void {
    for (let at = this.#positionAt(fromMs); at < this.#blocks.length; at++) {
      if (!this.#at(at).judged) this.#makeStale(at);
    }
  }

  /** What a connection's first reports are matched to. */
  *openingTurns(): Reading<readonly TurnVerdict[]> {
    if (this.#opening) return this.#opening.turns;
    let evidence: Evidence[] = [];
    let toMs: number | undefined;
    for (let at = 0; toMs === undefined && at < this.#blocks.length; at++) {
      evidence = evidence.concat((yield* this.#load(at)).evidence);
      toMs = evidence.filter(({ kind }) => kind === "turn")[OPENING_TURNS]?.atMs ?? undefined;
    }
    const turns = openingTurns(this.#call, evidence, this.#rules);
    this.#opening = { turns, toMs: toMs ?? Infinity };
    return turns;
  }

  /** Takes all the reports out, for a connection that places them otherwise. */
  *takeReports(): Reading<CallerReport[]> {
    this.makeStale(-Infinity);
    const reports: CallerReport[] = [];
    for (let at = 0; at < this.#blocks.length; at++) {
      for (const report of (yield* this.#load(at)).reports.splice(0)) reports.push(report);
    }
    return reports;
  }

  /** Judges what is stale. Returns the judged blocks that are in memory. */
  *judge(): Reading<JudgedBlock[]> {
    const blocks = this.#blocks;
    for (let at = this.#positionAt(this.#activeFromMs); at < blocks.length; at++) {
      // Stale neighbours are judged together, when the last of them is reached.
      if (!this.#at(at).isStale || blocks[at + 1]?.isStale) continue;
      let contents = this.#at(at).contents ?? (yield* this.#load(at));
      for (; at > 0 && !this.#isCutBefore(at, contents); at--) {
        const before = yield* this.#load(at - 1);
        contents = {
          evidence: before.evidence.concat(contents.evidence),
          reports: before.reports.concat(contents.reports),
        };
        this.#join(at);
      }
      const old = this.#at(at);
      const isLast = at === blocks.length - 1;
      const carry = blocks[at - 1]?.carry ?? FIRST_CARRY;
      const folded = fold(this.#call, this.connection, carry, contents, this.#rules);
      const kept = mapped(folded, (block, index) => keptBlock(block, at + index === 0));
      blocks.splice(at, 1, ...kept);
      forget(old);
      at += kept.length - 1;
      const last = this.#at(at);
      if (!isLast && !(isEqual(last.carry, old.carry) && isEqual(last.ending, old.ending)))
        this.#makeStale(at + 1);
    }
    const inMemory: JudgedBlock[] = [];
    for (const { judged } of this.#active) if (judged) inMemory.push(judged);
    return inMemory;
  }

  /**
   * Lets go of the blocks before a time, or of all. They are joined into longer ones, which are cut
   * again if they are read back. True if any went.
   */
  keepFrom(fromMs: number): boolean {
    const blocks = this.#blocks;
    const first = this.#positionAt(this.#activeFromMs);
    const end =
      fromMs === Infinity ? blocks.length : this.#positionAt(fromMs) - this.#keptForReports;
    if (this.#activeFromMs === Infinity || first >= end) return false;
    this.#activeFromMs = blocks[end]?.fromMs ?? Infinity;
    for (let at = first; at < end; at++) forget(this.#at(at));
    const from = Math.max(1, first - LAST_KEPT_APART);
    for (
      let at = from, left = Math.min(end, blocks.length - LAST_KEPT_APART) - at;
      left > 0;
      left--
    ) {
      const turns =
        (this.#at(at - 1).carry?.turnNumber ?? 0) - (blocks[at - 2]?.carry?.turnNumber ?? 0);
      if (turns >= TURNS_READ_BACK) at += 1;
      else this.#join(at);
    }
    return true;
  }

  /** A turn is reported once the next has begun, and a connection is matched to the opening turns. */
  get #keptForReports(): number {
    if (!this.connection) return 0;
    return this.carry.turnNumber <= OPENING_TURNS ? Infinity : 1;
  }

  get #active(): KeptBlock[] {
    return this.#blocks.slice(this.#positionAt(this.#activeFromMs));
  }

  #at(position: number): KeptBlock {
    return this.#blocks[position] as KeptBlock;
  }

  #positionAt(atMs: number): number {
    const last = this.#blocks.length - 1;
    if (atMs >= this.#at(last).fromMs) return last;
    return countLeading(this.#blocks, ({ fromMs }) => fromMs <= atMs) - 1;
  }

  /** The block takes over the time of the one before it. */
  #join(position: number): void {
    const [before, block] = [this.#at(position - 1), this.#at(position)];
    block.fromMs = before.fromMs;
    block.lacksProvider ||= before.lacksProvider;
    this.#blocks.splice(position - 1, 1);
    forget(before);
  }

  #activate(position: number): void {
    this.#activeFromMs = Math.min(this.#activeFromMs, this.#at(position).fromMs);
  }

  #makeStale(position: number): void {
    const block = this.#at(position);
    if (this.#opening && block.fromMs <= this.#opening.toMs) this.#opening = null;
    block.isStale = true;
    this.#activate(position);
  }

  #isCutBefore(position: number, { evidence, reports }: Contents): boolean {
    const { ending, isStale } = this.#at(position - 1);
    const confirmTools = confirmToolsOf(this.#rules, this.#call.origin);
    if (isStale || !ending || !isCut(ending, evidence, 0, confirmTools)) return false;
    const [cutMs, offsetMs] = [evidence[0]?.atMs as number, this.connection?.offsetMs ?? 0];
    return reports.every((report) => earliestTimeOfReport(report, offsetMs) >= cutMs);
  }

  *#load(position: number): Reading<Contents> {
    const block = this.#at(position);
    if (block.contents) return block.contents;
    const range = { fromMs: block.fromMs, toMs: this.#blocks[position + 1]?.fromMs ?? Infinity };
    const contents: Contents = { evidence: [], reports: [] };
    for (const piece of yield* this.#readBack(range)) {
      const atMs = this.timeOf(piece);
      if (atMs < range.fromMs || atMs >= range.toMs) continue;
      insertInOrder(piece.kind === "caller-report" ? contents.reports : contents.evidence, piece);
    }
    block.contents = contents;
    this.#activate(position);
    return contents;
  }
}
