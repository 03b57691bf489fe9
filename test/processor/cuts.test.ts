import { describe, expect, it } from "vitest";
import { findCut } from "../../processor/cuts.js";
import { judge } from "../../processor/judge.js";
import { inOrder } from "../../processor/model/order.js";
import { CallScript, confirmedCall, EPOCH_MS, withTurns } from "../support/call.js";

/** A greeting, then turns whose inputs end at 10 s, 20 s and so on. The ninth turn's is at 80 s. */
const call = (turns = 18) => withTurns(new CallScript().greeting(), 10_000, turns);

function cutsOf({ evidence }: CallScript, confirmTools: string[] = []) {
  const pieces = inOrder([...evidence]);
  const seconds = [];
  for (
    let cut = findCut(pieces, 0, true, confirmTools);
    cut;
    cut = findCut(pieces, cut.position, false, confirmTools)
  ) {
    seconds.push((cut.atMs - EPOCH_MS) / 1000);
  }
  return seconds;
}

describe("a call is cut", () => {
  it("at an input, after eight turns and then after each, once two more turns have come", () => {
    expect([cutsOf(call(11)), cutsOf(call(8)), cutsOf(call(9))]).toEqual([[80, 90, 100], [], [80]]);
  });

  it.each<[string, (script: CallScript) => CallScript, number]>([
    ["speech in flight", (script) => script.say(79_000, 80_500), 90],
    ["a question that waits for its reply", (script) => script.ask(70_500).reply(80_500), 90],
    ["a reply that another source repeats", (script) => script.ask(60_500).reply(79_500), 90],
    ["a barge-in between an input and its turn", (script) => script.bargeIn(80_010), 90],
    ["a line that may be about the last message", (script) => script.logMissingAudio(80_500), 90],
    [
      "a question that is asked again",
      (script) => script.ask(70_500).ask(80_500, { parentId: null }),
      80,
    ],
  ])("with regard to %s", (_name, add, seconds) => {
    expect(cutsOf(add(call()))[0]).toBe(seconds);
  });

  it("not before a turn that runs a confirmed tool", () => {
    const script = call();
    script.add({
      ...script.piece("work", 80_100),
      endMs: EPOCH_MS + 80_200,
      parentId: null,
      operation: "tool",
      name: "pay",
      outcome: "succeeded",
    });
    expect([cutsOf(script)[0], cutsOf(script, ["pay"])[0]]).toEqual([80, 90]);
  });

  it("not beside a missing turn", () => {
    const script = withTurns(call(7).lostTurn(), 90_000, 3);
    expect(cutsOf(script)).toEqual([100]);
  });

  it("not where a report could be late, or early, across it", () => {
    const first = (add: (script: CallScript) => CallScript) => cutsOf(add(call().ask(60_500)))[0];
    expect([77_999, 78_000].map((at) => first((one) => one.reply(at)))).toEqual([80, 90]);
    const logged = (at: number) => first((one) => one.reply(at, { source: "logs" }));
    expect([logged(77_000), logged(78_000)]).toEqual([80, 90]);

    const hurried = (at: number, isOwn = false) => {
      const script = call(7).input(72_500).turn(72_520, 76_000).say(75_000, 75_900);
      script.ask(at, isOwn ? {} : { source: "events" });
      return cutsOf(withTurns(script, 80_000, 1));
    };
    expect([hurried(74_000), hurried(74_001), hurried(74_000, true)]).toEqual([[], [72.5], [72.5]]);
  });

  it("16 turns after a question that nothing answers", () => {
    expect(cutsOf(call(30).ask(70_500))[0]).toBe(240);
  });

  it("nowhere if one of its lines has no time", () => {
    expect(cutsOf(call().logMissingAudio(null))).toEqual([]);
  });
});

it("carries the turn number, the provider and an open question across a cut", () => {
  const script = new CallScript()
    .greeting()
    .say(1500, 1900, { synthesis: { provider: "first" } })
    .ask(1000);
  for (let at = 10_000; at <= 300_000; at += 10_000) {
    script
      .input(at)
      .turn(at + 20, at + 2000, { index: at > 90_000 ? null : at / 10_000 + 1 })
      .say(at + 500, at + 1900, { synthesis: false });
  }
  const { turns, moments, gaps } = script.suppressed(295_000).root(310_000).judge();
  expect([turns.at(-1), moments, gaps]).toMatchObject([
    { turn: 31, tts_provider: "first" },
    [{ detail: "question_pending" }],
    [],
  ]);
});

describe("two spans with one id", () => {
  const both = (kind: string, change: object) => {
    const { evidence } = confirmedCall({ sent: 0 }).root(14_000);
    const span = evidence.find(
      (piece) => piece.kind === kind && (piece.atMs as number) > EPOCH_MS + 5000,
    );
    const namesake = { ...span, ...change } as any;
    const verdicts = judge([...evidence, namesake]);
    expect(judge([namesake, ...evidence])).toEqual(verdicts);
    return verdicts;
  };

  it.each([
    ["transmission", { bytes: 8000 }],
    ["transmission", { bytes: 8000, atMs: EPOCH_MS + 6100 }],
    ["synthesis", { bytes: 8000 }],
  ])("leave the message unverified, in either order, if a %s differs by %j", (kind, change) => {
    expect(both(kind, change)).toMatchObject({
      confirmations: [{ delivery: "unverified", accepted_undelivered: false }],
      gaps: [{ kind: "conflicting_spans", name: kind }],
    });
  });

  it.each([
    ["turn", { index: 7 }],
    ["input", { via: "dtmf" }],
    ["reply", { confirmed: false }],
    ["question", { tool: "other" }],
  ])("give one result in either order, if a %s differs by %j", (kind, change) => {
    expect(both(kind, change)).toMatchObject({
      turns: { length: 3 },
      confirmations: [{ accepted_undelivered: true }],
    });
  });

  it("are no conflict if only their resources differ", () => {
    const origin = { ...confirmedCall().origin, serviceVersion: "2" };
    const { evidence } = confirmedCall().root(14_000);
    const copies = evidence.map((piece) => ({
      ...piece,
      origin: { ...origin, traceId: piece.origin.traceId },
    }));
    const { turns, confirmations, gaps } = judge(evidence);
    expect(judge([...copies, ...evidence])).toMatchObject({ turns, confirmations, gaps });
  });
});
