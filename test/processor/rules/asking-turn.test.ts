import { expect, it } from "vitest";
import { join } from "../../../processor/join/index.js";
import { rulesOf } from "../../../processor/judge.js";
import { blockOf, FIRST_CARRY } from "../../../processor/model/block.js";
import type { Dated, Question } from "../../../processor/model/evidence.js";
import { splitIntoCalls } from "../../../processor/routing.js";
import { turnsThatMayHaveAsked } from "../../../processor/rules/asking-turn.js";
import { CallScript } from "../../support/call.js";
import { EVENTS, exchange, LOGS } from "./support.js";

/** The turns that may have asked the question that was added last. */
function candidates(script: CallScript) {
  const [{ call, evidence }] = splitIntoCalls(script.evidence, rulesOf({})).calls;
  const joined = join(blockOf(call, FIRST_CARRY, evidence));
  const question = script.evidence.at(-1) as Dated<Question>;
  return turnsThatMayHaveAsked(joined, question).map((turn) => turn?.number ?? "lost");
}

/** Turn 2 ends at 7 s. */
const second = () => exchange(new CallScript().greeting(), 5000);

it("gives wording to the turn of its speech, though its parent is an earlier one", () => {
  const call = second();
  const parentId = call.evidence.findLast(({ kind }) => kind === "turn")?.id;
  expect(candidates(exchange(call, 10_000).ask(11_000, { source: "wording", parentId }))).toEqual([
    3,
  ]);
});

it("gives a request to its parent alone, from that turn's first moment", () => {
  expect(candidates(exchange(second(), 7500).ask(7520))).toEqual([3]);
});

it("gives a whole second to the first turn, if that began in it", () => {
  expect(candidates(new CallScript().greeting().ask(0, LOGS))).toEqual([1, "lost"]);
});

it("lets a report just after the last turn be a later one's only once new input has come", () => {
  expect(candidates(new CallScript().greeting().ask(1500, EVENTS))).toEqual([1]);
  expect(candidates(second().input(7400).ask(7500, EVENTS))).toEqual(["lost", 2]);
});

it("looks back over every turn that ended in the last two seconds", () => {
  const call = second().turn(7100, 7400).turn(7500, 9000);
  expect(candidates(call.ask(8000, EVENTS))).toEqual([4, 3, 2]);
});

it("does not count a turn that went missing long before", () => {
  const call = exchange(exchange(second().lostTurn(), 20_000), 30_000);
  expect(candidates(call.ask(31_000, EVENTS))).toEqual([5]);
});
