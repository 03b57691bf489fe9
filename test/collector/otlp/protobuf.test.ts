import fc from "fast-check";
import protobuf from "protobufjs";
import { expect, it } from "vitest";
import { Batch } from "../../../collector/batch.js";
import { InputError } from "../../../collector/input-error.js";
import { decodeJsonLogs, decodeJsonTraces } from "../../../collector/otlp/json.js";
import { decodeProtobufLogs, decodeProtobufTraces } from "../../../collector/otlp/protobuf.js";
import { readTraces } from "../../../collector/otlp/traces.js";
import { Vocabulary } from "../../../collector/otlp/vocabulary.js";
import { encode, encodeTraces, schema } from "../../support/encode-otlp.js";
import { corrupted, FUZZ_SCALE } from "../support/corrupt.js";
import { logs, pairs, traces, turn } from "../support/otlp.js";

// The reference is protobufjs's full decoder, followed by the JSON reader.

const WANTED = ["abcd", "abcde", "voice.tts.model", "voice.asr.model", "audio.bytes.total"];
const NEAR_MISSES = [
  "abc",
  "abce",
  "xbcde",
  "abcdef",
  "voice.tts.modem",
  "Voice.tts.model",
  "voice.xts.model",
  "",
];
const name = fc.constantFrom(...WANTED, ...NEAR_MISSES, "__proto__");
const text = fc.oneof(
  name,
  fc.string({ unit: "grapheme" }),
  fc.string({ minLength: 250, maxLength: 300 }),
);
const few = <Item>(item: fc.Arbitrary<Item>) => fc.array(item, { maxLength: 3 });
const id = (length: number) =>
  fc
    .uint8Array({ minLength: length, maxLength: length })
    .map((bytes) => Buffer.from(bytes).toString("hex"));
const time = (min: bigint, max: bigint) => fc.bigInt({ min, max }).map(String);

const { pair, value } = fc.letrec((tie) => ({
  pair: fc.record({ key: name, value: tie("value") }),
  value: fc.oneof(
    { maxDepth: 2 },
    fc.record({ stringValue: text }),
    fc.record({ boolValue: fc.boolean() }),
    fc.record({ intValue: time(-(2n ** 63n), 2n ** 63n - 1n) }),
    fc.record({ intValue: time(2n ** 27n, 2n ** 36n) }),
    fc.record({ doubleValue: fc.double() }),
    fc.constantFrom({}, { bytesValue: "AAEC" }),
    fc.record({ arrayValue: fc.record({ values: few(tie("value")) }) }),
    fc.record({ kvlistValue: fc.record({ values: few(tie("pair")) }) }),
  ),
}));
const attributes = few(pair);
const anySpan = fc.record({
  traceId: id(16),
  spanId: id(8),
  parentSpanId: fc.oneof(id(8), id(0), id(3)),
  name: text,
  kind: fc.nat(5),
  startTimeUnixNano: time(0n, 2n ** 61n),
  endTimeUnixNano: time(2n ** 61n, 2n ** 64n - 1n),
  attributes,
  events: few(fc.record({ name, timeUnixNano: time(0n, 2n ** 62n), attributes })),
  links: few(fc.record({ traceId: id(16) })),
  status: fc.record({ code: fc.nat(2), message: name }),
  flags: fc.nat(),
});
const scoped = fc.record({ scope: fc.record({ name }), spans: few(anySpan) });
const traceBody = fc
  .record({
    resourceSpans: few(fc.record({ resource: fc.record({ attributes }), scopeSpans: few(scoped) })),
  })
  .map(encodeTraces);
const times = { timeUnixNano: time(0n, 2n ** 62n), observedTimeUnixNano: time(0n, 2n ** 62n) };
const logsBody = few(fc.record({ ...times, severityText: name, body: value, attributes })).map(
  (records) => encode("LogsRequest", logs(records)),
);

function fullyDecoded(typeName: string, body: Buffer) {
  const type = schema.lookupType(typeName);
  const request = type.toObject(type.decode(body), { longs: String });
  const spans = request.resourceSpans
    ?.flatMap((group: any) => group.scopeSpans ?? [])
    .flatMap((group: any) => group.spans ?? []);
  for (const span of spans ?? []) {
    for (const key of ["traceId", "spanId", "parentSpanId"])
      span[key] = Buffer.from(span[key] ?? []).toString("hex");
  }
  return request;
}

function spansOf(decode: any, input: unknown, vocabulary: Vocabulary | null) {
  const seen: unknown[] = [];
  const batch = new Batch();
  const handlerFor = (scope: string, resource: unknown) => ({
    vocabulary,
    read: (span: unknown) => seen.push({ scope, resource, span }) > 0,
  });
  decode(input, handlerFor, batch);
  return { seen, batch };
}

function recordsOf(decode: any, input: unknown) {
  const seen: unknown[] = [];
  const batch = new Batch();
  decode(input, (record: unknown) => seen.push(record) > 0, batch);
  return { seen, batch };
}

const CASES = [null, new Vocabulary(WANTED)]
  .map((vocabulary) => ({
    title: vocabulary ? "selected fields of spans" : "whole spans",
    bodies: traceBody,
    ours: (body: Buffer) => spansOf(decodeProtobufTraces, body, vocabulary),
    reference: (body: Buffer) =>
      spansOf(decodeJsonTraces, fullyDecoded("TraceRequest", body), vocabulary),
  }))
  .concat({
    title: "log records",
    bodies: logsBody,
    ours: (body) => recordsOf(decodeProtobufLogs, body),
    reference: (body) => recordsOf(decodeJsonLogs, fullyDecoded("LogsRequest", body)),
  });

it.each(CASES)("reads $title as the full decoder does", ({ bodies, ours, reference }) => {
  const property = fc.property(bodies, (body) => {
    expect(ours(body)).toEqual(reference(body));
  });
  fc.assert(property, { seed: 2, numRuns: 200 * FUZZ_SCALE });
});

it.each(CASES)(
  "reads corrupted $title as the full decoder does, or refuses them",
  ({ bodies, ours, reference }) => {
    const sources = fc.sample(bodies, { seed: 3, numRuns: 60 });
    const outcomes = { refused: 0, compared: 0 };
    const property = fc.property(corrupted(fc.constantFrom(...sources)), (body) => {
      const read = attempt(() => ours(body));
      if (read instanceof Error) expect(read).toBeInstanceOf(InputError);
      if (read instanceof Error || read.batch.problem?.includes("protobuf")) {
        outcomes.refused += 1;
        return;
      }
      // The full decoder also refuses damage in the fields that the reader steps over.
      const expected = attempt(() => reference(body));
      if (expected instanceof Error) return;
      outcomes.compared += 1;
      expect(read).toEqual(expected);
    });
    fc.assert(property, { seed: 4, numRuns: 2000 * FUZZ_SCALE, endOnFailure: true });
    expect(Math.min(outcomes.refused, outcomes.compared)).toBeGreaterThan(100);
  },
);

function attempt<Result>(run: () => Result): Result | Error {
  try {
    return run();
  } catch (error) {
    return error as Error;
  }
}

const field = (number: number, ...parts: Uint8Array[]) =>
  protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .bytes(Buffer.concat(parts))
    .finish();
const [sample] = schema
  .lookupType("TraceRequest")
  .decode(encodeTraces(traces([turn()])))
  .toJSON().resourceSpans;
const spanBytes = encode("Span", sample.scopeSpans[0].spans[0]);
const scopeBytes = encode("Scope", { name: "rasa.voice" });

it("finds a resource and a scope that come after their spans, among unknown fields", () => {
  const resource = encode("Resource", { attributes: pairs({ "service.name": "bank" }) });
  const unknown = field(1000, Buffer.from("new"));
  const scope = field(2, field(2, unknown, spanBytes), unknown, field(1, scopeBytes));
  const body = Buffer.concat([unknown, field(1, scope, field(1, resource))]);
  expect(readTraces(body, "protobuf")).toEqual(
    readTraces(encodeTraces(traces([turn()])), "protobuf"),
  );
});

it("loses only the span whose own bytes are damaged", () => {
  const spans = [spanBytes, spanBytes.subarray(0, -1), spanBytes].map((bytes) => field(2, bytes));
  const body = Buffer.from(field(1, field(2, field(1, scopeBytes), ...spans)));
  expect(readTraces(body, "protobuf")).toMatchObject({ accepted: 2, malformed: 1 });
});

it("keeps nothing that depends on the request's buffer", () => {
  const body = encodeTraces(traces([turn()]));
  const expected = structuredClone(readTraces(body, "protobuf").evidence);
  const { evidence } = readTraces(body, "protobuf");
  body.fill(0);
  expect(evidence).toEqual(expected);
});

it("keeps the ids of many calls apart, although they share the cache's slots", () => {
  const ids = Array.from({ length: 3000 }, (_, index) =>
    (index + 1).toString(16).padStart(32, "0"),
  );
  const spans = [...ids, ...ids].map((traceId) =>
    turn(1, {
      traceId,
      attributes: pairs({
        "rasa.conversation.id": `${traceId.slice(-3)}-call`,
        "voice.turn.index": 1,
      }),
    }),
  );
  const { evidence } = readTraces(encodeTraces(traces(spans)), "protobuf");
  expect(evidence.map(({ origin }) => [origin.traceId, origin.conversationId])).toEqual(
    [...ids, ...ids].map((traceId) => [traceId, `${traceId.slice(-3)}-call`]),
  );
});
