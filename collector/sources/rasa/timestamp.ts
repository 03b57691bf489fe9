const EPOCH = /^\d+(\.\d+)?$/;
const ISO = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const LARGEST_SECONDS = 1e11;
const LARGEST_MS = 1e13;

/**
 * Reads epoch seconds, epoch milliseconds or an ISO 8601 time, to the microsecond like a span's.
 * A time with no zone is UTC, so that a file reads the same on every machine.
 */
export function timestampToMs(value: unknown): number | null {
  if (typeof value === "number") return fromEpoch(value);
  if (typeof value !== "string") return null;
  if (EPOCH.test(value)) return fromEpoch(Number(value));
  const [, date, time, fraction = "0", zone = "Z"] = ISO.exec(value) ?? [];
  if (date === undefined) return null;
  const wholeMs = Date.parse(`${date}T${time}${zone.length === 3 ? `${zone}:00` : zone}`);
  if (!(wholeMs > 0)) return null;
  return (wholeMs * 1000 + Math.round(Number(`0.${fraction}`) * 1e6)) / 1000;
}

function fromEpoch(value: number): number | null {
  if (!(value > 0 && value < LARGEST_MS)) return null;
  return Math.round(value * (value < LARGEST_SECONDS ? 1e6 : 1e3)) / 1000;
}
