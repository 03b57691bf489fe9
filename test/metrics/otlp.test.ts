import { Server, ServerCredentials } from "@grpc/grpc-js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { otlpSettings } from "../../metrics/otlp-settings.js";
import { confirmedCall } from "../support/call.js";
import { startReceiver } from "../support/receiver.js";
import { startMetrics } from "./harness.js";

const EVENTUALLY = { timeout: 60_000 };

async function httpReceiver(status = 200) {
  const receiver = await startReceiver((response) => response.writeHead(status).end());
  onTestFinished(receiver.close);
  return receiver;
}

function exporting(endpoint: string, protocol?: string, onError = vi.fn()) {
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_METRIC_EXPORT_INTERVAL: "300",
  };
  const { judge, metrics } = startMetrics({ env, onError });
  judge([confirmedCall({ sent: 0 }).judge()]);
  onTestFinished(() => metrics.close());
}

describe("the OTLP export", () => {
  it("sends sums, gauges and histograms as JSON, with the standard headers and resource", async () => {
    vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=voice");
    vi.stubEnv("OTEL_RESOURCE_ATTRIBUTES", "region=eu");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { requests, url } = await httpReceiver();
    exporting(url, "http/json");
    await expect.poll(() => requests.length, EVENTUALLY).toBeGreaterThan(0);

    expect(requests[0]).toMatchObject({ path: "/v1/metrics", headers: { "x-team": "voice" } });
    const [{ resource, scopeMetrics }] = JSON.parse(requests[0].body.toString()).resourceMetrics;
    expect(resource.attributes).toContainEqual({
      key: "service.name",
      value: { stringValue: "deadair" },
    });
    expect(resource.attributes).toContainEqual({ key: "region", value: { stringValue: "eu" } });
    const metric = (name: string) => scopeMetrics[0].metrics.find((one: any) => one.name === name);
    expect(metric("deadair_accepted_undelivered_total").sum).toMatchObject({
      isMonotonic: true,
      dataPoints: [{ asDouble: 1 }],
    });
    expect(metric("deadair_store_readable").gauge.dataPoints).toMatchObject([{ asDouble: 1 }]);
    const [point] = metric("deadair_answer_seconds").histogram.dataPoints;
    expect(point).toMatchObject({ count: 1, sum: 1.2 });
    expect(point.bucketCounts).toHaveLength(point.explicitBounds.length + 1);
    expect(point.explicitBounds[point.bucketCounts.indexOf(1)]).toBe(1.5);
  });

  it("sends protobuf by default", async () => {
    const { requests, url } = await httpReceiver();
    exporting(url);
    await expect.poll(() => requests.length, EVENTUALLY).toBeGreaterThan(0);
    expect(requests[0].headers["content-type"]).toBe("application/x-protobuf");
    expect(requests[0].body.includes("deadair_answer_seconds")).toBe(true);
  });

  it("sends over gRPC when asked", async () => {
    const bodies: Buffer[] = [];
    const same = (bytes: Buffer) => bytes;
    const method = {
      path: "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
      requestStream: false,
      responseStream: false,
      requestSerialize: same,
      requestDeserialize: same,
      responseSerialize: same,
      responseDeserialize: same,
    };
    const server = new Server();
    server.addService(
      { method },
      {
        method({ request }: any, respond: any) {
          bodies.push(request);
          respond(null, Buffer.alloc(0));
        },
      },
    );
    const port = await new Promise((resolve) =>
      server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_error, bound) =>
        resolve(bound),
      ),
    );
    onTestFinished(() => server.forceShutdown());
    exporting(`http://127.0.0.1:${port}`, "grpc");
    await expect.poll(() => bodies[0]?.includes("deadair_answer_seconds"), EVENTUALLY).toBe(true);
  });

  it("reports an export that is refused", async () => {
    const onError = vi.fn();
    exporting((await httpReceiver(401)).url, undefined, onError);
    await expect
      .poll(() => onError.mock.calls[0]?.[1], EVENTUALLY)
      .toBe("could not export metrics");
  });
});

describe("the OTEL variables", () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1/base/" };

  it.each([
    {},
    { OTEL_EXPORTER_OTLP_ENDPOINT: " " },
    { ...endpoint, OTEL_METRICS_EXPORTER: "none" },
    { ...endpoint, OTEL_SDK_DISABLED: "TRUE" },
  ])("leave the export off with %o", (env) => {
    expect(otlpSettings(env)).toBeNull();
  });

  it("add the path to the general endpoint, and take the metrics ones as they are", () => {
    expect(otlpSettings(endpoint)?.endpoint).toBe("http://127.0.0.1:1/base/v1/metrics");
    const specific = otlpSettings({
      ...endpoint,
      OTEL_EXPORTER_OTLP_PROTOCOL: "grpc",
      OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: "http://127.0.0.1:2/in",
      OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: "http/json",
    });
    expect(specific).toMatchObject({ endpoint: "http://127.0.0.1:2/in", protocol: "http/json" });
  });

  it.each([
    ["OTEL_EXPORTER_OTLP_PROTOCOL", "http"],
    ["OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:1"],
    ["OTEL_METRIC_EXPORT_INTERVAL", "10s"],
  ])("refuse a bad %s by name", (name, value) => {
    expect(() => otlpSettings({ ...endpoint, [name]: value })).toThrow(name);
  });
});
