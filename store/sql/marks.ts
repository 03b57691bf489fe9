import type { OutboxMessage } from "../store.js";
import { insert, query, type Work } from "./database.js";

/** Every mark but these is a schedule's. */
export const RETAINED_FROM = "retained from";
const SIGNED_OUT = "signed out of ";

export function* readMark(name: string): Work<number | undefined> {
  return (yield* query<[number]>("SELECT at_ms FROM marks WHERE name = ?", name))[0]?.[0];
}

/** True if the mark moved. Of several nodes that try the same time, only one is told so. */
export function* advanceMark(name: string, atMs: number): Work<boolean> {
  const moved = yield* insert(
    "marks (name, at_ms)",
    [[name, atMs]],
    `ON CONFLICT (name) DO UPDATE SET at_ms = excluded.at_ms WHERE marks.at_ms < excluded.at_ms
     RETURNING name`,
  );
  return moved.length > 0;
}

export function* claim(
  schedule: string,
  atMs: number,
  messages: readonly OutboxMessage[],
  nowMs: number,
): Work<boolean> {
  if (!(yield* advanceMark(schedule, atMs))) return false;
  const rows = messages.map(({ channel, body }) => [channel, nowMs, body]);
  yield* insert("outbox (channel, queued_at_ms, body)", rows);
  return true;
}

export function* signOut(sessionId: string, expiresAtMs: number, nowMs: number): Work<void> {
  yield* query("DELETE FROM marks WHERE name LIKE ? AND at_ms < ?", `${SIGNED_OUT}%`, nowMs);
  yield* advanceMark(SIGNED_OUT + sessionId, expiresAtMs);
}

export function* isSignedOut(sessionId: string): Work<boolean> {
  return (yield* readMark(SIGNED_OUT + sessionId)) !== undefined;
}
