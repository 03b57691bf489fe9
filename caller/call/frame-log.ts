import { createWriteStream, openSync, type WriteStream } from "node:fs";
import { finished } from "node:stream/promises";
import { isObject } from "../../collector/json.js";
import { parseOrNull } from "../protocol.js";

/** Every frame in both directions, one JSON object a line, written as the call goes. */
export class FrameLog {
  readonly #stream: WriteStream;
  readonly #written: Promise<Error | null>;

  /** Throws at once if the file cannot be written. */
  constructor(path: string) {
    this.#stream = createWriteStream(path, { fd: openSync(path, "w") });
    this.#written = finished(this.#stream).then(
      () => null,
      (error: Error) => error,
    );
  }

  add(from: "agent" | "caller", text: string, atMs: number): void {
    const entry = { at_ms: Math.round(atMs * 10) / 10, from, ...contentOf(text) };
    this.#stream.write(`${JSON.stringify(entry)}\n`);
  }

  /** Gives the error that kept the log from being written whole, if one did. */
  close(): Promise<Error | null> {
    this.#stream.end();
    return this.#written;
  }
}

function contentOf(text: string): object {
  const frame = parseOrNull(text);
  if (!isObject(frame)) return { unreadable: text };
  // Most of a call is silence, and its length says all that there is to say.
  const { audio } = frame;
  const isSilence = typeof audio === "string" && !/[^A=]/.test(audio);
  return isSilence ? { silence_bytes: Buffer.byteLength(audio, "base64") } : { frame };
}
