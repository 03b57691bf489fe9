import { execFileSync } from "node:child_process";
import { describe, expect, it, onTestFinished } from "vitest";
import { simulateCall, toOtlpJson } from "../simulator/simulate.js";
import { deadair, fileWith, scratchDir } from "./support/cli.js";
import { encodeTraces } from "./support/encode-otlp.js";
import { expectCallToMatch } from "./support/expected.js";
import { startServer } from "./support/server.js";

const env = { NODE_OPTIONS: "--disallow-code-generation-from-strings" };
const call = simulateCall({ question: "silent", turns: 3, faultShare: 0 });
const request = toOtlpJson(call.spans);

/** It never calls `process.exit`, so it also shows that nothing keeps a host alive. */
const HOST_PROGRAM = `
  import { readFileSync } from "node:fs";
  import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
  import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
  import { DeadairSpanProcessor, evidenceFromOtlp, judge } from "deadair";

  const { request, protobuf, traceId, spans, dataDir } = JSON.parse(readFileSync(0, "utf8"));
  const bodies = [request, JSON.stringify(request), Buffer.from(protobuf, "base64")];
  const verdicts = bodies.map((body) => judge(evidenceFromOtlp(body)));

  const events = [];
  const processor = new DeadairSpanProcessor({ dataDir, onFinding: (event) => events.push(event) });
  const provider = new BasicTracerProvider({ spanProcessors: [processor] });
  const parent = trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: "1".repeat(16), traceFlags: 1 });
  for (const { scope, name, startMs, endMs, attributes, events: marks } of spans) {
    const options = { startTime: new Date(startMs), attributes };
    const span = provider.getTracer(scope).startSpan(name, options, parent);
    for (const mark of marks) span.addEvent(mark.name, mark.attributes, new Date(mark.atMs));
    span.end(new Date(endMs));
  }
  const { body: metrics } = await processor.metrics();
  await provider.shutdown();
  console.log(JSON.stringify({ verdicts, events, metrics }));
`;

describe("where code may not be made from strings", () => {
  it("the library reads, judges and stores a call", () => {
    const protobuf = encodeTraces(request).toString("base64");
    const output = execFileSync(process.execPath, ["--input-type=module", "-e", HOST_PROGRAM], {
      env: { ...process.env, ...env },
      input: JSON.stringify({ ...call, request, protobuf, dataDir: scratchDir() }),
    });
    const { verdicts, events, metrics } = JSON.parse(output.toString());
    expect(verdicts).toHaveLength(3);
    for (const each of verdicts) expectCallToMatch(each, call.expected);
    expect(events).toMatchObject([{ event: "found", finding: { accepted_undelivered: true } }]);
    expect(metrics).toContain("deadair_store_readable 1");
  });

  it("`audit` says what it says elsewhere", async () => {
    const args = ["audit", "--format", "json", fileWith(JSON.stringify(request))];
    const restricted = await deadair(args, { env });
    expect(restricted).toMatchObject({ code: 1, stderr: "" });
    expect(restricted).toEqual(await deadair(args));
  });

  it("`serve` judges a call", async () => {
    const server = await startServer([], env);
    onTestFinished(() => void server.stop());
    expect((await server.send(request)).status).toBe(200);
    await expect
      .poll(() => server.json(`/api/calls/${call.traceId}`), { timeout: 60_000 })
      .toMatchObject({ confirmations: [{ accepted_undelivered: true }] });
  });
});
