import type { Origin } from "../../../processor/model/evidence.js";
import { toId } from "../../names.js";
import type { Attributes, Span, Value } from "../../otlp/span.js";
import { ATTRIBUTE, RESOURCE } from "./names.js";

interface Known {
  readonly conversationId: Value;
  readonly callId: Value;
  readonly origin: Origin;
}

/** The origins of one resource's spans. A call's spans share one object. */
export class Origins {
  readonly #byTrace = new Map<string, Known>();
  readonly #service: Origin;

  constructor(resource: Attributes) {
    this.#service = {
      conversationId: "",
      traceId: null,
      callId: null,
      agent: resource.name(RESOURCE.agent),
      serviceVersion: resource.name(RESOURCE.serviceVersion),
      frameworkVersion: resource.name(RESOURCE.frameworkVersion),
      voice: resource.name(RESOURCE.voice),
      synthetic: isSynthetic(resource),
    };
  }

  /** Without a conversation id, the trace id stands in: the call's own spans still join. */
  of(span: Span): Origin {
    const conversationId = span.attributes.get(ATTRIBUTE.conversationId);
    const callId = span.attributes.get(ATTRIBUTE.callId);
    const known = this.#byTrace.get(span.traceId);
    if (known?.conversationId === conversationId && known.callId === callId) return known.origin;
    const service = this.#service;
    const origin: Origin = {
      conversationId: toId(conversationId) ?? span.traceId,
      traceId: span.traceId,
      callId: toId(callId),
      agent: service.agent,
      serviceVersion: service.serviceVersion,
      frameworkVersion: service.frameworkVersion,
      voice: service.voice,
      synthetic: service.synthetic,
    };
    this.#byTrace.set(span.traceId, { conversationId, callId, origin });
    return origin;
  }
}

/** The origin of a tracker event or a log line, which names its conversation and no more. */
export function conversationOrigin(conversationId: string): Origin {
  return {
    conversationId,
    traceId: null,
    callId: null,
    agent: null,
    serviceVersion: null,
    frameworkVersion: null,
    voice: null,
    synthetic: false,
  };
}

function isSynthetic(resource: Attributes): boolean {
  const value = resource.get(RESOURCE.synthetic);
  // OTEL_RESOURCE_ATTRIBUTES can only give strings.
  return value === true || (typeof value === "string" && /^(true|1)$/i.test(value));
}
