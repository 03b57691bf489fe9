import { randomUUID } from "node:crypto";
import { type HrTime, ValueType } from "@opentelemetry/api";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import {
  AggregationTemporality,
  DataPointType,
  MeterProvider,
  type MetricData,
  PeriodicExportingMetricReader,
  type PushMetricExporter,
} from "@opentelemetry/sdk-metrics";
import { JOB } from "./catalogue.js";
import { BUCKETS_SECONDS } from "./labels.js";
import type { Family, Sample } from "./metric.js";
import type { OtlpSettings } from "./otlp-settings.js";

const EXPORTERS = {
  grpc: () => import("@opentelemetry/exporter-metrics-otlp-grpc"),
  "http/protobuf": () => import("@opentelemetry/exporter-metrics-otlp-proto"),
  "http/json": () => import("@opentelemetry/exporter-metrics-otlp-http"),
};

export interface OtlpExport {
  readonly settings: OtlpSettings;
  readonly build: string;
  collect(): Promise<Family[]>;
  now(): number;
  onError(error: unknown): void;
}

function hrTime(epochMs: number): HrTime {
  return [Math.floor(epochMs / 1000), Math.floor((epochMs % 1000) * 1e6)];
}

function unitOf(name: string): string {
  if (/_seconds(_total)?$/.test(name)) return "s";
  return name.endsWith("_bytes") ? "By" : "";
}

function metricData({ metric, samples }: Family, startTime: HrTime, endTime: HrTime): MetricData {
  const { name, help, type } = metric;
  const common = {
    descriptor: { name, description: help, unit: unitOf(name), valueType: ValueType.DOUBLE },
    aggregationTemporality: AggregationTemporality.CUMULATIVE,
  };
  const points = <Value>(read: (sample: Sample) => Value) =>
    samples.map((sample) => ({
      startTime,
      endTime,
      attributes: sample.labels,
      value: read(sample),
    }));
  if (type === "histogram") {
    const dataPoints = points(({ value, buckets = [] }) => ({
      buckets: { boundaries: [...BUCKETS_SECONDS], counts: [...buckets] },
      count: buckets.reduce((total, count) => total + count, 0),
      sum: value,
    }));
    return { ...common, dataPointType: DataPointType.HISTOGRAM, dataPoints };
  }
  const dataPoints = points(({ value }) => value);
  return type === "gauge"
    ? { ...common, dataPointType: DataPointType.GAUGE, dataPoints }
    : { ...common, dataPointType: DataPointType.SUM, isMonotonic: true, dataPoints };
}

/** The SDK reports a failed export only to its global diagnostics, which are silent by default. */
function reporting(
  exporter: PushMetricExporter,
  onError: OtlpExport["onError"],
): PushMetricExporter {
  return {
    export: (metrics, done) =>
      exporter.export(metrics, (result) => {
        if (result.error) onError(result.error);
        done(result);
      }),
    forceFlush: () => exporter.forceFlush(),
    shutdown: () => exporter.shutdown(),
  };
}

/** Pushes the same numbers that a scrape gives. The exporters read headers and TLS from the environment. */
export async function startOtlpExport(options: OtlpExport): Promise<MeterProvider> {
  const { settings, build, collect, now, onError } = options;
  const startTime = hrTime(now());
  const { OTLPMetricExporter } = await EXPORTERS[settings.protocol]();
  const identity = {
    "service.name": JOB,
    "service.version": build,
    "service.instance.id": randomUUID(),
  };
  const resource = defaultResource()
    .merge(resourceFromAttributes(identity))
    .merge(detectResources({ detectors: [envDetector] }));
  const producer = {
    async collect() {
      const families = (await collect()).filter(({ samples }) => samples.length > 0);
      const endTime = hrTime(now());
      const metrics = families.map((family) => metricData(family, startTime, endTime));
      const scopeMetrics = [{ scope: { name: JOB, version: build }, metrics }];
      return { resourceMetrics: { resource, scopeMetrics }, errors: [] };
    },
  };
  const reader = new PeriodicExportingMetricReader({
    exporter: reporting(new OTLPMetricExporter({ url: settings.endpoint }), onError),
    exportIntervalMillis: settings.intervalMs,
    exportTimeoutMillis: settings.timeoutMs,
    // Keeps each request well under gRPC's usual limit of 4 MiB.
    maxExportBatchSize: 5000,
    metricProducers: [producer],
  });
  return new MeterProvider({ resource, readers: [reader] });
}
