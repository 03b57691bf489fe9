/** Epoch milliseconds. `toMs` is not included, and either end may be infinite. */
export interface Range {
  readonly fromMs: number;
  readonly toMs: number;
}

export const ALL_TIME: Range = { fromMs: -Infinity, toMs: Infinity };

const WEEK_MS = 7 * 86_400_000;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Reads an ISO date or time, in UTC unless it has an offset. Null if it is not a real one. */
export function parseIsoTime(text: string): number | null {
  const [, date, time = "00:00", offset = "Z"] = ISO_TIME.exec(text.trim()) ?? [];
  const atMs = Date.parse(`${date}T${time}${offset}`);
  if (Number.isNaN(atMs)) return null;
  // Date.parse rolls 30 February over into March.
  return new Date(`${date}T00:00Z`).toISOString().slice(0, 10) === date ? atMs : null;
}

/** Fills in a missing end as now, and a missing start as a week before the end. */
export function weekUnlessGiven(given: Partial<Range>, nowMs: number): Range {
  const toMs = given.toMs ?? nowMs;
  return checkRange({ fromMs: given.fromMs ?? toMs - WEEK_MS, toMs });
}

export function checkRange(range: Range): Range {
  if (range.fromMs < range.toMs) return range;
  const [from, to] = [isoTime(range.fromMs), isoTime(range.toMs)];
  throw new RangeError(
    `The range is empty: from (${from}) must be earlier than to (${to}), which is not included.`,
  );
}

/** The range of the same length that ends where this one begins. Null if it has no beginning. */
export function previousRange({ fromMs, toMs }: Range): Range | null {
  return Number.isFinite(fromMs) ? { fromMs: fromMs - (toMs - fromMs), toMs: fromMs } : null;
}

export function isoTime(atMs: number): string | null {
  const date = new Date(atMs);
  return Number.isNaN(date.getTime()) ? null : date.toISOString();
}
