import fc from "fast-check";
import { expect, it } from "vitest";
import { judge } from "../../../processor/judge.js";
import type { Evidence } from "../../../processor/model/evidence.js";
import { CONFIRM, evidenceOf, RECORDINGS, recording } from "../../support/livekit/recordings.js";
import { LiveKitScript } from "../../support/livekit/script.js";
import { exportedAtMs } from "../../support/random-call.js";
import { cutAndUncut } from "../../support/uncut.js";
import { Kept } from "../publish/kept.js";

/** Returns how many blocks the call has. */
function expectSameUncut(evidence: Evidence[]): number {
  const { cut, uncut, cuts } = cutAndUncut(evidence, CONFIRM);
  expect(cut).toEqual(uncut);
  return cuts + 1;
}

/** Recorded calls one after another as one call, each starting `gapMs` after the last one's end. */
function spliced(parts: [Evidence[], number][]): Evidence[] {
  const { origin } = parts[0][0][0];
  let nowMs = 1_800_000_000_000;
  return parts.flatMap(([part, gapMs], position) => {
    const pieces = part.filter(({ kind }) => kind !== "root") as any[];
    const shiftMs = nowMs + gapMs - Math.min(...pieces.map(({ atMs }) => atMs));
    const moved = pieces.map((piece) => {
      const fields = Object.entries(piece).map(([key, value]) => {
        if (value === null) return [key, value];
        if (/^(at|end|.*At)Ms$/.test(key) && typeof value === "number")
          return [key, value + shiftMs];
        return [key, key === "id" || key === "parentId" ? `${position}-${value}` : value];
      });
      return { ...Object.fromEntries(fields), origin };
    });
    nowMs = Math.max(...moved.map((piece) => piece.endMs ?? piece.atMs));
    return moved;
  });
}

it("cuts a recorded long call, with the verdicts that it has uncut", () => {
  expect(expectSameUncut(evidenceOf(recording("long_call").batches))).toBeGreaterThanOrEqual(3);
});

it.each([-3, 0, 3])("cuts a call whose acceptances are dated %i ms from the voice", (skew) => {
  const script = new LiveKitScript().greeting();
  for (let at = 5000; at < 400_000; at += 10_000) {
    script
      .input(at - 1000, at, skew)
      .reply(at + 250, at + 2000)
      .say(at + 600, at + 2000);
    script.yes(at + 5000, skew);
  }
  expect(expectSameUncut(script.call.evidence)).toBeGreaterThanOrEqual(18);
});

it("gives any run of the recorded scenarios the verdicts that it has uncut", () => {
  const calls = RECORDINGS.map(({ batches }) => evidenceOf(batches));
  const part = fc.tuple(fc.constantFrom(...calls), fc.constantFrom(10, 900, 3000, 20_000));
  let cuts = 0;
  fc.assert(
    fc.property(fc.array(part, { minLength: 6, maxLength: 14 }), (parts) => {
      cuts += expectSameUncut(spliced(parts)) - 1;
    }),
    { seed: 1, numRuns: 100 },
  );
  expect(cuts).toBeGreaterThan(200);
});

it("is told as audit judges it, however late its spans are and whatever leaves memory", () => {
  const calls = RECORDINGS.map(({ batches }) => evidenceOf(batches));
  const parts = fc.array(fc.tuple(fc.constantFrom(...calls), fc.constant(3000)), {
    minLength: 8,
    maxLength: 12,
  });
  const delaysMs = fc.array(fc.constantFrom(0, 0, 0, 7000, 150_000), {
    minLength: 7,
    maxLength: 23,
  });
  const property = fc.property(parts, delaysMs, (plan, delays) => {
    const evidence = spliced(plan)
      .map((piece, at) => ({
        piece: { ...piece, origin: { ...piece.origin, conversationId: "c1" } },
        atMs: exportedAtMs(piece) + delays[at % delays.length],
      }))
      .sort((left, right) => left.atMs - right.atMs)
      .map(({ piece }) => piece);
    const kept = new Kept(CONFIRM);
    for (let at = 0; at < evidence.length; at += 5) {
      kept.add(evidence.slice(at, at + 5), at).judge(at - 5);
      if (at % 35 === 0) kept.leaveMemory();
    }
    kept.judge(Infinity, true);
    expect(kept.verdicts).toEqual(judge(evidence, CONFIRM));
  });
  fc.assert(property, { seed: 2, numRuns: 40 });
});
