import * as format from "./format.js";
import { shapeOf } from "./shapes.js";
import { WORDS } from "./vocabulary.js";

// Each function here writes at `at` in one fixed buffer, and returns where it stopped. Writing never
// yields, so one state serves every blob.

const BUFFER_BYTES = 128 * 1024;
/** Strings up to this long are written in place. */
const SHORT_TEXT_LENGTH = 256;
/** Before this, there is room for such a string or for any other scalar. */
const FULL_AT = BUFFER_BYTES - 4 * SHORT_TEXT_LENGTH;
/** How many origins a blob keeps track of. A call has about three. */
const SHARED_KEPT = 8;
/** Numbers above this are taken for epoch times. */
const EARLIEST_TIME_MS = 2 ** 40;
const UUID_LENGTH = 36;
const DASH = 0x2d;

const bytes = Buffer.allocUnsafeSlow(BUFFER_BYTES);
/** What has been moved out of the buffer to make room. */
const spilled = { parts: [] as Buffer[], byteCount: 0 };

const NIBBLES = new Int8Array(128).fill(-1);
for (let digit = 0; digit < 16; digit++) NIBBLES[digit.toString(16).charCodeAt(0)] = digit;

// A Map would hash every id in full, which costs a third of the time. Instead a few characters
// choose a string's bucket. Losing it to another string only means being spelt again.
const BUCKET_BITS = 10;
const BUCKETS = 2 ** BUCKET_BITS;

function bucketOf(text: string): number {
  const last = text.length - 1;
  const sample =
    (text.charCodeAt(0) << 16) | (text.charCodeAt(last >> 1) << 8) | text.charCodeAt(last);
  return Math.imul(sample ^ (last << 24), 0x9e3779b1) >>> (32 - BUCKET_BITS);
}

/** The first word in each bucket, and for each word the next in its bucket; -1 where there is none. */
const firstWords = new Int16Array(BUCKETS).fill(-1);
const nextWords = new Int16Array(WORDS.length);
for (const [number, word] of WORDS.entries()) {
  nextWords[number] = firstWords[bucketOf(word)] as number;
  firstWords[bucketOf(word)] = number;
}

const blob = {
  /** What can be referred to. A place counts from 1, which leaves 0 to mean none. */
  written: [null] as unknown[],
  sharedCount: 0,
  lastTicks: 0,
};
/** The places of each bucket's latest string, and of the latest shared objects. */
const bucketPlaces = new Int32Array(BUCKETS);
const sharedPlaces = new Int32Array(SHARED_KEPT);

/** Writes plain data, one value after another. Later values may refer to parts of earlier ones. */
export function writeBlob(...values: unknown[]): Buffer {
  let at = startBlob(startOutput());
  for (const value of values) at = writeValue(value, at);
  return takeOutput(at);
}

/** Writes each value as a blob of its own, end to end. */
export function writeBlobs(values: readonly unknown[]): { buffer: Buffer; starts: number[] } {
  const starts: number[] = [];
  let at = startOutput();
  for (const value of values) {
    starts.push(spilled.byteCount + at);
    at = writeValue(value, startBlob(at));
  }
  return { buffer: takeOutput(at), starts };
}

function startOutput(): number {
  spilled.parts = [];
  spilled.byteCount = 0;
  return 0;
}

function takeOutput(at: number): Buffer {
  const output = Buffer.allocUnsafe(spilled.byteCount + at);
  let end = 0;
  for (const part of spilled.parts) end += part.copy(output, end);
  bytes.copy(output, end, 0, at);
  return output;
}

function startBlob(at: number): number {
  blob.written = [null];
  blob.sharedCount = 0;
  blob.lastTicks = 0;
  return writeByte(format.FORMAT, withRoom(at));
}

function withRoom(at: number): number {
  return at < FULL_AT ? at : spill(Buffer.copyBytesFrom(bytes, 0, at));
}

function spill(part: Buffer): number {
  spilled.parts.push(part);
  spilled.byteCount += part.length;
  return 0;
}

function writeByte(byte: number, at: number): number {
  bytes[at] = byte;
  return at + 1;
}

function writeValue(value: unknown, from: number): number {
  const at = withRoom(from);
  if (value === null) return writeByte(format.NULL, at);
  if (typeof value === "number") return writeNumber(value, at);
  if (typeof value === "string") return writeString(value, at);
  if (typeof value === "boolean") return writeByte(value ? format.TRUE : format.FALSE, at);
  if (Array.isArray(value)) return writeList(value, at);
  if (typeof value === "object") return writeObject(value, at);
  if (value === undefined) return writeByte(format.UNDEFINED, at);
  throw new TypeError(`A ${typeof value} cannot be stored.`);
}

/** Writes a tag, then a whole number in groups of seven bits, lowest first. */
function writeTagged(tag: number, number: number, from: number): number {
  let at = writeByte(tag, from);
  let large = number;
  for (; large > 0x7fffffff; large = Math.floor(large / 128)) bytes[at++] = (large & 127) | 128;
  let small = large | 0;
  for (; small > 127; small >>= 7) bytes[at++] = (small & 127) | 128;
  return writeByte(small, at);
}

function writeNumber(value: number, at: number): number {
  const ticks = value * format.TICKS_PER_MS;
  const isExact = (value > 0 || Object.is(value, 0)) && ticks <= Number.MAX_SAFE_INTEGER;
  let tag: number;
  let number = ticks;
  if (isExact && value >= EARLIEST_TIME_MS) {
    tag = ticks >= blob.lastTicks ? format.TICKS_LATER : format.TICKS_EARLIER;
    number = Math.abs(ticks - blob.lastTicks);
    blob.lastTicks = ticks;
  } else if (isExact && Math.floor(value) === value) {
    tag = format.INTEGER;
    number = value;
  } else if (isExact && Math.floor(ticks) === ticks) {
    tag = format.TICKS;
  } else if (isExact && Math.round(value * 1000) / 1000 === value) {
    tag = format.THOUSANDTHS;
    number = Math.round(value * 1000);
  } else return bytes.writeDoubleLE(value, writeByte(format.FLOAT, at));
  return writeTagged(tag, number, at);
}

function writeReference(place: number, at: number): number {
  const number = place - 1;
  return number < format.KNOWN_SHAPE - format.SHORT_REFERENCE
    ? writeByte(format.SHORT_REFERENCE + number, at)
    : writeTagged(format.REFERENCE, number, at);
}

function writeString(text: string, at: number): number {
  const bucket = text.length === 0 ? 0 : bucketOf(text);
  for (let word = firstWords[bucket] as number; word >= 0; word = nextWords[word] as number) {
    if (WORDS[word] !== text) continue;
    return word < format.SHORT_REFERENCE
      ? writeByte(format.SHORT_WORD + word, at)
      : writeTagged(format.WORD, word, at);
  }
  const { written } = blob;
  const place = bucketPlaces[bucket] as number;
  if (place < written.length && written[place] === text) return writeReference(place, at);
  bucketPlaces[bucket] = written.push(text) - 1;
  return spell(text, at);
}

function spell(text: string, from: number): number {
  const isShort = text.length <= SHORT_TEXT_LENGTH;
  const end = isShort ? writeHex(text, from) || writeLatin1(text, from) : 0;
  if (end > 0) return end;
  // Unlike UTF-8, this keeps half of a surrogate pair.
  const at = writeTagged(format.UTF16, 2 * text.length, from);
  if (isShort) return at + bytes.write(text, at, "utf16le");
  spill(Buffer.copyBytesFrom(bytes, 0, at));
  return spill(Buffer.from(text, "utf16le"));
}

/** This and the next return 0 for a string that they cannot write. */
function writeHex(text: string, from: number): number {
  const { length } = text;
  if (length % 2 === 1) return 0;
  const isUuid = length === UUID_LENGTH && text.charCodeAt(8) === DASH;
  let at = isUuid ? writeByte(format.UUID, from) : writeTagged(format.HEX, length >> 1, from);
  for (let index = 0; index < length; index += 2) {
    const isDashDue = isUuid && (index === 8 || index === 13 || index === 18 || index === 23);
    if (isDashDue && text.charCodeAt(index++) !== DASH) return 0;
    const high = text.charCodeAt(index);
    const low = text.charCodeAt(index + 1);
    const byte = ((NIBBLES[high & 127] as number) << 4) | (NIBBLES[low & 127] as number);
    if (byte < 0 || (high | low) > 127) return 0;
    bytes[at++] = byte;
  }
  return at;
}

function writeLatin1(text: string, from: number): number {
  const at = writeTagged(format.LATIN1, text.length, from);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0xff) return 0;
    bytes[at + index] = code;
  }
  return at + text.length;
}

function writeList(list: readonly unknown[], from: number): number {
  let at =
    list.length < format.WORD - format.SHORT_LIST
      ? writeByte(format.SHORT_LIST + list.length, from)
      : writeTagged(format.LIST, list.length, from);
  for (let index = 0; index < list.length; index++) at = writeValue(list[index], at);
  return at;
}

function writeObject(object: object, from: number): number {
  const shape = shapeOf(object);
  let at =
    shape < 0
      ? writeValue(Object.keys(object), writeByte(format.OTHER_SHAPE, from))
      : writeByte(format.KNOWN_SHAPE + shape, from);
  // In this form of loop alone, V8 reads each field by its position.
  for (const key in object) {
    const value = (object as Record<string, unknown>)[key];
    at = withRoom(at);
    if (typeof value === "number") at = writeNumber(value, at);
    else if (typeof value === "string") at = writeString(value, at);
    else if (value === null) at = writeByte(format.NULL, at);
    else at = key === "origin" ? writeShared(value, at) : writeValue(value, at);
  }
  return at;
}

function writeShared(value: unknown, from: number): number {
  const at = withRoom(from);
  if (typeof value !== "object" || value === null) return writeValue(value, at);
  const { written, sharedCount } = blob;
  for (let kept = 0; kept < sharedCount && kept < SHARED_KEPT; kept++) {
    const place = sharedPlaces[kept] as number;
    if (written[place] === value) return writeReference(place, at);
  }
  const end = writeValue(value, writeByte(format.SHARED, at));
  sharedPlaces[blob.sharedCount++ % SHARED_KEPT] = written.push(value) - 1;
  return end;
}
