const EPOCH = /^\d+(\.\d+)?$/;
const ISO = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LARGEST_SECONDS = 1e11;
const LARGEST_MS = 1e13;

export interface Timestamp {
  /** As if it were UTC, where it has no zone. */
  readonly ms: number;
  readonly hasZone: boolean;
  readonly hasFraction: boolean;
}

/** Reads epoch seconds, epoch milliseconds or an ISO 8601 time, to the microsecond like a span's. */
export function readTimestamp(value: unknown): Timestamp | null {
  if (typeof value === "string" && !EPOCH.test(value)) return fromIso(value);
  const ms = typeof value === "number" || typeof value === "string" ? fromEpoch(+value) : null;
  return ms === null ? null : { ms, hasZone: true, hasFraction: ms % 1000 !== 0 };
}

/** A time with no zone is UTC, so that a file reads the same on every machine. */
export function timestampToMs(value: unknown): number | null {
  return readTimestamp(value)?.ms ?? null;
}

function fromIso(text: string): Timestamp | null {
  const [, date, time, fraction, zone] = ISO.exec(text) ?? [];
  if (date === undefined) return null;
  const wholeMs = Date.parse(`${date}T${time}${zone?.length === 3 ? `${zone}:00` : (zone ?? "Z")}`);
  if (!(wholeMs > 0)) return null;
  const ms = (wholeMs * 1000 + Math.round(Number(`0.${fraction ?? 0}`) * 1e6)) / 1000;
  return { ms, hasZone: zone !== undefined, hasFraction: fraction !== undefined };
}

function fromEpoch(value: number): number | null {
  if (!(value > 0 && value < LARGEST_MS)) return null;
  return Math.round(value * (value < LARGEST_SECONDS ? 1e6 : 1e3)) / 1000;
}
