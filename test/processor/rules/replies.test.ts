import { expect, it } from "vitest";
import type { Joined } from "../../../processor/join/joined.js";
import type { Reply } from "../../../processor/model/evidence.js";
import { inputAfter, takenReply } from "../../../processor/rules/replies.js";

/** A turn for typed input, with none missing after it. */
const TURN = { atMs: 1000, endMs: 5000, turnsLostAfter: 0, input: undefined };

function taken(reports: Partial<Reply>[], ...inputsAtMs: number[]) {
  const joined = { turns: [TURN], inputs: inputsAtMs.map((atMs) => ({ atMs })) };
  return takenReply(joined as unknown as Joined, reports as Reply[]);
}

it("takes a reply to be no later than any dated report of it", () => {
  const reports = [
    { source: "hook", atMs: 3000 },
    { source: "events", atMs: 4000 },
    { source: "logs", atMs: null },
  ] as const;
  expect(taken([...reports])).toMatchObject({ earliestMs: 1000, latestMs: 3000 });
});

it("does not take a tool's run to be dated late", () => {
  expect(taken([{ source: "tool", atMs: 3000 }])).toMatchObject({ earliestMs: 3000 });
});

it("gives a reply to a later turn only if its input came after the last had ended", () => {
  const turnFor = (inputAtMs: number) => taken([{ source: "hook", atMs: 6000 }], inputAtMs)?.turn;
  expect([turnFor(5000), turnFor(5001)]).toEqual([TURN, undefined]);
});

it("has a turn take in only input from after it began", () => {
  const inputOf = (atMs: number) => inputAfter(undefined, taken([{ atMs: 3000 }], atMs));
  expect([inputOf(1000), inputOf(1001)]).toEqual([undefined, { atMs: 1001 }]);
});
