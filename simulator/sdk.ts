import { ROOT_CONTEXT, SpanStatusCode, TraceFlags, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { AlwaysOnSampler, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import type { Attributes, PlainSpan } from "./plain-span.js";

export interface SpanSender {
  /** Resolves once the server has them all. They are sent under the sender's resource. */
  send(spans: readonly PlainSpan[]): Promise<void>;
  close(): Promise<void>;
}

const BATCH_SIZE = 512;

/** Sends simulated spans the way an instrumented Node service would. A process can have one. */
export function startSpanSender(
  resource: Attributes,
  url: string,
  headers: Record<string, string>,
): SpanSender {
  let ids = { traceId: "", spanId: "" };
  const processor = new BatchSpanProcessor(new OTLPTraceExporter({ url, headers }), {
    // With room for one more, a full batch waits for the flush that reports its fate.
    maxExportBatchSize: BATCH_SIZE + 1,
    maxQueueSize: BATCH_SIZE + 1,
  });
  const sdk = new NodeSDK({
    resource: resourceFromAttributes(resource),
    spanProcessors: [processor],
    idGenerator: { generateTraceId: () => ids.traceId, generateSpanId: () => ids.spanId },
    // Left unset, these would follow the OTEL_* variables, which are meant for the server.
    autoDetectResources: false,
    sampler: new AlwaysOnSampler(),
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();

  function record(plain: PlainSpan): void {
    const { traceId, parentId: spanId, attributes } = plain;
    const context = spanId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    ids = plain;
    const span = trace
      .getTracer(plain.scope)
      .startSpan(plain.name, { startTime: plain.startMs, attributes }, context);
    for (const event of plain.events) span.addEvent(event.name, event.attributes, event.atMs);
    if (plain.failed) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(plain.endMs);
  }

  return {
    async send(spans: readonly PlainSpan[]): Promise<void> {
      for (let from = 0; from < spans.length; from += BATCH_SIZE) {
        for (const span of spans.slice(from, from + BATCH_SIZE)) record(span);
        await processor.forceFlush();
      }
    },
    close: () => sdk.shutdown(),
  };
}
