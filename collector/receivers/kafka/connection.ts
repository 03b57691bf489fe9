import { isIP } from "node:net";
import type { BaseOptions, Broker } from "@platformatic/kafka";

export interface KafkaSettings {
  readonly brokers: readonly Broker[];
  /** PEM text. An empty object turns TLS on, trusting the system's authorities. */
  readonly tls?: {
    readonly ca?: string | Buffer;
    readonly cert?: string | Buffer;
    readonly key?: string | Buffer;
  } | null;
  readonly sasl?: {
    readonly mechanism: "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512";
    readonly username: string;
    readonly password: string;
  } | null;
}

/** The options that every Kafka client of deadair starts from. */
export function clientOptions({ brokers, tls, sasl }: KafkaSettings): BaseOptions {
  return {
    clientId: "deadair",
    bootstrapBrokers: [...brokers],
    // Hosted brokers route by the name in the handshake, where an address is not allowed.
    ...(tls && {
      tls: { ...tls },
      tlsServerName: brokers.every(({ host }) => !isIP(host)),
    }),
    ...(sasl && { sasl: { ...sasl } }),
  };
}

/** The client wraps a failure in several errors that say only that something failed. */
export function describeKafkaError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const inner = error instanceof AggregateError ? error.errors.at(-1) : error.cause;
  return inner instanceof Error ? describeKafkaError(inner) : error.message;
}
