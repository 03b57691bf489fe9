import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Where in a spill file some bytes are. */
export interface Extent {
  readonly offset: number;
  readonly length: number;
}

/**
 * A temporary file for what does not fit in memory. It is made on first use and unlinked at once,
 * so that nothing is left behind however the process ends.
 */
export class SpillFile {
  #descriptor: number | undefined;
  #size = 0;

  append(bytes: Uint8Array): Extent {
    try {
      writeFileSync(this.#open(), bytes);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new Error(
        `cannot write a temporary file in ${tmpdir()} (${code}). Set TMPDIR to a folder with room.`,
      );
    }
    const extent = { offset: this.#size, length: bytes.length };
    this.#size += bytes.length;
    return extent;
  }

  read({ offset, length }: Extent): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.#open(), bytes, 0, length, offset) === length) return bytes;
    throw new Error(`a temporary file in ${tmpdir()} was cut short`);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #open(): number {
    if (this.#descriptor === undefined) {
      const path = join(tmpdir(), `deadair-${randomUUID()}`);
      this.#descriptor = openSync(path, "wx+", 0o600);
      unlinkSync(path);
    }
    return this.#descriptor;
  }
}
