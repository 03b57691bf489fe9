import type { Call } from "./call.js";
import type {
  BargeIn,
  Drift,
  Evidence,
  Failure,
  Input,
  MissingAudio,
  Question,
  Reply,
  SuppressedInput,
  Synthesis,
  Transmission,
  Turn,
  Work,
} from "./evidence.js";
import { evidenceKey } from "./evidence.js";
import { withoutNested } from "./nested-work.js";

/** All that a block needs to know of the blocks before it. */
export interface Carry {
  /** The number of the last turn; 0 before any. */
  readonly turnNumber: number;
  /** The speech provider that was last named. */
  readonly provider: string | null;
  readonly speechFailed: boolean;
  /** The call has had work, so a turn with none spent no time on it. */
  readonly hasWork: boolean;
  /** The last question has had no reply. */
  readonly awaitsReply: boolean;
}

export const FIRST_CARRY: Carry = {
  turnNumber: 0,
  provider: null,
  speechFailed: false,
  hasWork: false,
  awaitsReply: false,
};

/** A few turns of a call, with its evidence sorted by kind. Every list is in time order. */
export interface Block {
  readonly call: Call;
  readonly carry: Carry;
  readonly turns: Turn[];
  readonly syntheses: Synthesis[];
  readonly transmissions: Transmission[];
  readonly work: Work[];
  readonly inputs: Input[];
  readonly bargeIns: BargeIn[];
  readonly asides: (SuppressedInput | Failure | Drift)[];
  /** Those with no time come first. */
  readonly signals: (Question | Reply | MissingAudio)[];
  /** The spans, of those above, that have a namesake with other content. It is left out. */
  readonly conflicting: (Turn | Synthesis | Transmission | Work)[];
}

/** `evidence` must be in order. */
export function blockOf(call: Call, carry: Carry, evidence: readonly Evidence[]): Block {
  const block: Block = {
    call,
    carry,
    turns: [],
    syntheses: [],
    transmissions: [],
    work: [],
    inputs: [],
    bargeIns: [],
    asides: [],
    signals: [],
    conflicting: [],
  };
  const addSpan = <Span extends Block["conflicting"][number]>(spans: Span[], span: Span): void => {
    const namesake = findNamesake(spans, span);
    if (!namesake) spans.push(span);
    else if (differ(namesake, span) && !block.conflicting.includes(namesake)) {
      block.conflicting.push(namesake);
    }
  };
  for (const piece of evidence) {
    switch (piece.kind) {
      case "turn":
        addSpan(block.turns, piece);
        break;
      case "synthesis":
        addSpan(block.syntheses, piece);
        break;
      case "transmission":
        addSpan(block.transmissions, piece);
        break;
      case "work":
        addSpan(block.work, piece);
        break;
      case "input":
        addOnce(block.inputs, piece);
        break;
      case "barge-in":
        addOnce(block.bargeIns, piece);
        break;
      case "suppressed-input":
      case "failure":
      case "drift":
        addOnce(block.asides, piece);
        break;
      case "question":
      case "missing-audio":
        addOnce(block.signals, piece);
        break;
      // Where two replies differ both are kept, for the rules to say that they disagree.
      case "reply":
        block.signals.push(piece);
    }
  }
  return block.work.length > 1 ? { ...block, work: withoutNested(block.work) } : block;
}

/** More than a block has of one kind, unless its call could not be cut. */
const NAMESAKE_REACH = 64;

function findNamesake<Piece extends Evidence>(pieces: Piece[], { id }: Piece): Piece | undefined {
  for (let at = pieces.length - 1; at >= 0 && at >= pieces.length - NAMESAKE_REACH; at--) {
    const other = pieces[at] as Piece;
    if (other.id === id) return other;
  }
  return undefined;
}

/** An event is known by its id and its time together. */
function addOnce<Piece extends Evidence>(pieces: Piece[], piece: Piece): void {
  const last = pieces.at(-1);
  if (last?.atMs !== piece.atMs || evidenceKey(last) !== evidenceKey(piece)) pieces.push(piece);
}

/** One span that came by two paths may have two resources, which is no conflict. */
function differ(left: Evidence, right: Evidence): boolean {
  return JSON.stringify({ ...left, origin: null }) !== JSON.stringify({ ...right, origin: null });
}
