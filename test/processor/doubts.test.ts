import { describe, expect, it } from "vitest";
import { needsReview } from "../../processor/model/finding.js";
import { CallScript, type Said, withTurns } from "../support/call.js";

const EVENTS = { source: "events" } as const;
const LOGS = { source: "logs" } as const;
const SILENT = { sent: 0 };
const CONFIRM = { confirmTools: ["file_dispute"] };

const MISSING = /^review: .*A turn between the question and the yes is missing/;
const REPEATED = /^review: .*spoke again before the yes and got a reply/;
const MAYBE_FIRST = /^review: .*may have come before the question\.$/;
const FIRST = "page: All of it was sent. The caller's reply ended before the question began.";

/** What became of the call's last confirmation, and why. */
function result(call: CallScript, options = {}) {
  const { confirmations, unbound_events } = call.judge(options);
  const last = confirmations[confirmations.length - 1];
  expect(unbound_events).toEqual([]);
  if (!needsReview(last)) return "clear";
  return `${last.accepted_undelivered ? "page" : "review"}: ${last.reason}`;
}
const pages = (call: CallScript) => result(call).startsWith("page");

/** Turn 2, from 5.02 s, with nothing in it yet. */
const second = (end = 7010) => new CallScript().greeting().input(5000).turn(5020, end);
/** A question from 6 s to 7 s. */
const asked = (said: Said = {}, end = 7010) => second(end).ask(5990).say(6000, 7000, said);
/** A turn of 2 s for an input that ends at `at`. */
const turn = (call: CallScript, at: number, said: Said = {}, rest = {}) =>
  call
    .input(at)
    .turn(at + 20, at + 2000, rest)
    .say(at + 1000, at + 1990, said);
const yes = (call: CallScript, at: number) => turn(call, at).reply(at + 500);

describe("a yes that ended before its question began", () => {
  const queued = (inputAt: number, turnAt = 7020, reply = {}) =>
    asked().input(inputAt).turn(turnAt, 9000).reply(7700, reply);

  it("pages, up to the question's first audio", () => {
    expect([result(queued(5500)), result(queued(6199)), result(queued(6201))]).toEqual([
      FIRST,
      FIRST,
      "clear",
    ]);
    expect(queued(5500).judge().confirmations).toMatchObject([
      { delivery: "sent", claims: { delivered_before_yes: "reject" } },
    ]);
  });

  it("does not page if it was a no", () => {
    expect(queued(5500, 7020, { confirmed: false }).judge().confirmations).toMatchObject([
      {
        accepted_undelivered: false,
        reason: expect.stringContaining("ended before the question began"),
      },
    ]);
  });

  it("needs review where its turn was not waiting, or was lost, as it may be a backchannel", () => {
    expect(result(queued(5500, 7510))).toBe(FIRST);
    expect(result(queued(5500, 7511))).toMatch(MAYBE_FIRST);
    expect(result(asked().input(5500).reply(12_000))).toMatch(MAYBE_FIRST);
  });

  it("needs review where its turn was waiting, and its input was lost", () => {
    const typed = (call: CallScript, at: number) => result(call.turn(at, 9000).reply(7700));
    expect([typed(asked(), 7510), typed(asked(), 7511)]).toEqual([
      expect.stringMatching(MAYBE_FIRST),
      "clear",
    ]);
    const neverSpoke = new CallScript().greeting().turn(5020, 7010).ask(5990).say(6000, 7000);
    expect(typed(neverSpoke, 7020)).toBe("clear");
  });

  it("pages when one turn takes in both, unless the question had time to be said and lost", () => {
    const takenIn = (at: number) => second(20_000).ask(5990).reply(at).say(12_000, 13_000);
    expect([result(takenIn(7990)), result(takenIn(7991))]).toEqual([
      FIRST,
      expect.stringMatching(MAYBE_FIRST),
    ]);
    expect(result(takenIn(9000).input(7000))).toBe(FIRST);
  });

  it("is not a backchannel, once a later input is the yes", () => {
    const late = (at: number) => result(asked().input(5500).input(8000).turn(8020, 9900).reply(at));
    expect([late(9010), late(9011)]).toEqual([expect.stringMatching(MAYBE_FIRST), "clear"]);
    const answered = (at: number) =>
      result(
        asked()
          .input(5500)
          .turn(7020, 9000)
          .say(8000, 8990)
          .input(9500)
          .turn(9520, 12_000)
          .reply(at),
      );
    expect([answered(11_000), answered(11_001)]).toEqual([
      expect.stringMatching(MAYBE_FIRST),
      "clear",
    ]);
  });

  it("is not made of the response to a yes whose report ran late", () => {
    const takenIn = (said: Said, at: number) =>
      asked(said, 20_000).input(7500).say(8000, 9000).reply(at);
    expect([result(takenIn({}, 8000)), result(takenIn({}, 10_000))]).toEqual([
      "clear",
      expect.stringMatching(MAYBE_FIRST),
    ]);
    expect(result(takenIn({}, 10_001))).toBe(FIRST);
    expect(result(takenIn(SILENT, 10_000))).toMatch(/^page: The provider returned 0 bytes/);
  });

  it("needs review where a late report may be of the turn before", () => {
    const call = turn(asked().ask(8990, EVENTS), 8000).input(8500);
    call.evidence.splice(
      call.evidence.findIndex(({ kind }) => kind === "question"),
      1,
    );
    expect(result(call.reply(8999, EVENTS))).toMatch(MAYBE_FIRST);
  });

  it("pages for a confirmed tool, whose question is otherwise the message before the input", () => {
    const run = (call: CallScript) => result(call.turn(7020, 9000).work(7500, 7600), CONFIRM);
    expect(run(second().input(5500).say(6000, 7000))).toBe(FIRST);
    expect(run(second().say(5100, 5400).input(5500).say(6000, 7000))).toMatch(MAYBE_FIRST);
  });
});

describe("a yes to a silent question", () => {
  const silent = () => asked(SILENT);

  it("needs review if the caller spoke again and got a reply, whole or cut short", () => {
    expect(result(yes(turn(silent(), 10_000), 20_000))).toMatch(REPEATED);
    expect(result(yes(turn(silent(), 10_000).bargeIn(11_500), 20_000))).toMatch(REPEATED);
    expect(result(turn(silent(), 10_000).input(11_999).reply(12_000))).toMatch(REPEATED);
    expect(result(turn(silent(), 10_000).turn(20_000, 22_000).reply(21_000))).toMatch(REPEATED);
  });

  it("pages if all that followed was silent, a prompt, or a filler that was cut off", () => {
    const prompted = silent().input(10_000, { via: "silence" }).turn(10_020, 12_000);
    const filler = turn(silent(), 10_000, {}, { fillers: [11_990] }).bargeIn(11_995);
    const empty = silent().input(10_000).turn(10_020, 12_000, { reportedWaitMs: null });
    const calls = [turn(silent(), 10_000, SILENT), prompted.say(11_000, 11_990), filler, empty];
    expect(calls.map((call) => pages(yes(call, 20_000)))).toEqual([true, true, true, true]);
  });

  it("pages though a prompt lost its speech, or the yes's own turn did", () => {
    const prompted = silent().input(10_000, { via: "silence" }).turn(10_020, 12_000);
    expect(pages(yes(prompted, 20_000))).toBe(true);
    expect(pages(silent().input(10_000).turn(10_020, 12_000).reply(11_000))).toBe(true);
  });

  it("pages however late in its turn it is reported", () => {
    const late = (at: number) => turn(silent(), 10_000).reply(at);
    const calls = [late(12_000), late(14_000), turn(late(15_000), 20_000)];
    expect(calls.map(pages)).toEqual([true, true, true]);
    expect(result(late(14_001))).toMatch(REPEATED);
    expect(result(turn(late(12_001).lostTurn(), 20_000))).toMatch(REPEATED);
    expect(pages(turn(late(12_000).lostTurn(), 20_000))).toBe(true);
  });

  it.each<[string, (call: CallScript) => CallScript]>([
    ["a turn", (call) => yes(call.lostTurn(), 20_000)],
    ["a turn's speech", (call) => yes(call.input(10_000).turn(10_020, 12_000), 20_000)],
    ["all but a filler", (call) => yes(turn(call, 10_000, {}, { fillers: [11_990] }), 20_000)],
    ["two turns, one the yes's", (call) => turn(call.lostTurn().lostTurn().reply(15_000), 20_000)],
    [
      "the turn of some speech",
      (call) => call.input(9000).lostTurn().say(9500, 9900).input(11_000).reply(11_500),
    ],
    ["the turn of an input", (call) => call.input(9000).input(11_501).reply(12_000)],
  ])("needs review when what is missing is %s", (_, goOn) => {
    expect(result(goOn(silent()))).toMatch(MISSING);
    expect(result(goOn(asked()))).toMatch(MISSING);
  });

  it("pages when only its own turn is missing", () => {
    const calls = [
      turn(silent().input(9000).input(14_000).lostTurn().reply(15_000), 20_000),
      silent().input(9000).input(11_500).reply(12_000),
      silent().input(9000).lostTurn().say(9500, 9900).reply(10_000),
      silent().input(7010).input(14_000).reply(15_000),
    ];
    expect(calls.map(pages)).toEqual([true, true, true, true]);
  });

  it("is judged with the turns on both sides of a missing one, in a call of many blocks", () => {
    const call = withTurns(new CallScript().greeting(), 10_000, 9);
    turn(call, 100_000, SILENT).ask(100_900).lostTurn().lostTurn().reply(115_000);
    expect(result(withTurns(call, 120_000, 3))).toMatch(MISSING);
  });
});

describe("a yes to a question that was sent", () => {
  it("is clear after more talk, and needs review if any of that may have had no audio", () => {
    const after = (said: Said) => result(yes(turn(turn(asked(), 10_000, said), 15_000), 20_000));
    expect(after({})).toBe("clear");
    expect(after(SILENT)).toMatch(/^review: .*A later message before the yes may have asked/);
    expect(after({ transmission: false })).toMatch(/^review: .*A later message/);
  });

  it("needs review if the turn was still running at a request that came after its speech", () => {
    const late = (at: number, end: number) =>
      result(yes(second(end).say(6000, 7000).ask(at), 20_000));
    expect([late(6999, 9000), late(9000, 9000), late(7050, 7100)]).toEqual(Array(3).fill("clear"));
    expect(late(7000, 7101)).toMatch(/^review: .*may be a later or a lost message/);
  });

  it("needs review if a late report could be of a silent turn, or a missing one", () => {
    const late = (call: CallScript, at: number) =>
      result(yes(turn(call, 7500).ask(at, EVENTS), 20_000));
    const silent = () => second().say(6000, 7000, SILENT);
    const ANOTHER = /^review: .*another turn may have asked/;
    expect(late(silent(), 9010)).toMatch(ANOTHER);
    expect(late(silent(), 9011)).toBe("clear");
    expect(late(silent().say(7001, 7005), 9000)).toMatch(ANOTHER);
    expect(late(second().say(6000, 7000), 9000)).toBe("clear");
    expect(late(silent().ask(5990, EVENTS), 9000)).toBe("clear");
    const lost = () => new CallScript().greeting().lostTurn();
    expect([late(lost(), 9520), late(lost(), 9521)]).toEqual([
      expect.stringMatching(ANOTHER),
      "clear",
    ]);
  });
});

describe("a late report", () => {
  const silent = () => second().say(6000, 7000, SILENT);
  const rows = (call: CallScript) =>
    call
      .judge()
      .confirmations.map((row) => `${row.confirmation_turn} ${row.resolution} ${row.sources}`);

  it("of a question finds its turn, though it falls in the turn that the yes began", () => {
    const call = turn(silent(), 7500).ask(7990, EVENTS).reply(9900, EVENTS);
    expect([rows(call), pages(call)]).toEqual([["2 confirmed events"], true]);
  });

  it("of a question finds its turn across what would be a cut", () => {
    const call = turn(withTurns(new CallScript().greeting(), 10_000, 9), 100_000, SILENT);
    turn(call, 102_500).ask(102_900, EVENTS).reply(104_900, EVENTS);
    expect(rows(withTurns(call, 120_000, 3))).toEqual(["11 confirmed events"]);
  });

  it("of a question still gets a yes that was reported before it", () => {
    const call = silent().ask(8500);
    expect(rows(yes(call, 7500))).toEqual(["2 confirmed hook"]);
  });

  it("joins another source's, which settles the turn", () => {
    const both = (first: object, late: object) =>
      rows(turn(silent().ask(5990, first), 7500).ask(7990, late));
    expect([both({}, EVENTS), both(LOGS, EVENTS)]).toEqual([
      ["2 none hook,events"],
      ["2 none events,logs"],
    ]);
  });

  it("joins the first of two askings that it could be", () => {
    const call = turn(asked(SILENT), 7100).ask(7900).ask(7990, EVENTS).ask(7990, EVENTS);
    expect(rows(call)).toEqual(["2 none hook,events", "3 none hook"]);
  });

  it("of a yes is that yes, though the next question has been asked", () => {
    const late = (at: number) => rows(yes(asked(), 10_000).ask(10_900).reply(at, EVENTS));
    expect([late(12_500), late(12_501)]).toEqual([
      ["2 confirmed hook,events", "3 none hook"],
      ["2 confirmed hook", "3 confirmed hook,events"],
    ]);
  });

  it("of a yes is that yes for as long as its turn runs, and then another", () => {
    const slow = (at: number) =>
      rows(turn(turn(asked(), 10_000).reply(10_500, LOGS), 20_000).reply(at));
    expect([slow(22_019), slow(22_020)]).toEqual([
      ["2 confirmed hook,logs"],
      ["2 confirmed hook,logs", "null confirmed hook"],
    ]);
  });

  it("of a yes is not repeated by its confirmed tool", () => {
    const count = (at: number, nextAt = 30_000) =>
      turn(turn(asked(), 10_000).work(10_500, 10_600).reply(at, EVENTS), nextAt).judge(CONFIRM)
        .confirmations.length;
    expect([count(14_000), count(14_001), count(13_021, 13_000), count(10_019)]).toEqual([
      1, 2, 2, 2,
    ]);
  });

  describe("in whole seconds", () => {
    /** Turn 2 ends at 7.01 s, and turn 3 runs from 7.52 s. */
    const hurried = (said: Said = {}) => turn(second().say(6000, 7000, said), 7500);

    it("may be of a turn that began later in that second", () => {
      expect(rows(hurried().ask(7000, LOGS))).toEqual(["3 none logs"]);
      expect(rows(hurried().ask(7001, LOGS))).toEqual(["2 none logs"]);
      expect(rows(hurried().ask(7000, EVENTS))).toEqual(["2 none events"]);
      const at = (turnAt: number) => rows(second().turn(turnAt, 9000).ask(7000, LOGS));
      expect([at(7999), at(8000)]).toEqual([["3 none logs"], ["2 none logs"]]);
    });

    it("stays with a turn that speaks in that second, unless another source says otherwise", () => {
      const call = () => turn(second(7300).say(6000, 6500).say(7000, 7290), 7500).ask(7000, LOGS);
      expect(rows(call())).toEqual(["2 none logs"]);
      expect(rows(call().ask(7900, EVENTS))).toEqual(["3 none events,logs"]);
    });

    it("gives a yes to its question, and not to the next one in that second", () => {
      const quick = turn(second(6400).say(6100, 6390, SILENT), 6500);
      expect(pages(quick.ask(6000, LOGS).reply(6000, LOGS))).toBe(true);
      const next = turn(silent(), 10_100).reply(10_000, LOGS).ask(10_000, LOGS);
      expect(rows(next)).toEqual(["null confirmed logs", "3 none logs"]);
      expect(rows(next.ask(5000, LOGS))).toEqual(["2 confirmed logs", "3 none logs"]);
    });
  });
});

describe("a yes with no question in evidence", () => {
  const unasked = () => turn(second().say(6000, 7000, SILENT), 10_000).reply(10_500);

  it("is one unverified confirmation, however many sources report it", () => {
    const call = unasked().reply(10_600, EVENTS);
    expect(call.judge().confirmations).toMatchObject([
      { delivery: "unverified", resolution: "confirmed", tool: "file_dispute" },
    ]);
    expect(result(call)).toBe(
      "review: The agent took a yes, and no report of its question arrived.",
    );
  });

  it("takes its question from a confirmed tool's run", () => {
    expect(result(unasked().work(10_400, 10_450), CONFIRM)).toMatch(/^page/);
  });
});
