import type { Evidence } from "../../processor/model/evidence.js";
import type { Revision } from "../../processor/model/revision.js";
import type { Verdicts } from "../../processor/model/verdict.js";
import { BlobReader, Bytes } from "./reader.js";
import { writeBlob } from "./writer.js";

export type VerdictChange = Pick<Revision, "verdicts" | "withdrawn">;

/** Stores any plain data exactly, the order of its keys included. */
export function encode(value: unknown): Buffer {
  return writeBlob(value);
}

export function decode<Value>(blob: Buffer): Value {
  return new BlobReader(new Bytes(blob)).next() as Value;
}

/** A revision as it is stored, with what the store's indexes need to know of it. */
export interface SealedRevision extends Pick<Revision, "judgedAtMs" | "withdrawn"> {
  readonly body: Buffer;
  readonly calls: Verdicts["calls"];
  readonly unboundEvents: Verdicts["unbound_events"];
}

/** Sealed while it is still in the CPU's cache, a revision costs half as much to encode. */
export function seal(revision: Revision): SealedRevision {
  const { judgedAtMs, withdrawn, verdicts } = revision;
  const { calls, unbound_events: unboundEvents } = verdicts;
  return { body: encodeRevision(revision), judgedAtMs, withdrawn, calls, unboundEvents };
}

/** The verdicts come first, so that a scan can stop short of the evidence. */
export function encodeRevision(revision: Revision): Buffer {
  const { verdicts, withdrawn, judgedAtMs, build, evidence } = revision;
  return writeBlob(verdicts, withdrawn, judgedAtMs, build, evidence);
}

/** All of a conversation's standing verdicts, as one change that takes the place of its history. */
export function summarise(verdicts: Verdicts): Buffer {
  return writeBlob(verdicts, []);
}

export function decodeRevision(blob: Buffer): Revision {
  const reader = new BlobReader(new Bytes(blob));
  const { verdicts, withdrawn } = readVerdictChange(reader);
  return {
    judgedAtMs: reader.next() as number,
    build: reader.next() as string,
    evidence: reader.next() as Evidence[],
    verdicts,
    withdrawn,
  };
}

export function decodeVerdictChange(revisionOrSummary: Buffer): VerdictChange {
  return readVerdictChange(new BlobReader(new Bytes(revisionOrSummary)));
}

function readVerdictChange(reader: BlobReader): VerdictChange {
  return { verdicts: reader.next(), withdrawn: reader.next() } as VerdictChange;
}
