import { isObject, type JsonObject } from "../json.js";

// Forms that people have to hand and deadair does not read. Each is named, with what to save instead.

const SAVE_OTLP = "save OTLP with the Collector's file exporter, or download from Jaeger or Tempo";
const CONSOLE_EXPORTER = `the Python SDK's console exporter is not read: ${SAVE_OTLP}`;
const DEBUG_EXPORTER = `the Collector's debug exporter is not read: ${SAVE_OTLP}`;

const JSON_FORMS: readonly (readonly [(json: JsonObject) => boolean, string])[] = [
  [({ context }) => isObject(context) && "span_id" in context, CONSOLE_EXPORTER],
  [(json) => "traceId" in json && "id" in json, `Zipkin's JSON is not read: ${SAVE_OTLP}`],
  [(json) => "resource spans" in json, DEBUG_EXPORTER],
  [
    (json) => "resource_spans" in json || "resource_logs" in json,
    "OTLP with snake_case keys is not read: write it with camelCase keys, or as protobuf",
  ],
  [
    (json) => "data" in json && "errors" in json,
    "this reply from Jaeger holds no trace: check the trace id, or the search",
  ],
  [
    (json) => Array.isArray(json.traces) && "metrics" in json,
    "Tempo's search results are not whole traces: download each from /api/traces/ID",
  ],
  [
    ({ schema, data }) => isObject(schema) && isObject(data),
    "Grafana's data frames are not read: download the trace itself, or use Tempo's /api/traces/ID",
  ],
];

const TEXT_FORMS: readonly (readonly [RegExp, string])[] = [
  [/ResourceSpans #\d|"resource spans": ?\d/, DEBUG_EXPORTER],
  [/"span_id": "0x/, CONSOLE_EXPORTER],
  [
    /^[^{]+\{.*"(sender_id|event_id)"/,
    "a tracker event has a key or a prefix in front: print the payload alone, or use kcat -J",
  ],
  [
    /service\.name\p{Cc}/u,
    "this is OTLP protobuf with something else in front, such as NUL bytes or a gRPC frame, or saved as text: save it again, byte for byte",
  ],
];

/** Why a document is not read, and what to do. Null where its form is not one that we know. */
export function unreadJson(json: unknown): string | null {
  return (isObject(json) && JSON_FORMS.find(([matches]) => matches(json))?.[1]) || null;
}

export function unreadText(line: string): string | null {
  return TEXT_FORMS.find(([pattern]) => pattern.test(line))?.[1] ?? null;
}
