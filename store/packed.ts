import type { Evidence } from "../processor/model/evidence.js";
import { BlobReader, Bytes } from "./codec/reader.js";
import { writeBlob } from "./codec/writer.js";

/** Evidence as bytes that mean nothing but to `unpackEvidence`, for what does not fit in memory. */
export function packEvidence(evidence: readonly Evidence[]): Buffer {
  return writeBlob(evidence);
}

export function unpackEvidence(packed: Buffer): Evidence[] {
  return new BlobReader(new Bytes(packed)).next() as Evidence[];
}
