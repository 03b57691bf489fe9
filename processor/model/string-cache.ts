const BUCKET_BITS = 11;
const BUCKETS = 2 ** BUCKET_BITS;
const WORD_BYTES = 4;
/** Room for a UUID, and for nearly every name. */
const BUCKET_WORDS = 12;

const MIXER = 0x9e3779b1 | 0;

const HEX_DIGITS = Uint8Array.from("0123456789abcdef", (digit) => digit.charCodeAt(0));

/**
 * Makes strings of bytes, and the same string of the same bytes if it met them lately. Evidence
 * repeats each call's ids and names many times, and comparing bytes is far cheaper than decoding
 * and hashing them again.
 */
export class StringCache {
  readonly #encoding: "utf8" | "latin1" | "hex";
  readonly #words = new Int32Array(BUCKETS * BUCKET_WORDS);
  readonly #lengths = new Uint8Array(BUCKETS);
  readonly #strings = new Array<string>(BUCKETS).fill("");

  constructor(encoding: "utf8" | "latin1" | "hex") {
    this.#encoding = encoding;
  }

  /** `view` is of the same memory as `bytes`. */
  get(bytes: Buffer, view: DataView, start: number, end: number): string {
    const length = end - start;
    if (length > BUCKET_WORDS * WORD_BYTES) return bytes.toString(this.#encoding, start, end);
    const lastAt = end - WORD_BYTES;
    let last = 0;
    if (lastAt >= start) last = view.getInt32(lastAt, true);
    else for (let at = start; at < end; at++) last = (last << 8) | view.getUint8(at);
    const first = lastAt > start ? view.getInt32(start, true) : 0;
    const bucket =
      Math.imul(Math.imul(first, MIXER) ^ (last + length), MIXER) >>> (32 - BUCKET_BITS);

    const words = this.#words;
    let word = bucket * BUCKET_WORDS;
    let difference = (this.#lengths[bucket] as number) ^ length;
    for (let at = start; at < lastAt; at += WORD_BYTES, word++) {
      difference |= (words[word] as number) ^ view.getInt32(at, true);
    }
    if (difference === 0 && words[word] === last) return this.#strings[bucket] as string;

    word = bucket * BUCKET_WORDS;
    for (let at = start; at < lastAt; at += WORD_BYTES) words[word++] = view.getInt32(at, true);
    words[word] = last;
    this.#lengths[bucket] = length;
    this.#strings[bucket] = bytes.toString(this.#encoding, start, end);
    return this.#strings[bucket];
  }
}

/**
 * Eight bytes in hex. Span ids seldom repeat, and this is spelled out because `Buffer.toString`
 * leaves JavaScript, which costs three times as much.
 */
export function spanIdAt(view: DataView, start: number): string {
  const a = view.getInt32(start);
  const b = view.getInt32(start + 4);
  // biome-ignore format: a row for each two bytes
  return String.fromCharCode(
    digit(a, 28), digit(a, 24), digit(a, 20), digit(a, 16),
    digit(a, 12), digit(a, 8), digit(a, 4), digit(a, 0),
    digit(b, 28), digit(b, 24), digit(b, 20), digit(b, 16),
    digit(b, 12), digit(b, 8), digit(b, 4), digit(b, 0),
  );
}

function digit(word: number, shift: number): number {
  return HEX_DIGITS[(word >>> shift) & 0xf] as number;
}
