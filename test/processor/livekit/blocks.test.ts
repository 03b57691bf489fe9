import fc from "fast-check";
import { expect, it } from "vitest";
import { findCut } from "../../../processor/cuts.js";
import { judgeConversation, rulesOf } from "../../../processor/judge.js";
import { judgeBlock } from "../../../processor/judge-block.js";
import { blockOf, FIRST_CARRY } from "../../../processor/model/block.js";
import type { Evidence } from "../../../processor/model/evidence.js";
import { splitIntoCalls } from "../../../processor/routing.js";
import { CONFIRM, evidenceOf, RECORDINGS, recording } from "../../support/livekit/recordings.js";
import { LiveKitScript } from "../../support/livekit/script.js";

const RULES = rulesOf(CONFIRM);

/** Returns how many blocks the call has. */
function expectSameUncut(evidence: Evidence[]): number {
  const [whole] = splitIntoCalls(evidence, RULES).calls;
  const block = blockOf(whole.call, FIRST_CARRY, whole.evidence);
  const { verdicts } = judgeBlock(block, true, undefined, [], RULES);
  expect({ ...judgeConversation(evidence, RULES), calls: [] }).toEqual(verdicts);
  let blocks = 0;
  for (let start: number | undefined = 0; start !== undefined; blocks++) {
    start = findCut(whole.evidence, start, start === 0, RULES.confirmTools)?.position;
  }
  return blocks;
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
