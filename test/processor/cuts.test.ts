import { describe, expect, it } from "vitest";
import { findCut } from "../../processor/cuts.js";
import { judge } from "../../processor/judge.js";
import { inOrder } from "../../processor/model/order.js";
import { CallScript, confirmedCall, EPOCH_MS, withTurns } from "../support/call.js";
import { AUDIBLE_PLOTS, confirmingCall, SILENT_PLOTS } from "../support/confirming-call.js";
import { hurriedCall, meteredCall, roughCall } from "../support/random-call.js";
import { cutAndUncut } from "../support/uncut.js";

const PLOTS = [...AUDIBLE_PLOTS, ...SILENT_PLOTS];

/** A greeting, then turns whose inputs end at 10 s, 20 s and so on. The ninth turn's is at 80 s. */
const call = (turns = 18) => withTurns(new CallScript().greeting(), 10_000, turns);

function cutsOf({ evidence }: CallScript, confirmTools: string[] = []) {
  const pieces = inOrder([...evidence]);
  const seconds = [];
  for (let at = 0; at < pieces.length; at = findCut(pieces, at, confirmTools).end) {
    if (at > 0) seconds.push(((pieces[at].atMs as number) - EPOCH_MS) / 1000);
  }
  return seconds;
}

/** The first cut from 80 s on. */
const cutNear80 = (script: CallScript, confirmTools?: string[]) =>
  cutsOf(script, confirmTools).find((seconds) => seconds >= 80);

describe("a call is cut", () => {
  it("at each input whose turn has made a sound", () => {
    expect([cutsOf(call(3)), cutsOf(call(1).input(20_000))]).toEqual([[10, 20, 30], [10]]);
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
    expect(cutNear80(add(call()))).toBe(seconds);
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
    expect([cutNear80(script), cutNear80(script, ["pay"])]).toEqual([80, 90]);
  });

  it("not beside a missing turn", () => {
    const script = withTurns(call(7).lostTurn(), 90_000, 3);
    expect(cutNear80(script)).toBe(100);
  });

  it("not after a report that is later than its turn, which the next turn helps to place", () => {
    const first = (at: number) => cutNear80(call().ask(60_500).reply(at));
    expect([72_000, 72_001].map(first)).toEqual([80, 90]);
  });

  it("not where a report could be late, or early, across it", () => {
    const hurried = (add: (script: CallScript) => CallScript) => {
      const script = call(7).input(72_500).turn(72_520, 76_000).say(75_000, 75_900);
      return cutsOf(withTurns(add(script), 80_000, 1)).includes(72.5);
    };
    const replied = (at: number, source: "hook" | "logs") =>
      hurried((script) => script.ask(60_500).reply(at, { source }));
    expect([replied(70_499, "hook"), replied(70_500, "hook")]).toEqual([true, false]);
    expect([replied(70_001, "logs"), replied(70_000, "logs")]).toEqual([true, false]);

    const asked = (at: number, source: "hook" | "events") =>
      hurried((script) => script.ask(at, { source }));
    expect([asked(74_000, "events"), asked(74_001, "events"), asked(74_000, "hook")]).toEqual([
      false,
      true,
      true,
    ]);
  });

  it("16 turns after a question that nothing answers", () => {
    expect(cutNear80(call(30).ask(70_500))).toBe(240);
  });

  it("nowhere if one of its lines has no time", () => {
    expect(cutsOf(call().logMissingAudio(null))).toEqual([]);
  });
});

describe("cutting a call", () => {
  const SEEDS = Array.from({ length: 60 }, (_, seed) => seed);

  it.each([
    ["disorderly", (seed: number) => roughCall(seed, 12).call.evidence],
    ["reported", (seed: number) => meteredCall(seed, 6).timed.map(({ piece }) => piece)],
    ["confirming", (seed: number) => confirmingCall(seed, PLOTS[seed % PLOTS.length]).evidence],
  ])("changes no verdict of a %s call", (_name, evidenceOf) => {
    const results = SEEDS.map((seed) => cutAndUncut(evidenceOf(seed)));
    for (const { cut, uncut } of results) expect(cut).toEqual(uncut);
    expect(results.reduce((sum, { cuts }) => sum + cuts, 0)).toBeGreaterThan(SEEDS.length);
  });

  it("changes no turn and adds no page, where turns overlap and reports run late", () => {
    for (const seed of SEEDS) {
      const { cut, uncut } = cutAndUncut(hurriedCall(seed, 12).call.evidence);
      expect(cut.turns).toEqual(uncut.turns);
      const pages = cut.confirmations.filter((one) => one.accepted_undelivered);
      expect(uncut.confirmations).toEqual(expect.arrayContaining(pages));
    }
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
