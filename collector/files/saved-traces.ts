import { isObject, type JsonObject } from "../json.js";
import { list, objects, scopeName, scopesOf } from "../otlp/json.js";
import { likelyScope } from "../sources/scopes.js";
import { fromJaegerTrace, isJaegerTrace } from "./jaeger.js";

/** Where a format with no scopes keeps a span's, by OpenTelemetry's rules, new and old. */
const SCOPE_KEYS = ["otel.scope.name", "otel.library.name"];

/**
 * The traces in a document as a plain OTLP request, or null if it has none. They may be under one
 * key of any name: Tempo's `trace`, and Jaeger's `data` or `result`.
 */
export function savedTracesIn(json: JsonObject): JsonObject | null {
  const own = resourceSpansIn(json);
  const found = own ? [own] : Object.values(json).flat().filter(isObject).map(resourceSpansIn);
  if (found.every((groups) => groups === null)) return null;
  return { resourceSpans: found.flatMap((groups) => groups ?? []) };
}

/** Tempo and Jaeger each have a way to say that a reply lacks some of what was asked for. */
export function isPartial({ status, errors }: JsonObject): boolean {
  return status === "PARTIAL" || (Array.isArray(errors) && errors.length > 0);
}

function resourceSpansIn(json: JsonObject): readonly JsonObject[] | null {
  if ("resourceSpans" in json) return objects(json, "resourceSpans").map(withScopes);
  if (Array.isArray(json.batches) && json.batches.some(isResourceSpans)) {
    return objects(json, "batches").map(fromTempoBatch);
  }
  if (isJaegerTrace(json)) return fromJaegerTrace(json).map(withScopes);
  return isResourceSpans(json) ? [withScopes(json)] : null;
}

function isResourceSpans(json: unknown): boolean {
  return isObject(json) && ("scopeSpans" in json || "instrumentationLibrarySpans" in json);
}

function withScopes(group: JsonObject): JsonObject {
  const scopeSpans = scopesOf(group, "Spans").flatMap((scoped) =>
    scopeName(scoped) === "" ? spansApart(scoped) : [scoped],
  );
  return { resource: group.resource, scopeSpans };
}

/**
 * Grafana's download, which still has the old key, labels all of a service's spans with the scope
 * of one of them: see `transformToOTLP` in its Tempo data source.
 */
function fromTempoBatch(group: JsonObject): JsonObject {
  if ("scopeSpans" in group) return withScopes(group);
  return { resource: group.resource, scopeSpans: scopesOf(group, "Spans").flatMap(spansApart) };
}

/** Gives each span a scope of its own. One that is no object is left for the decoder to count. */
function spansApart(scoped: JsonObject): JsonObject[] {
  return list(scoped, "spans").map((span) => {
    if (!isObject(span)) return { spans: [span] };
    const name = textAttribute(span, SCOPE_KEYS) ?? likelyScope(span.name, scopeName(scoped));
    const events = Array.isArray(span.events) ? span.events.map(withName) : span.events;
    return { scope: { name }, spans: [{ ...span, events }] };
  });
}

/** An older Grafana moves an event's name into its attributes. */
function withName(event: unknown): unknown {
  if (!isObject(event) || event.name) return event;
  return { ...event, name: textAttribute(event, ["message"]) };
}

function textAttribute({ attributes }: JsonObject, keys: readonly unknown[]): string | null {
  const pairs = Array.isArray(attributes) ? attributes.filter(isObject) : [];
  const value = pairs.find(({ key }) => keys.includes(key))?.value;
  return isObject(value) && typeof value.stringValue === "string" ? value.stringValue : null;
}
