import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  AGENT_MS,
  ASKED,
  ASKING,
  CLOSED,
  CLOSING,
  FILLER,
  GREETING,
  join,
  message,
  OPENING,
  played,
  QUESTION,
  report,
  turn,
} from "./support.js";

const CALL = [GREETING, ASKING, CLOSING];
const REPORTS = [OPENING, ASKED, CLOSED];
const ALL_PLAYED = { hello: "played", filler: "played", question: "played", done: "played" };

describe("pairing reports with turns", () => {
  it("joins every turn, in whatever order the reports came", () => {
    fc.assert(
      fc.property(fc.shuffledSubarray(REPORTS, { minLength: 3 }), (reports) => {
        expect(join(reports, CALL)).toMatchObject({ deliveries: ALL_PLAYED, unbound: [] });
      }),
      { seed: 7, numRuns: 20 },
    );
  });

  it("never rules on a turn by another's report, whichever reports and turns are lost", () => {
    // Every message is equally long, so only the order can tell them apart. Odd ones were dropped.
    const numbers = [2, 3, 4, 5, 6];
    const turns = numbers.map((n) =>
      turn(n, n * 6000 + 400, [message(`${n}`, n * 6000 + 900, 900)]),
    );
    const reports = numbers.map((n) =>
      report(n, [n * 6000, n * 6000 + 6000], n % 2 ? [] : [played(n * 6000 + 900, 900)]),
    );
    const opening = { ...OPENING, endedMs: 12_000 };
    fc.assert(
      fc.property(fc.subarray(turns), fc.subarray(reports), (someTurns, someReports) => {
        const both = someTurns.filter((one) => someReports.some((r) => r.sequence === one.turn));
        const expected = both.map(({ turn }) => [turn, turn % 2 ? "zero_playback" : "played"]);
        expect(join([opening, ...someReports], [GREETING, ...someTurns]).deliveries).toEqual({
          hello: "played",
          ...Object.fromEntries(expected),
        });
      }),
      { seed: 7, numRuns: 200 },
    );
  });

  it("lists a report with sound as unbound until its turn arrives", () => {
    expect(join(REPORTS, [GREETING, ASKING])).toMatchObject({
      joined: ["t1", "t2"],
      unbound: ["r3"],
      reasons: [expect.stringContaining("no turn")],
    });
    expect(join(REPORTS)).toMatchObject({ joined: [], unbound: ["r1", "r2", "r3"] });
    expect(join(REPORTS, []).reasons[0]).toContain("no one call");
  });

  it("passes over a cough that started no turn, rather than call the next turn silent", () => {
    const opening = report(1, [0, 2000], OPENING.segments.slice());
    const cough = report(2, [2000, 5000], []);
    const reports = [opening, cough, { ...ASKED, sequence: 3 }, { ...CLOSED, sequence: 4 }];
    expect(join(reports, CALL)).toMatchObject({ deliveries: ALL_PLAYED, unbound: [] });
    expect(join([opening, cough], CALL).joined).toEqual(["t1"]);
  });

  describe("with a backchannel between the filler and the question", () => {
    const before = report(2, [5000, 8000], [played(5800, 700)]);
    const after = report(3, [8000, 15_000], [played(9600, 1500)]);

    it("reads both reports as one turn, timed from the input that started it", () => {
      const { deliveries, views } = join(
        [OPENING, before, after, { ...CLOSED, sequence: 4 }],
        CALL,
      );
      expect(deliveries).toEqual(ALL_PLAYED);
      expect(views.get(ASKING)?.verdict.answer_ms).toBe(4600);
    });

    it("reads on through a second backchannel", () => {
      const reports = [
        OPENING,
        before,
        report(3, [8000, 9000], []),
        { ...after, sequence: 4, inputEndedMs: 9000 },
      ];
      expect(join(reports, [GREETING, ASKING]).deliveries.question).toBe("played");
    });

    it("holds the question while the second report is missing", () => {
      const lost = join([OPENING, before, { ...after, sequence: 4 }], [GREETING, ASKING]);
      expect(lost.deliveries).toEqual({ hello: "played", filler: "played" });
    });

    it("holds both while either report is incomplete", () => {
      const { deliveries, views } = join([OPENING, before, { ...after, complete: false }], CALL);
      expect(deliveries).toEqual({ hello: "played" });
      expect(views.get(ASKING)?.verdict.playback?.complete).toBe(false);
    });

    it("leaves the second report to a turn that it started", () => {
      const started = turn(3, 8300, []);
      const { deliveries, joined } = join([OPENING, before, after], [GREETING, ASKING, started]);
      expect(joined).toEqual(["t1", "t2", "t3"]);
      expect(deliveries.question).toBeUndefined();
    });
  });

  it.each([
    [10_699, []],
    [10_700, ["r3"]],
  ])("adds a report that begins at %i only if audio could still be arriving", (at, unbound) => {
    const reports = [OPENING, { ...ASKED, endedMs: at }, report(3, [at, 20_000], [played(at, 50)])];
    expect(join(reports, [GREETING, ASKING]).unbound).toEqual(unbound);
  });

  it.each([
    ["before the caller began", 4399, false],
    ["as they began, allowing for jitter", 4400, true],
    ["as late as a recogniser can be", 9900, true],
    ["later than that", 9901, false],
  ])("takes an input that was final %s", (_, input, expected) => {
    const opening = { ...OPENING, endedMs: 4000 };
    const { joined } = join([opening, ASKED], [GREETING, turn(2, input, [])]);
    expect(joined.includes("t2")).toBe(expected);
  });

  it.each([
    [4899, 2000],
    [4900, 5000],
  ])("times an input final at %i from the voice that ended at %i", (input, voiceEnded) => {
    const reports = [
      { ...OPENING, endedMs: 2000 },
      report(2, [2000, 5000], []),
      { ...ASKED, sequence: 3 },
    ];
    const asking = turn(2, input, []);
    const view = join(reports, [GREETING, asking]).views.get(asking);
    expect(view?.verdict.input_ended_at_ms).toBe(AGENT_MS + voiceEnded);
  });

  it("gives one report to one turn, when the recogniser split its input in two", () => {
    const { joined } = join(REPORTS, [GREETING, ASKING, turn(3, 6000, [])]);
    expect(joined).toEqual(["t1", "t2"]);
  });

  it("reads at most 32 reports as one turn", () => {
    const crowd = Array.from({ length: 33 }, (_, n) =>
      report(n + 2, [5000 + n, 15_000], [played(9600, 1)]),
    );
    expect(join([OPENING, ...crowd], [GREETING, ASKING]).unbound).toEqual(["r34"]);
  });

  it("does not time a turn from the start of the call", () => {
    const early = [
      { ...GREETING, trigger: "speech" as const, input_ended_at_ms: AGENT_MS },
      ASKING,
    ];
    expect(join(REPORTS, early).joined).toEqual(["t2"]);
  });
});

describe("silence timeouts", () => {
  const prompt = turn(3, "silence", [message("prompt", 40_000, 600)]);
  const reply = turn(4, 45_400, [message("done", 46_000, 1200)]);
  const long = (...segments: ReturnType<typeof played>[]) => report(2, [5000, 45_000], segments);
  const last = report(3, [45_000, 50_000], [played(46_000, 1200)]);
  const all = long(...ASKED.segments, played(40_000, 600));

  it("finds a prompt in the report before it, and keeps later turns in step", () => {
    const { deliveries, views } = join([OPENING, all, last], [GREETING, ASKING, prompt, reply]);
    expect(deliveries).toEqual({ ...ALL_PLAYED, prompt: "played" });
    expect(views.get(prompt)?.verdict).toMatchObject({
      outcome: "untimed",
      first_audio_ms: null,
      playback: null,
    });
    expect([...(views.get(prompt)?.messages.keys() ?? [])]).toEqual(["prompt"]);
  });

  it("does not take a prompt's audio for a question that never came", () => {
    const asking = turn(2, 5400, [QUESTION]);
    const { deliveries, views } = join(
      [OPENING, long(played(40_000, 600))],
      [GREETING, asking, prompt],
    );
    expect(deliveries).toMatchObject({ question: "zero_playback", prompt: "played" });
    expect(views.get(asking)?.gotAudio).toBe(false);
  });

  it("finds a prompt straight after the greeting", () => {
    const opening = report(1, [0, 45_000], [played(200, 900), played(40_000, 600)]);
    expect(join([opening], [GREETING, { ...prompt, turn: 2 }]).deliveries).toEqual({
      hello: "played",
      prompt: "played",
    });
  });

  it("holds a prompt that follows a lost turn", () => {
    expect(join([OPENING, all], [GREETING, ASKING, { ...prompt, turn: 4 }]).joined).toEqual([
      "t1",
      "t2",
    ]);
    expect(join([OPENING, all], [prompt]).joined).toEqual([]);
  });

  it("does not count a prompt when it looks for a report by number", () => {
    expect(join([last], [GREETING, ASKING, prompt, reply]).deliveries).toEqual({ done: "played" });
  });
});

describe("finding the first pair", () => {
  it("uses a later turn when the greeting's span or report is lost", () => {
    expect(join(REPORTS, [ASKING, CLOSING])).toMatchObject({
      joined: ["t2", "t3"],
      unbound: ["r1"],
    });
    expect(join([ASKED, CLOSED], CALL).joined).toEqual(["t2", "t3"]);
  });

  it.each([300, 9700])("is not misled by a greeting that a busy client saw %i ms late", (late) => {
    const { deliveries, views } = join(
      [{ ...OPENING, firstAudibleMs: 200 + late }, ASKED, CLOSED],
      CALL,
    );
    expect(deliveries).toEqual(ALL_PLAYED);
    expect(views.get(ASKING)?.verdict.input_ended_at_ms).toBe(AGENT_MS + 5000);
  });

  it("keeps the greeting's offset when later audio was the later to arrive", () => {
    const { views } = join([OPENING, { ...ASKED, firstAudibleMs: 6100 }], CALL);
    expect(views.get(ASKING)?.verdict.input_ended_at_ms).toBe(AGENT_MS + 5000);
  });

  it("is not misled by a repeated message that a cough put under the next turn's number", () => {
    const ask = (n: number, at: number) => turn(n, at + 400, [message(`ask${n}`, at + 900, 1500)]);
    const reports = [
      { ...OPENING, endedMs: 2000 },
      report(2, [2000, 8000], []),
      report(3, [8000, 14_000], [played(8900, 1500)]),
    ];
    expect(join(reports, [GREETING, ask(2, 8000), ask(3, 14_000)]).deliveries).toEqual({
      hello: "played",
      ask2: "played",
    });
  });

  it("joins nothing by number alone", () => {
    const partly = report(2, [5000, 15_000], [played(5800, 700)]);
    expect(join([partly], CALL).joined).toEqual([]);
    expect(join([OPENING, partly], [ASKING]).joined).toEqual([]);
  });

  it("passes over a turn whose first audio has no time", () => {
    const untimed = turn(2, 5400, [{ ...FILLER, first_audio_at_ms: null }, QUESTION]);
    expect(join([ASKED, CLOSED], [untimed, CLOSING]).joined).toEqual(["t2", "t3"]);
  });

  it.each([
    ["its first marker", GREETING, 40, 110],
    ["the connection, with no marker", GREETING, null, 150],
    ["the turn, with no message", turn(1, "greeting", []), 40, -40],
  ])("goes by %s when no audio arrived at all", (_, greeting, firstMarkerMs, offset) => {
    const reports = [report(1, [0, 5000], [], { firstMarkerMs }), report(2, [5000, 15_000], [])];
    const { deliveries, views } = join(reports, [greeting, ASKING]);
    expect(deliveries.question).toBe("zero_playback");
    expect(views.get(ASKING)?.verdict.input_ended_at_ms).toBe(AGENT_MS + 5000 + offset);
  });
});

describe("a conversation with several calls or senders", () => {
  const again = turn(2, 5400, [message("again", 6000, 2100)], { id: "u2" });
  const callBack = [{ ...GREETING, id: "u1" }, again];
  const other = [OPENING, report(2, [5000, 15_000], [played(6000, 2100)])].map((one) => ({
    ...one,
    id: `other-${one.id}`,
    session: "s2",
  }));

  it("gives each connection to the call whose audio it had", () => {
    expect(join([...other, ...REPORTS], CALL, callBack)).toMatchObject({
      deliveries: { ...ALL_PLAYED, again: "played" },
      unbound: [],
    });
    expect(join(other, CALL, callBack).joined).toEqual(["u1", "u2"]);
    expect(join([...other, ...REPORTS], CALL).unbound).toEqual(["other-r1", "other-r2"]);
  });

  it("holds a connection that fits two calls equally, and two that fit one call", () => {
    expect(join([OPENING], CALL, callBack)).toMatchObject({ joined: [], unbound: ["r1"] });
    expect(join([OPENING, { ...OPENING, session: "s2" }], CALL).joined).toEqual([]);
  });

  it("has no rival in a call that it cannot be paired with", () => {
    expect(join([report(1, [0, 5000], [])], CALL, [ASKING]).joined).toEqual(["t1"]);
  });

  it("believes neither of two reports of one turn", () => {
    const rival = { ...ASKED, id: "rival", segments: [] };
    expect(join([...REPORTS, rival], CALL)).toMatchObject({
      joined: ["t1", "t3"],
      unbound: ["r2", "rival"],
      reasons: [expect.stringContaining("same turn"), expect.anything()],
    });
  });

  it("believes a browser, unless a trusted sender also reported", () => {
    const untrusted = REPORTS.map((one) => ({ ...one, trusted: false }));
    expect(join(untrusted, CALL).deliveries).toEqual(ALL_PLAYED);
    const spoiler = { ...ASKED, id: "spoiler", trusted: false, segments: [] };
    expect(join([...REPORTS, spoiler], CALL)).toMatchObject({
      deliveries: ALL_PLAYED,
      unbound: ["spoiler"],
      reasons: [expect.stringContaining("browser")],
    });
  });

  it.each([
    [31, 3],
    [32, 0],
  ])("with %i more connections joins %i turns", (count, turns) => {
    const crowd = Array.from({ length: count }, (_, n) => ({ ...OPENING, session: `x${n}` }));
    expect(join([...REPORTS, ...crowd], CALL).joined).toHaveLength(turns);
  });
});
