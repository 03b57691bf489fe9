import { expect, it } from "vitest";
import { SPOKEN_WORDS } from "../../../support/livekit/recordings.js";
import { RECORDINGS } from "../../../support/pipecat/recordings.js";
import { readBoth, span, TRACE_ID, traces } from "../../support/otlp.js";

it("reads the recorded calls alike in both encodings, and keeps none of their words", () => {
  const requests = RECORDINGS.flatMap(({ batches }) => batches);
  const batches = requests.map((request) => readBoth(request));
  expect(JSON.stringify(requests)).toMatch(SPOKEN_WORDS);
  expect(JSON.stringify(batches)).not.toMatch(SPOKEN_WORDS);
  expect(batches.filter(({ ignored, malformed }) => ignored + malformed > 0)).toEqual([]);
});

it("files a call under its trace, whether or not a span names the conversation", () => {
  const spans = [span("tts"), span("conversation", { "conversation.id": "call-7" })];
  expect(readBoth(traces(spans, "pipecat.turn")).evidence).toMatchObject([
    { origin: { conversationId: TRACE_ID, callId: null, framework: "pipecat" } },
    { origin: { conversationId: TRACE_ID, callId: "call-7" } },
  ]);
});

it("reports a name that it does not know, and passes over a speech-to-speech model's", () => {
  expect(readBoth(traces([span("speak"), span("llm_response")], "pipecat"))).toMatchObject({
    evidence: [{ kind: "drift", problem: "unknown_span", name: "speak" }],
    ignored: 1,
  });
});

it.each([
  ["agent message", { "deadair.made_bytes": -1 }, "deadair.made_bytes"],
  ["agent turn", {}, "deadair.turn_number"],
])("reports an %s that lacks its figure, and takes it for no zero", (name, attributes, missing) => {
  const own = span(name, { "deadair.framework": "pipecat", ...attributes });
  expect(readBoth(traces([own], "deadair.hook")).evidence).toMatchObject([
    { kind: "drift", problem: "missing_attribute", name: missing },
  ]);
});
