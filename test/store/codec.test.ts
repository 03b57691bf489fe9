import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readTraces } from "../../collector/otlp/traces.js";
import { judge } from "../../processor/judge.js";
import type { Evidence } from "../../processor/model/evidence.js";
import { REASON_CODES } from "../../processor/model/reason.js";
import { simulateCalls, toOtlpJson } from "../../simulator/simulate.js";
import {
  decodeRevision,
  decodeVerdictChange,
  encode,
  encodeRevision,
} from "../../store/codec/index.js";
import {
  MAX_CALLS_PER_RECORD,
  MAX_PIECES_PER_RECORD,
  packRecords,
  readRecord,
} from "../../store/codec/records.js";
import { SAMPLES } from "../../store/codec/shapes.js";
import { WORDS } from "../../store/codec/vocabulary.js";
import { CallScript } from "../support/call.js";
import { encodeTraces } from "../support/encode-otlp.js";
import { decode, formatOneRecord } from "./format.js";
import { healthyCall, revision, silentCall } from "./support.js";

const SEEDED = { seed: 20_260_105, numRuns: 500 };

const encodeEvidence = (evidence: readonly Evidence[]) => [...packRecords(evidence)][0].body;
const packedIn = (record: Buffer) => [...readRecord(record)].flatMap(({ evidence }) => evidence);
const decodeEvidence = (record: Buffer) => packedIn(record).flatMap((packed) => packed.unpack());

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

  it("lets each call in a record be read alone, as written and as opened", () => {
    const calls = Array.from({ length: 100 }, (_, n) => silentCall(`会話 ${n % 50}`).evidence);
    const mixed = calls[0].flatMap((_piece, at) => calls.map((call) => call[at]));
    const [{ body, evidence }] = packRecords(mixed);
    for (const packed of [evidence, packedIn(body), packedIn(encode(mixed))]) {
      const { conversationId, traceId } = calls[99][0].origin;
      expect(packed[99]).toMatchObject({ conversationId, traceId, size: calls[99].length });
      expect(packed.toReversed().map((each) => each.unpack())).toEqual(calls.toReversed());
    }
  });

  it("packs a list that mixes calls again, with untraced evidence apart", () => {
    const [first, second] = [silentCall("c1"), silentCall("c2").reply(1, { source: "events" })];
    const packed = packedIn(formatOneRecord([[...first.evidence, ...second.evidence], []]));
    expect(packed.map((each) => [each.conversationId, each.traceId, each.unpack()])).toEqual([
      ["c1", first.origin.traceId, first.evidence],
      ["c2", second.origin.traceId, second.evidence.slice(0, -1)],
      ["c2", null, second.evidence.slice(-1)],
    ]);
  });

  it("keeps apart conversations that share a trace, and one that is named after it", () => {
    const [piece] = healthyCall("c1").evidence;
    const { traceId } = piece.origin;
    const names = [
      ["c1", traceId],
      ["c2", traceId],
      [traceId, traceId],
      [traceId, null],
    ];
    const mixed = [...names, ...names].map(([conversationId, traceId]) => ({
      ...piece,
      origin: { ...piece.origin, conversationId, traceId },
    }));
    const filed = packedIn(encodeEvidence(mixed)).flatMap((packed) =>
      packed.unpack().map(({ origin }) => {
        expect(packed).toMatchObject({
          conversationId: origin.conversationId,
          traceId: origin.traceId,
        });
        return origin;
      }),
    );
    expect(filed).toHaveLength(mixed.length);
  });

  const { evidence: pieces } = healthyCall("c1");
  it.each([
    ["calls", Array.from({ length: 1300 }, (_, n) => healthyCall(`c${n}`).evidence.slice(0, 1))],
    ["pieces of one call", [Array.from({ length: 400 }, () => pieces).flat()]],
  ])("writes and reads a great many %s in parts of bounded size", (_what, lists) => {
    const all = lists.flat();
    for (const parts of [
      packRecords(all),
      readRecord(formatOneRecord(lists)),
      readRecord(encode(all)),
    ]) {
      const read: Evidence[] = [];
      for (const { evidence } of parts) {
        const unpacked = evidence.flatMap((packed) => packed.unpack());
        expect(evidence.length).toBeLessThanOrEqual(MAX_CALLS_PER_RECORD);
        expect(unpacked.length).toBeLessThanOrEqual(MAX_PIECES_PER_RECORD);
        read.push(...unpacked);
      }
      expect(JSON.stringify(read)).toBe(JSON.stringify(all));
    }
  });

  it("copies the journal's bytes into a revision, and notices if any are missing", () => {
    const [{ body, evidence: packed }] = packRecords(pieces.slice(1));
    const blob = encodeRevision(revision({ evidence: pieces.slice(0, 1), packed, moved: ["a"] }));
    expect(blob.includes(body.subarray(packed[0].start))).toBe(true);
    expect(decodeRevision(blob)).toMatchObject({ evidence: pieces, moved: ["a"] });
    for (let length = 0; length < blob.length; length++) {
      expect(decodeRevision(blob.subarray(0, length))).toBeInstanceOf(Error);
    }
  });

  // Stores refer to these by position. Add to the ends of the lists, in a new format.
  it("keeps every word and shape of format 2 at its number", () => {
    const shapes = SAMPLES.slice(0, 31).map(([sample]) => Object.keys(sample));
    const vocabulary = JSON.stringify([WORDS.slice(0, 142), shapes]);
    expect(createHash("sha256").update(vocabulary).digest("hex")).toBe(
      "f8b9289dfddb01a180929fc6d4af07d321dfd9061555bab136b4d92ccdbd9730",
    );
  });

  it("has a word for every reason", () => {
    expect(REASON_CODES.filter((code) => !WORDS.includes(code))).toEqual([]);
  });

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

  // This fails when a common shape or word changes and the vocabulary is left behind.
  it("stores a simulated turn, with its evidence, in under 340 bytes", () => {
    let [bytes, turns] = [0, 0];
    for (const { spans } of simulateCalls(100)) {
      const { evidence } = readTraces(encodeTraces(toOtlpJson(spans)), "protobuf", {});
      const whole = revision({ evidence, verdicts: judge(evidence) });
      const blob = encodeRevision(whole);
      expect({ ...decodeRevision(blob), packed: [], range: whole.range }).toEqual(whole);
      expect(decodeVerdictChange(blob)).toEqual({ verdicts: whole.verdicts, withdrawn: [] });
      bytes += blob.length;
      turns += whole.verdicts.turns.length;
    }
    expect(bytes / turns).toBeLessThan(340);
  });

  it("refuses a newer format by number", () => {
    expect(() => decode(Buffer.from([3, 0]))).toThrow("in format 3");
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
