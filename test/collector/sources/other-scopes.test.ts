import { describe, expect, it } from "vitest";
import { readBoth, span, traces } from "../support/otlp.js";

const TOOL = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup" };
const UNNAMED = { "rasa.conversation.id": undefined };

describe("work", () => {
  it.each(["deadair.hook", "rasa.voice", "openai"])("is read in the scope %s", (scope) => {
    const spans = [
      span("execute_tool lookup", TOOL, { status: { code: 2 } }),
      span("chat", { "gen_ai.operation.name": "chat", "gen_ai.request.model": "m1" }),
    ];
    expect(readBoth(traces(spans, scope)).evidence).toMatchObject([
      { kind: "work", operation: "tool", name: "lookup", outcome: "failed" },
      { kind: "work", operation: "model", name: "m1", origin: { conversationId: "c1" } },
    ]);
  });

  it("is all that is read of another scope, and needs a conversation or a call", () => {
    const spans = [
      span("a", { ...TOOL, ...UNNAMED, "gen_ai.conversation.id": "RM_1" }),
      span("b", { ...TOOL, ...UNNAMED }),
      span("c", { "gen_ai.operation.name": "embeddings" }),
      span("d", TOOL, { spanId: "" }),
    ];
    expect(readBoth(traces(spans, "openai"))).toMatchObject({
      evidence: [{ origin: { conversationId: "RM_1" } }],
      ignored: 3,
      malformed: 0,
    });
  });
});
