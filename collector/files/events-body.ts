import { Batch } from "../batch.js";
import { InputError } from "../input-error.js";
import { readEvents } from "../sources/rasa/events.js";
import { DocumentSplitter, type Found } from "./documents.js";

/**
 * Reads tracker events that were posted: one, an array, JSON lines or a saved tracker. A broken one
 * is counted and skipped; a body with nothing readable throws an `InputError`.
 */
export function readEventsBody(body: Buffer, confirmTools?: readonly string[]): Batch {
  if (body.length === 0) throw new InputError("the body is empty");
  const batch = new Batch();
  const splitter = new DocumentSplitter();
  let problemLine: number | undefined;
  for (const part of [splitter.write(body), splitter.end()]) {
    for (const found of part) {
      read(found, batch, confirmTools);
      if (batch.problem !== null) problemLine ??= found.line;
    }
  }
  if (batch.problem === null) return batch;
  batch.problem = `line ${problemLine}: ${batch.problem}`;
  if (batch.accepted + batch.ignored === 0) throw new InputError(batch.problem);
  return batch;
}

function read(found: Found, batch: Batch, confirmTools?: readonly string[]): void {
  if (found.kind === "json") {
    for (const json of Array.isArray(found.json) ? found.json : [found.json]) {
      readEvents(json, batch, confirmTools);
    }
  } else batch.reject(new InputError(found.kind === "broken" ? found.problem : "not valid JSON"));
}
