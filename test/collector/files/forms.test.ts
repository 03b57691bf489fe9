import { gzipSync } from "node:zlib";
import { describe, expect, it, vi } from "vitest";
import { readLogs } from "../../../collector/otlp/logs.js";
import { readParsedTraces } from "../../../collector/otlp/traces.js";
import { parseLogText } from "../../../collector/sources/rasa/logs.js";
import { simulateCall, toOtlpJson } from "../../../simulator/simulate.js";
import { encode, encodeTraces } from "../../support/encode-otlp.js";
import {
  asGrafanaDownload,
  asJaegerDownload,
  asKcatRecord,
  asProtoJson,
  withOldScopeKeys,
  withScopeInAttribute,
} from "../../support/trace-forms.js";
import { anyValue, logs, SECRET, span, traces, turn } from "../support/otlp.js";
import { answered, asked, envelope, flat, jsonLines, logLine } from "../support/rasa.js";
import { read } from "./read.js";

vi.mock("../../../collector/sources/rasa/logs.js", async (original) => {
  const real: any = await original();
  return { ...real, parseLogText: vi.fn(real.parseLogText) };
});

const call = simulateCall({ question: "silent", turns: 4, serviceVersion: "7" });
const failed = span("play audio", { "error.type": "Boom" }, { status: { code: 2 } });
const request = {
  resourceSpans: [
    // Work has a test of its own: outside the hook's scope, its origin has no call id.
    ...toOtlpJson(call.spans.filter(({ attributes }) => !attributes["gen_ai.operation.name"]))
      .resourceSpans,
    ...traces([failed, turn(1, { spanId: "000000000000000a" })]).resourceSpans,
  ],
};
const { evidence: expected } = readParsedTraces(request);
const line = JSON.stringify(request);
const tempo = asProtoJson(request);
const jaeger = asJaegerDownload(request);
const collectorLog = "2027-01-15T08:00:00.000Z\tinfo\tservice.go:1\tEverything is ready.";
const nuls = (count: number) => "\0".repeat(count);

const FORMS: Record<string, object | string> = {
  "Tempo's API": { batches: tempo.resourceSpans },
  "an old Tempo's API": { batches: withOldScopeKeys(tempo).resourceSpans },
  "Tempo's v2 API": { trace: tempo, metrics: { inspectedBytes: "1" } },
  "Grafana's download": asGrafanaDownload(request, "rasa.voice"),
  "Grafana's download, labelled as the hook's": asGrafanaDownload(request, "deadair.hook"),
  "an old Grafana's download": asGrafanaDownload(request, "aiohttp", false),
  "Jaeger's download": jaeger,
  "an old Jaeger's download": asJaegerDownload(request, true),
  "Jaeger's download with its numbers as text": JSON.stringify(jaeger, (_key, value) =>
    typeof value === "number" ? String(value) : value,
  ),
  "one of Jaeger's traces": jaeger.data[0],
  "Jaeger's v3 API": { result: request },
  "a list of resources": request.resourceSpans,
  "the old scope keys": withOldScopeKeys(request),
  "a scope in an attribute": withScopeInAttribute(request, "otel.scope.name"),
  "no scope at all": withScopeInAttribute(request, null),
  "kcat's record": asKcatRecord(line),
  "a container's output": jsonLines(collectorLog, line, collectorLog),
  "compose's prefix": jsonLines(...["Up", line, "Down"].map((text) => `otel-1  | ${text}`)),
  "a coloured prefix": `\x1b[36motel-1  | \x1b[0m${line}\n`,
  "kubectl's prefix": `[pod/otel-0/otel] 2027-01-15T08:00:00.000000001Z ${line}\n`,
  "one leading NUL": nuls(1) + line,
  "more leading NULs than a chunk holds": nuls(600_000) + line,
  "NULs after a crash": `{}\n${nuls(9)}${line}\n${nuls(9)}`,
  "a bare protobuf body": encodeTraces(request),
  "a gzipped protobuf body": gzipSync(encodeTraces(request)),
};

const saved = (form: object | string) =>
  typeof form === "string" || Buffer.isBuffer(form) ? form : JSON.stringify(form, null, 1);

describe("traces", () => {
  it("hold a question, a reply, an input and a failure, for each form to keep", () => {
    for (const piece of [{ kind: "question" }, { kind: "reply" }, { kind: "input" }]) {
      expect(expected).toContainEqual(expect.objectContaining(piece));
    }
    expect(expected).toContainEqual(expect.objectContaining({ errorType: "Boom" }));
  });

  it.each(Object.entries(FORMS))("are the same evidence from %s", async (_name, form) => {
    const { evidence, warnings } = await read(saved(form));
    expect(evidence).toEqual(expected);
    expect(warnings).toEqual([]);
  });

  it("keep their work in Grafana's download, where other scopes' spans are no drift", async () => {
    const work = span("chat", { "gen_ai.operation.name": "chat" });
    const download = asGrafanaDownload(traces([turn(), work, span("GET /")]), "rasa.voice");
    expect((await read(saved(download))).items).toMatchObject([
      { evidence: [{ kind: "turn" }, { kind: "work" }], ignored: 1 },
    ]);
  });

  it("are not taken for Rasa's where an attribute names another scope", async () => {
    const other = withScopeInAttribute(traces([turn()], "other"), "otel.library.name");
    expect((await read(saved(other))).evidence).toEqual([]);
  });

  it.each([
    { trace: tempo, status: "PARTIAL" },
    { ...jaeger, errors: [{ code: 404, msg: SECRET }] },
  ])("are read with a warning from a download that is incomplete (%#)", async (download) => {
    expect(await read(saved(download))).toMatchObject({
      evidence: expected,
      warnings: ["1: the download says that it is incomplete"],
    });
  });

  it("lose only a span of Jaeger's that has no duration", async () => {
    const download = asJaegerDownload(traces([turn(1), turn(2)]));
    download.data[0].spans[0].duration = null;
    expect(await read(saved(download))).toMatchObject({
      evidence: [{ index: 2 }],
      warnings: ["1: skipped: a span has no valid start or end time"],
    });
  });

  it("lose only a prefixed batch that is cut off", async () => {
    expect(await read(jsonLines(`otel | ${line.slice(0, 99)}`, `otel | ${line}`))).toMatchObject({
      evidence: expected,
      warnings: ["1: skipped: not valid JSON"],
    });
  });
});

it("reads OTLP logs as a bare protobuf body, and under the old scope keys", async () => {
  const sent = logs([{ body: anyValue(JSON.stringify(logLine())), timeUnixNano: "1000000" }]);
  const body = encode("LogsRequest", sent);
  const { evidence } = readLogs(body, "protobuf");
  expect(evidence).toHaveLength(1);
  expect((await read(body)).evidence).toEqual(evidence);
  expect((await read(saved(withOldScopeKeys(sent)))).evidence).toEqual(evidence);
});

it("reads the events in kcat's records, and names one that is broken", async () => {
  const events = [asked(), answered("succeeded")].map(envelope);
  const payloads = [...events.map((event) => JSON.stringify(event)), null, SECRET];
  expect(await read(jsonLines(...payloads.map(asKcatRecord)))).toMatchObject({
    evidence: (await read(jsonLines(...events))).evidence,
    warnings: ["4: skipped: the payload of kcat's record: not valid JSON"],
  });
});

describe("a form that is not read is refused by name, with what to save instead", () => {
  const consoleSpan = { name: SECRET, context: { trace_id: "0x1", span_id: "0x2" } };
  const zipkinSpan = { traceId: "1", id: "2", name: SECRET };
  const prefixed = (text: string) => text.replace(/^/gm, "agent-1  | ");
  const counts = `${collectorLog}\t{"resource spans": 1, "spans": 2}`;

  it.each([
    [saved(consoleSpan), /line 1: .*console exporter.*file exporter/],
    [`Starting\n${saved(consoleSpan)}`, /line 2: .*console exporter/],
    [prefixed(saved(consoleSpan) as string), /console exporter/],
    [jsonLines(collectorLog, counts), /line 2: .*debug exporter.*file exporter/],
    [`ResourceSpans #0\nSpan #0\n    Name : ${SECRET}\n`, /debug exporter/],
    [saved({ level: "info", msg: "Traces", "resource spans": 1 }), /debug exporter/],
    [saved([zipkinSpan]), /Zipkin.*file exporter/],
    [JSON.stringify([[zipkinSpan]]), /Zipkin/],
    [jsonLines(line, zipkinSpan), /line 2: Zipkin/],
    [saved({ resource_spans: [] }), /snake_case.*camelCase/],
    [saved({ data: null, errors: [{ msg: SECRET }] }), /Jaeger holds no trace/],
    [saved({ traces: [{ traceID: "1" }], metrics: {} }), /Tempo's search.*\/api\/traces/],
    [saved([{ schema: { fields: [] }, data: { values: [] } }]), /Grafana's data frames/],
    [`c1:${JSON.stringify(envelope(asked()))}\n`, /a key or a prefix.*kcat -J/],
    [Buffer.concat([Buffer.alloc(99), encodeTraces(request)]), /protobuf.*NUL bytes/],
    [encodeTraces(request).subarray(0, -9), /not valid OTLP protobuf/],
  ])("case %#", async (content, cause) => {
    const reading = read(content);
    await expect(reading).rejects.toThrow(cause);
    await expect(reading).rejects.not.toThrow(/SECRET|\n/);
  });
});

it.each([
  ["an empty request", saved({ resourceSpans: [] })],
  ["another service's spans", saved(traces([turn()], "other"))],
  ["the same as protobuf", encodeTraces(traces([turn()], "other"))],
  ["spans under an unknown key", saved({ resourceSpans: [{ novelSpans: [{ spans: [turn()] }] }] })],
  ["log lines about no call", jsonLines({ event: "server.ready", level: "info" })],
  ["events that say nothing", jsonLines(flat("bot", 1))],
  ["an empty tracker", saved({ sender_id: "c1", events: [] })],
  ["a run of no calls", saved({ conversations: [] })],
])("says that nothing was read from %s", async (_name, content) => {
  expect((await read(content)).warnings).toEqual([expect.stringMatching(/^1: nothing was read/)]);
});

describe("a log line with a prefix", () => {
  const json = JSON.stringify(logLine());

  it.each([
    "2027-01-15 08:00:00 INFO     rasa.mantle  - ",
    "2027-01-15 08:00:00,452 [INFO ]  ",
    "[pod/rasa-0/rasa] 2027-01-15T08:00:00.452Z ",
    "[2027-01-15 08:00:00] ",
    "\x1b[36magent-1  | \x1b[0m2027-01-15 08:00:00 \x1b[1;30mINFO\x1b[0m rasa  - ",
  ])("reaches the log reader whole, after plain text or broken JSON: %j", async (prefix) => {
    for (const before of ["Starting Rasa", '{"event": "x",', "["]) {
      vi.mocked(parseLogText).mockClear();
      await read(jsonLines(before, prefix + json, logLine()));
      expect(parseLogText).toHaveBeenCalledWith(prefix + json);
    }
  });
});
