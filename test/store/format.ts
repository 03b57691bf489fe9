import type { Evidence } from "../../processor/model/evidence.js";
import { encode } from "../../store/codec/index.js";
import { BlobReader, Bytes } from "../../store/codec/reader.js";

export const decode = (blob: Buffer) => new BlobReader(new Bytes(blob)).next();

/** A record of any size, laid out as in format 1. The evidence must use nothing that came later. */
export const formatOneRecord = (lists: readonly (readonly Evidence[])[]) =>
  Buffer.concat([lists.length, ...lists].map((value) => encode(value).fill(1, 0, 1)));
