import type { Evidence } from "../../processor/evidence.js";
import type { Revision } from "../../processor/revision.js";
import { BlobReader } from "./reader.js";
import { writeBlob } from "./writer.js";

export type VerdictChange = Pick<Revision, "verdicts" | "withdrawn">;

/** Stores any plain data exactly, the order of its keys included. */
export function encode(value: unknown): Buffer {
  return writeBlob(value);
}

export function decode<Value>(blob: Buffer): Value {
  return new BlobReader(blob).next() as Value;
}

export function encodeEvidence(evidence: readonly Evidence[]): Buffer {
  return writeBlob(evidence);
}

/** Checks the outline of what it reads, because anyone may have written to a Kafka topic. */
export function decodeEvidence(blob: Buffer): Evidence[] {
  const evidence = decode<unknown>(blob);
  if (Array.isArray(evidence) && evidence.every(isEvidence)) return evidence;
  throw new Error("The record does not hold evidence.");
}

function isEvidence(piece: Partial<Evidence> | null | undefined): piece is Evidence {
  return (
    typeof piece?.kind === "string" &&
    typeof piece.id === "string" &&
    typeof piece.origin?.conversationId === "string"
  );
}

/** The verdicts come first, so that a scan can stop short of the evidence. */
export function encodeRevision(revision: Revision): Buffer {
  const { verdicts, withdrawn, judgedAtMs, build, evidence } = revision;
  return writeBlob(verdicts, withdrawn, judgedAtMs, build, evidence);
}

export function decodeRevision(blob: Buffer): Revision {
  const reader = new BlobReader(blob);
  const { verdicts, withdrawn } = readVerdictChange(reader);
  return {
    judgedAtMs: reader.next() as number,
    build: reader.next() as string,
    evidence: reader.next() as Evidence[],
    verdicts,
    withdrawn,
  };
}

export function decodeVerdictChange(revisionBlob: Buffer): VerdictChange {
  return readVerdictChange(new BlobReader(revisionBlob));
}

function readVerdictChange(reader: BlobReader): VerdictChange {
  return { verdicts: reader.next(), withdrawn: reader.next() } as VerdictChange;
}
