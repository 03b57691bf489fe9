import type { JoinedTurn, Message } from "../join/joined.js";

/** A message that began before a tool ended only fills the wait for it, if an answer was to follow. */
export function isFiller(message: Message, { work, messages, cutIn }: JoinedTurn): boolean {
  if (message.isMarkedFiller) return true;
  for (const { operation, atMs, endMs } of work) {
    if (operation !== "tool" || message.atMs >= endMs) continue;
    if (messages.some((other) => other.atMs >= endMs)) return true;
    if (cutIn && cutIn.atMs >= atMs && cutIn.atMs <= endMs) return true;
  }
  return false;
}
