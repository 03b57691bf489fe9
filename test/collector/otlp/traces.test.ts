import fc from "fast-check";
import { expect, it } from "vitest";
import { InputError, TooLargeError } from "../../../collector/input-error.js";
import { readTraces } from "../../../collector/otlp/traces.js";
import { encodeTraces } from "../../support/encode-otlp.js";
import { describeNeeding, sampleLines, samples } from "../../support/needs.js";
import {
  event,
  json,
  nanos,
  readBoth,
  SECRET,
  SPAN_ID,
  span,
  T0,
  TRACE_ID,
  traces,
  turn,
} from "../support/otlp.js";

it("gives a span one time, whether its nanoseconds are binary, a string or a JSON number", () => {
  const times = fc.bigInt({ min: 1_600_000_000n * 10n ** 9n, max: 4_000_000_000n * 10n ** 9n });
  const property = fc.property(times, (time) => {
    const request = traces([turn(1, { startTimeUnixNano: `${time}`, endTimeUnixNano: `${time}` })]);
    const { evidence } = readBoth(request);
    const unquoted = JSON.stringify(request).replaceAll(`"${time}"`, `${time}`);
    expect(readTraces(Buffer.from(unquoted), "json").evidence).toEqual(evidence);
    expect(
      Math.abs(Math.round((evidence[0].atMs as number) * 1000) - Number(time / 1000n)),
    ).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it("keeps whole milliseconds whole", () => {
  const spans = Array.from({ length: 500 }, (_, ms) => turn(1, { startTimeUnixNano: nanos(ms) }));
  expect(readBoth(traces(spans)).evidence.map(({ atMs }) => atMs)).toEqual(
    spans.map((_, ms) => T0 + ms),
  );
});

it("reads ids in either case, and ignores fields that it does not know", () => {
  const fields = { traceId: TRACE_ID.toUpperCase(), spanId: SPAN_ID.toUpperCase(), novel: [{}] };
  expect(readBoth({ ...traces([turn(1, fields)]), novel: 1 })).toEqual(readBoth(traces([turn()])));
});

it("reads spans under the old key for a scope, but not where the new one repeats them", () => {
  const [{ resource, scopeSpans }] = traces([turn()]).resourceSpans;
  const old = { resource, instrumentationLibrarySpans: scopeSpans };
  for (const group of [old, { ...old, scopeSpans }]) {
    expect(readBoth({ resourceSpans: [group] })).toEqual(readBoth(traces([turn()])));
  }
});

it.each(["langfuse-sdk", "deadair.verdict", ""])(
  "counts and ignores spans of the scope %j",
  (scope) => {
    const batch = readBoth(traces([turn(), turn(2, { traceId: "" })], scope));
    expect(batch).toMatchObject({ evidence: [], accepted: 0, ignored: 2, malformed: 0 });
  },
);

it.each([
  [{ traceId: "0".repeat(32) }, /trace id/],
  [{ traceId: "abcd" }, /trace id/],
  [{ spanId: "0".repeat(16) }, /span's id/],
  [{ spanId: undefined }, /span's id/],
  [{ startTimeUnixNano: "0" }, /start or end/],
  [{ endTimeUnixNano: undefined }, /start or end/],
  [{ endTimeUnixNano: nanos(-1) }, /ends before/],
  [{ events: Array(10_001).fill(event("voice.filler_sent", 1)) }, /10000 values/],
])("loses only the bad span of a batch (%#)", (fields, problem) => {
  const batch = readBoth(traces([turn(1), turn(2, fields), turn(3)]));
  expect(batch).toMatchObject({
    accepted: 2,
    malformed: 1,
    problem: expect.stringMatching(problem),
  });
  expect(batch.evidence).toMatchObject([{ index: 1 }, { index: 3 }]);
});

it("loses only a span of the wrong JSON type", () => {
  const request = traces([null, turn(1, { attributes: "x" }), turn(1, { events: [7] }), turn()]);
  expect(readTraces(json(request), "json")).toMatchObject({ accepted: 1, malformed: 3 });
});

it("refuses a value that is nested too deep, unless it is one that is never read", () => {
  const deep = Array.from({ length: 34 }).reduce((inner) => [inner], 1);
  const spans = [span("voice call", { "voice.locale": deep }), span("voice call", { other: deep })];
  expect(readBoth(traces(spans))).toMatchObject({
    accepted: 1,
    problem: expect.stringMatching(/nested/),
  });
});

it("takes an empty request", () => {
  expect(readBoth({})).toMatchObject({ evidence: [], accepted: 0, malformed: 0, problem: null });
});

it.each([`{"a": ${SECRET}}`, "[]", "null", '{"resourceSpans": {}}', '{"resourceSpans": [1]}', ""])(
  "refuses the JSON body %j without quoting it",
  (body) => {
    const read = () => readTraces(Buffer.from(body), "json");
    expect(read).toThrow(InputError);
    expect(read).not.toThrow(/SECRET/);
  },
);

it("refuses protobuf that is cut off", () => {
  const body = encodeTraces(traces([turn()]));
  expect(() => readTraces(body.subarray(0, -1), "protobuf")).toThrow("not valid OTLP protobuf");
});

it("refuses small input that would take a great deal of memory or time", () => {
  expect(() => readTraces(Buffer.alloc(5e6, "["), "json")).toThrow(TooLargeError);
  const spans = traces(Array(250_001).fill({}), "other");
  expect(() => readTraces(encodeTraces(spans), "protobuf")).toThrow(TooLargeError);
});

describeNeeding([samples], "the sample calls", () => {
  it("are the same evidence in both encodings, with no drift and no caller data", () => {
    const batches = ["traces", "hook"]
      .flatMap((name) => sampleLines(`calls/${name}.jsonl`))
      .map((line) => readBoth(JSON.parse(line)));
    const evidence = batches.flatMap((batch) => batch.evidence);
    expect(batches.filter(({ malformed, ignored }) => malformed + ignored > 0)).toEqual([]);
    expect(new Set(evidence.map(({ origin }) => origin.conversationId)).size).toBe(29);
    expect(JSON.stringify(evidence)).not.toMatch(/SECRET|drift/);
  });
});
