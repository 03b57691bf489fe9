import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { createGunzip } from "node:zlib";
import { InputError } from "../input-error.js";
import { MAX_WARNINGS_PER_FILE } from "../limits.js";
import { type FileItem, type Format, type FormatOptions, hasContent } from "./item.js";
import { isProtobufBody, isProtobufFile, ProtobufBody, ProtobufFile } from "./protobuf-file.js";
import { TextFile } from "./text-file.js";

export type { FileItem };

export interface ReadFileOptions extends FormatOptions {
  /** Told how many of the file's own bytes have been read so far. */
  readonly onProgress?: (bytesRead: number) => void;
}

const STANDARD_INPUT = "-";
const NOTHING_READ =
  "nothing was read: it has no span of Rasa's voice scope, LiveKit Agents, Pipecat or the hook, and no event or log line about a call";
const CHUNK_BYTES = 256 * 1024;
/** Enough of a file to tell its format. */
const HEAD_BYTES = 256;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

/**
 * Reads a file of any format that deadair knows, telling which from its content, and holds one
 * batch or document at a time. An error's one line names the file, the place in it and the cause.
 * The path `-` is standard input.
 */
export async function* readFile(
  path: string,
  options: ReadFileOptions = {},
): AsyncGenerator<FileItem> {
  let format: Format | undefined;
  let warnings = 0;
  let hasRead = false;
  function* capped(items: Iterable<FileItem>): Generator<FileItem> {
    for (const item of items) {
      hasRead ||= hasContent(item);
      if (item.kind !== "warning" || ++warnings <= MAX_WARNINGS_PER_FILE) yield item;
      else if (warnings === MAX_WARNINGS_PER_FILE + 1) {
        yield { ...item, message: "more was skipped from here on, and is not listed" };
      }
    }
  }
  try {
    for await (const chunk of unpacked(fileChunks(path, options.onProgress))) {
      format ??= formatOf(chunk.subarray(0, HEAD_BYTES), options);
      yield* capped(format.write(chunk));
    }
    if (format === undefined) throw new InputError("the file is empty");
    yield* capped(format.end());
    if (!hasRead) yield { kind: "warning", line: 1, message: NOTHING_READ };
  } catch (error) {
    const name = path === STANDARD_INPUT ? "standard input" : path;
    throw new Error(`${name}${format ? `, ${format.place}` : ""}: ${causeOf(error)}`);
  }
}

function formatOf(head: Buffer, options: FormatOptions): Format {
  // The Collector's file exporter compresses each batch after its length, with zstd alone.
  if ([0, 4].includes(head.indexOf(ZSTD_MAGIC))) {
    throw new InputError("zstd is not supported: save the file uncompressed, or gzip it");
  }
  if (isProtobufFile(head)) return new ProtobufFile(options);
  return isProtobufBody(head) ? new ProtobufBody(options) : new TextFile(options);
}

async function* fileChunks(
  path: string,
  onProgress: ReadFileOptions["onProgress"],
): AsyncGenerator<Buffer> {
  const file =
    path === STANDARD_INPUT
      ? process.stdin
      : createReadStream(path, { highWaterMark: CHUNK_BYTES });
  let bytesRead = 0;
  for await (const chunk of file) {
    yield chunk;
    bytesRead += chunk.length;
    onProgress?.(bytesRead);
  }
}

/** Inflates the chunks if they are gzip. A pipe can be read only once, so nothing is read twice. */
async function* unpacked(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const source = withWholeHead(chunks);
  try {
    const { value: head, done } = await source.next();
    if (done) return;
    async function* all(): AsyncGenerator<Buffer> {
      yield head;
      yield* source;
    }
    if (!head.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return yield* all();
    // An error in either stream ends the loop over the last, so the callback has nothing to do.
    yield* withWholeHead(pipeline(all(), createGunzip({ chunkSize: CHUNK_BYTES }), () => {}));
  } finally {
    await source.return(undefined);
  }
}

/** A pipe may give its first bytes a few at a time. */
async function* withWholeHead(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head: Buffer | null = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes: Buffer = head ? Buffer.concat([head, chunk]) : chunk;
    head = head && bytes.length < HEAD_BYTES ? bytes : null;
    if (head === null) yield bytes;
  }
  if (head?.length) yield head;
}

function causeOf(error: unknown): string {
  const { code, errno, syscall, message } = error as NodeJS.ErrnoException;
  if (code === "Z_BUF_ERROR") return "the gzip data is cut off";
  if (code?.startsWith("Z_")) return "the gzip data is damaged";
  if (code === "EISDIR") return "it is a folder: name the files in it";
  return (syscall && errno && getSystemErrorMap().get(errno)?.[1]) || message;
}
