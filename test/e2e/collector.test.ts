import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { encodeReport } from "../../caller/meter/index.js";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { readLogs } from "../../collector/otlp/logs.js";
import { readParsedTraces, readTraces } from "../../collector/otlp/traces.js";
import { GEN_AI } from "../../collector/sources/gen-ai.js";
import { HOOK_ATTRIBUTE } from "../../collector/sources/hook/names.js";
import { ATTRIBUTE as LIVEKIT_ATTRIBUTE } from "../../collector/sources/livekit/names.js";
import { ATTRIBUTE, CALM_ATTRIBUTE, LOG_EVENT } from "../../collector/sources/rasa/names.js";
import { meterCall } from "../../simulator/client.js";
import { Random } from "../../simulator/random.js";
import {
  type PlainSpan,
  simulateCall,
  simulateCalls,
  toOtlpJson,
} from "../../simulator/simulate.js";
import { event, pairs, span, traces } from "../collector/support/otlp.js";
import { RECORDINGS, recording, SPOKEN_WORDS } from "../support/livekit/recordings.js";
import { describeNeeding, sampleLines, samples } from "../support/needs.js";
import { RECORDINGS as PIPECAT_RECORDINGS } from "../support/pipecat/recordings.js";
import { freePort, startCollector, startPrometheus } from "../support/programs/index.js";
import { uncommented } from "../support/programs/monitoring.js";
import { collector, prometheus } from "../support/programs/needs.js";
import { startReceiver } from "../support/receiver.js";

const SHIPPED = readFileSync(new URL("../../otel-collector.yaml", import.meta.url), "utf8");
const SECRET = "SECRET-4111111111111111";
const SMALL_QUEUE = SHIPPED.replace("4294967296", "20000");
const POLL = { timeout: 60_000 };

async function receiver(port: number, status: number) {
  const server = await startReceiver((response) => response.writeHead(status).end(), port);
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
    startDeadair: (status = 200) => receiver(deadairPort, status),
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
  const sent = requests.flatMap((request) => readParsedTraces(request, { questions: [] }).evidence);
  // Requests that come close together are joined.
  const hasAll = () =>
    deadair.requests.length > 0 && evidenceIn(deadair.requests).length >= sent.length;
  await expect.poll(hasAll, { ...POLL, interval: 500 }).toBe(true);
  expect(evidenceIn(deadair.requests)).toEqual(sent);
  return deadair.requests.map(({ body }) => body);
}

describe("otel-collector.yaml", () => {
  it("keeps every attribute that deadair reads", () => {
    const kept = parse(SHIPPED)
      .processors["transform/deadair"].trace_statements.flatMap(({ statements }) => statements)
      .join();
    const read = [ATTRIBUTE, CALM_ATTRIBUTE, HOOK_ATTRIBUTE, LIVEKIT_ATTRIBUTE, GEN_AI].flatMap(
      Object.values,
    );
    // The hook's scope keeps all of these. Two are also put on LiveKit's own spans.
    const listed = read.filter((name) => !name.startsWith("deadair."));
    listed.push(HOOK_ATTRIBUTE.guard, HOOK_ATTRIBUTE.bytes);
    expect(listed.filter((name) => !kept.includes(`"${name}"`))).toEqual([]);
  });
});

describeNeeding([collector], "otel-collector.yaml, on a call's environment", () => {
  it("passes it on under either name", async () => {
    const [present, older] = ["deployment.environment.name", "deployment.environment"];
    const request = JSON.stringify(toOtlpJson(simulateCall({ environment: "staging" }).spans));
    const requests = [request, request.replaceAll(present, older)].map((text) => JSON.parse(text));
    const passed = evidenceIn((await expectSameEvidence(requests)).map((body) => ({ body })));
    expect(new Set(passed.map(({ origin }) => origin.environment))).toEqual(new Set(["staging"]));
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

  it("changes no evidence of Pipecat's calls, and passes on none of their words", async () => {
    const requests = PIPECAT_RECORDINGS.flatMap(({ batches }) => batches);
    expect(JSON.stringify(requests)).toMatch(SPOKEN_WORDS);
    const passed = Buffer.concat(await expectSameEvidence(requests)).toString("latin1");
    expect(passed).not.toMatch(SPOKEN_WORDS);
    expect(passed).not.toMatch(/transcript|user_id|fifty pounds|how can I help/);
  });

  it("passes another scope's work, without its words", async () => {
    const work = { "gen_ai.operation.name": "chat", "gen_ai.input.messages": SECRET };
    const events = [event(SECRET, 1)];
    const spans = [
      span(`chat ${SECRET}`, work, { events }),
      span(SECRET, { ...work, "rasa.conversation.id": undefined }),
    ];
    const bodies = await expectSameEvidence([
      traces(spans, "openai", { "lk.pii.room_name": SECRET }),
    ]);
    // The second names no conversation. It is passed too, as its trace may prove to be a call's.
    expect(bodies.map((body) => readTraces(body, "protobuf"))).toMatchObject([
      { evidence: [{ kind: "work" }], ignored: 1 },
    ]);
    expect(Buffer.concat(bodies).toString("latin1")).not.toContain(SECRET);
  });

  it("passes CALM's work, the hook's, and a count of lost events, without their words", async () => {
    const otelcol = await start(SHIPPED.replace("timeout: 30s", "encoding: json"));
    const deadair = await otelcol.startDeadair();
    const c1 = { "rasa.conversation.id": "c1" };
    const chat = { ...c1, "gen_ai.operation.name": "chat", "gen_ai.request.model": "large" };
    const tool = { ...c1, "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay" };
    const kept: [scope: string, name: string, attributes: object][] = [
      ["my.generator", "CompactLLMCommandGenerator.invoke_llm", { llm_model: "large" }],
      ["rasa.nlg", "ContextualResponseRephraser._generate_llm_response", { llm_model: "small" }],
      ["rasa.core", "MessageProcessor._run_action", { action_name: "pay", sender_id: "c1" }],
      [
        "rasa.mcp",
        "rasa.core.policies.flows.mcp_tool_executor._execute_mcp_tool_call",
        { tool_id: "pay" },
      ],
      ["rasa.core", "MessageProcessor.handle_message", { sender_id: "c1" }],
      ["rasa.search", "EnterpriseSearchPolicy._invoke_llm", { llm_model: "large" }],
      ["deadair.hook", "chat", chat],
      ["deadair.hook", "execute_tool pay", { ...tool, "error.type": "Timeout", "deadair.new": 2 }],
      ["rasa.voice", "handle turn", c1],
    ];
    const dropped: typeof kept = [["rasa.core", "Agent.handle_message", {}]];
    const resourceSpans = [...kept, ...dropped].flatMap(([scope, name, attributes]) => {
      const fields = {
        attributes: pairs({ ...attributes, prompt: SECRET, tool_input_arguments: SECRET }),
        events: [event("exception", 1, { "exception.message": SECRET })],
        status: { code: 2, message: SECRET },
        droppedEventsCount: 3,
      };
      return traces([span(name, {}, fields)], scope).resourceSpans;
    });
    await otelcol.send({ resourceSpans });
    await expect.poll(() => deadair.requests.length, POLL).toBe(1);

    const body = String(deadair.requests[0]?.body);
    expect(body).not.toContain(SECRET);
    const passed = JSON.parse(body).resourceSpans.map(({ scopeSpans }) => scopeSpans[0].spans[0]);
    expect(passed).toMatchObject(
      kept.map(([, name]) => ({ name, status: { code: 2 }, droppedEventsCount: 3 })),
    );
    expect(passed.map(({ attributes }) => new Set(attributes))).toEqual(
      kept.map(([, , attributes]) => new Set(pairs(attributes))),
    );
  });

  it("queues no words on disk, and delivers the queue after it is killed", async () => {
    const otelcol = await start();
    const request = talkativeCall();
    expect(await otelcol.send(request)).toBe(200);
    // The answer comes a moment before the write, so wait until the queue is being read.
    await expect.poll(otelcol.output, POLL).toContain("Will retry");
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
    ["is down", SHIPPED, false],
    ["has been down until its queue is full", SMALL_QUEUE, true],
  ])("disturbs neither the agent nor a second back end while deadair %s", async (_, text, full) => {
    // The second back end is another Collector, which passes on to a plain receiver.
    const unfiltered = SHIPPED.replace(/processors: \[memory_limiter, .*/, "processors: []");
    const backEnd = await start(unfiltered);
    const stored = await backEnd.startDeadair();
    const otelcol = await start(uncommented(text, "traces/other"), {
      OTELCOL_OTHER_ENDPOINT: `127.0.0.1:${backEnd.grpcPort}`,
    });

    const statuses = [];
    for (let sent = 0; sent < 10; sent += 1) statuses.push(await otelcol.send(talkativeCall()));
    expect(statuses).toEqual(Array(10).fill(200));
    await expect.poll(() => stored.requests.length, POLL).toBe(10);
    await expect.poll(() => otelcol.output().includes("sending queue is full"), POLL).toBe(full);
    expect(String(stored.requests[0]?.body)).toContain(SECRET);
  });

  const atMs = Date.parse("2026-01-05T09:00:00Z");
  const rasa = (json: string) => `2026-01-05 10:00:00 INFO     rasa.${SECRET}  - ${json}`;
  const STAMP = "2026-01-05T09:00:00.250000000Z";
  const LOG_FORMS: Record<string, [write: (json: string) => string, atMs: number | null]> = {
    bare: [(json) => json, null],
    field: [(json) => json.replace("{", '{"timestamp": "2026-01-05T09:00:00Z", '), atMs],
    stderr: [rasa, atMs],
    "log-file": [(json) => `2026-01-05 10:00:00,452 [INFO ]  ${json}\r`, atMs + 452],
    coloured: [(json) => `\x1b[36m${SECRET}  | \x1b[0m${rasa(`\x1b[33m${json}\x1b[0m`)}`, atMs],
    kubectl: [(json) => `[pod/${SECRET}/rasa] ${STAMP} ${rasa(json)}`, atMs + 250],
    cri: [
      (json) => `${STAMP} stderr P ${rasa(json.slice(0, 9))}\n${STAMP} stderr F ${json.slice(9)}`,
      atMs + 250,
    ],
    docker: [
      (json) => JSON.stringify({ log: `${rasa(json)}\n`, stream: "stderr", time: STAMP }),
      atMs + 250,
    ],
  };

  it("forwards logs in each form with their times and no words, once that pipeline is on", async () => {
    const forms = Object.entries(LOG_FORMS);
    const files = forms.map(([name, [write]]) => {
      const common = { conversation_id: name, level: "info" };
      const lines = [
        `Starting up for ${SECRET}`,
        `{"conversation_id": "${name}", "text": "${SECRET}`,
        `{"event": "${LOG_EVENT.confirmed}", "conversation_id": "${name}", "text": "${SECRET}`,
        ...[
          { event: `The caller said ${SECRET}` },
          { event: LOG_EVENT.paused, tool_name: "file_dispute", arguments: SECRET },
          { event: LOG_EVENT.audioMissing, level: "warning", utterance_id: "u1", text: SECRET },
          { event: LOG_EVENT.confirmed, tool_name: "file_dispute" },
        ].map((fields) => JSON.stringify({ ...common, ...fields })),
      ];
      const cutOff = `{"log":"${SECRET}`;
      return [`${name}.log`, `${[...lines.map(write), cutOff].join("\n")}\n`];
    });
    const otelcol = await start(
      uncommented(SHIPPED, "logs/deadair"),
      { OTELCOL_RASA_LOGS: "*.log" },
      Object.fromEntries(files),
    );
    await expect.poll(otelcol.queue, POLL).toContain(LOG_EVENT.confirmed);
    const deadair = await otelcol.startDeadair();
    const batches = () =>
      deadair.requests.map(({ body }) => readLogs(body, "protobuf", { logZone: "Europe/Berlin" }));
    const evidence = () => batches().flatMap((batch) => batch.evidence);
    await expect.poll(() => evidence().length, POLL).toBe(4 * forms.length);

    for (const [name, [, atMs]] of forms) {
      expect(
        evidence().filter(({ origin }) => origin.conversationId === name),
        name,
      ).toMatchObject([
        { kind: "heartbeat", source: "logs" },
        { kind: "question", tool: "file_dispute", atMs },
        { kind: "missing-audio", id: "u1", atMs },
        { kind: "reply", confirmed: true, atMs },
      ]);
    }
    expect(batches().reduce((sum, { malformed }) => sum + malformed, 0)).toBe(forms.length);
    const sent = deadair.requests.map(({ body }) => body).join();
    expect(sent + otelcol.queue() + otelcol.output()).not.toContain(SECRET);
  });
});

describeNeeding(
  [collector, prometheus],
  "DeadairCollectorDropping, on the Collector's metrics",
  () => {
    it.each([
      ["the queue is full", SHIPPED.replace("4294967296", "100"), 200, "enqueue_failed_spans"],
      ["the token is refused", SHIPPED, 401, "send_failed_spans"],
    ])(
      "counts every span that is lost when %s",
      async (_, text, status, counter) => {
        const port = await freePort();
        const otelcol = await start(text, { OTELCOL_METRICS_PORT: String(port) });
        await otelcol.startDeadair(status);
        const unused = `http://127.0.0.1:${await freePort()}`;
        const files = monitoringFiles({
          collectorUrl: [`http://127.0.0.1:${port}`],
          scrapeUrl: [unused],
          alertmanagerUrl: unused,
        });
        const rules = files["prometheus/deadair-rules.yml"];
        const monitor = await startPrometheus({
          config: files["prometheus/prometheus.yml"],
          files: { "deadair-rules.yml": rules },
        });
        onTestFinished(monitor.close);
        const { expr } = parse(rules)
          .groups.flatMap((group) => group.rules)
          .find(({ alert }) => alert === "DeadairCollectorDropping");

        const { spans } = simulateCall();
        expect(await otelcol.send(toOtlpJson(spans))).toBe(200);
        await expect
          .poll(() => monitor.query(expr), POLL)
          .toEqual([{ labels: { instance: `127.0.0.1:${port}` }, value: spans.length }]);
        expect(await monitor.query(`otelcol_exporter_${counter}`)).toMatchObject([
          { value: spans.length },
        ]);
      },
      120_000,
    );
  },
);
