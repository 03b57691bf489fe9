export interface Rate {
  readonly perSecond: number;
  readonly burst: number;
}

const MAX_KEYS = 10_000;

/** A token bucket for each key. The function that it returns takes a token, if there is one. */
export function createRateLimit(rate: Rate, now: () => number): (key: string) => boolean {
  const buckets = new Map<string, { tokens: number; atMs: number }>();
  return (key) => {
    const atMs = now();
    const known = buckets.get(key) ?? { tokens: rate.burst, atMs };
    const refill = (Math.max(0, atMs - known.atMs) / 1000) * rate.perSecond;
    const tokens = Math.min(rate.burst, known.tokens + refill);
    const allowed = tokens >= 1;
    // Setting it afresh keeps the map in order of use, so the first key is the one to forget.
    buckets.delete(key);
    buckets.set(key, { tokens: allowed ? tokens - 1 : tokens, atMs });
    if (buckets.size > MAX_KEYS) buckets.delete(buckets.keys().next().value as string);
    return allowed;
  };
}
