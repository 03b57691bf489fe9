import { Batch } from "../batch.js";
import { isObject, type JsonObject, parseJson } from "../json.js";
import { type LogOptions, LogReader, parseLogText } from "../sources/rasa/logs.js";
import { decodeJsonLogs } from "./json.js";
import { decodeProtobufLogs } from "./protobuf.js";
import type { Encoding, LogHandler, LogRecord } from "./span.js";

/** Reads one OTLP logs request, with errors as for `readTraces`. */
export function readLogs(body: Buffer, encoding: Encoding, options: LogOptions = {}): Batch {
  if (encoding === "json") return readParsedLogs(parseJson(body.toString()), options);
  const batch = new Batch();
  decodeProtobufLogs(body, handlerOf(batch, options), batch);
  return batch;
}

export function readParsedLogs(request: unknown, options: LogOptions = {}): Batch {
  const batch = new Batch();
  decodeJsonLogs(request, handlerOf(batch, options), batch);
  return batch;
}

function handlerOf({ evidence }: Batch, options: LogOptions): LogHandler {
  const reader = new LogReader(options);
  return (record) => reader.read(lineOf(record), evidence, record);
}

/** A collector may leave a line as text, parse it into the body, or parse it into attributes. */
function lineOf({ body, attributes }: LogRecord): JsonObject {
  const fields = attributes.toObject();
  if (isObject(body)) return { ...fields, ...body };
  if (typeof body !== "string") return fields;
  // A logging bridge makes the event's name the body, and its fields the attributes.
  return { event: body, ...fields, ...parseLogText(body) };
}
