// An OTLP JSON trace request, written again as other tools give it. Each follows the source that it
// names; none was compared with a running Jaeger, Tempo or Grafana.

type Json = any;

const ID_KEYS = ["traceId", "spanId", "parentSpanId"];
const STATUS_NAMES = ["STATUS_CODE_UNSET", "STATUS_CODE_OK", "STATUS_CODE_ERROR"];

const textPair = (key: string, stringValue: string) => ({ key, value: { stringValue } });

/** Each span of one resource, with its scope's name. */
const spansOf = (group: Json): [Json, string][] =>
  group.scopeSpans.flatMap(({ scope, spans }: Json) =>
    spans.map((span: Json) => [span, scope.name]),
  );

/** Protobuf's general JSON mapping, which Tempo's API uses: base64 ids, and names for enums. */
export function asProtoJson(request: Json): Json {
  return JSON.parse(JSON.stringify(request), (key, value) => {
    if (ID_KEYS.includes(key) && value) return Buffer.from(value, "hex").toString("base64");
    if (key === "kind") return "SPAN_KIND_INTERNAL";
    return key === "code" ? STATUS_NAMES[value] : value;
  });
}

/** OTLP before 0.15. */
export function withOldScopeKeys(request: Json): Json {
  return JSON.parse(
    JSON.stringify(request).replace(/"scope(Spans|Logs|)":/g, '"instrumentationLibrary$1":'),
  );
}

export function withScopeInAttribute(request: Json, key: string | null): Json {
  const resourceSpans = request.resourceSpans.map((group: Json) => {
    const spans = spansOf(group).map(([span, scope]) => ({
      ...span,
      attributes: [...span.attributes, ...(key ? [textPair(key, scope)] : [])],
    }));
    return { resource: group.resource, scopeSpans: [{ scope: {}, spans }] };
  });
  return { resourceSpans };
}

/** `transformToOTLP` in Grafana's tempo/resultTransformer.ts: one scope for all of a service. */
export function asGrafanaDownload(request: Json, scope: string, namesEvents = true): Json {
  const toEvent = ({ name, attributes, timeUnixNano }: Json) => ({
    timeUnixNano: Number(timeUnixNano),
    name: namesEvents ? name : "",
    attributes: namesEvents ? attributes : [textPair("message", name), ...attributes],
  });
  const batches = request.resourceSpans.map((group: Json) => {
    const spans = spansOf(group).map(([span]) => ({
      ...span,
      parentSpanId: span.parentSpanId ?? "",
      startTimeUnixNano: Number(span.startTimeUnixNano),
      endTimeUnixNano: Number(span.endTimeUnixNano),
      droppedEventsCount: 0,
      events: span.events?.map(toEvent),
    }));
    const instrumentationLibrarySpans = [{ spans, instrumentationLibrary: { name: scope } }];
    return { resource: group.resource, instrumentationLibrarySpans };
  });
  return { batches };
}

function toTag({ key, value }: Json): Json {
  if ("boolValue" in value) return { key, type: "bool", value: value.boolValue };
  if ("intValue" in value) return { key, type: "int64", value: Number(value.intValue) };
  if ("doubleValue" in value) return { key, type: "float64", value: value.doubleValue };
  return { key, type: "string", value: value.stringValue };
}

/** The Collector's traces_to_jaegerproto.go, and then Jaeger's json/from_domain.go. */
export function asJaegerDownload(request: Json, isOld = false): Json {
  const micros = (nanos: string) => Number(BigInt(nanos) / 1000n);
  const id = (hex: string) => (isOld ? hex.replace(/^0+/, "") : hex);
  const toSpan = (span: Json, scope: string, processID: string) => ({
    traceID: id(span.traceId),
    spanID: id(span.spanId),
    operationName: span.name,
    references: span.parentSpanId
      ? [{ refType: "CHILD_OF", traceID: id(span.traceId), spanID: id(span.parentSpanId) }]
      : [],
    startTime: micros(span.startTimeUnixNano),
    duration: micros(span.endTimeUnixNano) - micros(span.startTimeUnixNano),
    tags: [
      textPair(isOld ? "otel.library.name" : "otel.scope.name", scope),
      ...span.attributes,
      ...(span.status?.code === 2 ? [{ key: "error", value: { boolValue: true } }] : []),
    ].map(toTag),
    logs: (span.events ?? []).map(({ name, timeUnixNano, attributes }: Json) => ({
      timestamp: micros(timeUnixNano),
      fields: [textPair(isOld ? "message" : "event", name), ...attributes].map(toTag),
    })),
    processID,
    warnings: null,
  });
  const processes: Json = {};
  const spans = request.resourceSpans.flatMap((group: Json, index: number) => {
    const tags = group.resource.attributes.map(toTag);
    const [service] = tags.splice(
      tags.findIndex(({ key }: Json) => key === "service.name"),
      1,
    );
    processes[`p${index + 1}`] = { serviceName: service.value, tags };
    return spansOf(group).map(([span, scope]) => toSpan(span, scope, `p${index + 1}`));
  });
  const trace = { traceID: spans[0].traceID, spans, processes, warnings: null };
  return { data: [trace], total: 0, limit: 0, offset: 0, errors: null };
}

/** `fmt_msg_output_json` in kcat's json.c. */
export function asKcatRecord(payload: string | null, offset = 0): Json {
  return { topic: "events", partition: 0, offset, tstype: "create", ts: 1, key: null, payload };
}
