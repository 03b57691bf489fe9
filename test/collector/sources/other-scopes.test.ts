import { describe, expect, it, vi } from "vitest";
import { encodeTraces, schema } from "../../support/encode-otlp.js";
import { json, readBoth, span, traces } from "../support/otlp.js";
import { startReceivers } from "../support/receivers.js";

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
      notice: null,
    });
  });
});

it("tells the sender of Pipecat's spans every time, and the log once in a while", async () => {
  const log = { error: vi.fn(), warn: vi.fn() };
  const { post, sink } = await startReceivers({ log });
  const request = traces([span("turn")], "pipecat.turn");
  const errorMessage = expect.stringMatching(/Pipecat.*does not know.*Rasa and LiveKit/);

  const asJson = await post("/v1/traces", json(request));
  expect(await asJson.json()).toEqual({ partialSuccess: { rejectedSpans: "0", errorMessage } });
  const headers = { "content-type": "application/x-protobuf" };
  const asProtobuf = await post("/v1/traces", encodeTraces(request), headers);
  const body = Buffer.from(await asProtobuf.arrayBuffer());
  expect(schema.lookupType("ExportResponse").decode(body).toJSON()).toMatchObject({
    partialSuccess: { errorMessage },
  });
  expect(log.warn.mock.calls).toEqual([[errorMessage]]);
  expect(sink.counts).toEqual({ "spans ignored": 2 });
});
