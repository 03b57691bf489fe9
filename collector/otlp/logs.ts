import { Batch } from "../batch.js";
import { isObject, type JsonObject, parseJson } from "../json.js";
import { LogReader, parseLogText } from "../sources/rasa/logs.js";
import { decodeJsonLogs } from "./json.js";
import { decodeProtobufLogs } from "./protobuf.js";
import type { Encoding, LogHandler, LogRecord } from "./span.js";

/** Reads one OTLP logs request, with errors as for `readTraces`. */
export function readLogs(body: Buffer, encoding: Encoding): Batch {
  if (encoding === "json") return readParsedLogs(parseJson(body.toString()));
  const batch = new Batch();
  decodeProtobufLogs(body, handlerOf(batch), batch);
  return batch;
}

export function readParsedLogs(request: unknown): Batch {
  const batch = new Batch();
  decodeJsonLogs(request, handlerOf(batch), batch);
  return batch;
}

function handlerOf({ evidence }: Batch): LogHandler {
  const reader = new LogReader();
  return (record) =>
    reader.read(lineOf(record), evidence, { writtenAtMs: record.atMs, mark: record.observedAtMs });
}

/** A collector may leave a line as text, parse it into the body, or parse it into attributes. */
function lineOf({ body, attributes }: LogRecord): JsonObject {
  const fields = attributes.toObject();
  if (isObject(body)) return { ...fields, ...body };
  if (typeof body !== "string") return fields;
  // A logging bridge makes the event's name the body, and its fields the attributes.
  return { event: body, ...fields, ...parseLogText(body) };
}
