import { isIP } from "node:net";
import type { BaseOptions, Broker } from "@platformatic/kafka";

export const SASL_MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] as const;

export interface KafkaSettings {
  /** Each is `host:port`, or a host alone for port 9092. */
  readonly brokers: readonly string[];
  /** PEM text. An empty object turns TLS on, trusting the system's authorities. */
  readonly tls?: {
    readonly ca?: string | Buffer;
    readonly cert?: string | Buffer;
    readonly key?: string | Buffer;
  } | null;
  readonly sasl?: {
    readonly mechanism: (typeof SASL_MECHANISMS)[number];
    readonly username: string;
    readonly password: string;
  } | null;
}

const DEFAULT_PORT = 9092;
const BROKER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;

/** The options that every Kafka client of deadair starts from. */
export function clientOptions({ brokers, tls, sasl }: KafkaSettings): BaseOptions {
  const bootstrapBrokers = brokers.map(parseBroker);
  return {
    clientId: "deadair",
    bootstrapBrokers,
    // Hosted brokers route by the name in the handshake, where an address is not allowed.
    ...(tls && {
      tls: { ...tls },
      tlsServerName: bootstrapBrokers.every(({ host }) => !isIP(host)),
    }),
    ...(sasl && { sasl: { ...sasl } }),
  };
}

export function parseBroker(text: string): Broker {
  const [, ipv6, name, digits] = BROKER.exec(text.trim()) ?? [];
  const host = ipv6 ?? name;
  const port = digits === undefined ? DEFAULT_PORT : Number(digits);
  if (host === undefined || port < 1 || port > 65_535) {
    throw new Error("Expected a Kafka broker as host:port, such as kafka:9092.");
  }
  return { host, port };
}

/** The client wraps a failure in several errors that say only that something failed. */
export function describeKafkaError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const inner = error instanceof AggregateError ? error.errors.at(-1) : error.cause;
  return inner instanceof Error ? describeKafkaError(inner) : error.message;
}
