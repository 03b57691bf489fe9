import type { Extent, SpillFile } from "./spill-file.js";

const CHARACTERS_IN_MEMORY = 256 * 1024;

/** One section of the output, kept until its place comes. A long one waits on disk. */
export class Spool {
  readonly #file: SpillFile;
  readonly #spilled: Extent[] = [];
  readonly #separator: string;
  #held = "";
  #count = 0;

  constructor(file: SpillFile, separator = "") {
    this.#file = file;
    this.#separator = separator;
  }

  get count(): number {
    return this.#count;
  }

  add(entry: string): void {
    this.#held += this.#count === 0 ? entry : this.#separator + entry;
    this.#count += 1;
    if (this.#held.length < CHARACTERS_IN_MEMORY) return;
    this.#spilled.push(this.#file.append(Buffer.from(this.#held)));
    this.#held = "";
  }

  *[Symbol.iterator](): Iterator<string | Buffer> {
    for (const extent of this.#spilled) yield this.#file.read(extent);
    yield this.#held;
  }
}
