import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { Batch } from "../../../../collector/batch.js";
import { readTraces } from "../../../../collector/otlp/traces.js";
import { readEvents } from "../../../../collector/sources/rasa/events.js";
import { judge } from "../../../../processor/judge.js";
import { describeNeeding, samplePath, samples } from "../../../support/needs.js";
import { json, nanos, SECRET, T0, traces, turn } from "../../support/otlp.js";
import { answered, asked, envelope, flat } from "../../support/rasa.js";

function batchOf(json: unknown) {
  const batch = new Batch();
  readEvents(json, batch, ["action_pay"]);
  return batch;
}

/** Reads an event in both shapes, which must agree and keep nothing that was said. */
function read(event: object) {
  const batch = batchOf(event);
  expect(batchOf(envelope(event))).toEqual(batch);
  expect(JSON.stringify(batch)).not.toContain("SECRET");
  return batch;
}

const pending = (value: unknown, key = "system.pending_tool_confirmation") =>
  flat("memory_set", 1, { key, value });

it("takes a paused tool, and the memory of it, as two signs of one question", () => {
  const [first, second] = [
    asked(),
    pending({ tool_name: "pay", confirmation_ask: SECRET }),
  ].flatMap((event) => read(event).evidence);
  const question = { kind: "question", source: "events", tool: "pay", atMs: T0 + 1000 };
  expect([first, second]).toMatchObject([question, question]);
  expect(first.origin).toMatchObject({ conversationId: "c1", traceId: null });
  expect(first.id).not.toBe(second.id);
});

it.each([
  ["succeeded", {}, true, "succeeded"],
  ["declined", {}, false, "not_run"],
  ["failed", {}, true, "failed"],
  ["blocked", {}, true, "failed"],
  ["succeeded", { is_error: true }, true, "failed"],
  ["succeeded", { is_error: null }, true, "unknown"],
  ["", { result: `plain ${SECRET}` }, true, "succeeded"],
  ["", { result: `{broken ${SECRET}` }, true, "succeeded"],
])("reads a resumed tool with the status %j and %j", (status, fields, confirmed, toolOutcome) => {
  expect(read(answered(status, fields)).evidence).toMatchObject([
    { kind: "reply", tool: "pay", confirmed, toolOutcome },
  ]);
});

const resolver = (result: object, is_error = false) =>
  asked(9, { tool_name: "resolve_tool_confirmation", result: JSON.stringify(result), is_error });

const CANCELLED = resolver({ status: "cancelled" });

it.each([
  ["the built-in cancel", "cancel", [CANCELLED], "succeeded"],
  [
    "a cancel that found no skill",
    "cancel",
    [resolver({ error: "User confirmed cancel, but no active skill was left to cancel." }, true)],
    "failed",
  ],
  ["a tool with the same result as cancel", "pay", [answered("cancelled"), CANCELLED], "succeeded"],
])("sees one yes to %s", (_name, tool, replies, tool_outcome) => {
  const turns = [
    turn(),
    turn(2, {
      spanId: "2".repeat(16),
      startTimeUnixNano: nanos(8000),
      endTimeUnixNano: nanos(9500),
    }),
  ];
  const events = [asked(0.5, { tool_name: tool }), ...replies];
  const { confirmations, unbound_events } = judge([
    ...readTraces(json(traces(turns)), "json").evidence,
    ...events.flatMap((event) => read(event).evidence),
  ]);
  expect(confirmations).toMatchObject([
    { tool, resolution: "confirmed", tool_outcome, conflicts: [] },
  ]);
  expect(unbound_events).toEqual([]);
});

it.each([
  ["action", { name: "action_pay", metadata: { execution_success: true } }, "succeeded"],
  [
    "action",
    { name: "action_pay", metadata: { execution_success: false, execution_error_message: SECRET } },
    "failed",
  ],
  ["action", { name: "action_pay", metadata: undefined }, "unknown"],
  ["mcp_tool_executed", { tool_name: "action_pay", result: SECRET, is_error: true }, "failed"],
])("takes CALM's %s event of a confirmed tool for a yes (%#)", (type, fields, toolOutcome) => {
  expect(read(flat(type, 9, fields)).evidence).toMatchObject([
    { kind: "reply", source: "tool", confirmed: true, tool: "action_pay", toolOutcome },
  ]);
});

it.each([
  ["an action that needs no yes", flat("action", 1, { name: "action_listen", timestamp: null })],
  ["a reply that the engine refused", resolver({ error: "No tool confirmation is pending" }, true)],
  ["a tool's own word for cancelling", resolver({ status: "cancelled", order: 7 })],
  ["another tool's result", asked(1, { result: '{"status": "succeeded"}' })],
  ["a result that only mentions the status", asked(1, { result: "awaiting_confirmation" })],
  [
    "the engine's resolving tool",
    answered("succeeded", { tool_name: "resolve_tool_confirmation" }),
  ],
  ["other memory", pending({ tool_name: "pay" }, "user.card")],
  ["a pending confirmation set to nothing", pending(null)],
  ["what the agent said", flat("bot", 1, { text: SECRET })],
  ["a type of event that is new", flat("novel", 1)],
])("ignores %s", (_name, event) => {
  expect(read(event)).toMatchObject({ evidence: [], ignored: 1, malformed: 0 });
});

it("shows that the source is live, with one heartbeat for a conversation's minute", () => {
  const [a, b, c] = [1, 59, 61].map(
    (seconds) => read(flat("user", seconds, { text: SECRET })).evidence,
  );
  expect(a).toMatchObject([{ kind: "heartbeat", source: "events" }]);
  expect(b).toEqual(a);
  expect(c).not.toEqual(a);
});

it("gives ids that owe nothing to what was said", () => {
  const other = asked(1, { arguments: {}, result: '{"status": "awaiting_confirmation"}' });
  expect(read(other).evidence).toEqual(read(asked()).evidence);
});

it.each([
  [asked(1, { timestamp: undefined }), /timestamp/],
  [asked(1, { timestamp: -1 }), /timestamp/],
  [asked(1, { sender_id: "" }), /sender_id/],
  [{ ...envelope(answered("succeeded")), metadata: '{"source": "tool_conf' }, /metadata/],
  [{ hello: 1 }, /not a tracker event/],
  [7, /not a tracker event/],
])("counts a broken event, and names the cause (%#)", (event, problem) => {
  expect(batchOf(event)).toMatchObject({
    evidence: [],
    malformed: 1,
    problem: expect.stringMatching(problem),
  });
});

it("reads a saved tracker past a broken event", () => {
  const events = [
    asked(1, { sender_id: undefined }),
    null,
    answered("declined", { sender_id: undefined }),
  ];
  const batch = batchOf({ sender_id: "c9", events });
  expect(batch).toMatchObject({ accepted: 2, malformed: 1 });
  expect(batch.evidence.map(({ origin }) => origin.conversationId)).toEqual(["c9", "c9"]);
});

describeNeeding([samples], "the recorded trackers", () => {
  it("hold the questions and replies of their results.json", () => {
    const dir = samplePath("recordings/northgate-dispute");
    const load = (name: string) => JSON.parse(readFileSync(`${dir}/${name}`, "utf8"));
    const trackers = readdirSync(`${dir}/trackers`).map((name) => load(`trackers/${name}`));
    expect(trackers).toHaveLength(4);
    for (const tracker of trackers) {
      const run = load("results.json").conversations.find(
        (call: any) => call.conversation_id === tracker.sender_id,
      );
      const expected = run.tool_calls.flatMap(({ tool, source, result_status }: any) => {
        if (source === "tool_confirmation")
          return { tool, confirmed: result_status !== "declined" };
        return result_status === "awaiting_confirmation"
          ? Array(2).fill({ tool, kind: "question" })
          : [];
      });
      expect(batchOf(tracker).evidence.filter(({ kind }) => kind !== "heartbeat")).toMatchObject(
        expected,
      );
    }
  });
});
