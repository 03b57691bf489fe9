import * as format from "./format.js";
import { SHAPE_READERS } from "./shapes.js";
import { WORDS } from "./vocabulary.js";

/** Far deeper than any evidence or verdict, and far short of the stack's limit. */
const MAX_DEPTH = 64;

/** Reads back the values of one `writeBlob`, in order. Its errors never quote the blob. */
export class BlobReader {
  readonly #bytes: Buffer;
  readonly #read: unknown[] = [];
  #offset = 0;
  #lastTicks = 0;
  #depth = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    const version = this.#byte();
    if (version !== format.FORMAT) {
      throw new Error(`The record is in format ${version}, which this deadair cannot read.`);
    }
  }

  next(): unknown {
    const tag = this.#byte();
    if (tag < format.SHORT_REFERENCE) return this.#item(WORDS, tag);
    if (tag < format.KNOWN_SHAPE) return this.#item(this.#read, tag - format.SHORT_REFERENCE);
    switch (tag) {
      case format.NULL:
        return null;
      case format.UNDEFINED:
        return undefined;
      case format.TRUE:
        return true;
      case format.FALSE:
        return false;
      case format.WORD:
        return this.#item(WORDS, this.#number());
      case format.REFERENCE:
        return this.#item(this.#read, this.#number());
      case format.INTEGER:
        return this.#number();
      case format.THOUSANDTHS:
        return this.#number() / 1000;
      case format.TICKS:
        return this.#number() / format.TICKS_PER_MS;
      case format.TICKS_LATER:
        return this.#time(this.#number());
      case format.TICKS_EARLIER:
        return this.#time(-this.#number());
      case format.FLOAT:
        return this.#bytes.readDoubleLE(this.#skip(8));
      case format.HEX:
        return this.#remember(this.#text("hex", this.#number()));
      case format.UUID:
        return this.#remember(withDashes(this.#text("hex", 16)));
      case format.LATIN1:
        return this.#remember(this.#text("latin1", this.#number()));
      case format.UTF16:
        return this.#remember(this.#text("utf16le", this.#number()));
      default: {
        if (++this.#depth > MAX_DEPTH) throw this.#damaged();
        const value = this.#container(tag);
        this.#depth--;
        return value;
      }
    }
  }

  #container(tag: number): unknown {
    if (tag < format.SHORT_LIST) return this.#item(SHAPE_READERS, tag - format.KNOWN_SHAPE)(this);
    if (tag < format.WORD) return this.#list(tag - format.SHORT_LIST);
    if (tag === format.LIST) return this.#list(this.#number());
    if (tag === format.SHARED) return this.#remember(this.next());
    const keys = tag === format.OTHER_SHAPE ? this.next() : null;
    if (!Array.isArray(keys) || keys.some((key) => typeof key !== "string")) throw this.#damaged();
    return Object.fromEntries(keys.map((key) => [key, this.next()]));
  }

  #list(length: number): unknown[] {
    const list: unknown[] = [];
    while (list.length < length) list.push(this.next());
    return list;
  }

  #byte(): number {
    const byte = this.#bytes[this.#offset++];
    if (byte === undefined) throw this.#damaged();
    return byte;
  }

  #number(): number {
    let number = 0;
    for (let scale = 1; scale < Number.MAX_SAFE_INTEGER; scale *= 128) {
      const byte = this.#byte();
      number += (byte & 127) * scale;
      if (byte < 128) return number;
    }
    throw this.#damaged();
  }

  #time(ticksLater: number): number {
    this.#lastTicks += ticksLater;
    return this.#lastTicks / format.TICKS_PER_MS;
  }

  /** Moves past some bytes, and returns where they start. */
  #skip(count: number): number {
    if (this.#offset + count > this.#bytes.length) throw this.#damaged();
    this.#offset += count;
    return this.#offset - count;
  }

  #text(encoding: BufferEncoding, byteCount: number): string {
    return this.#bytes.toString(encoding, this.#skip(byteCount), this.#offset);
  }

  #remember(value: unknown): unknown {
    this.#read.push(value);
    return value;
  }

  #item<Item>(items: readonly Item[], number: number): Item {
    const item = items[number];
    if (item === undefined) throw this.#damaged();
    return item;
  }

  #damaged(): Error {
    return new Error(`The record is damaged at byte ${this.#offset}.`);
  }
}

function withDashes(hex: string): string {
  const head = `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}`;
  return `${head}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}
