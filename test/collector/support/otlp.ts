import { expect } from "vitest";
import { readTraces, type TraceOptions } from "../../../collector/otlp/traces.js";
import { encodeTraces } from "../../support/encode-otlp.js";

export const T0 = 1_800_000_000_000;
export const TRACE_ID = "0af7651916cd43dd8448eb211c80319c";
export const SPAN_ID = "b7ad6b7169203331";
export const PARENT_ID = "00f067aa0ba902b7";
export const SECRET = "SECRET 4111 1111";

/** The time `ms` after T0, as OTLP JSON writes it. */
export const nanos = (ms: number) => String(BigInt(T0) * 1_000_000n + BigInt(ms * 1e6));

export function anyValue(value: any): object {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (Number.isInteger(value)) return { intValue: String(value) };
  if (typeof value === "number")
    return { doubleValue: Number.isFinite(value) ? value : `${value}` };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return { kvlistValue: { values: pairs(value) } };
}

export const pairs = (attributes: object) =>
  Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: anyValue(value) }));

export const event = (name: string, ms: number, attributes = {}) => ({
  name,
  timeUnixNano: nanos(ms),
  attributes: pairs(attributes),
});

/** A span of conversation c1 that runs from T0 for a second. */
export const span = (name: string, attributes = {}, fields = {}) => ({
  traceId: TRACE_ID,
  spanId: SPAN_ID,
  parentSpanId: PARENT_ID,
  name,
  startTimeUnixNano: nanos(0),
  endTimeUnixNano: nanos(1000),
  attributes: pairs({ "rasa.conversation.id": "c1", ...attributes }),
  ...fields,
});

export const turn = (index = 1, fields = {}) =>
  span("handle turn", { "voice.turn.index": index }, fields);

export const traces = (spans: unknown[], scope = "rasa.voice", resource = {}) => ({
  resourceSpans: [
    {
      resource: { attributes: pairs({ "service.name": "bank", ...resource }) },
      scopeSpans: [{ scope: { name: scope }, spans }],
    },
  ],
});

export const logs = (logRecords: object[]) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });

export const json = (value: unknown) => Buffer.from(JSON.stringify(value));

/** Reads a request in both encodings, which must agree. */
export function readBoth(request: object, options?: TraceOptions) {
  const batch = readTraces(encodeTraces(request), "protobuf", options);
  expect(readTraces(json(request), "json", options)).toEqual(batch);
  return batch;
}
