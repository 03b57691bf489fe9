import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Producer } from "@platformatic/kafka";
import { expect, it, onTestFinished } from "vitest";
import { logs } from "../../collector/support/otlp.js";
import { deadair } from "../../support/cli.js";
import { encodeTraces } from "../../support/encode-otlp.js";
import { expectCallToMatch, expectedCalls } from "../../support/expected.js";
import { describeNeeding, sampleLines, samplePath, samples } from "../../support/needs.js";
import { startKafka } from "../../support/programs/index.js";
import { kafka } from "../../support/programs/needs.js";
import { type RunningServer, startServer } from "../../support/server.js";

const SECRET = "SECRET-4111111111111111";
const PATIENCE = { timeout: 90_000, interval: 200 };

async function serve(args: string[] = []) {
  const server = await startServer(args);
  onTestFinished(() => void server.stop());
  return server;
}

async function sendAll(server: RunningServer, bodies: (string | object)[], path?: string) {
  for (const body of bodies) expect((await server.send(body, path)).status).toBe(200);
}

const SOURCES = {
  hook: (server: RunningServer) => sendAll(server, sampleLines("calls/hook.jsonl")),
  events: (server: RunningServer) =>
    sendAll(server, [sampleLines("calls/events.jsonl").join("\n")], "/v1/rasa/events"),
  logs: (server: RunningServer) =>
    sendAll(
      server,
      [logs(sampleLines("calls/logs.jsonl").map((line) => ({ body: { stringValue: line } })))],
      "/v1/logs",
    ),
};

const sendTraces = (server: RunningServer) =>
  sendAll(
    server,
    sampleLines("calls/traces.jsonl").map((line, at) =>
      at % 2 ? line : encodeTraces(JSON.parse(line)),
    ),
  );

async function expectSampleVerdicts(server: RunningServer) {
  const calls = expectedCalls();
  expect(calls).toHaveLength(29);
  for (const call of calls) {
    await expect
      .poll(async () => {
        const { turns = [], confirmations = [] } = await server.json(
          `/api/calls/${call.conversation_id}`,
        );
        expectCallToMatch({ turns, confirmations }, call);
        return true;
      }, PATIENCE)
      .toBe(true);
  }
  const accepted = calls
    .flatMap((call) => call.confirmations)
    .filter((row) => row.accepted_undelivered);
  expect(await server.metric("deadair_accepted_undelivered_open")).toBe(accepted.length);
}

describeNeeding([samples], "the sample calls, through the server", () => {
  it.each(Object.keys(SOURCES))("give the expected verdicts with only the %s", async (source) => {
    const server = await serve();
    await sendTraces(server);
    await SOURCES[source](server);
    await expectSampleVerdicts(server);
  });

  it("give audit's verdicts with every source, and leave the caller's data nowhere", async () => {
    const server = await serve();
    for (const send of [...Object.values(SOURCES), sendTraces]) await send(server);
    await expectSampleVerdicts(server);

    const files = ["traces", "hook", "events", "logs"].map((name) =>
      samplePath(`calls/${name}.jsonl`),
    );
    const audited = JSON.parse((await deadair(["audit", "--format", "json", ...files])).stdout);
    const paths = [
      "/metrics",
      "/api/findings",
      "/api/findings.csv",
      "/api/coverage",
      "/api/unbound-events",
      "/findings",
      "/setup",
    ];
    for (const { conversation_id: id } of expectedCalls()) {
      const { turns, confirmations } = await server.json(`/api/calls/${id}`);
      const ofCall = (verdict: any) => verdict.conversation_id === id;
      expect({ turns, confirmations }).toEqual({
        turns: audited.turns.filter(ofCall),
        confirmations: audited.confirmations.filter(ofCall),
      });
      paths.push(`/api/calls/${id}/bundle`, `/calls/${id}`);
    }

    expect(readFileSync(files[0], "utf8")).toContain(SECRET);
    const responses = await Promise.all(paths.map(server.get));
    expect(responses.filter(({ ok }) => !ok)).toEqual([]);
    const everything = [
      ...(await Promise.all(responses.map((response) => response.text()))),
      ...readdirSync(server.dataDir).map((name) =>
        readFileSync(join(server.dataDir, name), "latin1"),
      ),
      server.output(),
    ].join("\n");
    expect(everything).toContain("file_dispute");
    expect(everything).not.toMatch(/4111111111111111|Shall I go ahead|caller words/);
  });
});

describeNeeding([samples, kafka], "the sample events, from a real broker", () => {
  it("give the expected verdicts, and OTLP works while the broker is down", {
    timeout: 300_000,
  }, async () => {
    const broker = await startKafka();
    onTestFinished(broker.close);
    const producer = new Producer({
      clientId: "rasa",
      bootstrapBrokers: [broker.broker],
      autocreateTopics: true,
      retries: 20,
    });
    const messages = sampleLines("calls/events.jsonl").map((line) => ({
      topic: "rasa_core_events",
      value: Buffer.from(line),
    }));
    await producer.send({ messages });
    await producer.close();
    await broker.stop();

    const server = await serve(["--events-kafka", broker.broker]);
    await sendTraces(server);
    await expect.poll(() => server.metric("deadair_turns_total"), PATIENCE).toBeGreaterThan(0);
    expect(await server.metric("deadair_event_broker_connected")).toBe(0);
    await broker.start();
    await expectSampleVerdicts(server);
    expect(await server.metric("deadair_event_broker_connected")).toBe(1);
  });
});
