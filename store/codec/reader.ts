import { StringCache, spanIdAt } from "../../processor/model/string-cache.js";
import * as format from "./format.js";
import { SHAPE_READERS } from "./shapes.js";
import { WORDS } from "./vocabulary.js";

/** Far deeper than any evidence or verdict, and far short of the stack's limit. */
const MAX_DEPTH = 64;
const SPAN_ID_BYTES = 8;
const UUID_BYTES = 16;

const HEX = new StringCache("hex");
const LATIN1 = new StringCache("latin1");

/** Some bytes, with a view of them, which costs more to make than a short blob does to read. */
export class Bytes {
  readonly view: DataView;

  constructor(readonly buffer: Buffer) {
    this.view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }
}

/** Reads back the values of one blob, in order. Its errors never quote the blob. */
export class BlobReader {
  /** Where the next value, or the next blob, begins. */
  offset: number;
  readonly format: number;
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly read: unknown[] = [];
  private lastTicks = 0;
  private depth = 0;

  constructor({ buffer, view }: Bytes, start = 0) {
    this.offset = start;
    this.bytes = buffer;
    this.view = view;
    this.format = this.byte();
    if (this.format < format.FIRST_FORMAT || this.format > format.FORMAT) {
      throw new Error(`The record is in format ${this.format}, which this deadair cannot read.`);
    }
  }

  /** If a list is next, goes into it, so that `next` gives its items, and returns its length. */
  enterList(): number | null {
    const tag = this.byte();
    if (tag === format.LIST) return this.number();
    if (tag >= format.SHORT_LIST && tag < format.WORD) return tag - format.SHORT_LIST;
    this.offset--;
    return null;
  }

  next(): unknown {
    const tag = this.byte();
    if (tag < format.SHORT_REFERENCE) return this.item(WORDS, tag);
    if (tag < format.KNOWN_SHAPE) return this.item(this.read, tag - format.SHORT_REFERENCE);
    if (tag === format.NULL) return null;
    if (tag >= format.HEX) return this.remember(this.text(tag));
    if (tag >= format.INTEGER) return this.numeric(tag);
    if (tag >= format.TRUE) return tag === format.TRUE;
    if (tag === format.UNDEFINED) return undefined;
    if (++this.depth > MAX_DEPTH) throw this.damaged();
    const value = this.container(tag);
    this.depth--;
    return value;
  }

  private numeric(tag: number): number {
    if (tag === format.FLOAT) return this.view.getFloat64(this.skip(8), true);
    const number = this.number();
    if (tag === format.INTEGER) return number;
    if (tag === format.THOUSANDTHS) return number / 1000;
    if (tag === format.TICKS) return number / format.TICKS_PER_MS;
    this.lastTicks += tag === format.TICKS_LATER ? number : -number;
    return this.lastTicks / format.TICKS_PER_MS;
  }

  private text(tag: number): string {
    const { bytes, view } = this;
    const byteCount = tag === format.UUID ? UUID_BYTES : this.number();
    const start = this.skip(byteCount);
    if (tag === format.HEX && byteCount === SPAN_ID_BYTES) return spanIdAt(view, start);
    if (tag === format.UTF16) return bytes.toString("utf16le", start, this.offset);
    if (tag > format.UTF16) throw this.damaged();
    const text = (tag === format.LATIN1 ? LATIN1 : HEX).get(bytes, view, start, this.offset);
    return tag === format.UUID ? withDashes(text) : text;
  }

  private container(tag: number): unknown {
    if (tag < format.SHORT_LIST) return this.item(SHAPE_READERS, tag - format.KNOWN_SHAPE)(this);
    if (tag < format.WORD) return this.list(tag - format.SHORT_LIST);
    if (tag === format.WORD) return this.item(WORDS, this.number());
    if (tag === format.REFERENCE) return this.item(this.read, this.number());
    if (tag === format.LIST) return this.list(this.number());
    if (tag === format.SHARED) return this.remember(this.next());
    const keys = this.next();
    if (!Array.isArray(keys) || keys.some((key) => typeof key !== "string")) throw this.damaged();
    return Object.fromEntries(keys.map((key) => [key, this.next()]));
  }

  list(length: number): unknown[] {
    const list: unknown[] = [];
    while (list.length < length) list.push(this.next());
    return list;
  }

  private byte(): number {
    if (this.offset >= this.bytes.length) throw this.damaged();
    return this.bytes[this.offset++] as number;
  }

  private number(): number {
    let byte = this.byte();
    let small = byte & 127;
    // Whole-number arithmetic is quicker, and has room for the first four groups.
    for (let shift = 7; byte > 127 && shift < 28; shift += 7) {
      byte = this.byte();
      small |= (byte & 127) << shift;
    }
    return byte > 127 ? this.large(small) : small;
  }

  private large(lowBits: number): number {
    let number = lowBits;
    for (let scale = 2 ** 28; scale < Number.MAX_SAFE_INTEGER; scale *= 128) {
      const byte = this.byte();
      number += (byte & 127) * scale;
      if (byte < 128) return number;
    }
    throw this.damaged();
  }

  /** Moves past some bytes, and returns where they start. */
  private skip(count: number): number {
    const start = this.offset;
    if (start + count > this.bytes.length) throw this.damaged();
    this.offset = (start + count) | 0;
    return start;
  }

  private remember(value: unknown): unknown {
    this.read.push(value);
    return value;
  }

  private item<Item>(items: readonly Item[], number: number): Item {
    if (number >= items.length) throw this.damaged();
    return items[number] as Item;
  }

  private damaged(): Error {
    return new Error(`The record is damaged at byte ${this.offset}.`);
  }
}

function withDashes(hex: string): string {
  const head = `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}`;
  return `${head}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}
