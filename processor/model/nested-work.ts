import type { Work } from "./evidence.js";

/**
 * A framework and a client library may each put a span around one call, and the outer one stands
 * for it. `work` is in time order.
 */
export function withoutNested(work: readonly Work[]): Work[] {
  const kept: Work[] = [];
  let running: Work[] = [];
  for (const one of work) {
    running = running.filter(({ endMs }) => endMs >= one.atMs);
    if (running.some((other) => encloses(other, one))) continue;
    // Two spans can start in the same tick of the clock, and the inner one may then sort first.
    const inner = running.find((other) => other.atMs === one.atMs && encloses(one, other));
    if (inner) kept.splice(kept.lastIndexOf(inner), 1);
    running = [...running.filter((other) => other !== inner), one];
    kept.push(one);
  }
  return kept;
}

/** Spans that are not read may lie between the two, so times count as well as parents. */
function encloses(outer: Work, inner: Work): boolean {
  if (inner.isStep || outer.operation !== inner.operation) return false;
  if (outer.operation === "tool" && outer.name !== inner.name) return false;
  if (inner.parentId === outer.id) return true;
  if (outer.parentId === inner.id || outer.parentId === inner.parentId) return false;
  return outer.atMs <= inner.atMs && inner.endMs <= outer.endMs;
}
