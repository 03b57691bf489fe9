import type { Dimension, Scope } from "../shape.js";
import { sumOf } from "../statistics.js";
import { type Fit, type FittedTerm, fit, sized } from "./fit.js";
import { cellsIn, type Sample, shareOf, sharesBy, sizeOf } from "./sample.js";

/** A part of the change in a quantity's mean. */
export interface Effect {
  /** These turns changed; or they are as they were, and their share is new or has changed. */
  readonly change: "slower" | "new" | "more";
  /** Null for all turns. */
  readonly scope: Scope | null;
  /** Below zero for a fall. */
  readonly amount: number;
  /** How far it sets one of its observations apart. */
  readonly each: number;
}

export interface Search {
  readonly dimensions: readonly Dimension[];
  readonly risk: number;
  /** The turns by which a change in a value's share is told from chance. */
  readonly traffic: Sample;
}

/** How many standard errors a share must move by. Less shows a value that was not there to be new. */
const SHARE_Z = { known: 3, absent: 2 };

interface Found {
  readonly effects: Effect[];
  readonly gain: number;
}

/** Where a few very long waits hide a change, it is looked for in the logarithms. Its size is the waits' own. */
export function effectsIn(sample: Sample, search: Search): Found {
  const { dimensions, risk } = search;
  const plain = effectsOf(fit(sample, dimensions, risk), sample, search);
  if (!sample.logs || plain.effects.some(({ change }) => change === "slower")) return plain;
  const { terms } = fit(sample.logs, dimensions, risk);
  if (!terms.some(({ each }) => each > 0)) return plain;
  const robust = effectsOf(sized(sample, terms), sample, search);
  return plain.effects.length === 0 || robust.gain > plain.gain ? robust : plain;
}

function effectsOf({ terms, gain }: Fit, sample: Sample, search: Search): Found {
  const effects = terms.flatMap((term): Effect[] => {
    const { scope, isShift, each } = term;
    if (isShift || !scope)
      return [{ change: "slower", scope, each, amount: each * shareOf(sample, true, scope) }];
    const levels = terms.filter(
      (other) => !other.isShift && other.scope?.dimension === scope.dimension,
    );
    return levels[0] === term ? mixEffects(sample, scope.dimension, levels, search.traffic) : [];
  });
  return { effects: withoutOverlap(effects), gain };
}

/** What the change in one dimension's shares did. A rise is put down to the slow values that grew. */
function mixEffects(
  sample: Sample,
  dimension: Dimension,
  levels: readonly FittedTerm[],
  traffic: Sample,
): Effect[] {
  const meanLevel = (isNow: boolean): number =>
    sumOf(levels, ({ scope, each }) => each * shareOf(sample, isNow, scope));
  const [levelBefore, levelNow] = [meanLevel(false), meanLevel(true)];
  const total = levelNow - levelBefore;
  const before = sharesBy(cellsIn(sample, false), dimension);
  const hasGrown = growthIn(traffic, dimension);
  const grown = [...sharesBy(cellsIn(sample, true), dimension)].flatMap(([value, share]) => {
    if (value === undefined || !hasGrown(value)) return [];
    const each = (levels.find(({ scope }) => scope?.value === value)?.each ?? 0) - levelBefore;
    const pull = (share - (before.get(value) ?? 0)) * each;
    return pull * total > 0 ? { value, each, pull } : [];
  });
  const pulls = sumOf(grown, ({ pull }) => pull);
  const wasThere = sharesBy(cellsIn(traffic, false), dimension);
  return grown.map(({ value, each, pull }) => ({
    change: wasThere.has(value) ? "more" : "new",
    scope: { dimension, value },
    amount: (total * pull) / pulls,
    each: Math.max(Math.abs(each), Math.abs(total)) * Math.sign(total),
  }));
}

/** Tells whether a value's share rose beyond chance, taking all of a call's turns to have the same. */
function growthIn(traffic: Sample, dimension: Dimension): (value: string | null) => boolean {
  const [before, now] = [cellsIn(traffic, false), cellsIn(traffic, true)];
  const [sharesBefore, sharesNow] = [sharesBy(before, dimension), sharesBy(now, dimension)];
  const [nBefore, nNow] = [sizeOf(before), sizeOf(now)];
  return (value) => {
    const [from, to] = [sharesBefore.get(value) ?? 0, sharesNow.get(value) ?? 0];
    const pooled = (from * nBefore + to * nNow) / (nBefore + nNow);
    const error = Math.sqrt(pooled * (1 - pooled) * (1 / nBefore + 1 / nNow) * traffic.callSize);
    if (from === 0) return dimension === "service_version" || to > SHARE_Z.absent * error;
    return to - from > SHARE_Z.known * error;
  };
}

/**
 * A rise where two values meet is fitted as a rise in each and a fall in all turns. That fall is
 * taken off the rises that were found later, or both would claim the same milliseconds.
 */
function withoutOverlap(effects: readonly Effect[]): Effect[] {
  const fall = effects.find(({ scope, amount }) => !scope && amount < 0);
  const later = effects.filter(({ amount }) => amount > 0).slice(1);
  if (!fall || later.length === 0) return [...effects];
  const rises = sumOf(later, ({ amount }) => amount);
  const overlap = Math.min(rises, -fall.amount);
  return effects.map((effect) => {
    if (effect === fall) return { ...effect, amount: effect.amount + overlap };
    return later.includes(effect)
      ? { ...effect, amount: effect.amount * (1 - overlap / rises) }
      : effect;
  });
}
