import { TextDecoder } from "node:util";
import { TooLargeError } from "../input-error.js";
import { MAX_DOCUMENT_BYTES, MIB } from "../limits.js";

const LINE_FEED = 0x0a;

export function documentTooLarge(): TooLargeError {
  return new TooLargeError(
    `one document is over ${MAX_DOCUMENT_BYTES / MIB} MiB: save one batch or event on each line`,
  );
}

/** Splits UTF-8 or UTF-16 into lines as its bytes arrive. The first chunk tells which it is. */
export class LineSplitter {
  /** Null for UTF-8, whose bytes are split as they are. */
  #utf16: TextDecoder | null | undefined;
  #parts: Buffer[] = [];
  #partBytes = 0;

  *write(chunk: Buffer): Generator<string> {
    if (this.#utf16 === undefined) this.#utf16 = utf16DecoderFor(chunk);
    const bytes = this.#utf16 ? Buffer.from(this.#utf16.decode(chunk, { stream: true })) : chunk;
    let start = 0;
    for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, start)) {
      this.#keep(bytes.subarray(start, end));
      yield this.end();
      start = end + 1;
    }
    this.#keep(bytes.subarray(start));
  }

  /** What follows the last line break. */
  end(): string {
    const parts = this.#parts;
    this.#parts = [];
    this.#partBytes = 0;
    return (parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts)).toString();
  }

  #keep(bytes: Buffer): void {
    // Rotation that empties a file under its writer leaves NULs in place of all that was there.
    let start = 0;
    if (this.#partBytes === 0) while (bytes[start] === 0) start += 1;
    if (start === bytes.length) return;
    const part = start === 0 ? bytes : bytes.subarray(start);
    this.#partBytes += part.length;
    if (this.#partBytes > MAX_DOCUMENT_BYTES) throw documentTooLarge();
    this.#parts.push(part);
  }
}

/** Without a byte-order mark, the zero half of the first ASCII character gives it away. */
function utf16DecoderFor([first, second, third]: Buffer): TextDecoder | null {
  if (first === 0 && (second === 0 || third !== 0)) return null;
  if ((first === 0xff && second === 0xfe) || second === 0) return new TextDecoder("utf-16le");
  if ((first === 0xfe && second === 0xff) || first === 0) return new TextDecoder("utf-16be");
  return null;
}
