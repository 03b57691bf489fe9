import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { readTraces } from "../../../../collector/otlp/traces.js";
import { TraceJoin } from "../../../../collector/sources/trace-join.js";
import { judge } from "../../../../processor/judge.js";
import { deadair, fileWith, scratchDir } from "../../../support/cli.js";
import { startServer } from "../../../support/server.js";
import {
  event,
  json,
  nanos,
  pairs,
  readBoth,
  SECRET,
  span,
  TRACE_ID,
  traces,
} from "../../support/otlp.js";
import { flat, jsonLines } from "../../support/rasa.js";

// The spans of a call to a CALM agent, as in tracing/instrumentation/instrumentation.py and
// core/processor.py of rasa-pro 3.21.0. It has no `handle turn`.

let spanIds = 0;
const between = (fromMs: number, toMs: number, fields = {}) => ({
  spanId: (++spanIds).toString(16).padStart(16, "0"),
  startTimeUnixNano: nanos(fromMs),
  endTimeUnixNano: nanos(toMs),
  ...fields,
});
const voice = (
  name: string,
  fromMs: number,
  toMs: number,
  attributes = {},
  events: object[] = [],
) => traces([span(name, attributes, between(fromMs, toMs, { events }))]);
const calm = (name: string, fromMs: number, toMs: number, attributes = {}) =>
  traces(
    [span(name, { "rasa.conversation.id": undefined, ...attributes }, between(fromMs, toMs))],
    "rasa.core.processor",
  );

const turn = (atMs: number) => calm("MessageProcessor.handle_message", atMs, atMs + 3000);
const action = (action_name: string, fromMs: number, toMs: number) =>
  calm("MessageProcessor._run_action", fromMs, toMs, { action_name, sender_id: "c1" });
const mcpTool = (tool_id: string, fromMs: number, toMs: number) =>
  calm("rasa.core.policies.flows.mcp_tool_executor._execute_mcp_tool_call", fromMs, toMs, {
    tool_id,
    tool_input_arguments: SECRET,
  });
const input = (atMs: number) =>
  voice("transcribe audio", atMs - 500, atMs, {}, [event("voice.final_transcript", atMs)]);
function speech(atMs: number, bytes: number) {
  const total = { "audio.bytes.total": bytes };
  const events = bytes > 0 ? [event("voice.playback_start", atMs + 100)] : [];
  return [
    action("utter_something", atMs - 1, atMs + 501),
    voice("synthesize speech", atMs, atMs + 500, total),
    voice("play audio", atMs, atMs + 500, total, events),
  ];
}

const callWith = (run: typeof action, questionBytes = 0) => [
  ...[...speech(100, 24_000), turn(0)],
  ...[input(9990), ...speech(11_000, questionBytes), action("action_listen", 12_000, 12_001)],
  ...[turn(10_000), input(19_990)],
  calm("CompactLLMCommandGenerator.invoke_llm", 20_000, 20_700, { llm_model: "m1" }),
  ...[run("pay", 20_700, 21_900), ...speech(22_000, 24_000), turn(20_000)],
  voice("voice call", 0, 30_000),
];

function evidenceOf(requests: object[], traceJoin = TraceJoin.ofFiles(["pay"])) {
  const read = requests.flatMap((one) => readTraces(json(one), "json", { traceJoin }).evidence);
  return [...read, ...traceJoin.takeUnbound()];
}
const judged = (...args: Parameters<typeof evidenceOf>) =>
  judge(evidenceOf(...args), { confirmTools: ["pay"] });

describe.each([
  ["an action", action],
  ["an MCP tool", mcpTool],
])("a CALM call that runs %s", (_name, run) => {
  it("has turns and tools, and the named tool's running is a yes", () => {
    const { turns, confirmations, gaps, unbound_events } = judged(callWith(run));
    expect(turns).toMatchObject([
      { turn: 1, trigger: "greeting", tools: [] },
      { turn: 2, outcome: "unanswered", tools: [] },
      { turn: 3, answer_ms: 2110, tools: [{ name: "pay", ms: 1200, outcome: "unknown" }] },
    ]);
    expect(confirmations).toMatchObject([
      { conversation_id: "c1", confirmation_turn: 2, tool: "pay", accepted_undelivered: true },
    ]);
    expect([...gaps, ...unbound_events]).toEqual([]);
  });

  it("is clear when the question was sent", () => {
    expect(judged(callWith(run, 24_000)).confirmations).toMatchObject([
      { delivery: "sent", resolution: "confirmed", accepted_undelivered: false },
    ]);
  });

  it("gets the same verdicts live, and from files in any order", () => {
    const call = callWith(run);
    const verdicts = judged(call);
    const isVoice = (request: object) => Number(JSON.stringify(request).includes('"rasa.voice"'));
    expect(judged(call, TraceJoin.live(["pay"]))).toEqual(verdicts);
    expect(judged(call.toReversed())).toEqual(verdicts);
    expect(judged(call.toSorted((a, b) => isVoice(a) - isVoice(b)))).toEqual(verdicts);
  });
});

it("reads each of CALM's model calls, and keeps no words", () => {
  const spans = [
    calm("OwnGenerator.invoke_llm", 0, 1, { llm_model: "m1", prompt: SECRET }),
    calm("ContextualResponseRephraser._generate_llm_response", 1, 2),
    calm("EnterpriseSearchPolicy._invoke_llm", 2, 3),
    calm("MessageProcessor.save_tracker", 3, 4, { sender_id: "c1" }),
    mcpTool("pay", 4, 5),
    input(999),
  ];
  const batch = readBoth({ resourceSpans: spans.flatMap(({ resourceSpans }) => resourceSpans) });
  expect(batch).toMatchObject({ accepted: 5, ignored: 1 });
  expect(batch.evidence.filter(({ kind }) => kind === "work")).toMatchObject([
    { operation: "model", name: "m1", origin: { conversationId: "c1" } },
    { operation: "model", name: null },
    { operation: "model" },
    { operation: "tool" },
  ]);
  expect(JSON.stringify(batch)).not.toContain("SECRET");
});

const RAN = flat("action", 21.8, { name: "pay", metadata: { execution_success: true } });
const withoutSpan: typeof action = (_name, fromMs, toMs) => action("action_listen", fromMs, toMs);

async function audit(...files: object[][]) {
  const paths = files.map((lines) => {
    const path = join(scratchDir(), "input.jsonl");
    writeFileSync(path, jsonLines(...lines));
    return path;
  });
  const { stdout } = await deadair([
    "audit",
    ...paths,
    "--confirm-tool",
    "pay",
    "--format",
    "json",
  ]);
  return JSON.parse(stdout);
}

it.each([
  ["with", mcpTool],
  ["without", withoutSpan],
])("takes the yes and its outcome from an event, %s the tool's span", async (_name, run) => {
  const call = callWith(run).toReversed();
  expect(await audit([RAN], call.slice(0, 7), call.slice(7))).toMatchObject({
    confirmations: [
      { confirmation_turn: 2, accepted_undelivered: true, tool_outcome: "succeeded" },
    ],
    unbound_events: [],
  });
});

it("lists a confirmed tool's run that has no call in any file", async () => {
  expect(
    (
      await audit(
        [mcpTool("pay", 1, 2)],
        callWith(withoutSpan).map((one) =>
          JSON.parse(JSON.stringify(one).replaceAll(TRACE_ID, "1".repeat(32))),
        ),
      )
    ).unbound_events,
  ).toMatchObject([{ tool: "pay" }]);
});

it("pages in a server that gets each span alone", async () => {
  const server = await startServer(["--confirm-tool", "pay", "--grace", "1s"]);
  onTestFinished(async () => void (await server.stop()));
  const headers = { "content-type": "application/json" };
  const post = (path: string, body: object) =>
    fetch(`${server.otlpHttpUrl}${path}`, { method: "POST", headers, body: json(body) });
  for (const request of callWith(mcpTool)) await post("/v1/traces", request);
  await post("/v1/rasa/events", RAN);
  await expect
    .poll(() => server.json("/api/calls/c1"), { timeout: 30_000 })
    .toMatchObject({
      confirmations: [{ accepted_undelivered: true, tool_outcome: "succeeded" }],
      unbound_events: [],
    });
});

it("confirms a tool for the agent that the configuration names, in an audit and a server alike", async () => {
  const config = fileWith("agents: {cards: {tools: {pay: {confirm: true}}}}");
  const plots = [
    ["cards", mcpTool, []],
    ["cards", withoutSpan, [RAN]],
    ["faq", mcpTool, []],
    ["faq", withoutSpan, [RAN]],
  ] as const;
  const calls = plots.map(([agent, run, events], at) => {
    const own = (one: object) =>
      JSON.parse(
        JSON.stringify(one)
          .replaceAll(TRACE_ID, `${at + 1}`.repeat(32))
          .replaceAll('"c1"', `"c${at}"`),
      );
    const requests = callWith(run).map(own);
    for (const { resourceSpans } of requests)
      resourceSpans[0].resource = { attributes: pairs({ "service.name": agent }) };
    return { requests, events: events.map(own) };
  });
  const files = [calls.flatMap((call) => call.requests), calls.flatMap((call) => call.events)];
  const paths = files.map((lines) => fileWith(jsonLines(...lines)));
  const audited = JSON.parse(
    (await deadair(["audit", ...paths, "--config", config, "--format", "json"])).stdout,
  );
  expect(audited).toMatchObject({
    confirmations: ["c0", "c1"].map((id) => ({ conversation_id: id, accepted_undelivered: true })),
    unbound_events: [],
  });

  const server = await startServer(["--config", config]);
  onTestFinished(async () => void (await server.stop()));
  for (const request of files[0]) await server.send(request);
  for (const one of files[1].toReversed()) await server.send(one, "/v1/rasa/events");
  const served = async () => {
    const pages = await Promise.all(calls.map((_call, at) => server.json(`/api/calls/c${at}`)));
    return pages.map(({ turns, confirmations }) => [turns?.length, confirmations?.length]);
  };
  await expect.poll(served, { timeout: 30_000 }).toEqual([
    [3, 1],
    [3, 1],
    [3, 0],
    [3, 0],
  ]);
});

it("does not clear a yes whose asking turn was lost", () => {
  const lost = (request: object) =>
    /handle_message/.test(JSON.stringify(request)) &&
    JSON.stringify(request).includes(nanos(10_000));
  expect(judged(callWith(action).filter((one) => !lost(one))).confirmations).toMatchObject([
    { delivery: "unverified", resolution: "confirmed" },
  ]);
});

it("takes a message that began as a tool was reported to end for the answer", () => {
  const said = [...speech(10_100, 24_000), ...speech(11_000, 24_000), ...speech(12_000, 24_000)];
  const { turns } = judged([input(9990), action("look_up", 10_050, 11_002), ...said, turn(10_000)]);
  expect(turns[0]?.messages.map(({ role }) => role)).toEqual(["filler", "answer", "answer"]);
});

it("makes no call of a text chat", () => {
  expect(judged([action("pay", 1, 2), turn(0)])).toMatchObject({ calls: [], turns: [] });
});

it("leaves the turns to `handle turn` in a call that has it", () => {
  const marked = voice("handle turn", 1, 2999, { "voice.turn.index": 1 });
  const { turns } = judged([...speech(100, 24_000), marked, turn(0)]);
  expect(turns).toMatchObject([{ turn: 1 }]);
  expect(evidenceOf([marked, turn(0)])).toHaveLength(1);
});
