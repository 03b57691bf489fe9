import type { CallView } from "../api/calls.js";
import type { Mark } from "../timeline/marks.js";
import type { Plotter } from "../timeline/plot.js";

/** What every part of one call's page draws from. */
export interface CallScene extends CallView {
  /** The id in the page's address. */
  readonly pageId: string;
  /** The name that this browser last reviewed under. */
  readonly reviewer?: string;
  readonly startMs: number;
  readonly marks: readonly Mark[];
  readonly plotter: Plotter;
}

export function marksInTurn({ marks }: CallScene, turn: number | null): Mark[] {
  return turn === null ? [] : marks.filter((mark) => mark.turn === turn);
}
