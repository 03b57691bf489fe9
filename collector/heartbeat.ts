import type { Heartbeat, Origin, Source } from "../processor/model/evidence.js";

const MINUTE_MS = 60_000;

/** A conversation's heartbeats from one source in one minute are duplicates, so one is kept. */
export function heartbeat(source: Source, origin: Origin, atMs: number | null): Heartbeat {
  const minuteMs = atMs === null ? null : Math.floor(atMs / MINUTE_MS) * MINUTE_MS;
  return { kind: "heartbeat", id: source, origin, atMs: minuteMs, source };
}
