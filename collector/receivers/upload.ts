import type { Readable } from "node:stream";
import { gunzipSync } from "node:zlib";
import { InputError, TooLargeError } from "../input-error.js";
import { MAX_BYTES_IN_FLIGHT, MAX_REQUEST_BYTES, MAX_UPLOAD_MS, MIB } from "../limits.js";
import { Refusal } from "./refusal.js";

/** The most that deflate can shrink anything. */
const MAX_DEFLATE_RATIO = 1032;
const MIN_CHUNK_BYTES = 16 * 1024;

/** Memory belongs to the process, so every receiver in it shares this count. */
let bytesInFlight = 0;

/** Several times the size of a full batch. Allocating for each one costs more than the copy does. */
const JOINED = Buffer.allocUnsafeSlow(MIB);

/** The chunks as one buffer, which is good only until the next call: read it without pausing. */
export function join(chunks: readonly Buffer[]): Buffer {
  if (chunks.length === 1) return chunks[0] as Buffer;
  if (chunks.reduce((sum, { length }) => sum + length, 0) > JOINED.length) {
    return Buffer.concat(chunks);
  }
  let end = 0;
  for (const chunk of chunks) end += chunk.copy(JOINED, end);
  return JOINED.subarray(0, end);
}

export function tooLarge(): TooLargeError {
  return new TooLargeError(
    `a request may hold ${MAX_REQUEST_BYTES / MIB} MiB: send smaller batches`,
  );
}

/** One request's body, and its share of the bytes in flight until it is released. */
export class Upload {
  #heldBytes = 0;

  /** Bytes are charged as they arrive, so a sender cannot reserve memory by announcing a length. */
  read(stream: Readable, maxBytes: number = MAX_REQUEST_BYTES): Promise<Buffer[]> {
    return new Promise((resolve, reject) => {
      let chunks: Buffer[] = [];
      const stop = (): void => {
        clearTimeout(timer);
        stream.off("data", onData).off("end", onEnd).off("close", onClose);
        chunks = [];
      };
      const fail = (error: unknown): void => {
        stop();
        reject(error);
      };
      const onData = (chunk: Buffer): void => {
        try {
          if (this.#heldBytes + chunk.length > maxBytes) throw tooLarge();
          this.#hold(this.#heldBytes + chunk.length);
          chunks.push(chunk);
        } catch (error) {
          fail(error);
        }
      };
      const onEnd = (): void => {
        resolve(chunks);
        stop();
      };
      const onClose = (): void => fail(new Refusal("unavailable", "the request was cut off"));
      const timer = setTimeout(
        () => fail(new Refusal("unavailable", "the request took too long to arrive")),
        MAX_UPLOAD_MS,
      );
      stream.on("data", onData).on("end", onEnd).on("close", onClose);
    });
  }

  /** Synchronous, so that however many bombs arrive at once, only one is ever being inflated. */
  gunzip(packed: Buffer): Buffer {
    // The last four bytes state the inflated size. They refuse most bombs outright; a size that
    // deflate cannot reach means a cut-off stream, and one that lies meets `maxOutputLength`.
    const trailer = packed.length >= 4 ? packed.readUInt32LE(packed.length - 4) : 0;
    const statedBytes = trailer <= packed.length * MAX_DEFLATE_RATIO ? trailer : 0;
    if (statedBytes > MAX_REQUEST_BYTES) throw tooLarge();
    this.#hold(statedBytes);
    let body: Buffer;
    try {
      const chunkSize = Math.max(MIN_CHUNK_BYTES, statedBytes + 1);
      body = gunzipSync(packed, { chunkSize, maxOutputLength: MAX_REQUEST_BYTES });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
      throw new InputError("not valid gzip");
    }
    this.#hold(body.length);
    return body;
  }

  release(): void {
    bytesInFlight -= this.#heldBytes;
    this.#heldBytes = 0;
  }

  #hold(totalBytes: number): void {
    const moreBytes = Math.max(0, totalBytes - this.#heldBytes);
    if (bytesInFlight + moreBytes > MAX_BYTES_IN_FLIGHT) {
      throw new Refusal("unavailable", "deadair is overloaded: send this again");
    }
    bytesInFlight += moreBytes;
    this.#heldBytes += moreBytes;
  }
}
