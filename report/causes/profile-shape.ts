import type { Dimension } from "../shape.js";

/** One quantity in each cell where it was observed. The four lists are of the same length. */
export interface Sums {
  /** Positions in the profile's `cells`. */
  readonly cells: readonly number[];
  readonly n: readonly number[];
  readonly mean: readonly number[];
  /** Of the distances from the cell's mean. */
  readonly squares: readonly number[];
  /** The variance of the overall mean with calls as the unit, times the number of observations. */
  readonly call_variance: number;
  /** How many observations the call of a typical one has. */
  readonly call_size: number;
  /** Unless there are very many waits, the same of their logarithms, which a few long ones do not drown. */
  readonly logs?: Sums;
}

/** `rest` is all of the answer's wait but speech. A `has_…` is 1 in a turn that reports those stages. */
export const QUANTITIES = [
  "answer",
  "first_audio",
  "unanswered",
  "abandoned",
  "tools",
  "model",
  "speech",
  "other",
  "rest",
  "has_work",
  "has_speech",
] as const;
export type Quantity = (typeof QUANTITIES)[number];

export const WORK_KINDS = ["tool", "model"] as const;
export type WorkKind = (typeof WORK_KINDS)[number];

export interface WorkSums {
  readonly name: string | null;
  /** Each run's part of the wait, and the runs in each answered turn. */
  readonly waited: Sums;
  readonly runs: Sums;
}

/** What a later search for causes needs: sums over cells, whose turns agree in every dimension. */
export interface Profile {
  readonly values: Readonly<Record<Dimension, readonly (string | null)[]>>;
  /** For each of `DIMENSIONS`, a position in its `values`, or -1 for one too rare to keep. */
  readonly cells: readonly (readonly number[])[];
  readonly quantities: Readonly<Record<Quantity, Sums>>;
  readonly work: Readonly<Record<WorkKind, readonly WorkSums[]>>;
}
