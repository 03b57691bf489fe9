const WORD_BYTES = 4;
const BUCKET_BITS = 9;

interface Entry {
  readonly name: string;
  readonly byteCount: number;
  /** The name's bytes, four at a time from its end, where names with a common prefix differ. */
  readonly words: Int32Array;
  readonly next: Entry | null;
}

/** The names that a reader wants. It finds one among bytes without making a string of them. */
export class Vocabulary {
  readonly #names: ReadonlySet<string>;
  readonly #buckets = Array.from({ length: 2 ** BUCKET_BITS }, (): Entry | null => null);

  constructor(names: readonly string[]) {
    this.#names = new Set(names);
    for (const name of this.#names) {
      const bytes = Buffer.from(name);
      if (bytes.length < WORD_BYTES) throw new RangeError(`"${name}" is too short to look up`);
      const words = Int32Array.from({ length: Math.ceil(bytes.length / WORD_BYTES) }, (_, index) =>
        bytes.readInt32LE(Math.max(0, bytes.length - (index + 1) * WORD_BYTES)),
      );
      const [byteCount, bucket] = [bytes.length, bucketOf(words[0] as number, bytes.length)];
      this.#buckets[bucket] = { name, byteCount, words, next: this.#buckets[bucket] ?? null };
    }
  }

  has(name: string): boolean {
    return this.#names.has(name);
  }

  find(view: DataView, start: number, end: number): string | null {
    if (end - start < WORD_BYTES) return null;
    const bucket = bucketOf(view.getInt32(end - WORD_BYTES, true), end - start);
    for (let entry = this.#buckets[bucket]; entry; entry = entry.next) {
      if (entry.byteCount !== end - start) continue;
      const { words } = entry;
      let index = 0;
      let at = end - WORD_BYTES;
      while (at > start && view.getInt32(at, true) === words[index]) {
        index += 1;
        at -= WORD_BYTES;
      }
      if (at <= start && view.getInt32(start, true) === words[index]) return entry.name;
    }
    return null;
  }
}

function bucketOf(lastWord: number, byteCount: number): number {
  return Math.imul(lastWord + byteCount, 0x9e3779b1) >>> (32 - BUCKET_BITS);
}
