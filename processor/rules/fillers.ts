import type { JoinedTurn, Message } from "../join/joined.js";

/** A hook learns that a tool has ended only after the message that follows it may have begun. */
const TOOL_END_SLACK_MS = 50;

/** A message that began before a tool ended only fills the wait for it, if an answer was to follow. */
export function isFiller(message: Message, { work, messages, cutIn }: JoinedTurn): boolean {
  if (message.isMarkedFiller) return true;
  for (const { operation, atMs, endMs } of work) {
    const doneMs = endMs - TOOL_END_SLACK_MS;
    if (operation !== "tool" || message.atMs >= Math.max(atMs, doneMs)) continue;
    if (messages.some((other) => other.atMs >= doneMs && other !== message)) return true;
    if (cutIn && cutIn.atMs >= atMs && cutIn.atMs <= endMs) return true;
  }
  return false;
}
