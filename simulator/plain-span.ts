export type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

export interface PlainEvent {
  readonly name: string;
  readonly atMs: number;
  readonly attributes?: Attributes;
}

/** A finished span, free of any SDK. Times are epoch milliseconds. */
export interface PlainSpan {
  readonly resource: Attributes;
  readonly scope: string;
  readonly traceId: string;
  readonly spanId: string;
  readonly parentId: string | undefined;
  readonly name: string;
  readonly startMs: number;
  readonly endMs: number;
  readonly attributes: Attributes;
  readonly events: readonly PlainEvent[];
  readonly failed: boolean;
}

const KIND_INTERNAL = 1;
const STATUS_ERROR = 2;

/** An OTLP JSON trace request, with the spans grouped by resource and scope as an SDK does. */
export function toOtlpJson(spans: Iterable<PlainSpan>): { resourceSpans: object[] } {
  const resources = new Map<string, Map<string, object[]>>();
  for (const span of spans) {
    const key = JSON.stringify(span.resource);
    const scopes = resources.get(key) ?? new Map<string, object[]>();
    const scoped = scopes.get(span.scope) ?? [];
    scoped.push(toOtlpSpan(span));
    resources.set(key, scopes.set(span.scope, scoped));
  }
  return {
    resourceSpans: [...resources].map(([resource, scopes]) => ({
      resource: { attributes: keyValues(JSON.parse(resource)) },
      scopeSpans: [...scopes].map(([name, scoped]) => ({ scope: { name }, spans: scoped })),
    })),
  };
}

function toOtlpSpan(span: PlainSpan): object {
  return {
    traceId: span.traceId,
    spanId: span.spanId,
    parentSpanId: span.parentId,
    name: span.name,
    kind: KIND_INTERNAL,
    startTimeUnixNano: nanoseconds(span.startMs),
    endTimeUnixNano: nanoseconds(span.endMs),
    attributes: keyValues(span.attributes),
    events: span.events.map(({ name, atMs, attributes = {} }) => ({
      timeUnixNano: nanoseconds(atMs),
      name,
      attributes: keyValues(attributes),
    })),
    status: span.failed ? { code: STATUS_ERROR } : {},
  };
}

function nanoseconds(epochMs: number): string {
  return `${Math.round(epochMs * 1000)}000`;
}

function keyValues(attributes: Attributes): object[] {
  const pairs: object[] = [];
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined) pairs.push({ key, value: anyValue(value) });
  }
  return pairs;
}

function anyValue(value: string | number | boolean): object {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}
