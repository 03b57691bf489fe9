import { type Evidence, ownTraceId } from "../../processor/model/evidence.js";
import { mapped } from "../../processor/model/order.js";
import { Preview } from "../../processor/publish/preview.js";
import type { PackedEvidence } from "../store.js";
import { BlobReader, Bytes } from "./reader.js";
import { writeBlobs } from "./writer.js";

// A journal record is a count, then that many blobs, each a list of one call's evidence. In format 1
// a record has any size and a list is of a whole conversation, or the record is a single list.

export const MAX_PIECES_PER_RECORD = 2000;
export const MAX_CALLS_PER_RECORD = 500;

/** One blob of a record, which can be read or copied without the rest. */
export class PackedBlob extends Preview implements PackedEvidence {
  readonly conversationId: string;
  readonly traceId: string | null;
  readonly size: number;

  constructor(
    pieces: readonly Evidence[],
    readonly bytes: Bytes,
    readonly start: number,
    readonly end: number,
  ) {
    super(pieces);
    const first = pieces[0] as Evidence;
    this.conversationId = first.origin.conversationId;
    this.traceId = ownTraceId(first);
    this.size = pieces.length;
  }

  unpack(): Evidence[] {
    return new BlobReader(this.bytes, this.start).next() as Evidence[];
  }
}

export interface PackedRecord {
  readonly body: Buffer;
  readonly evidence: readonly PackedBlob[];
}

/** Packs evidence into records of bounded size, one at a time. No evidence makes one empty record. */
export function* packRecords(evidence: readonly Evidence[]): Iterable<PackedRecord> {
  let next = 0;
  do {
    const lists = listsByCall(evidence, next);
    const { buffer: body, starts } = writeBlobs([lists.length, ...lists]);
    const bytes = new Bytes(body);
    const blobs = mapped(
      lists,
      (list, index) =>
        new PackedBlob(list, bytes, starts[index + 1] as number, starts[index + 2] ?? body.length),
    );
    for (const { size } of blobs) next += size;
    yield { body, evidence: blobs };
  } while (next < evidence.length);
}

/** As much as one record takes, from `start` on. */
function listsByCall(evidence: readonly Evidence[], start: number): Evidence[][] {
  const lists: Evidence[][] = [];
  const latest = new Map<string, Evidence[]>();
  const end = Math.min(evidence.length, start + MAX_PIECES_PER_RECORD);
  for (let index = start; index < end; index++) {
    const piece = evidence[index] as Evidence;
    const key = ownTraceId(piece) ?? piece.origin.conversationId;
    const list = latest.get(key);
    // Two calls seldom share a key, and then only make more lists than they need.
    if (list && isSameCall(list[0] as Evidence, piece)) list.push(piece);
    else if (lists.length === MAX_CALLS_PER_RECORD) break;
    else latest.set(key, lists[lists.push([piece]) - 1] as Evidence[]);
  }
  return lists;
}

function isSameCall(one: Evidence, other: Evidence): boolean {
  return (
    one.origin.conversationId === other.origin.conversationId &&
    ownTraceId(one) === ownTraceId(other)
  );
}

/** Reads a record in parts, none of which holds more than `packRecords` puts in one. */
export function* readRecord(body: Buffer): Iterable<{ evidence: PackedBlob[]; isLast: boolean }> {
  let evidence: PackedBlob[] = [];
  let size = 0;
  for (const blob of blobsOf(new Bytes(body))) {
    if (evidence.length === MAX_CALLS_PER_RECORD || size + blob.size > MAX_PIECES_PER_RECORD) {
      yield { evidence, isLast: false };
      [evidence, size] = [[], 0];
    }
    evidence.push(blob);
    size += blob.size;
  }
  yield { evidence, isLast: true };
}

/** Checks the outline of every piece, because anyone may have written to a Kafka topic. */
function* blobsOf(bytes: Bytes): Iterable<PackedBlob> {
  const header = new BlobReader(bytes);
  const isOneList = header.enterList() !== null;
  const count = isOneList ? 1 : header.next();
  if (typeof count !== "number") throw notEvidence();
  let start = isOneList ? 0 : header.offset;
  for (let index = 0; index < count; index++) {
    const reader = new BlobReader(bytes, start);
    const length = reader.enterList();
    if (length === null) throw notEvidence();
    for (let left = length; left > 0; left -= MAX_PIECES_PER_RECORD) {
      const pieces = asEvidence(reader.list(Math.min(left, MAX_PIECES_PER_RECORD)));
      const isOneCall = pieces.every((piece) => isSameCall(piece, pieces[0] as Evidence));
      if (pieces.length === length && isOneCall) {
        yield new PackedBlob(pieces, bytes, start, reader.offset);
      } else for (const { evidence } of packRecords(pieces)) yield* evidence;
    }
    start = reader.offset;
  }
}

export function asEvidence(value: unknown): Evidence[] {
  if (Array.isArray(value) && value.every(isEvidence)) return value;
  throw notEvidence();
}

function isEvidence(piece: Partial<Evidence> | null | undefined): piece is Evidence {
  return (
    typeof piece?.kind === "string" &&
    typeof piece.id === "string" &&
    typeof piece.origin?.conversationId === "string"
  );
}

function notEvidence(): Error {
  return new Error("The record does not hold evidence.");
}
