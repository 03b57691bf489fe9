import { describe, expect, it } from "vitest";
import { RECORDINGS, SPOKEN_WORDS } from "../../../support/livekit/recordings.js";
import { event, readBoth, SECRET, span, T0, TRACE_ID, traces } from "../../support/otlp.js";

const read = (name: string, attributes = {}, fields = {}) =>
  readBoth(traces([span(name, attributes, fields)], "livekit-agents")).evidence;

describe("LiveKit's spans", () => {
  it("give the same evidence in both encodings, with no drift and no words", () => {
    for (const request of RECORDINGS.flatMap(({ batches }) => batches)) {
      const batch = readBoth(request);
      expect(batch).toMatchObject({ malformed: 0, ignored: 0 });
      expect(batch.evidence.filter(({ kind }) => kind === "drift")).toEqual([]);
      expect(JSON.stringify(batch)).not.toMatch(SPOKEN_WORDS);
    }
  });

  it("name their conversation, or else take the trace id for it", () => {
    expect(read("tts_node", { "gen_ai.conversation.id": "RM_1" })).toMatchObject([
      { origin: { conversationId: "RM_1", agent: "bank", framework: "livekit" } },
    ]);
    expect(read("tts_node")).toMatchObject([{ origin: { conversationId: TRACE_ID } }]);
  });

  it("keep nothing of a failure but its type, and no type that is a sentence", () => {
    const fields = {
      status: { code: 2, message: SECRET },
      events: [event("exception", 5, { "exception.message": SECRET })],
    };
    const evidence = [
      ...read("tts_node", { "error.type": "APIError" }, fields),
      ...read("tts_node", { "error.type": SECRET }, fields),
      ...read("agent_turn", { "lk.pii.user_input": SECRET }, fields),
    ];
    expect(evidence).toMatchObject([
      { errorType: "APIError", bytes: null },
      { errorType: "unknown" },
      { ending: "failed", hasInput: true },
    ]);
    expect(JSON.stringify(evidence)).not.toContain(SECRET);
  });

  it.each([
    ["participant_disconnected", T0],
    ["error", null],
  ])("take closing for %s as a hang-up at %s", (reason, disconnectMs) => {
    expect(read("session_close", { "lk.close_reason": reason })).toMatchObject([{ disconnectMs }]);
  });

  it.each([
    ["new_span", {}, "unknown_span", "new_span"],
    ["agent_turn", {}, "missing_attribute", "lk.interrupted"],
    ["agent_turn", { "lk.interrupted": true }, "missing_attribute", "lk.interruption.source"],
    ["eou_wait", {}, "missing_attribute", "lk.eou.outcome"],
    ["session_close", {}, "missing_attribute", "lk.close_reason"],
    [
      "function_tool",
      { "lk.function_tool.is_error": false },
      "missing_attribute",
      "gen_ai.tool.name",
    ],
    [
      "function_tool",
      { "gen_ai.tool.name": "t" },
      "missing_attribute",
      "lk.function_tool.is_error",
    ],
  ])("show drift in %s with %j", (spanName, attributes, problem, name) => {
    const drift = read(spanName, attributes).filter(({ kind }) => kind === "drift");
    expect(drift).toMatchObject([{ problem, name }]);
  });

  it("do not take a tool with no outcome to have succeeded", () => {
    expect(read("function_tool")[0]).toMatchObject({ kind: "work", outcome: "unknown" });
  });
});
