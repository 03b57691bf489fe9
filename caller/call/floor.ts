import type { Reply } from "./listener.js";
import { isSilent } from "./messages.js";
import { asksToConfirm, eventsOf, type TrackerEvent } from "./tracker.js";

/** Added to the quiet window when the last marker may have been in mid-message. */
const DOUBT_MS = 2000;
export const QUIET_WITH_TRACKER_MS = 1000;
/** Without a tracker only a long quiet tells an answer from a filler with a slow tool behind it. */
export const QUIET_WITHOUT_TRACKER_MS = 5000;

/** What the caller knows when it thinks of speaking. */
export interface Floor {
  /** False in a scripted silence, to which the agent need say nothing. */
  readonly owed: boolean;
  readonly messages: number;
  readonly ended: "yes" | "no" | "perhaps";
  readonly drained: boolean;
  readonly quietForMs: number;
  /** The tracker's events for this reply; null without a tracker. */
  readonly events: readonly TrackerEvent[] | null;
}

export type Wait = "reply" | "tool" | "message" | "playback" | "quiet";

/** What the caller must still wait for, or null once it may speak. */
export function waitingFor(floor: Floor, quietMs: number): Wait | null {
  if (!floor.drained) return "playback";
  if (floor.owed && floor.messages === 0) return "reply";
  if (floor.ended === "no") return "message";
  if (floor.owed && floor.events && !hasSpokenSinceLastTool(floor.events, floor.messages)) {
    return "tool";
  }
  return floor.quietForMs < quietMs + (floor.ended === "perhaps" ? DOUBT_MS : 0) ? "quiet" : null;
}

/** The tracker says that the agent has had its last word, and that word has come down the line. */
function hasSpokenSinceLastTool(events: readonly TrackerEvent[], arrived: number): boolean {
  const lastTool = events.findLastIndex(({ kind }) => kind === "tool");
  const lastMessage = events.findLastIndex(({ kind }) => kind === "message");
  const last = events[lastMessage];
  if (last?.kind !== "message" || lastMessage < lastTool) return false;
  // A tool is logged when it returns, so after a filler one may still be running.
  if (last.filler && !events.slice(lastMessage).some(({ kind }) => kind === "turn-ended")) {
    return false;
  }
  const earlier = eventsOf(events.slice(0, lastMessage), "message");
  // A question is worth waiting for until every message is accounted for.
  if (awaitsConfirmation(events)) return arrived > earlier.length;
  const beforeTool = eventsOf(events.slice(0, lastTool + 1), "message");
  // Two messages can go out as one, but not across a tool, and never a filler with its answer.
  return arrived > Math.max(beforeTool.length, earlier.filter(({ filler }) => filler).length);
}

/** Whether the last thing that the agent meant to say, which may be a question, never played. */
export function lastMessageNeverPlayed(reply: Reply): boolean {
  const last = reply.messages.at(-1);
  return last !== undefined && last.state !== "open" && isSilent(last);
}

export function awaitsConfirmation(events: readonly TrackerEvent[] | null): boolean {
  return eventsOf(events ?? [], "tool").some(({ call }) => asksToConfirm(call));
}
