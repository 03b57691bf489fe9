import type { StoreReader } from "../../store/store.js";

/** Spaces, and the invisible characters that come along from a chat or a document. */
const BLANKS = /[\s\p{Cf}]/gu;
const OPENING = /^[\s\p{Cf}\p{Quotation_Mark}`<]+/u;
const CLOSING = /[\s\p{Cf}\p{Quotation_Mark}`>,;.]/u;

export interface FoundId {
  /** As it is stored. */
  readonly id: string;
  readonly conversationId: string;
}

/** What a pasted id names. The reading that is nearest to what was pasted wins. */
export async function findPasted(store: StoreReader, pasted: string): Promise<FoundId[]> {
  const readings = pasted.includes("\0") ? [] : readingsOf(pasted);
  for (const spell of [async (id: string) => [id], (id: string) => store.findSpellings(id)]) {
    for (const reading of readings) {
      const found: FoundId[] = [];
      for (const id of await spell(reading)) {
        const conversations = await store.findConversations(id);
        found.push(...conversations.map((conversationId) => ({ id, conversationId })));
      }
      if (found.length > 0) return found;
    }
  }
  return [];
}

function readingsOf(pasted: string): string[] {
  const trimmed = pasted.trim();
  const unquoted = /^[\p{Quotation_Mark}`](.+)[\p{Quotation_Mark}`]$/su.exec(trimmed)?.[1];
  const letters = [...pasted.replace(OPENING, "")];
  const bare = letters.slice(0, letters.findLastIndex((one) => !CLOSING.test(one)) + 1).join("");
  // The last is for an id that was broken over two lines.
  const readings = [pasted, trimmed, unquoted ?? "", bare, bare.replace(BLANKS, "")];
  return [...new Set(readings)].filter((reading) => reading !== "");
}
