import { types } from "node:util";
import type { Evidence } from "../../processor/model/evidence.js";
import type { Batch } from "../batch.js";
import { InputError } from "../input-error.js";
import { isObject } from "../json.js";
import { readParsedTraces, readTraces, type TraceOptions } from "./traces.js";

const HEAD_BYTES = 1024;
/** Protobuf can start with a newline, a brace and a quotation mark too, but never then a letter. */
const JSON_START = /^\s*\{\s*("\w|\})/;
const GZIP_START = "1f8b";

/**
 * Reads the evidence in one OTLP trace request: protobuf as bytes, or JSON as text, as bytes or
 * parsed. It throws if the request, or any span in it, cannot be read, so that a lost span is never
 * taken for a missing one.
 */
export function evidenceFromOtlp(
  request: Uint8Array | string | object,
  options: Pick<TraceOptions, "questions"> = {},
): Evidence[] {
  let batch: Batch;
  try {
    batch = read(request, options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new Error(`The request cannot be read: ${error.message}`);
  }
  if (batch.malformed > 0) throw new Error(`A span cannot be read: ${batch.problem}`);
  return batch.evidence;
}

function read(request: unknown, options: TraceOptions): Batch {
  if (typeof request === "string") return readTraces(Buffer.from(request), "json", options);
  if (types.isUint8Array(request) || types.isAnyArrayBuffer(request)) {
    const body = Buffer.from(request as Uint8Array);
    if (body.toString("hex", 0, 2) === GZIP_START) throw new InputError("it is gzipped");
    const isJson = JSON_START.test(body.toString("utf8", 0, HEAD_BYTES));
    return readTraces(body, isJson ? "json" : "protobuf", options);
  }
  // This tells a promise or a response, which have no keys either, from an empty request.
  const kind = Object.prototype.toString.call(request).slice("[object ".length, -1);
  if (kind !== "Object" || !isObject(request)) {
    throw new InputError(`expected bytes, text or a parsed JSON object, and got ${kind}`);
  }
  if (Object.keys(request).length > 0 && !("resourceSpans" in request)) {
    throw new InputError('the object has no "resourceSpans"');
  }
  return readParsedTraces(request, options);
}
