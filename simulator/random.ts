const WARM_UP_DRAWS = 15;

/** Repeatable chance, from the sfc32 generator. Its 128 bits keep a million calls' ids apart. */
export class Random {
  #a = 0x9e3779b9;
  #b: number;
  #c: number;
  #counter = 1;

  /** Each pair of numbers gives a sequence of its own. */
  constructor(seed: number, stream: number) {
    this.#b = seed | 0;
    this.#c = stream | 0;
    for (let draw = 0; draw < WARM_UP_DRAWS; draw += 1) this.#uint32();
  }

  chance(share: number): boolean {
    return this.between(0, 1) < share;
  }

  between(low: number, high: number): number {
    return low + (this.#uint32() / 2 ** 32) * (high - low);
  }

  /** Both ends are included. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  /** Log-normal, as latencies are: most lie near the median, and a few far above it. */
  around(median: number, spread = 0.35): number {
    const radius = Math.sqrt(-2 * Math.log(1 - this.between(0, 1)));
    return median * Math.exp(spread * radius * Math.cos(this.between(0, 2 * Math.PI)));
  }

  pick<Item>(items: readonly [Item, ...Item[]]): Item {
    return items[this.integer(0, items.length - 1)] as Item;
  }

  /** `digits` is a multiple of 8. */
  hex(digits: number): string {
    let text = "";
    while (text.length < digits) text += this.#uint32().toString(16).padStart(8, "0");
    return text;
  }

  #uint32(): number {
    const result = (this.#a + this.#b + this.#counter) | 0;
    this.#counter = (this.#counter + 1) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + result) | 0;
    return result >>> 0;
  }
}
