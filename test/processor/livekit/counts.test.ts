import { describe, expect, it } from "vitest";
import { readParsedTraces } from "../../../collector/otlp/traces.js";
import { judge } from "../../../processor/judge.js";
import { CONFIRM, recording } from "../../support/livekit/recordings.js";

const attributesOf = (values: Record<string, string | number | boolean>) =>
  Object.entries(values).map(([key, value]) => {
    const type = { string: "stringValue", number: "intValue", boolean: "boolValue" }[typeof value];
    return { key, value: { [type]: value } };
  });

/** The question of a recorded call, with the `send audio` span that our file would have added. */
function question(scenario: string, parentName: string, sent: Record<string, number | boolean>) {
  const { batches } = recording(scenario);
  const spans = batches
    .flatMap(({ resourceSpans }) => resourceSpans)
    .flatMap(({ scopeSpans }) => scopeSpans)
    .flatMap((scope) => scope.spans);
  const turnId = spans.find(({ name }) => name === "function_tool").parentSpanId;
  const parent = spans.findLast(
    (span) => span.name === parentName && [span.spanId, span.parentSpanId].includes(turnId),
  );
  if (parentName === "tts_node")
    parent.attributes.push(...attributesOf({ "deadair.audio_bytes": 140_000 }));
  const span = {
    name: "send audio",
    traceId: parent.traceId,
    spanId: "00000000000000aa",
    parentSpanId: parent.spanId,
    startTimeUnixNano: parent.endTimeUnixNano,
    endTimeUnixNano: parent.endTimeUnixNano,
    attributes: attributesOf({ "deadair.framework": "livekit", ...sent }),
  };
  const own = { scopeSpans: [{ scope: { name: "deadair.hook" }, spans: [span] }] };
  const requests = [{ resourceSpans: [own] }, ...batches];
  const verdicts = judge(
    requests.flatMap((one) => readParsedTraces(one).evidence),
    CONFIRM,
  );
  expect(verdicts.calls).toMatchObject([{ framework: "livekit" }]);
  const { delivery, generated_bytes, sent_bytes } = verdicts.turns[1].messages.at(-1);
  return [delivery, generated_bytes, sent_bytes, verdicts.confirmations[0].accepted_undelivered];
}

describe("a LiveKit question that our file counted", () => {
  it.each([
    [140_000, true, "sent", false],
    [135_000, true, "sent", false],
    [60_000, false, "partial", true],
    [0, false, "zero_playback", true],
  ])("with %i bytes sent, complete %s, is %s", (bytes, complete, delivery, pages) => {
    const sent = { "deadair.audio_bytes": bytes, "deadair.complete": complete };
    expect(question("healthy", "tts_node", sent)).toEqual([delivery, 140_000, bytes, pages]);
  });

  it("pages when the output was off", () => {
    const sent = { "deadair.audio_bytes": 0, "deadair.output_off": true };
    expect(question("output_off", "agent_turn", sent)).toEqual(["no_first_audio", null, 0, true]);
  });
});
