import type { Framework, Origin } from "../../processor/model/evidence.js";
import { toId } from "../names.js";
import type { Attributes, Span } from "../otlp/span.js";

/** A framework sets only the first. The others come from OTEL_RESOURCE_ATTRIBUTES. */
export const SERVICE = {
  agent: "service.name",
  serviceVersion: "service.version",
  environment: "deployment.environment.name",
  olderEnvironment: "deployment.environment",
  voice: "deadair.voice",
  synthetic: "deadair.synthetic",
} as const;

/** The attributes in which a source says where its spans are from. */
export interface OriginKeys {
  readonly conversationId: string;
  readonly callId?: string;
  /** An attribute of the resource. */
  readonly frameworkVersion?: string;
  readonly framework?: Framework;
}

/** The origins of one resource's spans. A call's spans share one object. */
export class Origins {
  readonly #byTrace = new Map<string, Origin>();
  readonly #service: Origin;
  readonly #environment: string | null;
  readonly #keys: OriginKeys;

  constructor(resource: Attributes, keys: OriginKeys) {
    this.#keys = keys;
    this.#environment =
      resource.name(SERVICE.environment) ?? resource.name(SERVICE.olderEnvironment);
    this.#service = {
      conversationId: "",
      traceId: null,
      callId: null,
      agent: resource.name(SERVICE.agent),
      serviceVersion: resource.name(SERVICE.serviceVersion),
      frameworkVersion: keys.frameworkVersion ? resource.name(keys.frameworkVersion) : null,
      voice: resource.name(SERVICE.voice),
      synthetic: isSynthetic(resource),
    };
  }

  /** Without a conversation id, the trace id stands in: the call's own spans still join. */
  of(span: Span): Origin {
    const keys = this.#keys;
    const givenId = span.attributes.get(keys.conversationId);
    const givenCallId = keys.callId ? span.attributes.get(keys.callId) : null;
    const known = this.#byTrace.get(span.traceId);
    // Nearly every id is clean as it comes.
    if (known?.conversationId === givenId && known.callId === givenCallId) return known;
    const conversationId = toId(givenId) ?? span.traceId;
    const callId = toId(givenCallId);
    if (known?.conversationId === conversationId && known.callId === callId) return known;
    const service = this.#service;
    const plain: Origin = {
      conversationId,
      traceId: span.traceId,
      callId,
      agent: service.agent,
      serviceVersion: service.serviceVersion,
      frameworkVersion: service.frameworkVersion,
      voice: service.voice,
      synthetic: service.synthetic,
    };
    const origin = extended(plain, keys.framework, this.#environment);
    this.#byTrace.set(span.traceId, origin);
    return origin;
  }
}

/** These are the three forms that the store holds compactly. */
function extended(
  plain: Origin,
  framework: Framework | undefined,
  environment: string | null,
): Origin {
  if (environment) return { ...plain, framework, environment };
  return framework ? { ...plain, framework } : plain;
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
  const value = resource.get(SERVICE.synthetic);
  // OTEL_RESOURCE_ATTRIBUTES can only give strings.
  return value === true || (typeof value === "string" && /^(true|1)$/i.test(value));
}
