import { SHAPES } from "./vocabulary.js";

// Code that names an object's keys is several times quicker than code that loops over them, so
// each known shape gets its own. Its source comes from the vocabulary alone, never from data.

type Write = (value: unknown) => void;

export const SHAPE_READERS = SHAPES.map((keys) => {
  const fields = keys.map((key) => `${key}: reader.next()`);
  return new Function("reader", `return { ${fields.join(", ")} };`) as (reader: {
    next(): unknown;
  }) => object;
});

/** For each shape, a function that writes an object's values. An origin is written only once. */
export function shapeWriters(write: Write, writeShared: Write): ((object: object) => void)[] {
  return SHAPES.map((keys) => {
    const calls = keys.map(
      (key) => `${key === "origin" ? "writeShared" : "write"}(object.${key});`,
    );
    const source = `return (object) => { ${calls.join(" ")} };`;
    return new Function("write", "writeShared", source)(write, writeShared);
  });
}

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
