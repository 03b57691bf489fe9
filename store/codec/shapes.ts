import { SHAPES } from "./vocabulary.js";

// Code that names an object's keys is several times quicker than code that loops over them, so
// each known shape gets its own. Its source comes from the vocabulary alone, never from data.

type Write<Value = unknown> = (value: Value, at: number) => number;

export const SHAPE_READERS = SHAPES.map((keys) => {
  const fields = keys.map((key) => `${key}: reader.next()`);
  return new Function("reader", `return { ${fields.join(", ")} };`) as (reader: {
    next(): unknown;
  }) => object;
});

/** Each takes any value, and is quickest with the kind that it is named for. */
export type Writers = Record<"any" | "number" | "id" | "shared", Write>;

/** A guess, for speed alone. An origin is written only once. */
function writerFor(key: string): keyof Writers {
  if (key === "origin") return "shared";
  if (/(Ms|_ms|bytes)$/.test(key) && key !== "fillersAtMs") return "number";
  return /(^id|Id|_id)$/.test(key) ? "id" : "any";
}

/** For each shape, a function that writes an object's values. */
export function shapeWriters(writers: Writers): Write<object>[] {
  return SHAPES.map((keys) => {
    const calls = keys.map((key) => `at = ${writerFor(key)}(object.${key}, at);`);
    const source = `return (object, at) => { ${calls.join(" ")} return at; };`;
    return new Function(...Object.keys(writers), source)(...Object.values(writers));
  });
}

// V8 guesses how to hold each field from its first values. Each wrong guess, such as a time that
// was whole, throws away all the code compiled for that shape. These two leave nothing to guess, for
// as long as they are kept.
export const PRIMED = [null, 0].flatMap((value) =>
  SHAPE_READERS.map((read) => read({ next: () => value })),
);

/** The known shapes as a tree, key by key. Comparing keys by identity beats hashing them. */
interface Node {
  readonly key: string;
  readonly sibling: Node | null;
  child: Node | null;
  shape: number;
}

const ROOT: Node = { key: "", sibling: null, child: null, shape: -1 };

for (const [shape, keys] of SHAPES.entries()) {
  let node = ROOT;
  // Passing the keys through an object interns them, as the keys that they will meet are.
  for (const key in Object.fromEntries(keys.map((name) => [name, null]))) {
    let next = childOf(node, key);
    if (next === null) {
      next = { key, sibling: node.child, child: null, shape: -1 };
      node.child = next;
    }
    node = next;
  }
  node.shape = shape;
}

function childOf(node: Node, key: string): Node | null {
  let child = node.child;
  while (child !== null && child.key !== key) child = child.sibling;
  return child;
}

/** The number of the shape that has exactly this object's keys, in its order; otherwise -1. */
export function shapeOf(object: object): number {
  let node: Node | null = ROOT;
  for (const key in object) {
    node = childOf(node, key);
    if (node === null) return -1;
  }
  return node.shape;
}
