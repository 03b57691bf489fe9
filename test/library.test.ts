import { context, trace } from "@opentelemetry/api";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { describe, expect, it } from "vitest";
import { encodeTraces } from "../collector/otlp/encode.js";
import * as library from "../index.js";
import { simulateCall, toOtlpJson } from "../simulator/simulate.js";
import { openEmbeddedReader } from "../store/sqlite/index.js";
import { scratchDir } from "./support/cli.js";
import { expectCallToMatch } from "./support/expected.js";
import { sumOf } from "./support/server.js";

const { DeadairSpanProcessor, evidenceFromOtlp, judge } = library;
const call = simulateCall({ question: "silent", turns: 3, faultShare: 0 });

describe("the library", () => {
  it("exports only what it promises", () => {
    expect(Object.keys(library).sort()).toEqual([
      "DeadairSpanProcessor",
      "evidenceFromOtlp",
      "judge",
    ]);
  });

  it("judges an OTLP request in either encoding", () => {
    const request = toOtlpJson(call.spans);
    for (const body of [JSON.stringify(request), encodeTraces(request)]) {
      expectCallToMatch(judge(evidenceFromOtlp(body)), call.expected);
    }
  });

  it("refuses a request with a span that it cannot read", () => {
    const request = toOtlpJson(call.spans.map((span) => ({ ...span, traceId: "short" })));
    expect(() => evidenceFromOtlp(JSON.stringify(request))).toThrow(/^A span cannot be read: /);
  });
});

describe("the span processor", () => {
  it("raises a finding inside a process that runs the Node SDK", async () => {
    const dataDir = scratchDir();
    const events: library.FindingEvent[] = [];
    const processor = new DeadairSpanProcessor({
      dataDir,
      graceMs: 3_600_000,
      onFinding: (event) => events.push(event),
    });
    const sdk = new NodeSDK({
      serviceName: "bank",
      spanProcessors: [processor],
      metricReaders: [],
      logRecordProcessors: [],
    });
    sdk.start();
    const parent = trace.setSpanContext(context.active(), {
      traceId: call.traceId,
      spanId: "1".repeat(16),
      traceFlags: 1,
    });
    for (const { scope, name, startMs, endMs, attributes, events: marks } of call.spans) {
      const span = trace
        .getTracer(scope)
        .startSpan(name, { startTime: new Date(startMs), attributes }, parent);
      for (const mark of marks) span.addEvent(mark.name, mark.attributes, new Date(mark.atMs));
      span.end(new Date(endMs));
    }
    await processor.forceFlush();
    expect(
      sumOf((await processor.metrics()).body, "deadair_records_total", { result: "accepted" }),
    ).toBe(call.spans.length);
    expect(events).toEqual([]);

    await sdk.shutdown();
    expect(events).toMatchObject([
      { event: "found", finding: { agent: "bank", accepted_undelivered: true } },
    ]);
    const store = await openEmbeddedReader(dataDir);
    expect((await store.findings({}, { limit: 10 })).items).toMatchObject([
      { trace_id: call.traceId },
    ]);
    await store.close();
  });

  it("says so when it cannot start", async () => {
    expect(() => new DeadairSpanProcessor({ dataDir: scratchDir(), graceMs: Number.NaN })).toThrow(
      "graceMs",
    );
    await expect(
      new DeadairSpanProcessor({ dataDir: "package.json" }).forceFlush(),
    ).rejects.toThrow("package.json");
  });
});
