import { DAY_MS } from "./parse-time.js";

/** Epoch milliseconds. `toMs` is not included, and either end may be infinite. */
export interface Range {
  readonly fromMs: number;
  readonly toMs: number;
}

export const ALL_TIME: Range = { fromMs: -Infinity, toMs: Infinity };

const WEEK_MS = 7 * DAY_MS;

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

/** The UTC day that a time falls in, such as 2026-03-02. */
export function isoDay(atMs: number): string {
  return new Date(atMs).toISOString().replace(/T.*/, "");
}

/** A time for a link, and so for a form's field: exact, without the seconds if it has none. */
export function linkTime(at: number | string): string {
  return new Date(at).toISOString().replace(/(:00)?\.000Z$/, "Z");
}
