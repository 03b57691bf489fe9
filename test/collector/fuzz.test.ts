import fc from "fast-check";
import { expect, it } from "vitest";
import { readEventsBody } from "../../collector/files/events-body.js";
import type { Format } from "../../collector/files/item.js";
import { ProtobufFile } from "../../collector/files/protobuf-file.js";
import { TextFile } from "../../collector/files/text-file.js";
import { InputError } from "../../collector/input-error.js";
import { readLogs } from "../../collector/otlp/logs.js";
import { readTraces } from "../../collector/otlp/traces.js";
import { judge } from "../../processor/judge.js";
import { encode, encodeTraces } from "../support/encode-otlp.js";
import { asGrafanaDownload, asJaegerDownload, asKcatRecord } from "../support/trace-forms.js";
import { corrupted, FUZZ_SCALE } from "./support/corrupt.js";
import { anyValue, event, json, logs, pairs, span, traces, turn } from "./support/otlp.js";
import { answered, asked, envelope, flat, jsonLines, logLine } from "./support/rasa.js";

const options = { questions: ["go ahead"] };
const speech = { "audio.bytes.total": 9, "voice.tts.text": "Go ahead?", "error.type": "Boom" };
const voice = traces([
  span("transcribe audio", {}, { events: [event("voice.final_transcript", 0)] }),
  turn(1, { events: [event("voice.filler_sent", 5)] }),
  span("synthesize speech", speech, { status: { code: 2 } }),
  span("play audio", speech, { events: [event("voice.playback_start", 5)] }),
  span("voice call", { "voice.locale": ["en", { a: 1.5 }] }),
]);
const hook = traces(
  [span("request confirmation"), span("resolve confirmation", { "deadair.confirmed": true })],
  "deadair.hook",
);
const otlpLogs = logs([
  { body: anyValue(JSON.stringify(logLine())) },
  { body: anyValue(logLine()) },
  { attributes: pairs(logLine()) },
]);
const memory = flat("memory_set", 1, {
  key: "system.pending_tool_confirmation",
  value: { tool_name: "pay" },
});
const flatEvents = [flat("user", 0), memory, asked(), answered("declined")];
const events = [
  ...flatEvents,
  ...flatEvents.map(envelope),
  { sender_id: "c1", events: flatEvents },
];
const lines = [
  logLine(),
  logLine("voice_channel.audio_missing"),
  { log: JSON.stringify(logLine()), stream: "stdout" },
];

/** The document with one value, anywhere in it, replaced by any other. */
const retyped = (documents: object[]) =>
  fc
    .tuple(fc.constantFrom(...documents), fc.nat(), fc.jsonValue({ maxDepth: 2 }))
    .map(([document, pick, replacement]) => {
      const copy = JSON.parse(JSON.stringify(document));
      const places = (parent: any): [any, string][] =>
        typeof parent === "object" && parent
          ? Object.keys(parent).flatMap((key) => [[parent, key], ...places(parent[key])])
          : [];
      const all = places(copy);
      const [parent, key] = all[pick % all.length];
      parent[key] = replacement;
      return json(copy);
    });
const damaged = (...sources: Buffer[]) => corrupted(fc.constantFrom(...sources));
const damagedJson = (documents: object[]) =>
  fc.oneof(retyped(documents), damaged(...documents.map(json)));
const damagedText = (documents: object[]) =>
  fc.oneof(
    retyped(documents),
    damaged(
      Buffer.from(jsonLines(...documents)),
      Buffer.from(`\uFEFF${JSON.stringify(documents, null, 1)}`, "utf16le"),
    ),
  );
const frame = (body: Buffer) =>
  Buffer.concat([Buffer.from([0, 0, body.length >> 8, body.length]), body]);
const readWhole = (format: Format, bytes: Buffer) => ({
  evidence: [...format.write(bytes), ...format.end()].flatMap((item) =>
    "evidence" in item ? item.evidence : [],
  ),
});

const PARSERS: [string, fc.Arbitrary<Buffer>, (bytes: Buffer) => { evidence: any[] }][] = [
  [
    "protobuf traces",
    damaged(encodeTraces(voice), encodeTraces(hook)),
    (bytes) => readTraces(bytes, "protobuf", options),
  ],
  ["JSON traces", damagedJson([voice, hook]), (bytes) => readTraces(bytes, "json", options)],
  [
    "protobuf logs",
    damaged(encode("LogsRequest", otlpLogs)),
    (bytes) => readLogs(bytes, "protobuf"),
  ],
  ["JSON logs", damagedJson([otlpLogs]), (bytes) => readLogs(bytes, "json")],
  ["posted events", damagedText(events), readEventsBody],
  [
    "text files",
    damagedText([voice, otlpLogs, ...events, ...lines]),
    (bytes) => readWhole(new TextFile(options), bytes),
  ],
  [
    "downloads",
    damagedText([
      asJaegerDownload(hook),
      asJaegerDownload(traces(voice.resourceSpans[0].scopeSpans[0].spans.slice(0, 4))),
      asGrafanaDownload(voice, "rasa.voice", false),
      asKcatRecord(JSON.stringify(asked())),
    ]),
    (bytes) => readWhole(new TextFile(options), bytes),
  ],
  [
    "protobuf files",
    damaged(Buffer.concat([encodeTraces(voice), encode("LogsRequest", otlpLogs)].map(frame))),
    (bytes) => readWhole(new ProtobufFile(options), bytes),
  ],
];

function isTame(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value) && value >= 0;
  if (typeof value === "string") return /^[^\p{Cc}\p{Cs}]{1,300}$/u.test(value);
  if (typeof value === "object" && value) return Object.values(value).every(isTame);
  return value !== undefined;
}

it.each(PARSERS)(
  "damaged %s are refused, or give evidence that can be stored and judged",
  (_name, inputs, read) => {
    let pieces = 0;
    const property = fc.property(
      fc.oneof({ weight: 9, arbitrary: inputs }, { weight: 1, arbitrary: fc.uint8Array() }),
      (bytes) => {
        let evidence: any[];
        try {
          ({ evidence } = read(Buffer.from(bytes)));
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
          expect((error as Error).message).not.toContain("SECRET");
          return;
        }
        pieces += evidence.length;
        expect(evidence.filter((piece) => !isTame(piece))).toEqual([]);
        judge(evidence, { toleranceMs: 3000 });
      },
    );
    fc.assert(property, { seed: 5, numRuns: 1500 * FUZZ_SCALE, endOnFailure: true });
    expect(pieces).toBeGreaterThan(100);
  },
);
