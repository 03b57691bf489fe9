const WORD_BYTES = 4;

interface Entry {
  readonly name: string;
  /** The name's bytes, four at a time from its end, where names with a common prefix differ. */
  readonly words: Int32Array;
  readonly next: Entry | null;
}

/** The names that a reader wants. It finds one among bytes without making a string of them. */
export class Vocabulary {
  readonly #names: ReadonlySet<string>;
  readonly #byLength: (Entry | null)[];

  constructor(names: readonly string[]) {
    this.#names = new Set(names);
    const longest = Math.max(0, ...names.map((name) => Buffer.byteLength(name)));
    this.#byLength = Array.from({ length: longest + 1 }, () => null);
    for (const name of this.#names) {
      const bytes = Buffer.from(name);
      if (bytes.length < WORD_BYTES) throw new RangeError(`"${name}" is too short to look up`);
      const words = Int32Array.from({ length: Math.ceil(bytes.length / WORD_BYTES) }, (_, index) =>
        bytes.readInt32LE(Math.max(0, bytes.length - (index + 1) * WORD_BYTES)),
      );
      this.#byLength[bytes.length] = { name, words, next: this.#byLength[bytes.length] ?? null };
    }
  }

  has(name: string): boolean {
    return this.#names.has(name);
  }

  find(view: DataView, start: number, end: number): string | null {
    if (end - start >= this.#byLength.length) return null;
    for (let entry = this.#byLength[end - start]; entry; entry = entry.next) {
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
