const SLOTS = 512;
const WORD_BYTES = 4;
const LONGEST_CACHED_BYTES = 256;

/**
 * Makes strings of a buffer's bytes, and the same string of the same bytes. A batch repeats each
 * call's ids and names many times, and comparing bytes is far cheaper than decoding them.
 */
export class StringCache {
  readonly #bytes: Buffer;
  readonly #view: DataView;
  readonly #encoding: "utf8" | "hex";
  readonly #starts: number[] = new Array(SLOTS).fill(0);
  readonly #lengths: number[] = new Array(SLOTS).fill(0);
  readonly #strings: string[] = new Array(SLOTS).fill("");

  constructor(bytes: Buffer, view: DataView, encoding: "utf8" | "hex") {
    this.#bytes = bytes;
    this.#view = view;
    this.#encoding = encoding;
  }

  get(start: number, end: number): string {
    const length = end - start;
    if (length === 0) return "";
    if (length > LONGEST_CACHED_BYTES) return this.#bytes.toString(this.#encoding, start, end);
    const slot = this.#slot(start, end);
    if (this.#lengths[slot] === length && this.#same(this.#starts[slot] ?? 0, start, length)) {
      return this.#strings[slot] ?? "";
    }
    const text = this.#bytes.toString(this.#encoding, start, end);
    this.#starts[slot] = start;
    this.#lengths[slot] = length;
    this.#strings[slot] = text;
    return text;
  }

  #slot(start: number, end: number): number {
    const view = this.#view;
    let hash = view.getUint8(end - 1);
    for (let at = end - WORD_BYTES; at >= start; at -= WORD_BYTES) {
      hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    }
    return (hash ^ (hash >>> 23)) & (SLOTS - 1);
  }

  #same(first: number, second: number, length: number): boolean {
    const view = this.#view;
    let at = 0;
    for (; at + WORD_BYTES <= length; at += WORD_BYTES) {
      if (view.getInt32(first + at, true) !== view.getInt32(second + at, true)) return false;
    }
    for (; at < length; at += 1) {
      if (view.getUint8(first + at) !== view.getUint8(second + at)) return false;
    }
    return true;
  }
}
