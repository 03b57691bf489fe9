import { MINUTE_MS, QUARTER_HOUR_MS, Zone } from "../../zone.js";
import { readTimestamp, type Timestamp } from "./timestamp.js";

const TIMES_IN_PREFIX = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?/g;
/** A stamp agrees with a line's own time within this: a second cut off, and one on the way. */
const AGREEMENT_MS = 2000;
const LARGEST_OFFSET_MS = 14 * 60 * MINUTE_MS;

/** Everything that says when one line was written. */
export interface LineTimes {
  /** The `timestamp` in its JSON. */
  readonly field: unknown;
  /** The text before its JSON. Rasa's time there has no zone, and a container runtime's has one. */
  readonly prefix: unknown;
  /** From Docker's wrapper around the line. */
  readonly dockerAtMs: number | null;
  /** An OTLP record's time. Shippers put the runtime's there, or Rasa's, or that of their reading. */
  readonly recordAtMs: number | null;
  /** When a shipper read it. */
  readonly observedAtMs: number | null;
}

/**
 * Dates the lines of one log. A line's own time decides, since any other was stamped on it later.
 * A stamp that agrees adds what Rasa leaves out: the zone, and the fraction of a second.
 */
export class LogClock {
  readonly #zone: Zone;
  #previousMs: number | null = null;

  constructor(zoneName: string) {
    this.#zone = new Zone(zoneName);
  }

  timeOf({ field, prefix, dockerAtMs, recordAtMs, observedAtMs }: LineTimes): number | null {
    const texts = (typeof prefix === "string" && prefix.match(TIMES_IN_PREFIX)) || [];
    const inPrefix = texts.flatMap((text) => readTimestamp(text) ?? []);
    const own = readTimestamp(field) ?? inPrefix.findLast(({ hasZone }) => !hasZone);
    const runtimeMs = inPrefix.findLast(({ hasZone }) => hasZone)?.ms ?? dockerAtMs;
    if (!own) return runtimeMs ?? recordAtMs;

    // A shipper that only copied the line's time, as if it were UTC, knows nothing more.
    const stampMs = runtimeMs ?? (recordAtMs === own.ms ? null : recordAtMs);
    const ownMs = own.hasZone
      ? own.ms
      : (inZoneOfStamp(own, stampMs, runtimeMs === null ? AGREEMENT_MS : Infinity) ??
        this.#zone.momentOf(own.ms, this.#earliestMs(observedAtMs)));
    this.#previousMs = ownMs;
    if (own.hasFraction || stampMs === null) return ownMs;
    return stampMs >= ownMs && stampMs - ownMs < AGREEMENT_MS ? stampMs : ownMs;
  }

  /** Lines come roughly in order, and a shipper usually reads them soon. */
  #earliestMs(observedAtMs: number | null): number {
    if (this.#previousMs !== null) return this.#previousMs - MINUTE_MS;
    return (observedAtMs ?? 0) - 30 * MINUTE_MS;
  }
}

/** A time with no zone, in the zone that puts it nearest to a stamp. Null if that is not near. */
function inZoneOfStamp({ ms }: Timestamp, stampMs: number | null, withinMs: number): number | null {
  if (stampMs === null) return null;
  const offsetMs = Math.round((ms - stampMs) / QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
  const isNear = Math.abs(ms - offsetMs - stampMs) < withinMs;
  return isNear && Math.abs(offsetMs) <= LARGEST_OFFSET_MS ? ms - offsetMs : null;
}
