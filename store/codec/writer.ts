import * as format from "./format.js";
import { shapeOf, shapeWriters } from "./shapes.js";
import { WORDS } from "./vocabulary.js";

const INITIAL_BYTES = 256 * 1024;
/** A tag and the longest number. */
const MAX_SCALAR_BYTES = 16;
/** Numbers above this are taken for epoch times. */
const EARLIEST_TIME_MS = 2 ** 40;
const UUID_LENGTH = 36;
const DASH = 0x2d;

const NIBBLES = new Int8Array(128).fill(-1);
for (let digit = 0; digit < 16; digit++) NIBBLES[digit.toString(16).charCodeAt(0)] = digit;

// A Map would hash every id in full, which took a third of the time. Instead a string has one slot,
// chosen by a few of its characters. Losing a slot to another string only means being spelt again.
const SLOTS = 4096;

function slotOf(text: string): number {
  const last = text.length - 1;
  const ends = text.charCodeAt(0) * 31 + text.charCodeAt(last) * 977;
  const inner = text.charCodeAt(last >> 1) * 131 + text.charCodeAt(Math.max(0, last - 1));
  return (Math.imul(ends + inner * 8191 + last * 524_287, 0x9e3779b1) >>> 20) % SLOTS;
}

const WORD_NUMBERS = new Map(WORDS.map((word, number) => [word, number]));

/** The string that was last in each slot, and which word it is, if any. */
const slotTexts = new Array<string>(SLOTS).fill("\0");
const slotWords = new Int16Array(SLOTS).fill(-1);
const isWordSlot = new Uint8Array(SLOTS);
for (const word of WORDS) isWordSlot[slotOf(word)] = 1;
/** Counted over all blobs, so that the slots never need clearing. */
const slotSerials = new Float64Array(SLOTS).fill(-1);

// Writing never yields, so one state serves every blob.
const out = {
  bytes: Buffer.allocUnsafeSlow(INITIAL_BYTES),
  end: 0,
  lastTicks: 0,
  firstSerial: 0,
  nextSerial: 0,
  sharedSerials: new Map<unknown, number>(),
};

const SHAPE_WRITERS = shapeWriters(writeValue, writeShared);

/** Writes plain data, one value after another. Later values may refer to parts of earlier ones. */
export function writeBlob(...values: unknown[]): Buffer {
  out.end = 0;
  out.lastTicks = 0;
  out.firstSerial = out.nextSerial;
  out.sharedSerials = new Map();
  writeByte(format.FORMAT);
  for (const value of values) writeValue(value);
  const blob = Buffer.allocUnsafe(out.end);
  out.bytes.copy(blob, 0, 0, out.end);
  if (out.bytes.length > INITIAL_BYTES) out.bytes = Buffer.allocUnsafeSlow(INITIAL_BYTES);
  return blob;
}

function reserve(count: number): void {
  if (out.end + count > out.bytes.length)
    out.bytes = Buffer.concat([out.bytes], 2 * (out.end + count));
}

function writeByte(byte: number): void {
  out.bytes[out.end++] = byte;
}

function writeValue(value: unknown): void {
  reserve(MAX_SCALAR_BYTES);
  if (value === null) writeByte(format.NULL);
  else if (typeof value === "number") writeNumber(value);
  else if (typeof value === "string") writeString(value);
  else if (typeof value === "boolean") writeByte(value ? format.TRUE : format.FALSE);
  else if (Array.isArray(value)) writeList(value);
  else if (typeof value === "object") writeObject(value);
  else if (value === undefined) writeByte(format.UNDEFINED);
  else throw new TypeError(`A ${typeof value} cannot be stored.`);
}

/** Writes a tag, then a whole number in groups of seven bits, lowest first. */
function writeTagged(tag: number, number: number): void {
  const { bytes } = out;
  let { end } = out;
  bytes[end++] = tag;
  let large = number;
  for (; large > 0x7fffffff; large = Math.floor(large / 128)) bytes[end++] = (large & 127) | 128;
  let small = large | 0;
  for (; small > 127; small >>= 7) bytes[end++] = (small & 127) | 128;
  bytes[end++] = small;
  out.end = end;
}

function writeNumber(value: number): void {
  const ticks = value * format.TICKS_PER_MS;
  const isExact = (value > 0 || Object.is(value, 0)) && ticks <= Number.MAX_SAFE_INTEGER;
  if (isExact && value >= EARLIEST_TIME_MS) {
    const later = ticks - out.lastTicks;
    writeTagged(later >= 0 ? format.TICKS_LATER : format.TICKS_EARLIER, Math.abs(later));
    out.lastTicks = ticks;
  } else if (isExact && Math.floor(value) === value) {
    writeTagged(format.INTEGER, value);
  } else if (isExact && Math.floor(ticks) === ticks) {
    writeTagged(format.TICKS, ticks);
  } else if (isExact && Math.round(value * 1000) / 1000 === value) {
    writeTagged(format.THOUSANDTHS, Math.round(value * 1000));
  } else {
    writeByte(format.FLOAT);
    out.end = out.bytes.writeDoubleLE(value, out.end);
  }
}

function writeReference(serial: number): void {
  const number = serial - out.firstSerial;
  if (number >= format.KNOWN_SHAPE - format.SHORT_REFERENCE) writeTagged(format.REFERENCE, number);
  else writeByte(format.SHORT_REFERENCE + (number | 0));
}

function writeString(text: string): void {
  const slot = text === "" ? 0 : slotOf(text);
  if (slotTexts[slot] !== text) {
    slotTexts[slot] = text;
    slotWords[slot] = isWordSlot[slot] ? (WORD_NUMBERS.get(text) ?? -1) : -1;
    slotSerials[slot] = -1;
  }
  const word = slotWords[slot] as number;
  const serial = slotSerials[slot] as number;
  if (word >= format.SHORT_REFERENCE) writeTagged(format.WORD, word);
  else if (word >= 0) writeByte(format.SHORT_WORD + word);
  else if (serial >= out.firstSerial) writeReference(serial);
  else {
    slotSerials[slot] = out.nextSerial++;
    spell(text);
  }
}

function spell(text: string): void {
  reserve(MAX_SCALAR_BYTES + 2 * text.length);
  const start = out.end;
  if (writeHex(text)) return;
  out.end = start;
  if (writeLatin1(text)) return;
  out.end = start;
  // Unlike UTF-8, this keeps half of a surrogate pair.
  writeTagged(format.UTF16, 2 * text.length);
  out.end += out.bytes.write(text, out.end, "utf16le");
}

function writeHex(text: string): boolean {
  if (text.length % 2 === 1) return false;
  const isUuid = text.length === UUID_LENGTH && text.charCodeAt(8) === DASH;
  if (isUuid) writeByte(format.UUID);
  else writeTagged(format.HEX, text.length >> 1);
  const { bytes } = out;
  let { end } = out;
  for (let index = 0; index < text.length; index += 2) {
    const isDashDue = isUuid && (index === 8 || index === 13 || index === 18 || index === 23);
    if (isDashDue && text.charCodeAt(index++) !== DASH) return false;
    const high = NIBBLES[text.charCodeAt(index)] ?? -1;
    const low = NIBBLES[text.charCodeAt(index + 1)] ?? -1;
    if ((high | low) < 0) return false;
    bytes[end++] = (high << 4) | low;
  }
  out.end = end;
  return true;
}

function writeLatin1(text: string): boolean {
  writeTagged(format.LATIN1, text.length);
  const { bytes, end } = out;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0xff) return false;
    bytes[end + index] = code;
  }
  out.end += text.length;
  return true;
}

function writeList(list: readonly unknown[]): void {
  if (list.length >= format.WORD - format.SHORT_LIST) writeTagged(format.LIST, list.length);
  else writeByte(format.SHORT_LIST + list.length);
  for (let index = 0; index < list.length; index++) writeValue(list[index]);
}

function writeObject(object: object): void {
  const shape = shapeOf(object);
  if (shape >= 0) {
    writeByte(format.KNOWN_SHAPE + shape);
    SHAPE_WRITERS[shape]?.(object);
    return;
  }
  writeByte(format.OTHER_SHAPE);
  writeValue(Object.keys(object));
  for (const [key, value] of Object.entries(object)) {
    if (key === "origin") writeShared(value);
    else writeValue(value);
  }
}

function writeShared(value: unknown): void {
  reserve(MAX_SCALAR_BYTES);
  const serial = typeof value === "object" ? out.sharedSerials.get(value) : undefined;
  if (serial !== undefined) {
    writeReference(serial);
    return;
  }
  writeByte(format.SHARED);
  writeValue(value);
  out.sharedSerials.set(value, out.nextSerial++);
}
