import * as format from "./format.js";
import { SHAPES, WORDS } from "./vocabulary.js";

const INITIAL_BYTES = 256 * 1024;
/** A tag and the longest number. */
const MAX_SCALAR_BYTES = 16;
/** Numbers above this are taken for epoch times. */
const EARLIEST_TIME_MS = 2 ** 40;
const UUID_LENGTH = 36;
const DASH = 0x2d;

const WORD_NUMBERS = new Map(WORDS.map((word, number) => [word, number]));

const NIBBLES = new Int8Array(128).fill(-1);
for (let digit = 0; digit < 16; digit++) NIBBLES[digit.toString(16).charCodeAt(0)] = digit;

/** A tree of the known shapes, key by key. Comparing keys by identity beats hashing them. */
interface ShapeNode {
  readonly key: string;
  readonly children: ShapeNode[];
  shape: number;
}

const SHAPE_TREE: ShapeNode = { key: "", children: [], shape: -1 };
for (const [shape, keys] of SHAPES.entries()) {
  let node = SHAPE_TREE;
  // Passing the keys through an object interns them, as the keys that they will meet are.
  for (const key in Object.fromEntries(keys.map((name) => [name, null]))) {
    const child = childOf(node, key) ?? { key, children: [], shape: -1 };
    if (!node.children.includes(child)) node.children.push(child);
    node = child;
  }
  node.shape = shape;
}

function childOf({ children }: ShapeNode, key: string): ShapeNode | undefined {
  for (let index = 0; index < children.length; index++) {
    if (children[index]?.key === key) return children[index];
  }
  return undefined;
}

function knownShape(object: object): number {
  let node: ShapeNode | undefined = SHAPE_TREE;
  for (const key in object) {
    node = childOf(node, key);
    if (node === undefined) return -1;
  }
  return node.shape;
}

// Writing never yields, so one buffer serves every blob.
let bytes = Buffer.allocUnsafeSlow(INITIAL_BYTES);
let end = 0;
let lastTicks = 0;
let written = new Map<unknown, number>();

/** Writes plain data, one value after another. Later values may refer to parts of earlier ones. */
export function writeBlob(...values: unknown[]): Buffer {
  bytes[0] = format.FORMAT;
  end = 1;
  lastTicks = 0;
  written = new Map();
  for (const value of values) writeValue(value);
  const blob = Buffer.allocUnsafe(end);
  bytes.copy(blob, 0, 0, end);
  if (bytes.length > INITIAL_BYTES) bytes = Buffer.allocUnsafeSlow(INITIAL_BYTES);
  return blob;
}

function reserve(count: number): void {
  if (end + count <= bytes.length) return;
  const larger = Buffer.allocUnsafeSlow(2 * (end + count));
  bytes.copy(larger, 0, 0, end);
  bytes = larger;
}

function writeValue(value: unknown): void {
  reserve(MAX_SCALAR_BYTES);
  if (typeof value === "string") writeString(value);
  else if (typeof value === "number") writeNumber(value);
  else if (value === null) bytes[end++] = format.NULL;
  else if (typeof value === "boolean") bytes[end++] = value ? format.TRUE : format.FALSE;
  else if (Array.isArray(value)) writeList(value);
  else if (typeof value === "object") writeObject(value as Record<string, unknown>);
  else if (value === undefined) bytes[end++] = format.UNDEFINED;
  else throw new TypeError(`A ${typeof value} cannot be stored.`);
}

/** Writes a tag, then a whole number in groups of seven bits, lowest first. */
function writeTagged(tag: number, number: number): void {
  bytes[end++] = tag;
  let large = number;
  for (; large > 0x7fffffff; large = Math.floor(large / 128)) bytes[end++] = (large & 127) | 128;
  let small = large | 0;
  for (; small > 127; small >>= 7) bytes[end++] = (small & 127) | 128;
  bytes[end++] = small;
}

function writeNumber(value: number): void {
  const ticks = value * format.TICKS_PER_MS;
  const isExact = (value > 0 || Object.is(value, 0)) && ticks <= Number.MAX_SAFE_INTEGER;
  if (isExact && value >= EARLIEST_TIME_MS) {
    const tag = ticks >= lastTicks ? format.TICKS_LATER : format.TICKS_EARLIER;
    writeTagged(tag, Math.abs(ticks - lastTicks));
    lastTicks = ticks;
  } else if (isExact && Number.isInteger(value)) {
    writeTagged(format.INTEGER, value);
  } else if (isExact && Math.round(value * 1000) / 1000 === value) {
    writeTagged(format.THOUSANDTHS, Math.round(value * 1000));
  } else if (isExact && Number.isInteger(ticks)) {
    writeTagged(format.TICKS, ticks);
  } else {
    bytes[end++] = format.FLOAT;
    end = bytes.writeDoubleLE(value, end);
  }
}

function writeReference(value: unknown): boolean {
  const number = written.get(value);
  if (number === undefined) return false;
  if (number >= format.KNOWN_SHAPE - format.SHORT_REFERENCE) writeTagged(format.REFERENCE, number);
  else bytes[end++] = format.SHORT_REFERENCE + number;
  return true;
}

function writeString(text: string): void {
  const word = WORD_NUMBERS.get(text);
  if (word !== undefined) {
    if (word >= format.SHORT_REFERENCE) writeTagged(format.WORD, word);
    else bytes[end++] = format.SHORT_WORD + word;
  } else if (!writeReference(text)) {
    written.set(text, written.size);
    reserve(MAX_SCALAR_BYTES + 2 * text.length);
    const start = end;
    if (writeHex(text)) return;
    end = start;
    if (writeLatin1(text)) return;
    end = start;
    // Unlike UTF-8, this keeps half of a surrogate pair, which an id that was cut short may end in.
    writeTagged(format.UTF16, 2 * text.length);
    end += bytes.write(text, end, "utf16le");
  }
}

function writeHex(text: string): boolean {
  if (text.length % 2 === 1) return false;
  const isUuid = text.length === UUID_LENGTH && text.charCodeAt(8) === DASH;
  if (isUuid) bytes[end++] = format.UUID;
  else writeTagged(format.HEX, text.length / 2);
  for (let index = 0; index < text.length; index += 2) {
    const isDashDue = isUuid && (index === 8 || index === 13 || index === 18 || index === 23);
    if (isDashDue && text.charCodeAt(index++) !== DASH) return false;
    const high = NIBBLES[text.charCodeAt(index)] ?? -1;
    const low = NIBBLES[text.charCodeAt(index + 1)] ?? -1;
    if ((high | low) < 0) return false;
    bytes[end++] = (high << 4) | low;
  }
  return true;
}

function writeLatin1(text: string): boolean {
  writeTagged(format.LATIN1, text.length);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0xff) return false;
    bytes[end++] = code;
  }
  return true;
}

function writeList(list: readonly unknown[]): void {
  if (list.length >= format.WORD - format.SHORT_LIST) writeTagged(format.LIST, list.length);
  else bytes[end++] = format.SHORT_LIST + list.length;
  for (const item of list) writeValue(item);
}

function writeObject(object: Record<string, unknown>): void {
  const shape = knownShape(object);
  if (shape >= 0) {
    bytes[end++] = format.KNOWN_SHAPE + shape;
  } else {
    bytes[end++] = format.OTHER_SHAPE;
    writeValue(Object.keys(object));
  }
  for (const key in object) {
    const value = object[key];
    if (key === "origin" && typeof value === "object") writeShared(value);
    else writeValue(value);
  }
}

function writeShared(value: unknown): void {
  reserve(MAX_SCALAR_BYTES);
  if (writeReference(value)) return;
  bytes[end++] = format.SHARED;
  writeValue(value);
  written.set(value, written.size);
}
