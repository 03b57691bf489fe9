/** Where a conversation's evidence goes. Stored data depends on this, so it can never change. */
export function partitionOf(conversationId: string, partitions: number): number {
  // FNV-1a, with its high bits folded into the low ones, which alone mix poorly.
  let hash = 0x811c9dc5;
  for (let index = 0; index < conversationId.length; index++) {
    hash = Math.imul(hash ^ conversationId.charCodeAt(index), 0x01000193);
  }
  return ((hash ^ (hash >>> 16)) >>> 0) % partitions;
}
