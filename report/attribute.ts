import { isShare, regressions, valueOfMeasure } from "./changes.js";
import type { Cause, ComparedRow, Figures, Measure, Period, Split } from "./shape.js";
import { differenceBounds, type Estimate, MIN_TURNS, tidy } from "./statistics.js";

// Percentiles decide whether things got worse. Means say why, because only they can be taken apart:
// a change of the mean is exactly the change within each row plus the change in the mix of rows.

/** A row is named only if it moved at least this many times as far as the rest of its split. */
const STANDS_OUT = 1.5;
/** A change of mix is named only if it accounts for at least this much of the overall change. */
const MIX_EXPLAINS = 0.5;

interface RowMove {
  readonly row: ComparedRow;
  readonly baselineShare: number;
  readonly currentShare: number;
  /** How far the row's own mean moved. */
  readonly shift: number;
  /** How far the overall mean moved because the row's share did. */
  readonly mix: number;
}

interface Explained {
  readonly split: Split<ComparedRow>;
  readonly movement: number;
  readonly cause: Cause | null;
}

/** Orders the splits by how much of the change in `measure` each explains, and names the cause. */
export function attribute(
  splits: readonly Split<ComparedRow>[],
  periods: { baseline: Period; current: Period },
  measure: Measure,
  worseOverall: boolean,
): { splits: Split<ComparedRow>[]; cause: Cause | null } {
  const { baseline, current } = periods;
  const overallShift = meanOf(measure, current).mean - meanOf(measure, baseline).mean;
  const explained = splits.map((split): Explained => {
    const { dimension } = split;
    if (dimension === "vantage") return { split, movement: -1, cause: null };
    const moves = rowMoves(split, periods, measure);
    const mix = sum(moves, (move) => move.mix);
    const mixExplains = worseOverall && overallShift > 0 && mix >= MIX_EXPLAINS * overallShift;
    const named = mixExplains ? grownRow(moves) : worseRow(moves, measure, worseOverall);
    const weightOf = (row: ComparedRow): number => {
      const move = moves.find((candidate) => candidate.row === row);
      if (move && move === named) return Infinity;
      return move ? Math.abs(move.shift) * Math.sqrt(move.currentShare) : -1;
    };
    return {
      split: { ...split, rows: split.rows.toSorted((a, b) => weightOf(b) - weightOf(a)) },
      // Rounded, so that two splits of the very same turns tie whatever the order of their rows.
      movement: Number((spread(moves) + Math.abs(mix)).toPrecision(6)),
      cause: named
        ? {
            kind: mixExplains ? "mix" : named.row.new ? "new" : "worse",
            dimension,
            value: named.row.value,
            measure,
            baseline_share: tidy(named.baselineShare),
            current_share: tidy(named.currentShare),
          }
        : null,
    };
  });
  explained.sort((a, b) => Number(!a.cause) - Number(!b.cause) || b.movement - a.movement);
  return { splits: explained.map(({ split }) => split), cause: explained[0]?.cause ?? null };
}

function meanOf(measure: Measure, figures: Figures): { mean: number; n: number } {
  if (isShare(measure)) return { mean: valueOfMeasure(measure, figures) ?? 0, n: figures.turns };
  const { mean, n } = measure.startsWith("answer") ? figures.answer_ms : figures.first_audio_ms;
  return { mean: mean ?? 0, n };
}

function rowMoves(
  split: Split<ComparedRow>,
  { baseline, current }: { baseline: Period; current: Period },
  measure: Measure,
): RowMove[] {
  const [allBefore, allNow] = [meanOf(measure, baseline), meanOf(measure, current)];
  const earlierRows = baseline.splits.find(({ dimension }) => dimension === split.dimension)?.rows;
  return split.rows.flatMap((row) => {
    const earlier = earlierRows?.find(({ value }) => value === row.value);
    const before = earlier ? meanOf(measure, earlier) : allBefore;
    const now = meanOf(measure, row);
    if ((!earlier && !row.new) || Math.min(before.n, now.n) < MIN_TURNS) return [];
    const baselineShare = earlier ? before.n / allBefore.n : 0;
    const currentShare = now.n / allNow.n;
    // A turn without speech has no provider or cache, so "unknown" grows as a result, not a cause.
    const shareChange = row.value === null ? 0 : currentShare - baselineShare;
    const mix = shareChange * (before.mean - allBefore.mean);
    return [{ row, baselineShare, currentShare, shift: now.mean - before.mean, mix }];
  });
}

function sum(moves: readonly RowMove[], term: (move: RowMove) => number): number {
  return moves.reduce((total, move) => total + term(move), 0);
}

function weighted(moves: readonly RowMove[], term: (move: RowMove) => number): number {
  return (
    sum(moves, (move) => move.currentShare * term(move)) / sum(moves, (move) => move.currentShare)
  );
}

function meanShift(moves: readonly RowMove[]): number {
  return weighted(moves, (move) => move.shift);
}

/** How unevenly the rows moved. It is zero for a split that has nothing to do with the change. */
function spread(moves: readonly RowMove[]): number {
  if (moves.length < 2) return 0;
  const mean = meanShift(moves);
  return Math.sqrt(sum(moves, (move) => move.currentShare * (move.shift - mean) ** 2));
}

function grownRow(moves: readonly RowMove[]): RowMove | undefined {
  const grew = (move: RowMove): boolean => move.currentShare > move.baselineShare;
  return moves
    .filter((move) => move.mix > 0)
    .sort((a, b) => Number(grew(b)) - Number(grew(a)) || b.mix - a.mix)[0];
}

function worseRow(
  moves: readonly RowMove[],
  measure: Measure,
  worseOverall: boolean,
): RowMove | undefined {
  const isWorse = ({ row }: RowMove): boolean =>
    regressions(row.changes).includes(measure) && (worseOverall || !row.new);
  const [worst] = moves
    .filter(isWorse)
    .sort((a, b) => b.shift * Math.sqrt(b.currentShare) - a.shift * Math.sqrt(a.currentShare));
  const rest = moves.filter((move) => move !== worst);
  if (!worst || !worseOverall) return worst;
  const standsOut = rest.length > 0 && worst.shift >= STANDS_OUT * meanShift(rest);
  return standsOut && surelyLeads(worst, rest, measure) ? worst : undefined;
}

/** When all turns slow down, some row leads by chance. So a lead must be beyond the noise of both sides. */
function surelyLeads(worst: RowMove, rest: readonly RowMove[], measure: Measure): boolean {
  const changeOf = ({ row }: RowMove): Estimate => {
    const { change, interval } = row.changes?.[measure] ?? {};
    const value = change ?? 0;
    return { value, low: value, high: value, ...interval };
  };
  const value = weighted(rest, (move) => changeOf(move).value);
  const margins = rest.map(
    (move) => move.currentShare * (changeOf(move).high - changeOf(move).value),
  );
  const margin = Math.hypot(...margins) / sum(rest, (move) => move.currentShare);
  return (
    differenceBounds(changeOf(worst), { value, low: value - margin, high: value + margin }).low > 0
  );
}
