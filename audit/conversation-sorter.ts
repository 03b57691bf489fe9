import type { Evidence } from "../processor/model/evidence.js";
import { compareText } from "../processor/model/order.js";
import { pack, unpack } from "../store/packed.js";
import { type Extent, SpillFile } from "./spill-file.js";

/** About 10 MB of evidence, or 500 calls. */
const DEFAULT_PIECES_IN_MEMORY = 20_000;

interface Conversation {
  /** When its first span began, which is when its first call did. */
  firstSpanAtMs: number;
  firstAtMs: number;
  spilled: readonly Extent[];
}

const NEVER = Number.MAX_VALUE;
const NOTHING_SPILLED: readonly Extent[] = [];

/**
 * Gathers each conversation's evidence, which may be strewn over any number of files. Past a
 * threshold the evidence goes to disk, and memory keeps only where to find it.
 */
export class ConversationSorter {
  readonly #conversations = new Map<string, Conversation>();
  readonly #held = new Map<string, Evidence[]>();
  readonly #file = new SpillFile();
  readonly #limit: number;
  #heldPieces = 0;

  constructor(piecesInMemory = DEFAULT_PIECES_IN_MEMORY) {
    this.#limit = piecesInMemory;
  }

  add(evidence: readonly Evidence[]): void {
    for (const piece of evidence) {
      const id = piece.origin.conversationId;
      const conversation = this.#conversation(id);
      // A heartbeat's time is only its minute.
      const atMs = piece.kind === "heartbeat" ? NEVER : (piece.atMs ?? NEVER);
      const field = piece.origin.traceId === null ? "firstAtMs" : "firstSpanAtMs";
      conversation[field] = Math.min(conversation[field], atMs);
      const held = this.#held.get(id);
      if (held) held.push(piece);
      else this.#held.set(id, [piece]);
    }
    this.#heldPieces += evidence.length;
    if (this.#heldPieces > this.#limit) this.#spill();
  }

  /** The conversations in the order in which they began, whatever the order of the files. */
  ids(): string[] {
    return [...this.#conversations]
      .sort(([a, left], [b, right]) => beganAtMs(left) - beganAtMs(right) || compareText(a, b))
      .map(([id]) => id);
  }

  evidenceOf(id: string): Evidence[] {
    const extents = this.#conversations.get(id)?.spilled ?? NOTHING_SPILLED;
    const spilled = extents.flatMap((extent) => unpack<Evidence[]>(this.#file.read(extent)));
    return spilled.concat(this.#held.get(id) ?? []);
  }

  close(): void {
    this.#file.close();
  }

  #conversation(id: string): Conversation {
    let conversation = this.#conversations.get(id);
    if (!conversation) {
      conversation = { firstSpanAtMs: NEVER, firstAtMs: NEVER, spilled: NOTHING_SPILLED };
      this.#conversations.set(id, conversation);
    }
    return conversation;
  }

  #spill(): void {
    for (const [id, pieces] of this.#held) {
      const conversation = this.#conversation(id);
      // Unlike push, concat leaves no spare room in what is usually a list of one or two.
      conversation.spilled = conversation.spilled.concat(this.#file.append(pack(pieces)));
    }
    this.#held.clear();
    this.#heldPieces = 0;
  }
}

function beganAtMs({ firstSpanAtMs, firstAtMs }: Conversation): number {
  return firstSpanAtMs === NEVER ? firstAtMs : firstSpanAtMs;
}
