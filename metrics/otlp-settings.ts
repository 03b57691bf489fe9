export type Env = Readonly<Record<string, string | undefined>>;

const PROTOCOLS = ["grpc", "http/protobuf", "http/json"] as const;
const DEFAULT_INTERVAL_MS = 60_000;
const DEFAULT_TIMEOUT_MS = 30_000;

export interface OtlpSettings {
  readonly protocol: (typeof PROTOCOLS)[number];
  readonly endpoint: string;
  readonly intervalMs: number;
  readonly timeoutMs: number;
}

function firstSet(env: Env, ...names: string[]): { name: string; value: string } | undefined {
  return names.map((name) => ({ name, value: env[name]?.trim() ?? "" })).find(({ value }) => value);
}

function milliseconds(env: Env, name: string, fallbackMs: number): number {
  const text = firstSet(env, name)?.value;
  if (text === undefined) return fallbackMs;
  if (!/^[1-9]\d{0,8}$/.test(text)) {
    throw new Error(`${name} must be a positive whole number of milliseconds.`);
  }
  return Number(text);
}

/** Null unless the standard variables ask for metrics over OTLP. Throws if they cannot work. */
export function otlpSettings(env: Env): OtlpSettings | null {
  const endpoint = firstSet(
    env,
    "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
  );
  const exporters = firstSet(env, "OTEL_METRICS_EXPORTER")?.value.split(/\s*,\s*/) ?? ["otlp"];
  const disabled = env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true";
  if (!endpoint || disabled || !exporters.includes("otlp")) return null;

  const asked = firstSet(env, "OTEL_EXPORTER_OTLP_METRICS_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL");
  const protocol = PROTOCOLS.find((known) => known === (asked?.value ?? "http/protobuf"));
  if (!protocol) throw new Error(`${asked?.name} must be one of ${PROTOCOLS.join(", ")}.`);

  // gRPC also takes a bare host and port. The value is not quoted, since it may hold a password.
  const isHttpUrl = /^https?:\/\//i.test(endpoint.value) && URL.canParse(endpoint.value);
  if (!isHttpUrl && protocol !== "grpc") {
    throw new Error(`${endpoint.name} must be an http:// or https:// URL.`);
  }
  const needsPath = protocol !== "grpc" && endpoint.name === "OTEL_EXPORTER_OTLP_ENDPOINT";
  const intervalMs = milliseconds(env, "OTEL_METRIC_EXPORT_INTERVAL", DEFAULT_INTERVAL_MS);
  const timeoutMs = milliseconds(env, "OTEL_METRIC_EXPORT_TIMEOUT", DEFAULT_TIMEOUT_MS);
  return {
    protocol,
    endpoint: needsPath ? `${endpoint.value.replace(/\/$/, "")}/v1/metrics` : endpoint.value,
    intervalMs,
    timeoutMs: Math.min(timeoutMs, intervalMs),
  };
}
