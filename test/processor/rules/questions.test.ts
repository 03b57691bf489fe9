import { describe, expect, it } from "vitest";
import {
  addUnreported,
  type Confirmation,
  requestedAtMs,
} from "../../../processor/rules/questions.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../../support/call.js";
import { EVENTS, exchange, LOGS, SILENT } from "./support.js";

const judged = (call: CallScript) => call.judge().confirmations;
const rows = (call: CallScript) =>
  judged(call).map((row) => `${row.confirmation_turn} ${row.resolution} ${row.sources}`);

/** Turn 2 runs from 5.02 s to 7 s. */
const second = (said = {}) => exchange(new CallScript().greeting(), 5000, said);
/** The turn for an input at 9 s never arrives. */
const inLostTurn = () => second().input(9000).lostTurn();

it("puts an unreported confirmation after all that are no later", () => {
  const confirmations = [10, 20, 30, 40].map((atMs) => ({ atMs }) as Confirmation);
  addUnreported(confirmations, undefined, 20, []);
  expect(confirmations.findIndex(({ replies }) => replies)).toBe(2);
});

describe("reports of one question", () => {
  it("date its request by the earliest that has a time", () => {
    const questions = [{ atMs: 30 }, { atMs: 10 }, { atMs: null }];
    expect(requestedAtMs({ atMs: 30, questions } as Confirmation)).toBe(10);
  });

  it("date it by the most exact, which a later and less exact one does not displace", () => {
    const call = second().ask(5500).ask(5600, LOGS).ask(5700, EVENTS);
    expect(judged(call)).toMatchObject([{ at_ms: EPOCH_MS + 5500 }]);
  });

  it("take its tool from one that names it", () => {
    const call = second().ask(5500, { tool: null }).ask(5700, EVENTS);
    expect(judged(call)).toMatchObject([{ tool: "file_dispute" }]);
  });

  it("merge without a turn if each is near another", () => {
    const call = inLostTurn().ask(10_100, EVENTS).ask(11_600, LOGS).ask(13_100);
    expect(rows(call)).toEqual(["null none hook,events,logs"]);
  });

  it("are of two questions if they name different tools, and likelier different turns", () => {
    const call = exchange(second().ask(6990), 7500).ask(7600, { ...EVENTS, tool: "other" });
    expect(rows(call)).toEqual(["2 none hook", "3 none events"]);
  });
});

describe("a yes", () => {
  it("answers a question of a lost turn that is dated with it, and none that is later", () => {
    const askedAt = (at: number) => rows(inLostTurn().reply(10_000).ask(at));
    expect([askedAt(10_000), askedAt(10_001)]).toEqual([
      ["null confirmed hook"],
      ["null confirmed hook", "null none hook"],
    ]);
  });

  it("is one yes from its turn's first moment to a report late in it, or with no turn at all", () => {
    const slow = second().ask(5990).input(10_000).turn(10_020, 20_000);
    expect(rows(slow.reply(10_020, EVENTS).reply(15_000))).toEqual(["2 confirmed hook,events"]);
    const turnless = new CallScript().input(100).reply(1000, EVENTS).reply(5000);
    expect(rows(turnless)).toEqual(["null confirmed hook,events"]);
  });

  it("pages after a silent question, though its log line has no time", () => {
    const call = exchange(second(SILENT).ask(5990), 10_000).reply(null, LOGS);
    expect(judged(call)).toMatchObject([{ accepted_undelivered: true, resolved_at_ms: null }]);
  });
});

describe("the question's message", () => {
  const WORDING = { source: "wording" } as const;
  const roles = (call: CallScript) => call.judge().turns[1].messages.map(({ role }) => role);
  const begun = () => new CallScript().greeting().input(5000).turn(5020, 9000).say(5100, 5400);

  it("is the last of several that have the wording", () => {
    const call = begun().ask(5100, WORDING).say(6000, 7000).ask(6000, WORDING).say(8000, 8990);
    expect(roles(call)).toEqual(["answer", "confirmation", "answer"]);
  });

  it("is a reported turn's last, though the input that a later turn took came before it", () => {
    const call = begun().input(5500).ask(5990).say(6000, 8990).turn(9020, 11_000).reply(9500);
    expect(roles(call)).toEqual(["answer", "confirmation"]);
  });
});

describe("doubt", () => {
  const results = (call: CallScript) =>
    judged(call).map((row) => (row.accepted_undelivered ? "page" : (row.in_doubt ?? "clear")));

  it("is not raised by a late report that falls in the turn of a yes that came first", () => {
    const call = second().input(5500).turn(7020, 9000).ask(7500, EVENTS).reply(7700, EVENTS);
    expect(results(call)).toEqual(["page"]);
  });

  it("is not raised by a typed yes that the asking turn takes in", () => {
    const call = second().turn(20_000, 30_000).ask(20_900).say(21_000, 22_000).reply(27_000);
    expect(results(call)).toEqual(["clear"]);
  });

  it("is not raised by the input at the very start of the asking turn", () => {
    const call = new CallScript().greeting().input(5020).turn(5020, 7010).ask(5990);
    expect(results(exchange(call.say(6000, 7000), 7500).reply(8000))).toEqual(["clear"]);
  });

  it("is raised by a yes between the worded message and a later one, in a lost turn", () => {
    const call = new CallScript().greeting().input(5000).turn(5020, 7010).say(5100, 5400);
    call.ask(5100, { source: "wording" }).input(5500).say(6000, 7000).reply(12_000);
    expect(results(call)).toEqual([true]);
  });

  it("is not raised by a reply that began only as the yes ended", () => {
    const call = exchange(second(SILENT).ask(5990), 10_000).input(11_000).reply(11_500);
    expect(results(call)).toEqual(["page"]);
  });

  it("is not raised by turns that go missing after the yes's own", () => {
    const call = confirmedCall(SILENT).lostTurn().lostTurn();
    expect(results(exchange(call, 40_000))).toEqual(["page"]);
  });
});
