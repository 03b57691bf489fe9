import type { Batch } from "../batch.js";
import { InputError } from "../input-error.js";
import { isObject, type JsonObject } from "../json.js";
import {
  Attributes,
  checkSpan,
  type HandlerFor,
  type LogHandler,
  nanosToMs,
  type Span,
  type SpanEvent,
  STATUS_ERROR,
  type Value,
  ValueBudget,
} from "./span.js";
import type { Vocabulary } from "./vocabulary.js";

const TRACE_ID = /^(?!0+$)[\da-f]{32}$/i;
const SPAN_ID = /^(?!0+$)[\da-f]{16}$/i;
const BASE64_ID = /^([\w+/-]{11}=|[\w+/-]{22}==)$/;

export function decodeJsonTraces(request: unknown, handlerFor: HandlerFor, batch: Batch): void {
  const budget = new ValueBudget();
  for (const group of objects(object(request, "the request"), "resourceSpans")) {
    const resource = resourceOf(group, budget);
    for (const scoped of scopesOf(group, "Spans")) {
      const handler = handlerFor(scopeName(scoped), resource);
      for (const item of list(scoped, "spans")) {
        try {
          batch.count(handler?.read(span(item, handler.vocabulary, budget)) ?? false);
        } catch (error) {
          batch.reject(error, handler?.ignoresMalformed);
        }
      }
    }
  }
}

export function decodeJsonLogs(request: unknown, handler: LogHandler, batch: Batch): void {
  const budget = new ValueBudget();
  for (const group of objects(object(request, "the request"), "resourceLogs")) {
    for (const item of scopesOf(group, "Logs").flatMap((each) => list(each, "logRecords"))) {
      try {
        const fields = object(item, "a log record");
        budget.reset();
        const record = {
          atMs: timeMs(fields.timeUnixNano),
          observedAtMs: timeMs(fields.observedTimeUnixNano),
          body: value(fields.body, budget, 0),
          attributes: attributes(objects(fields, "attributes"), null, budget, 0),
        };
        batch.count(handler(record));
      } catch (error) {
        batch.reject(error);
      }
    }
  }
}

/** Before OTLP 0.15, a scope was an "instrumentation library". A sender may write both. */
export function scopesOf(group: JsonObject, signal: "Spans" | "Logs"): readonly JsonObject[] {
  const scopes = objects(group, `scope${signal}`);
  return scopes.length > 0 ? scopes : objects(group, `instrumentationLibrary${signal}`);
}

export function scopeName(scoped: JsonObject): string {
  const scope = scoped.scope ?? scoped.instrumentationLibrary;
  return isObject(scope) ? text(scope.name) : "";
}

function resourceOf(group: JsonObject, budget: ValueBudget): Attributes {
  budget.reset();
  const resource = object(group.resource ?? {}, '"resource"');
  return attributes(objects(resource, "attributes"), null, budget, 0);
}

function span(item: unknown, vocabulary: Vocabulary | null, budget: ValueBudget): Span {
  const fields = object(item, "a span");
  budget.reset();
  const events: SpanEvent[] = [];
  for (const event of objects(fields, "events")) {
    const name = text(event.name);
    if (vocabulary && !vocabulary.has(name)) continue;
    budget.spend(0);
    events.push({
      name,
      atMs: timeMs(event.timeUnixNano),
      attributes: attributes(objects(event, "attributes"), vocabulary, budget, 0),
    });
  }
  const code = isObject(fields.status) ? fields.status.code : null;
  return checkSpan({
    traceId: id(fields.traceId, TRACE_ID),
    spanId: id(fields.spanId, SPAN_ID),
    parentId: id(fields.parentSpanId, SPAN_ID),
    name: text(fields.name),
    startMs: timeMs(fields.startTimeUnixNano),
    endMs: timeMs(fields.endTimeUnixNano),
    // OTLP asks for the number, but general protobuf libraries write the name.
    failed: code === STATUS_ERROR || code === "STATUS_CODE_ERROR",
    attributes: attributes(objects(fields, "attributes"), vocabulary, budget, 0),
    events,
    droppedEvents: number(fields.droppedEventsCount) ?? 0,
  });
}

function attributes(
  items: readonly JsonObject[],
  vocabulary: Vocabulary | null,
  budget: ValueBudget,
  depth: number,
): Attributes {
  const pairs: Value[] = [];
  for (const item of items) {
    const key = text(item.key);
    if (!vocabulary || vocabulary.has(key)) pairs.push(key, value(item.value, budget, depth));
  }
  return new Attributes(pairs);
}

function value(any: unknown, budget: ValueBudget, depth: number): Value {
  budget.spend(depth);
  if (!isObject(any)) return null;
  if (typeof any.stringValue === "string") return any.stringValue;
  if (typeof any.boolValue === "boolean") return any.boolValue;
  if (isObject(any.arrayValue)) {
    return list(any.arrayValue, "values").map((item) => value(item, budget, depth + 1));
  }
  if (isObject(any.kvlistValue)) {
    return attributes(objects(any.kvlistValue, "values"), null, budget, depth + 1).toObject();
  }
  return number(any.intValue ?? any.doubleValue);
}

/** `Number` alone would read an empty string as a measured zero. */
export function number(field: unknown): number | null {
  if (typeof field === "number") return field;
  return typeof field === "string" && field.trim() !== "" ? Number(field) : null;
}

function timeMs(field: unknown): number | null {
  return nanosToMs(number(field) ?? 0);
}

/** OTLP asks for hex, but general protobuf libraries write base64, and so does Tempo. */
function id(field: unknown, shape: RegExp): string | null {
  if (typeof field !== "string") return null;
  if (shape.test(field)) return field.toLowerCase();
  return BASE64_ID.test(field) ? id(Buffer.from(field, "base64").toString("hex"), shape) : null;
}

function text(field: unknown): string {
  return typeof field === "string" ? field : "";
}

function object(field: unknown, what: string): JsonObject {
  if (!isObject(field)) throw new InputError(`${what} is not a JSON object`);
  return field;
}

export function list(parent: JsonObject, key: string): readonly unknown[] {
  const field = parent[key] ?? [];
  if (!Array.isArray(field)) throw new InputError(`"${key}" is not an array`);
  return field;
}

export function objects(parent: JsonObject, key: string): readonly JsonObject[] {
  const items = list(parent, key);
  if (!items.every(isObject)) throw new InputError(`an item of "${key}" is not a JSON object`);
  return items;
}
