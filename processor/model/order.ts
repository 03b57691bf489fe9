import type { Evidence } from "./evidence.js";

export function compareText(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}

/** A total order within a call, by time with undated evidence first. Zero means a duplicate. */
export function compareEvidence(left: Evidence, right: Evidence): number {
  return (
    (left.atMs ?? 0) - (right.atMs ?? 0) ||
    compareText(left.kind, right.kind) ||
    compareText(left.id, right.id) ||
    compareText(JSON.stringify(left), JSON.stringify(right))
  );
}

/** In order, and without duplicates. It sorts in place. */
export function inOrder<Piece extends Evidence>(pieces: Piece[]): Piece[] {
  return pieces.sort(compareEvidence).filter((piece, position) => {
    const next = pieces[position + 1];
    return !next || compareEvidence(piece, next) !== 0;
  });
}

export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** How many items, at the start of a list, pass a test that no later item passes. */
export function countLeading<Item>(items: readonly Item[], test: (item: Item) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

const USUAL_DISORDER = 8;

/** Puts a piece in its place in a list in order. False if it is there already. */
export function insertInOrder<Piece extends Evidence>(pieces: Piece[], piece: Piece): boolean {
  // A span is exported as it ends, so nearly every piece belongs among the last few.
  let position = pieces.length;
  for (; position > 0; position--) {
    if (position === pieces.length - USUAL_DISORDER) {
      position = countLeading(pieces, (other) => compareEvidence(other, piece) <= 0);
      if (position === 0) break;
    }
    const order = compareEvidence(pieces[position - 1] as Piece, piece);
    if (order === 0) return false;
    if (order < 0) break;
  }
  for (let at = pieces.push(piece) - 1; at > position; at--) pieces[at] = pieces[at - 1] as Piece;
  pieces[position] = piece;
  return true;
}

interface Timed {
  readonly atMs: number;
}

/** The position of the last item at or before a time, in a list in time order; -1 if none. */
export function positionAt(items: readonly Timed[], atMs: number): number {
  const last = items.length - 1;
  if (last < 0 || (items[last] as Timed).atMs <= atMs) return last;
  return countLeading(items, (item) => item.atMs <= atMs) - 1;
}

export function latestAt<Item extends Timed>(
  items: readonly Item[],
  atMs: number,
): Item | undefined {
  const position = positionAt(items, atMs);
  return position < 0 ? undefined : items[position];
}

/** The items from one time to another, both included, of a list in time order. */
export function between<Item extends Timed>(
  items: readonly Item[],
  fromMs: number,
  toMs: number,
): readonly Item[] {
  if (items.length === 0) return items;
  return items.slice(
    countLeading(items, (item) => item.atMs < fromMs),
    positionAt(items, toMs) + 1,
  );
}

/**
 * `items.map`, for hot code. That returns another kind of array once V8 has compiled its caller, and
 * all the code that reads the result then has to be compiled again.
 */
export function mapped<Item, Result>(
  items: readonly Item[],
  convert: (item: Item, position: number) => Result,
): Result[] {
  const results: Result[] = [];
  for (const item of items) results.push(convert(item, results.length));
  return results;
}

/** Sorts in place. Most lists here are in order already, which is far cheaper to check. */
export function sortIfNeeded<Item>(
  items: Item[],
  compare: (left: Item, right: Item) => number,
): Item[] {
  for (let at = 1; at < items.length; at++) {
    if (compare(items[at - 1] as Item, items[at] as Item) > 0) return items.sort(compare);
  }
  return items;
}
