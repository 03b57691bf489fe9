import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { context, trace } from "@opentelemetry/api";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import Sqlite from "better-sqlite3";
import { describe, expect, it } from "vitest";
import * as library from "../index.js";
import { simulateCall, toOtlpJson } from "../simulator/simulate.js";
import { STORE_FILE } from "../store/sqlite/folder.js";
import { openEmbeddedReader } from "../store/sqlite/index.js";
import { scratchDir } from "./support/cli.js";
import { encodeTraces } from "./support/encode-otlp.js";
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
      "signTicket",
    ]);
  });

  it("judges an OTLP request in every form", () => {
    const request = toOtlpJson(call.spans);
    const text = JSON.stringify(request, null, 2);
    const jsonBytes = ["", "\n", "\uFEFF"].map((lead) => new TextEncoder().encode(lead + text));
    const protobuf = new Uint8Array(encodeTraces(request));
    for (const body of [text, request, ...jsonBytes, protobuf, protobuf.buffer]) {
      expectCallToMatch(judge(evidenceFromOtlp(body)), call.expected);
    }
  });

  it("finds no evidence in an empty request", () => {
    for (const body of [{}, "{}", Buffer.from("{}"), Buffer.alloc(0)]) {
      expect(evidenceFromOtlp(body)).toEqual([]);
    }
  });

  it("does not take protobuf that starts with a brace for JSON", () => {
    const attributes = [{ key: "service.name", value: { stringValue: "a".repeat(14) } }];
    const scopeSpans = [{ scope: { name: "s".repeat(81) } }];
    const body = encodeTraces({ resourceSpans: [{ resource: { attributes }, scopeSpans }] });
    expect(body.toString("utf8", 0, 4)).toBe('\n{\n"');
    expect(evidenceFromOtlp(body)).toEqual([]);
  });

  it.each([
    ["got Undefined", undefined],
    ["got Null", null],
    ["got Number", 7],
    ["got Array", [{ resourceSpans: [] }]],
    ["got Promise", Promise.resolve({})],
    ['has no "resourceSpans"', { resourceLogs: [] }],
    ['"resourceSpans" is not an array', { resourceSpans: 1 }],
    ["not valid JSON", '{"resourceSpans": ['],
    ["not valid JSON", Buffer.from('{"resourceSpans": [')],
    ["not valid OTLP protobuf", Buffer.from([0x0a, 0x05])],
    ["gzipped", gzipSync("{}")],
  ])("refuses what is no request, and says: %s", (cause, request: any) => {
    expect(() => evidenceFromOtlp(request)).toThrow(
      new RegExp(`^The request cannot be read: .*${cause}`),
    );
  });

  it("refuses a request with a span that it cannot read", () => {
    const request = toOtlpJson(call.spans.map((span) => ({ ...span, traceId: "short" })));
    expect(() => evidenceFromOtlp(JSON.stringify(request))).toThrow(/^A span cannot be read: /);
  });
});

function endSpans(provider) {
  const parent = trace.setSpanContext(context.active(), {
    traceId: call.traceId,
    spanId: "1".repeat(16),
    traceFlags: 1,
  });
  for (const { scope, name, startMs, endMs, attributes, events: marks } of call.spans) {
    const span = provider
      .getTracer(scope)
      .startSpan(name, { startTime: new Date(startMs), attributes }, parent);
    for (const mark of marks) span.addEvent(mark.name, mark.attributes, new Date(mark.atMs));
    span.end(new Date(endMs));
  }
}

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
    endSpans(trace);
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

  it("shuts down though its store takes no verdicts, and judges those turns at the next start", async () => {
    const dataDir = scratchDir();
    const processor = new DeadairSpanProcessor({ dataDir, graceMs: 3_600_000 });
    endSpans(new BasicTracerProvider({ spanProcessors: [processor] }));
    await processor.forceFlush();
    const database = new Sqlite(join(dataDir, STORE_FILE));
    database.exec(
      "CREATE TRIGGER full BEFORE INSERT ON revisions BEGIN SELECT RAISE(FAIL, 'disk is full'); END",
    );
    await expect(processor.shutdown()).rejects.toThrow("Not every verdict could be stored in 10 s");

    database.exec("DROP TRIGGER full").close();
    const events = [];
    await new DeadairSpanProcessor({ dataDir, onFinding: (one) => events.push(one) }).shutdown();
    expect(events).toMatchObject([{ event: "found", finding: { accepted_undelivered: true } }]);
  }, 30_000);

  it("says so when it cannot start", async () => {
    expect(() => new DeadairSpanProcessor({ dataDir: scratchDir(), graceMs: Number.NaN })).toThrow(
      "graceMs",
    );
    await expect(
      new DeadairSpanProcessor({ dataDir: "package.json" }).forceFlush(),
    ).rejects.toThrow("package.json");
  });
});
