import { BlobReader, Bytes } from "./codec/reader.js";
import { writeBlob } from "./codec/writer.js";

/** Plain data as bytes that mean nothing but to `unpack`, for what would fill memory as objects. */
export function pack(value: unknown): Buffer {
  return writeBlob(value);
}

export function unpack<Value>(packed: Buffer): Value {
  return new BlobReader(new Bytes(packed)).next() as Value;
}
