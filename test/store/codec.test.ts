import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { encodeTraces } from "../../collector/otlp/encode.js";
import { readTraces } from "../../collector/otlp/traces.js";
import { judge } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import {
  decode,
  decodeRevision,
  decodeVerdictChange,
  encode,
  encodeRevision,
} from "../../store/codec/index.js";
import { openRecord, packRecord, unpack } from "../../store/codec/parcels.js";
import { CallScript } from "../support/call.js";
import { revision, silentCall } from "./support.js";

const SEEDED = { seed: 20_260_105, numRuns: 500 };

const encodeEvidence = (evidence: readonly Evidence[]) => packRecord(evidence).record;
const decodeEvidence = (record: Buffer) => openRecord(record).parcels.flatMap(unpack);

const hex = (length: number) =>
  fc.string({
    unit: fc.constantFrom(..."0123456789abcdef-A"),
    minLength: length,
    maxLength: length,
  });

const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, undefined, true, false, -0, "", "sent", 2 ** 40, 2 ** 41, 2 ** 53),
    fc.double(),
    fc.maxSafeInteger(),
    fc.integer({ min: 1.7e15, max: 1.8e15 }).map((micros) => micros / 1000),
    fc.nat().map((tenths) => tenths / 10),
    fc.string({ unit: fc.nat(0xffff).map((code) => String.fromCharCode(code)) }),
    fc.oneof(fc.string(), fc.uuid(), hex(2), hex(16), hex(36)),
    fc.array(tie("data"), { maxLength: 12 }),
    fc.dictionary(fc.oneof(fc.string(), fc.constantFrom("origin", "kind")), tie("data"), {
      noNullPrototype: true,
    }),
  ),
}));

describe("the stored format", () => {
  it("gives back any plain data exactly, with its keys in order", () => {
    fc.assert(
      fc.property(fc.array(data), (values) => {
        const repeated = [values, values];
        const decoded = decode(encode(repeated));
        expect(decoded).toEqual(repeated);
        expect(JSON.stringify(decoded)).toBe(JSON.stringify(repeated));
      }),
      SEEDED,
    );
  });

  it("gives back more strings than it can remember, and more bytes than its buffer holds", () => {
    const ids = Array.from({ length: 30_000 }, (_, n) => `conversation ${n}`);
    expect(decode(encode([ids, ids]))).toEqual([ids, ids]);
  });

  it("gives back strings that are longer than its buffer, in any script", () => {
    const texts = [255, 256, 257, 200_000].flatMap((length) =>
      ["a", "é", "語"].map((letter) => letter.repeat(length)),
    );
    expect(decode(encode([texts, 1, texts]))).toEqual([texts, 1, texts]);
  });

  it("lets each conversation in a record be read alone, as written and as opened", () => {
    const calls = Array.from({ length: 400 }, (_, n) => silentCall(`会話 ${n}`).evidence);
    const mixed = calls[0].flatMap((_piece, at) => calls.map((call) => call[at]));
    const { record, contents } = packRecord(mixed);
    for (const { size, parcels } of [contents, openRecord(record), openRecord(encode(mixed))]) {
      expect([size, parcels[399].conversationId]).toEqual([mixed.length, "会話 399"]);
      expect(parcels.toReversed().map(unpack)).toEqual(calls.toReversed());
    }
  });

  it.each([[[]], [[...silentCall("c1").evidence, ...silentCall("c2").evidence]]])(
    "refuses a parcel that is not of one conversation",
    (evidence) => {
      const record = Buffer.concat([encode(1), encode(evidence)]);
      expect(() => openRecord(record)).toThrow("does not hold evidence");
    },
  );

  it("keeps fields that a later release adds, removes or reorders", () => {
    const [first, second, third] = silentCall("c1").evidence as any[];
    const { atMs, ...undated } = second;
    const evidence = [{ ...first, extra: { nested: [1] } }, undated, { atMs, ...third }];
    expect(JSON.stringify(decodeEvidence(encodeEvidence(evidence)))).toBe(JSON.stringify(evidence));
  });

  it("gives a call's evidence one origin again", () => {
    const evidence = decodeEvidence(
      encodeEvidence(new CallScript().greeting().root(2000).evidence),
    );
    expect(new Set(evidence.map(({ origin }) => origin)).size).toBe(1);
  });

  // This fails when a common shape or sentence changes and the vocabulary is left behind.
  it("stores a simulated turn, with its evidence, in under 340 bytes", () => {
    let [bytes, turns] = [0, 0];
    for (const { spans } of simulateCalls(100)) {
      const { evidence } = readTraces(encodeTraces(toOtlpJson(spans)), "protobuf", {});
      const whole = revision({ evidence, verdicts: judge(evidence) });
      const blob = encodeRevision(whole);
      expect(decodeRevision(blob)).toEqual(whole);
      expect(decodeVerdictChange(blob)).toEqual({ verdicts: whole.verdicts, withdrawn: [] });
      bytes += blob.length;
      turns += whole.verdicts.turns.length;
    }
    expect(bytes / turns).toBeLessThan(340);
  });

  it("refuses a newer format by number", () => {
    expect(() => decode(Buffer.from([2, 0]))).toThrow("in format 2");
  });

  it.each([[null], ["text"], [[null]], [[{ kind: "turn", id: "a" }]]])(
    "refuses %j as evidence",
    (value) => expect(() => decodeEvidence(encode(value))).toThrow("does not hold evidence"),
  );

  it("refuses every cut-off record", () => {
    const blob = encodeEvidence([...silentCall("c1").evidence, ...silentCall("c2").evidence]);
    for (let length = 0; length < blob.length; length++) {
      expect(() => decodeEvidence(blob.subarray(0, length))).toThrow(/damaged at byte \d+\.$/);
    }
  });

  it("meets damage with its own error or with evidence, never a crash or a hang", () => {
    const blob = encodeEvidence(silentCall("c1").evidence);
    const changes = fc.array(fc.tuple(fc.nat(blob.length - 1), fc.nat(255)), { minLength: 1 });
    const damaged = changes.map((list) => {
      const copy = Buffer.from(blob);
      for (const [offset, byte] of list) copy[offset] = byte;
      return copy;
    });
    const nested = fc.nat(255).map((tag) => Buffer.alloc(100_000, tag).fill(1, 0, 1));
    fc.assert(
      fc.property(fc.oneof(damaged, nested), (bytes) => {
        try {
          return decodeEvidence(bytes).every((piece) => typeof piece.kind === "string");
        } catch (error) {
          return (error as Error).message.startsWith("The record ");
        }
      }),
      { ...SEEDED, numRuns: 3000 },
    );
  });
});
