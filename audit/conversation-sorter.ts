import type { Evidence } from "../processor/model/evidence.js";
import { compareText } from "../processor/model/order.js";
import { packEvidence, unpackEvidence } from "../store/packed.js";
import { type Extent, SpillFile } from "./spill-file.js";

/** About 10 MB of evidence, or 500 calls. */
const DEFAULT_PIECES_IN_MEMORY = 20_000;

interface Conversation {
  firstAtMs: number;
  spilled: readonly Extent[];
}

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
      conversation.firstAtMs = Math.min(conversation.firstAtMs, piece.atMs ?? Number.MAX_VALUE);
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
      .sort(([a, left], [b, right]) => left.firstAtMs - right.firstAtMs || compareText(a, b))
      .map(([id]) => id);
  }

  evidenceOf(id: string): Evidence[] {
    const extents = this.#conversations.get(id)?.spilled ?? NOTHING_SPILLED;
    const spilled = extents.flatMap((extent) => unpackEvidence(this.#file.read(extent)));
    return spilled.concat(this.#held.get(id) ?? []);
  }

  close(): void {
    this.#file.close();
  }

  #conversation(id: string): Conversation {
    let conversation = this.#conversations.get(id);
    if (!conversation) {
      conversation = { firstAtMs: Number.MAX_VALUE, spilled: NOTHING_SPILLED };
      this.#conversations.set(id, conversation);
    }
    return conversation;
  }

  #spill(): void {
    for (const [id, pieces] of this.#held) {
      const conversation = this.#conversation(id);
      // Unlike push, concat leaves no spare room in what is usually a list of one or two.
      conversation.spilled = conversation.spilled.concat(this.#file.append(packEvidence(pieces)));
    }
    this.#held.clear();
    this.#heldPieces = 0;
  }
}
