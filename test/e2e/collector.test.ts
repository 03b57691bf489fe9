import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { encodeReport } from "../../caller/meter/index.js";
import { readLogs } from "../../collector/otlp/logs.js";
import { readParsedTraces, readTraces } from "../../collector/otlp/traces.js";
import { GEN_AI } from "../../collector/sources/gen-ai.js";
import { ATTRIBUTE as LIVEKIT_ATTRIBUTE } from "../../collector/sources/livekit/names.js";
import { ATTRIBUTE, HOOK_ATTRIBUTE, LOG_EVENT } from "../../collector/sources/rasa/names.js";
import { meterCall } from "../../simulator/client.js";
import { Random } from "../../simulator/random.js";
import {
  type PlainSpan,
  simulateCall,
  simulateCalls,
  toOtlpJson,
} from "../../simulator/simulate.js";
import { event, span, traces } from "../collector/support/otlp.js";
import { RECORDINGS, recording, SPOKEN_WORDS } from "../support/livekit/recordings.js";
import { describeNeeding, sampleLines, samples } from "../support/needs.js";
import { freePort, startCollector } from "../support/programs/index.js";
import { collector } from "../support/programs/needs.js";
import { startReceiver } from "../support/receiver.js";

const SHIPPED = readFileSync(new URL("../../otel-collector.yaml", import.meta.url), "utf8");
const SECRET = "SECRET-4111111111111111";
const POLL = { timeout: 60_000 };

const uncomment = (text: string, pipeline: string) =>
  text.replace(new RegExp(`^    # ${pipeline}:\n(    #   .*\n)+`, "m"), (block) =>
    block.replaceAll("    # ", "    "),
  );

async function receiver(port = 0) {
  const server = await startReceiver(undefined, port);
  onTestFinished(server.close);
  return server;
}

/** Starts the Collector with an HTTP receiver added, and with deadair's port not yet listening. */
async function start(text = SHIPPED, env = {}, files = {}) {
  const [grpcPort, httpPort, deadairPort] = [await freePort(), await freePort(), await freePort()];
  const config = parse(text);
  config.receivers.otlp.protocols.http = { endpoint: `127.0.0.1:${httpPort}` };
  const service = await startCollector({
    config: stringify(config),
    files,
    env: {
      OTELCOL_LISTEN: `127.0.0.1:${grpcPort}`,
      OTELCOL_DEADAIR_URL: `http://127.0.0.1:${deadairPort}`,
      DEADAIR_INGEST_TOKEN: "ingest-token",
      ...env,
    },
  });
  onTestFinished(service.close);
  const queueDir = join(service.dir, "deadair-queue");
  return {
    ...service,
    grpcPort,
    startDeadair: () => receiver(deadairPort),
    queue: () =>
      readdirSync(queueDir)
        .filter((name) => name.startsWith("exporter_"))
        .map((name) => readFileSync(join(queueDir, name), "latin1"))
        .join(),
    async send(request: object) {
      const response = await fetch(`http://127.0.0.1:${httpPort}/v1/traces`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(request),
      });
      await response.text();
      return response.status;
    },
  };
}

const evidenceIn = (requests: readonly { body: Buffer }[], questions: string[] = []) =>
  requests.flatMap(({ body }) => readTraces(body, "protobuf", { questions }).evidence);

/** A call with words in every place that Rasa, Langfuse or a later release could put them. */
function talkativeCall() {
  const call = simulateCall({ conversationId: "talkative", question: "silent", turns: 3 });
  const words = { "voice.tts.text": SECRET, "voice.transcript.final": SECRET, "new.name": SECRET };
  const exception = { "exception.message": SECRET, "exception.stacktrace": SECRET };
  const spans: PlainSpan[] = call.spans.flatMap((span) => [
    {
      ...span,
      attributes: { ...span.attributes, ...words },
      events: [...span.events, { name: "exception", atMs: span.endMs, attributes: exception }],
    },
    { ...span, attributes: { ...span.attributes, ...words }, events: [] },
    { ...span, scope: "langfuse-sdk", name: SECRET, attributes: { prompt: SECRET } },
  ]);
  const request = JSON.stringify(toOtlpJson(spans));
  return JSON.parse(request.replaceAll('"status":{}', `"status":{"message":"${SECRET}"}`));
}

async function expectSameEvidence(requests: object[]) {
  const otelcol = await start();
  const deadair = await otelcol.startDeadair();
  for (const request of requests) expect(await otelcol.send(request)).toBe(200);
  await expect.poll(() => deadair.requests.length, POLL).toBe(requests.length);
  expect(evidenceIn(deadair.requests)).toEqual(
    requests.flatMap((request) => readParsedTraces(request, { questions: [] }).evidence),
  );
  return deadair.requests.map(({ body }) => body);
}

describe("otel-collector.yaml", () => {
  it("keeps every attribute that deadair reads", () => {
    const kept = parse(SHIPPED)
      .processors["transform/deadair"].trace_statements.flatMap(({ statements }) => statements)
      .join();
    const read = [ATTRIBUTE, HOOK_ATTRIBUTE, LIVEKIT_ATTRIBUTE, GEN_AI].flatMap(Object.values);
    expect(read.filter((name) => !kept.includes(`"${name}"`))).toEqual([]);
  });
});

describeNeeding([collector, samples], "otel-collector.yaml, on the sample calls", () => {
  it("changes no evidence", async () => {
    await expectSameEvidence(
      [...sampleLines("calls/traces.jsonl"), ...sampleLines("calls/hook.jsonl")].map((line) =>
        JSON.parse(line),
      ),
    );
  });
});

describeNeeding([collector], "otel-collector.yaml, in the Collector", () => {
  it("changes no evidence of simulated calls, or of their callers' reports", () => {
    const calls = [...simulateCalls(40, { faultShare: 0.3 })];
    return expectSameEvidence([
      ...calls.map((call) => toOtlpJson(call.spans)),
      ...meterCall(simulateCall(), new Random(1, 1)).map(({ report }) => encodeReport(report)),
    ]);
  });

  it("changes no evidence of LiveKit's calls, and passes on none of their words", async () => {
    const requests = RECORDINGS.flatMap(({ batches }) => batches);
    expect(JSON.stringify(recording("tts_empty"))).toMatch(/"message":"[^"]*Zebedee/);
    const passed = Buffer.concat(await expectSameEvidence(requests)).toString("latin1");
    expect(passed).not.toMatch(SPOKEN_WORDS);
    expect(passed).not.toMatch(/lk\.pii|exception|fifty pounds|how can I help/);
  });

  it("passes another scope's work, and a sign of Pipecat, without their words", async () => {
    const work = { "gen_ai.operation.name": "chat", "gen_ai.input.messages": SECRET };
    const events = [event(SECRET, 1)];
    const spans = [
      span(`chat ${SECRET}`, work, { events }),
      span(SECRET, { ...work, "rasa.conversation.id": undefined }),
    ];
    const bodies = await expectSameEvidence([
      traces(spans, "openai", { "lk.pii.room_name": SECRET }),
      traces([span("tts", { text: SECRET })], "pipecat"),
    ]);
    expect(bodies.map((body) => readTraces(body, "protobuf"))).toMatchObject([
      { evidence: [{ kind: "work" }], ignored: 0 },
      { notice: expect.stringContaining("Pipecat") },
    ]);
    expect(Buffer.concat(bodies).toString("latin1")).not.toContain(SECRET);
  });

  it("queues no words on disk, and delivers the queue after it is killed", async () => {
    const otelcol = await start();
    const request = talkativeCall();
    expect(await otelcol.send(request)).toBe(200);
    await otelcol.stop("SIGKILL");
    expect(otelcol.queue()).toContain("talkative");
    expect(otelcol.queue() + otelcol.output()).not.toContain(SECRET);

    await otelcol.start();
    const deadair = await otelcol.startDeadair();
    await expect.poll(() => deadair.requests.length, POLL).toBe(1);
    expect(deadair.requests[0]?.headers.authorization).toBe("Bearer ingest-token");
    expect(evidenceIn(deadair.requests)).toEqual(
      readParsedTraces(request, { questions: [] }).evidence,
    );
  });

  it("lets wording be matched once the text attributes are listed, as its comment says", async () => {
    const listed = '"voice.tts.text", "voice.playback.text", "rasa.conversation.id",';
    const otelcol = await start(SHIPPED.replace('"rasa.conversation.id",', listed));
    const deadair = await otelcol.startDeadair();
    await otelcol.send(talkativeCall());
    await expect
      .poll(() => evidenceIn(deadair.requests, [SECRET]), POLL)
      .toContainEqual(expect.objectContaining({ kind: "question", source: "wording" }));
  });

  it.each([
    ["is down", SHIPPED, 200],
    ["has been down until its queue is full", SHIPPED.replace("4294967296", "20000"), 503],
  ])("gives a second back end everything while deadair %s", async (_, text, lastStatus) => {
    // The second back end is another Collector, which passes on to a plain receiver.
    const unfiltered = SHIPPED.replace(/processors: \[memory_limiter, .*/, "processors: []");
    const backEnd = await start(unfiltered);
    const stored = await backEnd.startDeadair();
    const otelcol = await start(uncomment(text, "traces/other"), {
      OTELCOL_OTHER_ENDPOINT: `127.0.0.1:${backEnd.grpcPort}`,
    });

    const statuses = [];
    for (let sent = 0; sent < 10; sent += 1) statuses.push(await otelcol.send(talkativeCall()));
    expect([statuses[0], statuses.at(-1)]).toEqual([200, lastStatus]);
    await expect.poll(() => stored.requests.length, POLL).toBe(10);
    expect(String(stored.requests[0]?.body)).toContain(SECRET);
  });

  it("forwards Rasa's logs without their words, once that pipeline is uncommented", async () => {
    const common = { conversation_id: "logged", timestamp: "2026-01-05T09:00:00Z", level: "info" };
    const lines = [
      `Starting up for ${SECRET}`,
      `{"conversation_id": "logged", "text": "${SECRET}`,
      ...[
        { event: `The caller said ${SECRET}` },
        { event: LOG_EVENT.paused, tool_name: "file_dispute", arguments: SECRET },
        { event: LOG_EVENT.audioMissing, level: "warning", utterance_id: "u1", text: SECRET },
        { event: LOG_EVENT.confirmed, tool_name: "file_dispute" },
      ].map((fields) => JSON.stringify({ ...common, ...fields })),
    ];
    const otelcol = await start(
      uncomment(SHIPPED, "logs/deadair"),
      { OTELCOL_RASA_LOGS: "rasa.log" },
      { "rasa.log": `${lines.join("\n")}\n` },
    );
    await expect.poll(otelcol.queue, POLL).toContain(LOG_EVENT.confirmed);
    const deadair = await otelcol.startDeadair();
    await expect
      .poll(() => deadair.requests.flatMap(({ body }) => readLogs(body, "protobuf").evidence), POLL)
      .toMatchObject([
        { kind: "heartbeat", source: "logs" },
        { kind: "question", tool: "file_dispute", atMs: Date.parse(common.timestamp) },
        { kind: "missing-audio", id: "u1" },
        { kind: "reply", confirmed: true },
      ]);
    expect(otelcol.queue() + otelcol.output()).not.toContain(SECRET);
  });
});
