import { mapped } from "../../processor/model/order.js";
import type { Revision } from "../../processor/model/revision.js";
import { SECTIONS, type Verdicts } from "../../processor/model/verdict.js";
import type { Step } from "../../processor/publish/stored.js";
import type { CallSummary } from "../../processor/summary.js";
import type { NewRevision } from "../store.js";
import { BlobReader, Bytes } from "./reader.js";
import { asEvidence, PackedBlob } from "./records.js";
import { readSummary, valuesOfSummary } from "./summary.js";
import { writeBlob } from "./writer.js";

// What the store's rows hold. Each decoder returns its error, so that one bad row stops no other.

export type VerdictChange = Pick<Revision, "verdicts" | "withdrawn">;
export type StoredRevision = Revision & Step;

/** Stores any plain data exactly, the order of its keys included. */
export function encode(value: unknown): Buffer {
  return writeBlob(value);
}

/** A finding, or an unbound event. */
export function decodeListed<Item extends { id: string }>(body: Buffer): Item | Error {
  return attempt(body, (reader) => {
    const item = reader.next();
    if (!hasId(item)) throw notVerdicts();
    return item as Item;
  });
}

/**
 * The verdicts come first, so that a scan can stop short of the evidence. The journal's blobs come
 * last, as they are, each in the format that it was written in.
 */
export function encodeRevision(revision: Omit<NewRevision, "range">): Buffer {
  const { verdicts, withdrawn, judgedAtMs, build, evidence, moved, packed } = revision;
  const head = writeBlob(verdicts, withdrawn, judgedAtMs, build, evidence, moved, packed.length);
  if (packed.length === 0) return head;
  const blobs = mapped(packed, (blob) =>
    blob instanceof PackedBlob
      ? blob.bytes.buffer.subarray(blob.start, blob.end)
      : writeBlob(blob.unpack()),
  );
  return Buffer.concat([head, ...blobs]);
}

export function decodeRevision(body: Buffer): StoredRevision | Error {
  return attempt(body, (head, bytes) => {
    const { verdicts, withdrawn } = readVerdictChange(head);
    const [judgedAtMs, build] = [head.next(), head.next()];
    if (typeof judgedAtMs !== "number" || typeof build !== "string") throw notVerdicts();
    const evidence = asEvidence(head.next());
    const moved = head.format === 1 ? [] : asKeys(head.next());
    let reader = head;
    for (let left = head.format === 1 ? 0 : Number(head.next()); left > 0; left--) {
      reader = new BlobReader(bytes, reader.offset);
      for (const piece of asEvidence(reader.next())) evidence.push(piece);
    }
    return { judgedAtMs, build, evidence, moved, verdicts, withdrawn };
  });
}

/** It also reads a row of `unsplit_summaries`, which is a conversation's history as one change. */
export function decodeVerdictChange(body: Buffer): VerdictChange | Error {
  return attempt(body, readVerdictChange);
}

export function encodeSummary(summary: CallSummary): Buffer {
  return writeBlob(valuesOfSummary(summary));
}

export function decodeSummary(body: Buffer): CallSummary | Error {
  return attempt(body, readSummary);
}

export function isReadable<Value>(decoded: Value | Error): decoded is Value {
  return !(decoded instanceof Error);
}

function attempt<Value>(
  body: Buffer,
  read: (reader: BlobReader, bytes: Bytes) => Value,
): Value | Error {
  try {
    const bytes = new Bytes(body);
    return read(new BlobReader(bytes), bytes);
  } catch (error) {
    return error as Error;
  }
}

function readVerdictChange(reader: BlobReader): VerdictChange {
  const verdicts = reader.next() as Verdicts;
  for (const section of SECTIONS) {
    const list: unknown = verdicts?.[section];
    if (!Array.isArray(list) || !list.every(hasId)) throw notVerdicts();
  }
  return { verdicts: upgraded(verdicts, reader.format), withdrawn: asKeys(reader.next()) };
}

/** Gives the verdicts of an earlier format the fields that have been added since. */
function upgraded(verdicts: Verdicts, format: number): Verdicts {
  if (format > 1 && verdicts.turns.every(({ models }) => models)) return verdicts;
  return {
    ...verdicts,
    calls: verdicts.calls.map((call) => ({ ...call, framework: call.framework ?? "rasa" })),
    turns: verdicts.turns.map((turn) => ({
      ...turn,
      tools: turn.tools ?? [],
      models: [],
      answer_stages_ms: null,
    })),
  };
}

function hasId(value: unknown): boolean {
  return typeof (value as { id?: unknown } | null | undefined)?.id === "string";
}

function asKeys(value: unknown): string[] {
  if (Array.isArray(value) && value.every((key) => typeof key === "string")) return value;
  throw notVerdicts();
}

function notVerdicts(): Error {
  return new Error("The record does not hold verdicts.");
}
