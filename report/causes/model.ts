import type { Scope } from "../shape.js";
import { sumOf } from "../statistics.js";
import { type Cell, isIn, type Sample, sizeOf } from "./sample.js";

/** "These turns differ from the rest", or as a shift, "these turns differ from what they were". */
export interface Term {
  /** Null for all turns. */
  readonly scope: Scope | null;
  readonly isShift: boolean;
}

/** The fit of some terms. `axes` are their columns, made orthonormal under the cells' weights. */
export class Model {
  /** The sum of squares that is left. */
  readonly misfit: number;
  readonly #n: number;
  readonly #extended = new Map<Term, Model>();

  private constructor(
    private readonly sample: Sample,
    private readonly weights: Float64Array,
    readonly terms: readonly Term[],
    private readonly axes: readonly Float64Array[],
    private readonly residuals: Float64Array,
  ) {
    this.#n = sizeOf(sample.cells);
    this.misfit = sumOf(sample.cells, ({ squares }) => squares) + this.#dot(residuals, residuals);
  }

  /** With no term but the overall mean. */
  static of(sample: Sample): Model {
    const { cells } = sample;
    const n = sizeOf(cells);
    const mean = sumOf(cells, (cell) => cell.n * cell.mean) / n;
    const weights = Float64Array.from(cells, (cell) => cell.n);
    const residuals = Float64Array.from(cells, (cell) => cell.mean - mean);
    return new Model(sample, weights, [], [weights.map(() => 1 / Math.sqrt(n))], residuals);
  }

  /** One observation's variance, raised for as far as those of a call can be alike. */
  get noise(): number {
    const variance = this.misfit / this.#n;
    return Math.max(variance, Math.min(this.sample.callVariance, variance * this.sample.callSize));
  }

  /** Terms that the model already implies are left out. */
  with(...terms: readonly Term[]): Model {
    return terms.reduce<Model>((model, term) => {
      const next = model.#extended.get(term) ?? model.#extend(term);
      model.#extended.set(term, next);
      return next;
    }, this);
  }

  /** What the term would add to each observation, and how many standard errors that is. */
  weigh(term: Term): { each: number; z: number } {
    const { axis, length } = this.#axisOf(term) ?? {};
    if (!axis || !length || this.misfit === 0) return { each: 0, z: 0 };
    const reach = this.#dot(axis, this.residuals);
    // The term's own turns may vary more than the rest, as when one of them is an outlier.
    const ownVariance = sumOf(this.sample.cells, ({ n, squares }, at) => {
      const along = axis[at] as number;
      return along ** 2 * (squares + n * ((this.residuals[at] as number) - reach * along) ** 2);
    });
    const noise = this.noise * Math.max(1, ownVariance / (this.misfit / this.#n));
    return { each: reach / length, z: Math.abs(reach) / Math.sqrt(noise) };
  }

  /** Roughly what terms for these cells could gain. */
  misfitIn(cells: readonly number[]): number {
    let [nBefore, nNow, before, now] = [0, 0, 0, 0];
    for (const at of cells) {
      const { isNow, n } = this.sample.cells[at] as Cell;
      const residual = n * (this.residuals[at] as number);
      if (isNow) [nNow, now] = [nNow + n, now + residual];
      else [nBefore, before] = [nBefore + n, before + residual];
    }
    return before ** 2 / (nBefore || 1) + now ** 2 / (nNow || 1);
  }

  #extend(term: Term): Model {
    const { axis } = this.#axisOf(term) ?? {};
    if (!axis) return this;
    const residuals = this.residuals.slice();
    this.#remove(axis, residuals);
    return new Model(
      this.sample,
      this.weights,
      [...this.terms, term],
      [...this.axes, axis],
      residuals,
    );
  }

  /** The part of the term's column that the model does not imply. Null if there is none. */
  #axisOf({ scope, isShift }: Term): { axis: Float64Array; length: number } | null {
    const { cells } = this.sample;
    const axis = new Float64Array(cells.length);
    for (let at = 0; at < axis.length; at++) {
      const cell = cells[at] as Cell;
      axis[at] = Number((cell.isNow || !isShift) && isIn(cell, scope));
    }
    for (const other of this.axes) this.#remove(other, axis);
    const length = Math.sqrt(this.#dot(axis, axis));
    return length < 1e-3 ? null : { axis: axis.map((part) => part / length), length };
  }

  #remove(axis: Float64Array, from: Float64Array): void {
    const reach = this.#dot(axis, from);
    for (let at = 0; at < from.length; at++) (from[at] as number) -= reach * (axis[at] as number);
  }

  #dot(left: Float64Array, right: Float64Array): number {
    const { weights } = this;
    let total = 0;
    for (let at = 0; at < weights.length; at++) {
      total += (weights[at] as number) * (left[at] as number) * (right[at] as number);
    }
    return total;
  }
}
