import { findCut } from "../cuts.js";
import { draftTurns, type JudgedBlock, judgeBlock, type Rules } from "../judge-block.js";
import { blockOf, type Carry, FIRST_CARRY } from "../model/block.js";
import type { Call } from "../model/call.js";
import type { Evidence } from "../model/evidence.js";
import { countLeading, inOrder, insertInOrder } from "../model/order.js";
import type { CallerReport } from "../model/playback-report.js";
import type { TurnVerdict } from "../model/verdict.js";
import type { Connection } from "../playback/connections.js";
import { timeOfReport } from "../playback/pairing.js";
import { isEqual } from "./published.js";
import type { Reading, TimeRange } from "./stored.js";

/** About how much of a call one late piece has read back. */
const TURNS_READ_BACK = 8;
/** The next turn may touch these, and must not have more read back with them. */
const LAST_KEPT_APART = 3;

/** A block of a running call. Its first few fields stay when its contents leave memory. */
export interface KeptBlock {
  readonly fromMs: number;
  /** Evidence up to this time can move the cut that begins it. */
  seenToMs: number;
  carry: Carry;
  /** One of its messages would take its provider from the root. */
  lacksProvider: boolean;
  /** It has to be cut and judged again. */
  isStale: boolean;
  contents: Contents | null;
  judged: JudgedBlock | null;
}

interface Contents {
  /** Both are in order. */
  evidence: Evidence[];
  reports: CallerReport[];
}

/**
 * The fold of `judge.ts`, kept from one arrival to the next. A change makes its block stale, and the
 * blocks after that are judged again only while the cut or the carried value changes.
 */
export class Blocks {
  connection: Connection | undefined;
  /** What the last block carries on. */
  carry = FIRST_CARRY;
  readonly #blocks = [newBlock(-Infinity, -Infinity, { evidence: [], reports: [] })];
  /** The blocks that are stale or in memory, so that no step has to look at all of a long call. */
  readonly #active = new Set(this.#blocks);
  #openingTurns: readonly TurnVerdict[] | null = null;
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

  /** How many pieces are in memory. */
  get size(): number {
    let size = 0;
    for (const { contents } of this.#active)
      size += (contents?.evidence.length ?? 0) + (contents?.reports.length ?? 0);
    return size;
  }

  get count(): number {
    return this.#blocks.length;
  }

  get isAllInMemory(): boolean {
    return this.#blocks.every(({ contents }) => contents !== null);
  }

  get hasOpeningTurns(): boolean {
    return this.#openingTurns !== null;
  }

  timeOf(piece: Evidence): number {
    if (piece.kind !== "caller-report") return piece.atMs ?? -Infinity;
    return timeOfReport(piece, this.connection?.offsetMs ?? 0);
  }

  blockAt(atMs: number): KeptBlock {
    return this.#blocks[this.#positionAt(atMs)] as KeptBlock;
  }

  isInMemory(piece: Evidence): boolean {
    return piece.kind === "root" || this.blockAt(this.timeOf(piece)).contents !== null;
  }

  /** Brings into memory the block that a piece falls in. */
  *loadFor(piece: Evidence): Reading<void> {
    yield* this.#load(this.#positionAt(this.timeOf(piece)));
  }

  /** Its block must be in memory. False for a duplicate. */
  add(piece: Evidence): boolean {
    const atMs = this.timeOf(piece);
    const { evidence, reports } = this.blockAt(atMs).contents as Contents;
    const isNew =
      piece.kind === "caller-report"
        ? insertInOrder(reports, piece)
        : insertInOrder(evidence, piece);
    if (isNew) this.#changedAt(atMs);
    return isNew;
  }

  /** Its block must be in memory. */
  remove(piece: Evidence): void {
    const contents = this.blockAt(this.timeOf(piece)).contents as Contents;
    contents.evidence = contents.evidence.filter((other) => other !== piece);
    this.#changedAt(this.timeOf(piece));
  }

  /** Has the blocks judged again that reach past a time, or pass a test. */
  makeStale(fromMs: number, test?: (block: KeptBlock) => boolean): void {
    const first = this.#positionAt(fromMs);
    for (let at = test ? 0 : first; at < this.#blocks.length; at++) {
      if (at >= first || test?.(this.#blocks[at] as KeptBlock)) this.#makeStale(at);
    }
  }

  /** Has the verdicts from a time on at hand again, if they have left memory. */
  needFrom(fromMs: number): void {
    for (let at = this.#positionAt(fromMs); at < this.#blocks.length; at++) {
      if (!this.#blocks[at]?.judged) this.#makeStale(at);
    }
  }

  /** What a connection's first reports are matched to. */
  *openingTurns(): Reading<readonly TurnVerdict[]> {
    if (this.#openingTurns) return this.#openingTurns;
    const { evidence } = yield* this.#cut(0);
    this.#openingTurns = draftTurns(blockOf(this.#call, FIRST_CARRY, evidence), this.#rules);
    return this.#openingTurns;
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
    let fromMs = Infinity;
    for (const block of this.#active) if (block.isStale) fromMs = Math.min(fromMs, block.fromMs);
    for (let at = this.#positionAt(fromMs); at < blocks.length; at++) {
      const block = blocks[at] as KeptBlock;
      if (!block.isStale) continue;
      const { evidence, reports } = yield* this.#cut(at);
      const next = blocks[at + 1];
      const judged = judgeBlock(
        blockOf(this.#call, block.carry, evidence),
        !next,
        this.connection,
        reports,
        this.#rules,
      );
      block.judged = judged;
      block.isStale = false;
      block.lacksProvider = judged.verdicts.turns.some(({ messages }) =>
        messages.some(({ tts_provider }) => tts_provider === null),
      );
      if (!next) this.carry = judged.carry;
      else if (!isEqual(judged.carry, next.carry)) {
        next.carry = judged.carry;
        this.#makeStale(at + 1);
      }
    }
    const inMemory: JudgedBlock[] = [];
    for (const { judged } of this.#active) if (judged) inMemory.push(judged);
    return inMemory;
  }

  /** Lets go of every block but those that a change from this time on would touch. True if any went. */
  keepFrom(fromMs: number): boolean {
    return this.#forgetBefore(this.#firstTouchedBy(fromMs));
  }

  forgetAll(): void {
    this.#forgetBefore(this.#blocks.length);
  }

  /** Forgotten blocks are joined into longer ones, which are cut again if they are read back. */
  #forgetBefore(end: number): boolean {
    const blocks = this.#blocks;
    const endMs = blocks[end]?.fromMs ?? Infinity;
    const forgotten = [...this.#active]
      .filter(({ fromMs }) => fromMs < endMs)
      .sort((left, right) => left.fromMs - right.fromMs);
    for (const block of forgotten) {
      block.contents = null;
      block.judged = null;
      this.#active.delete(block);
    }
    const lastJoined = Math.min(end, blocks.length - LAST_KEPT_APART) - 1;
    const firstMs = Math.min(
      forgotten[0]?.fromMs ?? Infinity,
      blocks[lastJoined]?.fromMs ?? Infinity,
    );
    for (
      let at = Math.max(this.#positionAt(firstMs), 2), left = lastJoined - at + 1;
      left > 0;
      left--
    ) {
      const [before, block] = [blocks[at - 1], blocks[at]] as [KeptBlock, KeptBlock];
      if (block.carry.turnNumber - before.carry.turnNumber >= TURNS_READ_BACK) at += 1;
      else {
        before.lacksProvider ||= block.lacksProvider;
        blocks.splice(at, 1);
      }
    }
    return forgotten.length > 0;
  }

  /** The block of a time, or an earlier one whose end evidence from then could move. */
  #firstTouchedBy(atMs: number): number {
    let position = this.#positionAt(atMs);
    while (position > 0 && atMs <= (this.#blocks[position] as KeptBlock).seenToMs) position -= 1;
    return position;
  }

  #positionAt(atMs: number): number {
    const last = this.#blocks.length - 1;
    if (atMs >= (this.#blocks[last] as KeptBlock).fromMs) return last;
    return countLeading(this.#blocks, ({ fromMs }) => fromMs <= atMs) - 1;
  }

  #changedAt(atMs: number): void {
    const last = this.#positionAt(atMs);
    for (let at = this.#firstTouchedBy(atMs); at <= last; at++) this.#makeStale(at);
  }

  #makeStale(position: number): void {
    const block = this.#blocks[position] as KeptBlock;
    if (position === 0) this.#openingTurns = null;
    if (block.isStale) return;
    block.isStale = true;
    this.#active.add(block);
  }

  *#load(position: number): Reading<Contents> {
    const block = this.#blocks[position] as KeptBlock;
    if (block.contents) return block.contents;
    const range = { fromMs: block.fromMs, toMs: this.#blocks[position + 1]?.fromMs ?? Infinity };
    const contents: Contents = { evidence: [], reports: [] };
    for (const piece of yield* this.#readBack(range)) {
      const atMs = this.timeOf(piece);
      if (atMs < range.fromMs || atMs >= range.toMs) continue;
      insertInOrder(piece.kind === "caller-report" ? contents.reports : contents.evidence, piece);
    }
    block.contents = contents;
    this.#active.add(block);
    return contents;
  }

  /** Ends a block where its evidence says, which takes the turns after it too. */
  *#cut(position: number): Reading<Contents> {
    const blocks = this.#blocks;
    const contents = blocks[position]?.contents ?? (yield* this.#load(position));
    let seen = contents.evidence;
    let cut = findCut(seen, 0, position === 0, this.#rules.confirmTools);
    for (let ahead = position + 1; !cut && ahead < blocks.length; ahead++) {
      seen = seen.concat((blocks[ahead]?.contents ?? (yield* this.#load(ahead))).evidence);
      cut = findCut(seen, 0, position === 0, this.#rules.confirmTools);
    }

    const endMs = cut?.atMs ?? Infinity;
    let next = blocks[position + 1];
    for (; next?.contents && next.fromMs < endMs; next = blocks[position + 1]) {
      contents.evidence = contents.evidence.concat(next.contents.evidence);
      contents.reports = inOrder(contents.reports.concat(next.contents.reports));
      blocks.splice(position + 1, 1);
      this.#active.delete(next);
    }
    if (!cut) return contents;
    if (next?.fromMs === endMs) {
      next.seenToMs = cut.seenToMs;
      return contents;
    }
    const isAfter = (report: CallerReport): boolean => this.timeOf(report) >= endMs;
    const rest = {
      evidence: contents.evidence.splice(cut.position),
      reports: contents.reports.filter(isAfter),
    };
    contents.reports = contents.reports.filter((report) => !isAfter(report));
    blocks.splice(position + 1, 0, newBlock(endMs, cut.seenToMs, rest));
    this.#active.add(blocks[position + 1] as KeptBlock);
    return contents;
  }
}

function newBlock(fromMs: number, seenToMs: number, contents: Contents): KeptBlock {
  return {
    fromMs,
    seenToMs,
    carry: FIRST_CARRY,
    lacksProvider: false,
    isStale: true,
    contents,
    judged: null,
  };
}
