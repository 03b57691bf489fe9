import { InputError } from "../input-error.js";
import { MAX_DOCUMENT_BYTES } from "../limits.js";
import { readLogs } from "../otlp/logs.js";
import { holdsLogs } from "../otlp/protobuf.js";
import { readTraces, type TraceOptions } from "../otlp/traces.js";
import { type FileItem, type Format, otlpItems } from "./item.js";

const PREFIX_BYTES = 4;
/** The tag that every OTLP request starts with. */
const FIRST_TAG = 0x0a;

/** Text has no byte low enough to start a batch's length, and UTF-16 has no such tag after it. */
export function isProtobufFile(head: Buffer): boolean {
  return head[PREFIX_BYTES] === FIRST_TAG && head.readUInt32BE(0) <= MAX_DOCUMENT_BYTES;
}

/** What the Collector's file exporter writes with `format: proto`: each batch after its length. */
export class ProtobufFile implements Format {
  readonly #options: TraceOptions;
  #chunks: Buffer[] = [];
  #heldBytes = 0;
  #neededBytes = PREFIX_BYTES;
  #number = 1;

  constructor(options: TraceOptions) {
    this.#options = options;
  }

  get place(): string {
    return `batch ${this.#number}`;
  }

  *write(chunk: Buffer): Generator<FileItem> {
    this.#chunks.push(chunk);
    this.#heldBytes += chunk.length;
    if (this.#heldBytes < this.#neededBytes) return;
    let bytes = Buffer.concat(this.#chunks);
    for (;;) {
      const length = bytes.length < PREFIX_BYTES ? 0 : bytes.readUInt32BE(0);
      if (length > MAX_DOCUMENT_BYTES) throw new InputError("the batch's length is not credible");
      this.#neededBytes = PREFIX_BYTES + length;
      if (bytes.length < this.#neededBytes) break;
      if (length > 0) yield* this.#read(bytes.subarray(PREFIX_BYTES, this.#neededBytes));
      bytes = bytes.subarray(this.#neededBytes);
      this.#number += 1;
    }
    this.#chunks = [bytes];
    this.#heldBytes = bytes.length;
  }

  *end(): Generator<FileItem> {
    if (this.#heldBytes === 0) return;
    if (this.#number === 1) throw new InputError("the file is cut off");
    const message = "skipped the last batch, which is unfinished: is the file still being written?";
    yield { kind: "warning", line: this.#number, message };
  }

  #read(body: Buffer): Iterable<FileItem> {
    return holdsLogs(body)
      ? otlpItems(readLogs(body, "protobuf"), "logs", this.#number)
      : otlpItems(readTraces(body, "protobuf", this.#options), "traces", this.#number);
  }
}
