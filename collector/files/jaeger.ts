import { isObject, type JsonObject } from "../json.js";
import { number, objects } from "../otlp/json.js";
import { STATUS_ERROR } from "../otlp/span.js";

// Jaeger's own JSON, as its query API and its UI's download give it. This undoes the Collector's
// pkg/translator/jaeger, which keeps in tags and logs all that Jaeger has no field for.

const NANOS_PER_MICRO = 1000;

export function isJaegerTrace(json: JsonObject): boolean {
  return Array.isArray(json.spans) && isObject(json.processes);
}

/** The trace as OTLP's `resourceSpans`. Each span's scope is still among its attributes. */
export function fromJaegerTrace(trace: JsonObject): JsonObject[] {
  const spansByProcess = new Map<unknown, JsonObject[]>();
  for (const span of objects(trace, "spans")) {
    const spans = spansByProcess.get(span.processID) ?? [];
    spans.push(toSpan(span));
    spansByProcess.set(span.processID, spans);
  }
  return [...spansByProcess].map(([id, spans]) => {
    const process = typeof id === "string" ? (trace.processes as JsonObject)[id] : null;
    return { resource: isObject(process) ? toResource(process) : {}, scopeSpans: [{ spans }] };
  });
}

function toResource(process: JsonObject): JsonObject {
  const service = { key: "service.name", value: process.serviceName };
  return { attributes: [...objects(process, "tags"), service].map(toAttribute) };
}

function toSpan(span: JsonObject): JsonObject {
  const tags = objects(span, "tags");
  const startMicros = micros(span.startTime);
  const parent = objects(span, "references").find(({ refType }) => refType === "CHILD_OF");
  const failed = isTrue(tagIn(tags, "error")) || tagIn(tags, "otel.status_code") === "ERROR";
  return {
    traceId: toId(span.traceID, 32),
    spanId: toId(span.spanID, 16),
    parentSpanId: toId(parent?.spanID, 16),
    name: span.operationName,
    startTimeUnixNano: startMicros * NANOS_PER_MICRO,
    endTimeUnixNano: (startMicros + micros(span.duration)) * NANOS_PER_MICRO,
    status: { code: failed ? STATUS_ERROR : 0 },
    attributes: tags.map(toAttribute),
    events: objects(span, "logs").map(toEvent),
    droppedEventsCount: tagIn(tags, "otel.dropped_events_count"),
  };
}

function toEvent(log: JsonObject): JsonObject {
  const fields = objects(log, "fields");
  return {
    // Older Collectors wrote the name as a message.
    name: tagIn(fields, "event") ?? tagIn(fields, "message"),
    timeUnixNano: micros(log.timestamp) * NANOS_PER_MICRO,
    attributes: fields.map(toAttribute),
  };
}

/** A value may be text, whatever its type says. */
function toAttribute({ key, type, value }: JsonObject): JsonObject {
  if (type === "bool") return { key, value: { boolValue: isTrue(value) } };
  const isNumber = type === "int64" || type === "float64";
  return { key, value: isNumber ? { doubleValue: value } : { stringValue: value } };
}

function tagIn(tags: readonly JsonObject[], wanted: string): unknown {
  return tags.find(({ key }) => key === wanted)?.value;
}

function isTrue(value: unknown): boolean {
  return value === true || value === "true";
}

/** Jaeger leaves out an id's leading zeros. */
function toId(id: unknown, digits: number): string | null {
  return typeof id === "string" ? id.padStart(digits, "0") : null;
}

function micros(field: unknown): number {
  return number(field) ?? Number.NaN;
}
