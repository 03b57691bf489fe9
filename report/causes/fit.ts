import type { Dimension } from "../shape.js";
import { normalQuantile } from "../statistics.js";
import { Model, type Term } from "./model.js";
import { type Cell, cellsIn, type Sample, sizeOf } from "./sample.js";

// A stepwise least-squares fit of a quantity to both periods' cells. Each term is weighed with the
// others held fixed, so a value that only travels with the real cause gets no part of it.

export interface FittedTerm extends Term {
  /** What it adds to each observation that it covers. */
  readonly each: number;
}

export interface Fit {
  /** In the order in which they were found. */
  readonly terms: readonly FittedTerm[];
  /** The sum of squares that they account for. */
  readonly gain: number;
}

const ALL_SHIFTED: Term = { scope: null, isShift: true };
const MAX_STEPS = 8;
/** At each step, only this many of the values that fit worst are tried. */
const SHORTLIST = 6;
const FEWEST = { observations: 8, calls: 3 };
/** Gains this close are a tie, which the earlier dimension wins. */
const TIE = 1e-6;

/** `risk` is the chance of finding a rise where there is none. */
export function fit(sample: Sample, dimensions: readonly Dimension[], risk: number): Fit {
  const hasEnough = (isNow: boolean): boolean => isEnough(sizeOf(cellsIn(sample, isNow)), sample);
  if (!hasEnough(false) || !hasEnough(true)) return { terms: [], gain: 0 };
  const groups = groupsOf(sample, dimensions);
  // Values that shifted are the most numerous guesses, and each would be a cause by itself.
  const [z, zOfShift] = [normalQuantile(risk), normalQuantile(risk / Math.max(1, groups.length))];
  const holds = (term: Term, others: Model): boolean => {
    // To be singled out, some turns must differ from a shift in all of them.
    const rivals = term.scope ? others.with(ALL_SHIFTED) : others;
    return rivals.weigh(term).z > (term.scope && term.isShift ? zOfShift : z);
  };

  const empty = Model.of(sample);
  let model = empty;
  for (let step = 0; step < MAX_STEPS; step++) {
    const next = bestStep(model, groups, holds, z);
    if (!next) break;
    model = next;
  }

  // A term can have stood in for one that was found later.
  let { terms } = model;
  const without = (term: Term): Model => empty.with(...terms.filter((other) => other !== term));
  for (const term of terms.toReversed()) {
    const bearsShift = terms.some(
      (other) => other.isShift && !term.isShift && other.scope === term.scope,
    );
    if (!bearsShift && !holds(term, without(term))) terms = terms.filter((other) => other !== term);
  }
  return sized(sample, terms);
}

/** What these terms amount to in a sample, which need not be the one that they were found in. */
export function sized(sample: Sample, terms: readonly Term[]): Fit {
  const empty = Model.of(sample);
  const eachOf = (term: Term): number =>
    empty.with(...terms.filter((other) => other !== term)).weigh(term).each;
  return {
    terms: terms.map((term) => ({ ...term, each: eachOf(term) })),
    gain: empty.misfit - empty.with(...terms).misfit,
  };
}

function isEnough(n: number, { callSize }: Sample): boolean {
  return n >= Math.max(FEWEST.observations, FEWEST.calls * callSize);
}

/** One value of a dimension, its cells' positions, and the terms that it has turns enough for. */
interface Group {
  readonly cells: readonly number[];
  readonly level: Term;
  readonly shift: Term | null;
}

function groupsOf(sample: Sample, dimensions: readonly Dimension[]): Group[] {
  return dimensions.flatMap((dimension) => {
    const byValue = new Map<string | null | undefined, number[]>();
    for (const [at, { values }] of sample.cells.entries()) {
      const cells = byValue.get(values[dimension]);
      if (cells) cells.push(at);
      else byValue.set(values[dimension], [at]);
    }
    if (byValue.size < 2) return [];
    return [...byValue].flatMap(([value, cells]) => {
      const own = cells.map((at) => sample.cells[at] as Cell);
      const [all, now] = [sizeOf(own), sizeOf(own.filter(({ isNow }) => isNow))];
      if (value === undefined || !isEnough(all, sample)) return [];
      const scope = { dimension, value };
      // Speech that is not cached and got slower is slower speech, and no fault of the cache.
      const canShift =
        dimension !== "cache" && isEnough(now, sample) && isEnough(all - now, sample);
      return {
        cells,
        level: { scope, isShift: false },
        shift: canShift ? { scope, isShift: true } : null,
      };
    });
  });
}

function bestStep(
  model: Model,
  groups: readonly Group[],
  holds: (term: Term, others: Model) => boolean,
  z: number,
): Model | null {
  const shifted = model.with(ALL_SHIFTED);
  const shortlist = groups
    .map((group) => ({ group, misfit: shifted.misfitIn(group.cells) }))
    .sort((a, b) => b.misfit - a.misfit)
    .slice(0, SHORTLIST)
    .map(({ group }) => group);
  const tried = groups.filter((group) => shortlist.includes(group));
  const steps: [from: Model, term: Term][] = [
    [model, ALL_SHIFTED],
    ...tried.map(({ level }): [Model, Term] => [model, level]),
    // A value that was always slow has not shifted, so its level goes in first.
    ...tried.flatMap(({ level, shift }): [Model, Term][] =>
      shift ? [[model.with(level), shift]] : [],
    ),
  ];
  let best: { next: Model; worth: number } | null = null;
  for (const [from, term] of steps) {
    if (!holds(term, from)) continue;
    const next = from.with(term);
    const price = from === model ? 0 : z ** 2 * next.noise;
    // Of two values, "this one rose" and "that one fell" can fit alike.
    const fell = term.isShift && from.weigh(term).each < 0;
    const worth = model.misfit * (fell ? 1 - 2 * TIE : 1) - next.misfit - price;
    if (!best || worth > best.worth + TIE * model.misfit) best = { next, worth };
  }
  return best?.next ?? null;
}
