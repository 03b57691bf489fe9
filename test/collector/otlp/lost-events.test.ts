import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { expect, it, onTestFinished } from "vitest";
import { DeadairSpanProcessor } from "../../../server/span-processor.js";
import { simulateCalls, toOtlpJson } from "../../../simulator/simulate.js";
import { openEmbeddedReader } from "../../../store/sqlite/index.js";
import { scratchDir } from "../../support/cli.js";
import { event, readBoth, span, traces, turn } from "../support/otlp.js";

const lostIn = (request: object) =>
  readBoth(request).evidence.flatMap((piece) =>
    piece.kind === "drift" && piece.problem === "lost_events" ? [piece.name] : [],
  );
const play = (bytes: number, fields = {}) =>
  span("play audio", { "audio.bytes.total": bytes }, fields);

it.each([
  ["the SDK dropped some", turn(1, { droppedEventsCount: 300 }), ["handle turn"]],
  ["audio was sent with no start", play(800), ["play audio"]],
  ["both hold", play(800, { droppedEventsCount: 1 }), ["play audio"]],
  ["the SDK dropped none", turn(1, { droppedEventsCount: 0 }), []],
  ["no audio was sent", play(0), []],
  ["the start is there", play(800, { events: [event("voice.playback_start", 1)] }), []],
])("tells whether a span lost events where %s", (_name, one, names) => {
  expect(lostIn(traces([one]))).toEqual(names);
});

it("finds none lost in whole calls, however they fail", () => {
  const spans = [...simulateCalls(40, { faultShare: 0.5 })].flatMap((call) => call.spans);
  expect(lostIn(toOtlpJson(spans))).toEqual([]);
});

it("counts those that the Node SDK drops at its limit, in the span processor", async () => {
  const dataDir = scratchDir();
  const provider = new BasicTracerProvider({
    spanProcessors: [new DeadairSpanProcessor({ dataDir })],
    spanLimits: { eventCountLimit: 1 },
  });
  const attributes = { "rasa.conversation.id": "c1", "voice.latency.user_perceived_ms": 900 };
  const started = provider.getTracer("rasa.voice").startSpan("handle turn", { attributes });
  started.addEvent("voice.filler_sent").addEvent("voice.turn_event_enqueued").end();
  await provider.shutdown();
  const store = await openEmbeddedReader(dataDir);
  onTestFinished(() => store.close());
  expect(await store.coverage()).toContainEqual(
    expect.objectContaining({ kind: "lost_events", name: "handle turn", count: 1 }),
  );
});
