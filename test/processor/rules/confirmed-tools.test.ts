import { describe, expect, it } from "vitest";
import type { MessageVerdict, TurnVerdict } from "../../../processor/model/verdict.js";
import { mayBeTwoBreaths } from "../../../processor/rules/confirmed-tools.js";
import type { Confirmation } from "../../../processor/rules/questions.js";
import { CallScript, EPOCH_MS } from "../../support/call.js";
import { EVENTS, exchange, SILENT } from "./support.js";

const RUN_EVENT = { source: "tool" } as const;

const judged = (call: CallScript) => call.judge({ confirmTools: ["file_dispute"] }).confirmations;
const rows = (call: CallScript) =>
  judged(call).map((row) => `${row.confirmation_turn} ${row.resolution} ${row.sources}`);

/** Turn 2, from 5.02 s to 7 s, is silent. */
const silent = () => exchange(new CallScript().greeting(), 5000, SILENT);
const run = (call: CallScript, at: number, rest = {}) =>
  exchange(call, at).work(at + 300, at + 600, rest);

describe("a confirmed tool's run", () => {
  it("is not a model call of the same name", () => {
    expect(rows(run(silent(), 10_000, { operation: "model" }))).toEqual([]);
  });

  it("is dated by the turn that asked, which may be the greeting", () => {
    expect(judged(run(new CallScript().greeting(), 10_000))).toMatchObject([
      { confirmation_turn: 1, at_ms: EPOCH_MS + 100 },
    ]);
  });

  it("is a yes that any one source has reported since its turn began", () => {
    expect(rows(run(silent(), 10_000).reply(10_020, EVENTS))).toEqual(["2 confirmed events"]);
    const disputed = run(silent(), 10_000)
      .reply(10_500)
      .reply(10_600, { ...EVENTS, tool: "other" });
    expect(rows(disputed)).toEqual(["2 confirmed hook,events"]);
  });

  it("answers a reported question of the exchange before, and of no other", () => {
    const asked = () => silent().ask(5990);
    expect(rows(run(asked(), 10_000))).toEqual(["2 confirmed hook,tool"]);
    expect(rows(run(exchange(asked(), 10_000), 20_000))).toEqual([
      "2 none hook",
      "3 confirmed tool",
    ]);
    expect(rows(run(silent().input(9000).lostTurn().ask(10_000), 20_000))).toEqual([
      "null none hook",
      "null confirmed tool",
    ]);
  });

  it.each<[string, (call: CallScript) => CallScript]>([
    ["the turn before it is missing", (call) => run(call.lostTurn(), 20_000)],
    ["its own turn is missing", (call) => call.input(10_000).lostTurn().work(10_300, 10_600)],
    [
      "a silence timeout began its turn",
      (call) => call.input(10_000, { via: "silence" }).turn(10_020, 12_000).work(10_300, 10_600),
    ],
  ])("has no question where %s", (_, goOn) => {
    expect(judged(goOn(silent()))).toMatchObject([
      { delivery: "unverified", reason: expect.stringMatching(/tool ran/) },
    ]);
  });

  it("has none where turns have no numbers, and speech shows that the one before was lost", () => {
    const withLostTurnAt = (at: number) => {
      const call = new CallScript().turn(100, 1000, { index: null }).say(200, 900);
      for (const turnAt of [10_000, 20_000]) exchange(call, turnAt, {}, { index: null });
      call.work(20_300, 20_600).input(at).lostTurn();
      return rows(call.say(at + 1000, at + 2000));
    };
    expect([5000, 15_000, 25_000].flatMap(withLostTurnAt)).toEqual([
      "2 confirmed tool",
      "null confirmed tool",
      "2 confirmed tool",
    ]);
  });
});

describe("a run that only a tracker event tells of", () => {
  const toldAt = (at: number, source: object = RUN_EVENT) =>
    rows(exchange(silent(), 10_000).reply(at, source));

  it("is a yes to the exchange before the turn that was running", () => {
    expect([10_500, 12_000, 12_001, 50].flatMap((at) => toldAt(at))).toEqual([
      "2 confirmed tool",
      "2 confirmed tool",
      "null confirmed tool",
      "null confirmed tool",
    ]);
  });

  it("is unlike another source's yes, which implies no question", () => {
    expect(toldAt(10_500, EVENTS)).toEqual(["null confirmed events"]);
  });

  it("leaves a reported question in its own turn, though that was lost", () => {
    const call = exchange(silent().input(9000).lostTurn().ask(10_000), 20_000);
    expect(rows(exchange(call, 30_000).reply(30_500, RUN_EVENT))).toEqual([
      "null confirmed hook,tool",
    ]);
  });
});

describe("two breaths", () => {
  const message = (delivery: string, sent_bytes: number) =>
    ({ delivery, sent_bytes }) as MessageVerdict;
  const CUT = message("interrupted", 0);
  const [SENT, PLAYED] = [message("sent", 8000), message("played", 8000)];

  /** Each argument is a turn's messages, and the last message is the question. */
  const suspected = (...said: MessageVerdict[][]) =>
    mayBeTwoBreaths(
      { questions: [] } as unknown as Confirmation,
      said.at(-1)?.at(-1),
      said.map((messages) => ({ messages, tools: [] }) as unknown as TurnVerdict),
      said.length - 1,
    );

  it("are suspected of a turn cut before any audio, after a message that was delivered", () => {
    expect([suspected([SENT], [CUT]), suspected([PLAYED], [CUT])]).toEqual([true, true]);
  });

  it.each([
    ["the turn made a sound first", [[SENT], [SENT, CUT]]],
    ["it has no message", [[SENT], []]],
    ["the turn before has none", [[], [CUT]]],
    ["no turn came before", [[CUT]]],
  ])("are not where %s", (_, said) => {
    expect(suspected(...said)).toBe(false);
  });
});
