import type { Ending } from "../cuts.js";
import type { Contents, FoldedBlock } from "../fold.js";
import type { JudgedBlock } from "../judge-block.js";
import type { Carry } from "../model/block.js";
import type { Evidence } from "../model/evidence.js";
import type { CallerReport } from "../model/playback-report.js";

/** A block of a running call, or several that have left memory. */
export interface KeptBlock {
  fromMs: number;
  /** These two are what it leaves to the next. Both are null until it is first judged. */
  ending: Ending | null;
  carry: Carry | null;
  /** One of its messages would take its provider from the root. */
  lacksProvider: boolean;
  /** It has to be cut and judged again. */
  isStale: boolean;
  contents: Contents | null;
  judged: JudgedBlock | null;
}

/** Even a dead object, being old, would have the garbage collector keep all that it points to. */
export function forget(block: KeptBlock): void {
  block.contents = null;
  block.judged = null;
}

export function emptyBlock(fromMs: number): KeptBlock {
  return {
    fromMs,
    ending: null,
    carry: null,
    lacksProvider: false,
    isStale: true,
    contents: { evidence: [], reports: [] },
    judged: null,
  };
}

export function keptBlock(
  { evidence, reports, ending, judged }: FoldedBlock,
  isFirst: boolean,
): KeptBlock {
  return {
    fromMs: isFirst ? -Infinity : (evidence[0]?.atMs as number),
    ending,
    carry: judged.carry,
    lacksProvider: judged.verdicts.turns.some(({ messages }) =>
      messages.some(({ tts_provider }) => tts_provider === null),
    ),
    isStale: false,
    contents: { evidence, reports },
    judged,
  };
}

// biome-ignore format: a line each for the block, its ending, its carry and its contents
export type PausedBlock = [
  fromMs: number, lacksProvider: boolean,
  busyToMs: number, needsNextTurn: boolean, turnsToReply: number,
  lastTurn: [id: string, index: number | null, endMs: number] | null,
  turnNumber: number, provider: string | null, speechFailed: boolean, hasWork: boolean, awaitsReply: boolean,
  contents: [evidence: Evidence[], reports: CallerReport[]] | null,
];

/** It must have been judged. Its verdicts are left out, and it is judged again if they are needed. */
export function pauseBlock(block: KeptBlock): PausedBlock {
  const { contents } = block;
  const { busyToMs, needsNextTurn, turnsToReply, lastTurn } = block.ending as Ending;
  const { turnNumber, provider, speechFailed, hasWork, awaitsReply } = block.carry as Carry;
  // biome-ignore format: as in its type
  return [
    block.fromMs, block.lacksProvider,
    busyToMs, needsNextTurn, turnsToReply,
    lastTurn && [lastTurn.id, lastTurn.index, lastTurn.endMs],
    turnNumber, provider, speechFailed, hasWork, awaitsReply,
    contents && [contents.evidence, contents.reports],
  ];
}

export function resumeBlock(paused: PausedBlock): KeptBlock {
  // biome-ignore format: as in its type
  const [
    fromMs, lacksProvider,
    busyToMs, needsNextTurn, turnsToReply, turn,
    turnNumber, provider, speechFailed, hasWork, awaitsReply,
    contents,
  ] = paused;
  const lastTurn = turn && { id: turn[0], index: turn[1], endMs: turn[2] };
  return {
    fromMs,
    ending: { busyToMs, lastTurn, needsNextTurn, turnsToReply },
    carry: { turnNumber, provider, speechFailed, hasWork, awaitsReply },
    lacksProvider,
    isStale: false,
    contents: contents && { evidence: contents[0], reports: contents[1] },
    judged: null,
  };
}
