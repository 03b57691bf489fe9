import { readFileSync } from "node:fs";
import protobuf from "protobufjs";
import { isObject } from "../../collector/json.js";

export const schema: protobuf.Root = protobuf.parse(
  readFileSync(new URL("./otlp.proto", import.meta.url), "utf8"),
).root;

const ID_KEYS = new Set(["traceId", "spanId", "parentSpanId"]);
/** The keys that lead to ids. Attributes hold none, and are most of a request. */
const PATH_KEYS = new Set([
  "resourceSpans",
  "scopeSpans",
  "instrumentationLibrarySpans",
  "spans",
  "links",
]);

/** Encodes a message of otlp.proto. */
export function encode(typeName: string, message: object): Buffer {
  const type = schema.lookupType(typeName);
  const bytes = type.encode(type.fromObject(message)).finish();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Turns an OTLP JSON trace request into the same request as protobuf. */
export function encodeTraces(request: object): Buffer {
  return encode("TraceRequest", withBinaryIds(request));
}

/** OTLP JSON writes ids in hex, where protobuf libraries expect base64. */
function withBinaryIds(message: object): object {
  const copy: Record<string, unknown> = { ...message };
  for (const [key, field] of Object.entries(copy)) {
    if (ID_KEYS.has(key) && typeof field === "string") copy[key] = Buffer.from(field, "hex");
    if (PATH_KEYS.has(key) && Array.isArray(field)) {
      copy[key] = field.map((item) => (isObject(item) ? withBinaryIds(item) : item));
    }
  }
  return copy;
}
