import { InputError, TooLargeError } from "../input-error.js";
import { MAX_DOCUMENT_BYTES, MIB } from "../limits.js";
import { readLogs } from "../otlp/logs.js";
import { holdsLogs } from "../otlp/protobuf.js";
import { readTraces } from "../otlp/traces.js";
import { type FileItem, type Format, type FormatOptions, otlpItems } from "./item.js";

const PREFIX_BYTES = 4;
/** The tag that every OTLP request starts with. */
const FIRST_TAG = 0x0a;
/** The tag of an attribute's value, which follows the first key. */
const VALUE_TAG = 0x12;

/** Text has no byte low enough to start a batch's length, and UTF-16 has no such tag after it. */
export function isProtobufFile(head: Buffer): boolean {
  return head[PREFIX_BYTES] === FIRST_TAG && head.readUInt32BE(0) <= MAX_DOCUMENT_BYTES;
}

/** The first tag is also a line break, but the other is no character of any text. */
export function isProtobufBody(head: Buffer): boolean {
  return head[0] === FIRST_TAG && head.includes(VALUE_TAG);
}

/** What the Collector's file exporter writes with `format: proto`: each batch after its length. */
export class ProtobufFile implements Format {
  readonly #options: FormatOptions;
  #chunks: Buffer[] = [];
  #heldBytes = 0;
  #neededBytes = PREFIX_BYTES;
  #number = 1;

  constructor(options: FormatOptions) {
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
      const body = bytes.subarray(PREFIX_BYTES, this.#neededBytes);
      if (length > 0) yield* itemsOf(body, this.#number, this.#options);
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
}

/** One request's body, saved as it was sent. Nothing but the file's end says where it stops. */
export class ProtobufBody implements Format {
  readonly place = "batch 1";
  readonly #options: FormatOptions;
  readonly #chunks: Buffer[] = [];
  #heldBytes = 0;

  constructor(options: FormatOptions) {
    this.#options = options;
  }

  write(chunk: Buffer): Iterable<FileItem> {
    this.#chunks.push(chunk);
    this.#heldBytes += chunk.length;
    if (this.#heldBytes <= MAX_DOCUMENT_BYTES) return [];
    throw new TooLargeError(`one protobuf request is over ${MAX_DOCUMENT_BYTES / MIB} MiB`);
  }

  end(): Iterable<FileItem> {
    return itemsOf(Buffer.concat(this.#chunks), 1, this.#options);
  }
}

function itemsOf(body: Buffer, number: number, options: FormatOptions): Iterable<FileItem> {
  return holdsLogs(body)
    ? otlpItems(readLogs(body, "protobuf", options), "logs", number)
    : otlpItems(readTraces(body, "protobuf", options), "traces", number);
}
