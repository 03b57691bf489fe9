import { type Metric as ClientMetric, Registry, type RegistryContentType } from "prom-client";
import { BUCKETS_SECONDS } from "./labels.js";
import type { Exemplar, Family, Labels, Sample } from "./metric.js";

export interface Exposition {
  readonly contentType: string;
  readonly body: string;
}

/** One line, in the shape that prom-client's registry takes from a metric. */
interface Line {
  readonly metricName?: string;
  readonly labels?: Labels;
  /** The registry formats each of these objects once, and remembers the text. */
  readonly sharedLabels: Labels;
  readonly value: number;
  readonly exemplar?: { labelSet: Labels; value: number; timestamp: number };
}

const BOUNDS = [...BUCKETS_SECONDS.map(String), "+Inf"].map((le) => ({ le }));

function exemplarOf(exemplar: Exemplar | undefined): Line["exemplar"] {
  if (!exemplar) return undefined;
  const { traceId, value, atMs } = exemplar;
  return { labelSet: { trace_id: traceId }, value, timestamp: atMs / 1000 };
}

function linesOf(name: string, sample: Sample): Line[] {
  const { labels: sharedLabels, value, buckets, exemplars } = sample;
  if (!buckets) return [{ sharedLabels, value, exemplar: exemplarOf(exemplars?.[0]) }];
  let count = 0;
  const lines = BOUNDS.map((labels, position): Line => {
    count += buckets[position] ?? 0;
    return {
      metricName: `${name}_bucket`,
      labels,
      sharedLabels,
      value: count,
      exemplar: exemplarOf(exemplars?.[position]),
    };
  });
  return [
    ...lines,
    { metricName: `${name}_sum`, sharedLabels, value },
    { metricName: `${name}_count`, sharedLabels, value: count },
  ];
}

/**
 * prom-client's own counters and histograms can only be moved one observation at a time, so stored
 * totals are handed to its registry as ready-made values.
 */
function collectorOf({ metric: { name, help, type }, samples }: Family): ClientMetric {
  const collector = {
    name,
    type,
    // The registry renames a counter for OpenMetrics, so the name is read back from the collector.
    get: () => ({
      name: collector.name,
      help,
      type,
      values: samples.flatMap((sample) => linesOf(name, sample)),
    }),
  };
  return collector as unknown as ClientMetric;
}

/** OpenMetrics, which alone carries exemplars, if the client accepts it; otherwise Prometheus text. */
export async function expose(families: readonly Family[], accept = ""): Promise<Exposition> {
  const registry = new Registry<RegistryContentType>();
  if (accept.includes("application/openmetrics-text")) {
    registry.setContentType(Registry.OPENMETRICS_CONTENT_TYPE);
  }
  for (const family of families) registry.registerMetric(collectorOf(family));
  return { contentType: registry.contentType, body: await registry.metrics() };
}
