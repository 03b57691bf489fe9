import { createSecureContext } from "node:tls";
import { type Config, NO_CONFIG } from "./config.js";
import {
  DEFAULT_DATA_DIR,
  DEFAULT_FINDING_RETENTION_MS,
  DEFAULT_GRACE_MS,
  DEFAULT_PARTITIONS,
  DEFAULT_RETENTION_MS,
  DEFAULT_TOLERANCE_MS,
  DEFAULT_WEBHOOK_PER_MINUTE,
} from "./defaults.js";
import { parseReportObjective } from "./objectives.js";
import { type Policies, withSettings } from "./policy.js";
import { parseCron } from "./schedule.js";
import {
  type Env,
  type Flags,
  flagOf,
  type Resolved,
  readText,
  resolve,
  type Table,
} from "./setting.js";
import { OIDC_SETTINGS, type OidcSettings, oidcOf, parsePublicUrl } from "./sign-in.js";
import {
  formatDuration,
  oneOf,
  parseBroker,
  parseCallerOrigin,
  parseCount,
  parseDurationMs,
  parseHttpUrl,
  parseName,
  parsePort,
  parseSwitch,
  parseText,
} from "./values.js";
import { parseZone } from "./zone.js";

const SASL_MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] as const;

const parseBrokers = (list: string) => list.split(",").map(parseBroker);

const port = (fallback: number, help: string) => ({
  takes: "port",
  help,
  parse: parsePort,
  default: String(fallback),
});
const text = (takes: string, help: string) => ({ takes, help, parse: parseText });
const pem = (help: string) => ({ takes: "file", help, parse: readText });
const url = (help: string) => ({ takes: "url", help, parse: parseHttpUrl });
const token = (help: string) =>
  ({ takes: "token", help, parse: parseToken, secret: true }) as const;
const brokers = (help: string) =>
  ({ takes: "host:port", help, parse: parseBrokers, separator: "," }) as const;
const duration = (fallbackMs: number, help: string, parse = parseDurationMs) => ({
  takes: "duration",
  help,
  parse,
  default: formatDuration(fallbackMs),
});

export const SETTINGS = {
  host: { ...text("address", "the address to listen on"), default: "127.0.0.1" },
  port: port(9464, "the port of the web view, /api, /metrics, /healthz and /readyz"),
  otlpGrpcPort: port(4317, "the port for OTLP over gRPC"),
  otlpHttpPort: port(4318, "the port for OTLP over HTTP, and for tracker events"),
  data: { ...text("dir", "the folder for evidence and verdicts"), default: DEFAULT_DATA_DIR },

  grace: duration(DEFAULT_GRACE_MS, "how long after its arrival a turn is judged"),
  tolerance: duration(DEFAULT_TOLERANCE_MS, "how long into a silent message cutting in excuses it"),
  question: {
    ...text("text", "wording that marks a confirmation question, ignoring case and spacing"),
    separator: "\n",
  },
  pageEnvironment: {
    takes: "name",
    help: "an environment that may page, so that the rest only warn. Calls that name none always may, and by default all do",
    parse: parseText,
    separator: ",",
  },
  confirmTool: {
    ...text("name", "a tool that must be confirmed first, so that its running is a yes"),
    parse: parseName,
    separator: ",",
  },
  logZone: {
    takes: "zone",
    help: "the time zone of log lines that name none, such as Europe/Berlin or +05:30",
    parse: parseZone,
    default: "UTC",
  },
  retention: duration(
    DEFAULT_RETENTION_MS,
    "how long a call is kept, from its arrival",
    parseRetentionMs,
  ),
  findingRetention: duration(
    DEFAULT_FINDING_RETENTION_MS,
    "how long a call with a confirmation finding is kept",
    parseRetentionMs,
  ),

  ingestToken: token("the bearer token that lets a source send, and nothing else"),
  token: token("the token for reading, reviewing and /metrics"),
  metricsToken: token("the bearer token that reads /metrics, and nothing else"),
  ...OIDC_SETTINGS,
  tlsCert: pem("a PEM certificate, which turns TLS on for all three ports"),
  tlsKey: pem("the PEM key of --tls-cert"),
  allowedHost: {
    ...text("name", "a host name that the web port answers to, besides localhost and addresses"),
    separator: ",",
  },
  callerOrigin: {
    takes: "origin",
    help: "a web origin whose pages may send playback reports",
    parse: parseCallerOrigin,
    separator: ",",
  },
  callerKey: {
    ...token("the key that your back end signs tickets for playback reports with"),
    takes: "key",
  },

  publicUrl: {
    ...url("where people reach the web view, with its path if it has one; its host is allowed too"),
    parse: parsePublicUrl,
  },
  traceUrl: url("a trace's page in your own back end, with {trace_id} for its id"),
  objective: {
    takes: "spec",
    help: "an objective for the web view and its report, such as wait=answer,within=6s,target=99%",
    parse: parseReportObjective,
    separator: "\n",
  },
  webhook: { ...url("where to post each confirmation finding"), secret: true },
  webhookPerMinute: {
    takes: "count",
    help: "the most webhooks sent in a minute",
    parse: parseCount,
    default: String(DEFAULT_WEBHOOK_PER_MINUTE),
  },
  webhookDigest: {
    takes: "duration",
    help: "post findings that no yes followed as one summary, at most this often",
    parse: parseDurationMs,
  },
  reportSchedule: {
    takes: "cron",
    help: 'when to post the report\'s opening sentence to --webhook, such as "0 9 * * mon"',
    parse: parseCron,
  },
  reportZone: {
    takes: "zone",
    help: "the time zone of --report-schedule, such as Europe/Berlin or +05:30",
    parse: parseZone,
    default: "UTC",
  },
  reportPeriod: {
    takes: "duration",
    help: "how far back each scheduled report looks",
    parse: parsePeriodMs,
    default: "7d",
  },
  exportVerdicts: { ...url("an OTLP/HTTP endpoint for verdict spans"), secret: true },

  eventsKafka: brokers("Rasa's Kafka event broker, to read tracker events from"),
  eventsTopic: { ...text("topic", "the topic of Rasa's events"), default: "rasa_core_events" },
  eventsGroup: {
    ...text("group", "the consumer group that reads Rasa's events"),
    default: "deadair-events",
  },

  kafka: brokers("the Kafka that a cluster shares"),
  postgres: { ...text("url", "the PostgreSQL that a cluster shares"), secret: true },
  kafkaTopic: {
    ...text("topic", "the cluster's topic and consumer group"),
    default: "deadair-evidence",
  },
  kafkaPartitions: {
    takes: "count",
    help: "the partitions that the cluster's topic is created with",
    parse: parseCount,
    default: String(DEFAULT_PARTITIONS),
  },

  kafkaTls: {
    takes: null,
    help: "use TLS to Kafka, for the cluster and for events alike",
    parse: parseSwitch,
    default: "false",
  },
  kafkaCa: pem("the PEM authority that signed Kafka's certificate, which implies --kafka-tls"),
  kafkaCert: pem("a PEM client certificate for Kafka, which implies --kafka-tls"),
  kafkaKey: pem("the PEM key of --kafka-cert"),
  kafkaSasl: {
    takes: "mechanism",
    help: `one of ${SASL_MECHANISMS.join(", ")}`,
    parse: oneOf(SASL_MECHANISMS),
    default: "PLAIN",
  },
  kafkaUsername: text("name", "the SASL user, which turns SASL on"),
  kafkaPassword: { ...text("password", "the SASL password"), secret: true },

  logLevel: {
    takes: "level",
    help: "one of info, warn, error",
    parse: oneOf(["info", "warn", "error"]),
    default: "info",
  },
} as const satisfies Table;

export type ServeSettings = Resolved<typeof SETTINGS> & {
  readonly policies: Policies;
  readonly oidc: OidcSettings | undefined;
};

export const PAIRS = [
  ["kafka", "postgres"],
  ["tlsCert", "tlsKey"],
  ["kafkaCert", "kafkaKey"],
  ["kafkaUsername", "kafkaPassword"],
] as const;

export function serveSettings(flags: Flags, env: Env, config: Config = NO_CONFIG): ServeSettings {
  const settings = resolve(SETTINGS, flags, env, config.settings);
  const place = (name: string): string =>
    (!flags[name] && config.settings[name]?.from) || flagOf(name);
  for (const pair of PAIRS) {
    const [given, ...others] = pair.filter((name) => settings[name]?.length);
    const missing = pair.find((name) => name !== given);
    if (given && missing && others.length === 0)
      throw new Error(`${place(given)} needs ${flagOf(missing)} as well.`);
  }
  if (settings.reportSchedule !== undefined && settings.webhook === undefined) {
    throw new Error(`${place("reportSchedule")} needs --webhook as well, to post the report to.`);
  }
  if (settings.token !== undefined && settings.token === settings.ingestToken) {
    throw new Error(
      `${place("token")} and --ingest-token must differ, or every source could read every call.`,
    );
  }
  for (const other of ["token", "ingestToken"] as const) {
    if (settings.metricsToken === undefined || settings.metricsToken !== settings[other]) continue;
    throw new Error(
      `${place("metricsToken")} and ${flagOf(other)} must differ, or Prometheus could do more than read.`,
    );
  }
  if (settings.tlsCert !== undefined) checkCertificate(settings.tlsCert, settings.tlsKey);
  return { ...settings, policies: withSettings(config.policies, settings), oidc: oidcOf(settings) };
}

function checkCertificate(cert: string, key: string | undefined): void {
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new Error(
      `--tls-cert and --tls-key are not a PEM certificate and its key: ${(error as Error).message}`,
    );
  }
}

/** A variable that was filled from a file often ends with its line end. */
function parseToken(text: string): string {
  const value = text.trim();
  if (!/^[\x21-\x7e]+$/.test(value))
    throw new Error("Expected printable ASCII with no spaces, as a header takes.");
  return value;
}

function parseRetentionMs(value: string): number {
  const durationMs = parseDurationMs(value);
  if (durationMs < 1000) throw new Error("Expected at least 1s. For no limit, give many days.");
  return durationMs;
}

function parsePeriodMs(value: string): number {
  const periodMs = parseDurationMs(value);
  if (periodMs < 60_000 || periodMs > 366 * 86_400_000) throw new Error("Expected 1m to 366d.");
  return periodMs;
}
