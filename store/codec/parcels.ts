import { byConversation } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { BlobReader, Bytes } from "./reader.js";
import { writeBlob, writeBlobs } from "./writer.js";

// A journal record is a count, then that many blobs, each of one conversation's evidence. Evidence
// waits out its grace in that form: as objects it takes five times the memory, and collecting them
// costs more than judging them does.

/** Where a list of evidence stands in a record. */
export interface Packed {
  readonly bytes: Bytes;
  readonly start: number;
}

/** One conversation's share of a record, which can be read without the rest. */
export interface Parcel extends Packed {
  readonly conversationId: string;
}

export interface Contents {
  /** How many pieces of evidence there are in all. */
  readonly size: number;
  readonly parcels: readonly Parcel[];
}

export const NO_CONTENTS: Contents = { size: 0, parcels: [] };

export function packRecord(evidence: readonly Evidence[]): { record: Buffer; contents: Contents } {
  const conversations = byConversation(evidence);
  const { buffer: record, starts } = writeBlobs([conversations.size, ...conversations.values()]);
  const bytes = new Bytes(record);
  const parcels: Parcel[] = [];
  for (const conversationId of conversations.keys()) {
    parcels.push({ conversationId, bytes, start: starts[parcels.length + 1] as number });
  }
  return { record, contents: { size: evidence.length, parcels } };
}

export function pack(evidence: readonly Evidence[]): Packed {
  return { bytes: new Bytes(writeBlob(evidence)), start: 0 };
}

export function unpack({ bytes, start }: Packed): Evidence[] {
  return new BlobReader(bytes, start).next() as Evidence[];
}

/** Checks the outline of all that it holds, because anyone may have written to a Kafka topic. */
export function openRecord(record: Buffer): Contents {
  const bytes = new Bytes(record);
  let reader = new BlobReader(bytes);
  const count = reader.next();
  // A record may also be a single list, of any conversations.
  if (typeof count !== "number") return packRecord(checked(count)).contents;

  const parcels: Parcel[] = [];
  let size = 0;
  while (parcels.length < count) {
    const start = reader.offset;
    reader = new BlobReader(bytes, start);
    const evidence = checked(reader.next());
    const conversationId = evidence[0]?.origin.conversationId;
    const isOwn = ({ origin }: Evidence): boolean => origin.conversationId === conversationId;
    if (conversationId === undefined || !evidence.every(isOwn)) throw notEvidence();
    parcels.push({ conversationId, bytes, start });
    size += evidence.length;
  }
  return { size, parcels };
}

function checked(value: unknown): Evidence[] {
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
