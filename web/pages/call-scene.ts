import { groupBy } from "../../processor/model/order.js";
import type { CallView } from "../api/calls.js";
import type { Mark } from "../timeline/marks.js";
import type { Plotter } from "../timeline/plot.js";
import type { ChosenFinding } from "./chosen-finding.js";
import type { Reviewer } from "./review.js";

/** What every part of one call's page draws from. */
export interface CallScene extends CallView {
  /** The id that links use: the trace id, which a later call cannot take over. */
  readonly pageId: string;
  readonly reviewer?: Reviewer;
  readonly chosen?: ChosenFinding;
  readonly startMs: number;
  readonly marks: readonly Mark[];
  readonly marksByTurn: ReadonlyMap<number | null, readonly Mark[]>;
  readonly plotter: Plotter;
}

export function marksInTurn({ marksByTurn }: CallScene, turn: number | null): readonly Mark[] {
  return (turn !== null && marksByTurn.get(turn)) || [];
}

export function byTurn<Item extends { turn: number | null }>(
  items: readonly Item[],
): Map<Item["turn"], Item[]> {
  return groupBy(items, ({ turn }) => turn);
}
