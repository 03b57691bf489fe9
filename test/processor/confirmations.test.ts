import { describe, expect, it } from "vitest";
import { judge } from "../../processor/judge.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";

const EVENTS = { source: "events" } as const;
const LOGS = { source: "logs" } as const;
const WORDING = { source: "wording" } as const;

/** A silent message from 6 s to 7 s in turn 2, and turn 3 from 11.02 s, with no source yet. */
const spans = (call = new CallScript()) =>
  call
    .greeting()
    .input(5000)
    .turn(5020, 7010)
    .say(6000, 7000, { sent: 0 })
    .input(11_000)
    .turn(11_020, 13_010)
    .say(12_000, 13_000);
const long = (fillers: number[] = []) =>
  new CallScript().greeting().input(5000).turn(5020, 20_000, { fillers });
const rows = (call: CallScript) =>
  call
    .judge()
    .confirmations.map((row) =>
      [row.confirmation_turn, row.tool, row.delivery, row.resolution].join(" "),
    );
const only = (call: CallScript) => {
  const { confirmations, unbound_events } = call.judge();
  expect([confirmations.length, unbound_events]).toEqual([1, []]);
  return confirmations[0];
};
const unbound = (call: CallScript) => call.judge().unbound_events.map(({ kind }) => kind);

describe("the question", () => {
  it("is described in full", () => {
    const call = confirmedCall({ sent: 0 });
    const turn = call.judge().turns[1];
    expect(only(call)).toMatchObject({
      id: `${turn?.id}.q1`,
      at_ms: EPOCH_MS + 5990,
      call_id: "channel-1",
      turn_id: turn?.id,
      message_id: turn?.messages[0]?.id,
      resolved_at_ms: EPOCH_MS + 11_500,
      tts_provider: "voice",
      sources: ["hook"],
      conflicts: [],
    });
  });

  it("is the turn's last message that is not a filler", () => {
    const call = long([9500])
      .ask(5990)
      .say(6000, 7000)
      .say(7500, 8000, { sent: 0 })
      .say(9000, 9500);
    expect(call.judge().turns[1]?.messages.map(({ role }) => role)).toEqual([
      "answer",
      "confirmation",
      "filler",
    ]);
  });

  it("may have ended before its request was reported, unless it asked an earlier one", () => {
    expect(only(long().say(6000, 7000, { sent: 0 }).ask(7500))?.delivery).toBe("no_first_audio");
    const second = (at: number) =>
      rows(long().ask(5990).say(6000, 7000).ask(at, { tool: "block_card" }))[1];
    expect([second(6999), second(7000)]).toEqual([
      "2 block_card sent none",
      "2 block_card unverified none",
    ]);
  });

  it("began before the reply, when one turn takes in both", () => {
    const call = (replyAt: number) =>
      long().ask(5990).say(6000, 7000, { sent: 0 }).reply(replyAt).say(9000, 9500);
    expect([only(call(9000))?.delivery, only(call(9001))?.delivery]).toEqual([
      "no_first_audio",
      "sent",
    ]);
  });

  it("is each of two in one turn, and the yes goes to the later", () => {
    const call = long()
      .ask(5990)
      .say(6000, 7000, { sent: 0 })
      .ask(7990, { tool: "block_card" })
      .say(8000, 9000)
      .reply(21_000);
    expect(rows(call)).toEqual([
      "2 file_dispute no_first_audio none",
      "2 block_card sent confirmed",
    ]);
    expect(call.judge().confirmations.map(({ id }) => id.slice(-3))).toEqual([".q1", ".q2"]);
  });

  it("is asked a second time by asking again", () => {
    const call = spans().ask(5990, EVENTS).ask(11_990, EVENTS).reply(15_000, EVENTS);
    expect(rows(call)).toEqual([
      "2 file_dispute no_first_audio none",
      "3 file_dispute sent confirmed",
    ]);
    expect(call.judge().confirmations.map(({ id }) => id.slice(-3))).toEqual([".q1", ".q1"]);
  });

  it("keeps a yes whose turn was lost", () => {
    const call = long()
      .ask(5990)
      .say(6000, 7000, { sent: 0 })
      .input(22_000)
      .lostTurn()
      .reply(23_000);
    expect(only(call)).toMatchObject({ resolution: "confirmed", accepted_undelivered: true });
  });

  it("is unverified, and does not page, when its own turn was lost", () => {
    const call = new CallScript()
      .greeting()
      .input(5000)
      .lostTurn()
      .ask(5990)
      .say(6000, 7000, { sent: 0 })
      .reply(9000);
    expect(only(call)).toMatchObject({
      id: `${EPOCH_MS + 5990}.q1`,
      confirmation_turn: null,
      turn_id: null,
      delivery: "unverified",
      accepted_undelivered: false,
      claims: { audio_in_turn: "hold", delivered_before_yes: "hold" },
    });
  });

  it("is the message that has the wording, even with another after it", () => {
    const call = (at: number) =>
      long().say(6000, 7000, { sent: 0 }).say(7000, 9000).ask(at, WORDING);
    expect(only(call(6000))).toMatchObject({
      delivery: "no_first_audio",
      tool: null,
      sources: ["wording"],
    });
    expect(only(call(7000))?.delivery).toBe("sent");
    expect(only(call(7000).ask(5990))?.delivery).toBe("sent");
    expect(only(call(6000).ask(5990))?.delivery).toBe("no_first_audio");
    expect(only(long().say(6000, 7000, { sent: 0 }).say(7000, 9000).ask(6000))?.delivery).toBe(
      "sent",
    );
  });

  it("does not take the asking turn's own input for the reply", () => {
    expect(only(long().ask(5990).say(6000, 7000).reply(9000))?.claims.delivered_before_yes).toBe(
      "hold",
    );
  });

  it("takes an input over it for the reply, unless the reply was typed long after", () => {
    const talkedOver = () =>
      new CallScript()
        .greeting()
        .input(5000)
        .turn(5020, 7010)
        .ask(5990)
        .say(6000, 7000)
        .input(7200, { began: 6500 });
    const claim = (call: CallScript) => only(call)?.claims.delivered_before_yes;
    expect(claim(talkedOver().lostTurn().reply(8000))).toBe("reject");
    expect(claim(talkedOver().turn(15_000, 16_000).reply(15_000))).toBe("hold");
    expect(
      claim(talkedOver().turn(7220, 9000).reply(8000).input(12_000).turn(12_020, 13_000)),
    ).toBe("reject");
    expect(claim(talkedOver().reply(null, LOGS))).toBe("hold");
  });

  it("takes no input for the reply when the asking turn began with it, or with none", () => {
    const asked = (call: CallScript) =>
      only(call.turn(5000, 9000).ask(5990).say(6000, 7000).reply(8000));
    expect(asked(new CallScript().greeting().input(5000))?.claims.delivered_before_yes).toBe(
      "hold",
    );
    expect(asked(new CallScript().greeting())?.claims.delivered_before_yes).toBe("hold");
  });

  it("is not a message before a filler that has the wording", () => {
    const call = long([8000])
      .ask(5990)
      .say(6000, 7000, { sent: 0 })
      .say(7000, 8000)
      .ask(7000, WORDING)
      .say(9000, 9500);
    expect(only(call)?.delivery).toBe("sent");
  });

  it("is not cut off by the next turn's request, dated early by a log", () => {
    const call = new CallScript()
      .greeting()
      .input(5000)
      .turn(5020, 5900)
      .ask(5990)
      .say(6100, 6200, { sent: 0 })
      .turn(6900, 8000)
      .ask(6000, LOGS);
    expect(rows(call)[0]).toBe("2 file_dispute no_first_audio none");
  });

  it("rejects nothing for talk over it that was never taken as a reply", () => {
    expect(
      only(long().ask(5990).say(6000, 7000).input(7200, { began: 6500 }))?.claims
        .delivered_before_yes,
    ).toBe("hold");
  });
});

describe("the asking turn", () => {
  const turnOf = (call: CallScript) => only(call)?.confirmation_turn;

  it.each([
    [7010, 2],
    [10_019, 2],
    [10_020, 3],
  ])("of an event at %s is %s", (at, turn) => {
    expect(turnOf(spans().ask(at, EVENTS))).toBe(turn);
  });

  it("is the last before the report, unless a lost or running turn may have come since", () => {
    const ended = () => new CallScript().greeting().input(5000).turn(5020, 7000);
    const at = (ms: number) => turnOf(ended().ask(ms, EVENTS));
    expect([at(9000), at(9001)]).toEqual([2, null]);
    expect(turnOf(ended().ask(7500, { parentId: "lost" }))).toBeNull();
    expect(turnOf(ended().ask(7000, { parentId: "langfuse" }))).toBe(2);
    expect(turnOf(ended().input(7000).ask(7500, EVENTS))).toBe(2);
  });

  it("is the running turn, however soon the next one starts", () => {
    expect(turnOf(long().input(19_000).turn(20_010, 22_000).ask(20_000, EVENTS))).toBe(2);
  });

  it("is not an ended turn once new input has come", () => {
    expect(turnOf(long().input(20_100).ask(20_500, EVENTS))).toBeNull();
  });

  it("is the hook's parent, though the hook ran late", () => {
    const call = long();
    const parentId = call.evidence.at(-1)?.id;
    expect(turnOf(call.input(19_000).turn(20_010, 22_000).ask(20_050, { parentId }))).toBe(2);
  });

  it("is that of the speech, for wording that outlasts its turn", () => {
    expect(turnOf(long().say(25_000, 26_000).ask(25_000, WORDING))).toBe(2);
  });

  it("dates a question no earlier than itself", () => {
    expect(only(spans().ask(5000, LOGS))?.at_ms).toBe(EPOCH_MS + 5020);
  });
});

describe("several sources", () => {
  it("make one confirmation, dated by the most exact", () => {
    const call = confirmedCall({ sent: 0 })
      .ask(5980, EVENTS)
      .ask(5981, EVENTS)
      .ask(5000, LOGS)
      .ask(6000, WORDING)
      .ask(6001, WORDING)
      .reply(11_000, LOGS)
      .reply(12_900, { ...EVENTS, toolOutcome: "succeeded" });
    expect(only(call)).toMatchObject({
      at_ms: EPOCH_MS + 5990,
      sources: ["hook", "events", "logs", "wording"],
      tool: "file_dispute",
      tool_outcome: "succeeded",
      conflicts: [],
    });
  });

  it("merge one source's two records only when they are a second apart at most", () => {
    const twice = (at: number, tool = "file_dispute") =>
      rows(
        long()
          .ask(6000, EVENTS)
          .ask(at, { ...EVENTS, tool }),
      ).length;
    expect([twice(7000), twice(7001), twice(6001, "block_card")]).toEqual([1, 2, 2]);
    expect(only(long().ask(6000, EVENTS).ask(6500, EVENTS))?.at_ms).toBe(EPOCH_MS + 6000);
  });

  it("merge at any distance within a turn, and only when near without one", () => {
    const lost = () => new CallScript().greeting().input(5000).lostTurn().ask(6000);
    expect(rows(long().ask(6000).ask(9000, EVENTS))).toHaveLength(1);
    expect(rows(long().ask(6000, WORDING).ask(9000, WORDING).ask(12_000))).toHaveLength(1);
    expect([rows(lost().ask(8000, EVENTS)).length, rows(lost().ask(8001, EVENTS)).length]).toEqual([
      1, 2,
    ]);
  });

  it("match two questions in one turn by tool, whatever their order", () => {
    const card = { tool: "block_card" };
    const call = long()
      .ask(6000, LOGS)
      .ask(6000, { ...LOGS, ...card })
      .ask(6100)
      .ask(6300, card);
    expect(call.judge().confirmations).toMatchObject([
      { tool: "file_dispute", sources: ["hook", "logs"], conflicts: [] },
      { tool: "block_card", sources: ["hook", "logs"], conflicts: [] },
    ]);
  });

  it("give a yes to the question before, when the next is asked at the same instant", () => {
    const call = spans().ask(5990, EVENTS).reply(11_500, EVENTS).ask(11_500, EVENTS);
    expect(rows(call)).toEqual([
      "2 file_dispute no_first_audio confirmed",
      "3 file_dispute sent none",
    ]);
  });

  it("take a slow report of a yes for that yes, though the tool has asked again since", () => {
    const call = spans()
      .ask(5990)
      .ask(5990, EVENTS)
      .reply(11_500, EVENTS)
      .ask(11_501, { ...EVENTS, tool: "block_card" })
      .reply(11_510);
    expect(rows(call)).toEqual([
      "2 file_dispute no_first_audio confirmed",
      "3 block_card sent none",
    ]);
  });

  it("find a short question that ended before the hook reported it", () => {
    expect(only(long().ask(5990, LOGS).say(6000, 6015, { sent: 0 }).ask(6030))?.delivery).toBe(
      "no_first_audio",
    );
  });

  it("order a reply by its own source's clock", () => {
    const call = confirmedCall()
      .ask(11_600)
      .ask(11_900, EVENTS)
      .reply(11_800, EVENTS)
      .ask(5990, EVENTS);
    expect(rows(call)).toEqual(["2 file_dispute sent confirmed", "3 file_dispute sent none"]);
  });

  it("show where they contradict each other, and let a yes stand", () => {
    const call = spans()
      .ask(5900, { ...LOGS, tool: "block_card" })
      .ask(5990)
      .reply(11_500, { toolOutcome: "failed" })
      .reply(11_400, { ...LOGS, confirmed: false, toolOutcome: "not_run" })
      .reply(11_600, { ...EVENTS, toolOutcome: "succeeded" });
    expect(only(call)).toMatchObject({
      tool: "file_dispute",
      resolution: "confirmed",
      tool_outcome: "failed",
      conflicts: [
        "The sources disagree about the tool: block_card (logs), file_dispute (hook), file_dispute (logs), file_dispute (events).",
        "The sources disagree about the reply: no (logs), yes (hook), yes (events).",
        "The sources disagree about what the tool did: failed (hook), succeeded (events).",
      ],
    });
    expect(
      rows(
        long()
          .ask(6000)
          .ask(7001, { ...LOGS, tool: "block_card" }),
      ),
    ).toHaveLength(2);
  });

  it("say what the tool did apart from what was delivered", () => {
    const outcome = (call: CallScript) => only(call)?.tool_outcome;
    expect(outcome(spans().ask(5990))).toBe("unknown");
    expect(outcome(spans().ask(5990).reply(11_500))).toBe("unknown");
    expect(outcome(spans().ask(5990).reply(11_500, { confirmed: false }))).toBe("not_run");
  });

  it("take the tool from the reply when only wording saw the question", () => {
    expect(only(spans().ask(6000, WORDING).reply(11_400).reply(11_500, LOGS))?.tool).toBe(
      "file_dispute",
    );
  });
});

describe("evidence that binds to nothing", () => {
  it("is a no with no question, or a second no to one", () => {
    const NO = { confirmed: false };
    expect(
      spans()
        .reply(11_500, { ...EVENTS, ...NO })
        .judge().unbound_events,
    ).toMatchObject([
      {
        kind: "reply",
        source: "events",
        tool: "file_dispute",
        at_ms: EPOCH_MS + 11_500,
        resolution: "declined",
        reason: "No question was waiting for this reply.",
      },
    ]);
    expect(unbound(confirmedCall().reply(12_500, NO))).toEqual([]);
    expect(unbound(confirmedCall().reply(12_501, NO))).toEqual(["reply"]);
  });

  it("is an event outside every call", () => {
    const traceOf = (call: CallScript) =>
      call.judge().unbound_events.map(({ trace_id }) => trace_id);
    const strays = (call: CallScript, at: number) => traceOf(call.ask(at, EVENTS));
    expect([strays(spans().root(14_000), 15_000), strays(spans().root(14_000), 15_001)]).toEqual([
      [],
      [null],
    ]);
    expect([strays(spans(), 133_010), strays(spans(), 133_011)]).toEqual([[], [null]]);
    expect([strays(spans(), -900), strays(spans(), -901)]).toEqual([[], [null]]);
    expect(new CallScript().ask(0, EVENTS).judge()).toMatchObject({
      calls: [],
      unbound_events: [{ reason: "It matches no one call of its conversation." }],
    });
  });

  it("lists a tracker's two records of one request once", () => {
    const listed = (at: number | null, second = {}, first: number | null = 5000) =>
      unbound(new CallScript().ask(first, EVENTS).ask(at, { ...EVENTS, ...second })).length;
    expect([
      listed(6000),
      listed(6001),
      listed(5001, LOGS),
      listed(5001, { tool: "block_card" }),
    ]).toEqual([1, 2, 2, 2]);
    expect(listed(null, {}, null)).toBe(2);
    expect(unbound(new CallScript().reply(1, EVENTS).ask(2, EVENTS).reply(3, EVENTS))).toHaveLength(
      3,
    );
  });

  it("does not include a source's heartbeat", () => {
    const call = new CallScript();
    expect(call.add({ ...call.piece("heartbeat", 0), source: "hook" }).judge()).toEqual(judge([]));
  });

  it("does not include a returning caller's events, which go to the call of their time", () => {
    const first = spans().root(40_000);
    const again = spans(new CallScript({}, EPOCH_MS + 20_000))
      .ask(5990, EVENTS)
      .reply(11_500, EVENTS);
    expect(judge([...again.evidence, ...first.evidence]).confirmations).toMatchObject([
      { trace_id: again.origin.traceId, accepted_undelivered: true },
    ]);
  });
});

describe("a log line with no time", () => {
  it("corroborates the one question that has its tool", () => {
    const call = confirmedCall()
      .ask(11_990, { tool: "block_card" })
      .ask(null, LOGS)
      .ask(null, { ...LOGS, tool: "block_card" });
    expect(call.judge().confirmations.map(({ sources }) => sources)).toEqual([
      ["hook", "logs"],
      ["hook", "logs"],
    ]);
  });

  it("can give the reply, without a time", () => {
    expect(only(spans().ask(5990, EVENTS).reply(null, LOGS))).toMatchObject({
      resolution: "confirmed",
      resolved_at_ms: null,
    });
    expect(only(confirmedCall({ sent: 0 }).ask(null, LOGS))?.delivery).toBe("no_first_audio");
    expect(only(confirmedCall().reply(null, LOGS))?.resolved_at_ms).toBe(EPOCH_MS + 11_500);
  });

  it("binds to the only turn that could have asked", () => {
    const call = spans().root(14_000).ask(null, LOGS).reply(null, LOGS);
    expect(rows(call)).toEqual(["2 file_dispute no_first_audio confirmed"]);
    expect(rows(long().root(21_000).ask(null, LOGS))).toEqual(["2 file_dispute unverified none"]);
  });

  it.each([
    ["two turns could have asked", spans().root(14_000).ask(null, LOGS)],
    ["the call has not ended", long().ask(null, LOGS)],
    [
      "a turn was lost",
      new CallScript()
        .greeting()
        .lostTurn()
        .input(5000)
        .turn(5020, 6000)
        .root(7000)
        .ask(null, LOGS),
    ],
    ["there are no turns", new CallScript().root(7000).ask(null, LOGS)],
    ["two questions have its tool", confirmedCall().ask(11_990).ask(null, LOGS)],
    ["it has a twin", confirmedCall().ask(null, LOGS).ask(null, LOGS)],
    [
      "another tool's question has no time either",
      long()
        .root(21_000)
        .ask(null, LOGS)
        .ask(null, { ...LOGS, tool: "block_card" }),
    ],
    [
      "the only question has another tool",
      long().root(21_000).ask(6000, { tool: "block_card" }).ask(null, LOGS),
    ],
  ])("is unbound when %s", (_name, call) => {
    expect(call.judge().unbound_events[0]).toMatchObject({
      kind: "question",
      at_ms: 0,
      reason: expect.stringMatching(/no time/),
    });
    expect(call.judge().confirmations.flatMap(({ sources }) => sources)).not.toContain("logs");
  });

  it("is unbound when its conversation has two calls", () => {
    const calls = [confirmedCall().ask(null, LOGS), spans(new CallScript({}, EPOCH_MS + 60_000))];
    expect(judge(calls.flatMap(({ evidence }) => evidence)).unbound_events).toMatchObject([
      { trace_id: null },
    ]);
  });
});

describe("a missing-audio line", () => {
  const AGREES = /^The .* The agent also logged that it had no audio\.$/;

  it.each([6000, 8000, null])("at %s corroborates the silent message", (at) => {
    expect(only(confirmedCall({ sent: 0 }).logMissingAudio(at))).toMatchObject({
      delivery: "no_first_audio",
      reason: expect.stringMatching(AGREES),
      conflicts: [],
    });
  });

  it("corroborates fallback silence, and makes no finding of a lost span", () => {
    expect(
      only(confirmedCall({ synthesis: { fallback: true } }).logMissingAudio(7000))?.reason,
    ).toMatch(/also logged/);
    expect(only(confirmedCall({ transmission: false }).logMissingAudio(7000))?.delivery).toBe(
      "unverified",
    );
  });

  it("goes to a silent message before a nearer one with audio, and to each message once", () => {
    const call = long()
      .say(5500, 6400, { sent: 0 })
      .say(6450, 6500, { sent: 0 })
      .say(6600, 7000)
      .logMissingAudio(7000);
    const logged = () => call.judge().turns[1]?.messages.map(({ reason }) => /logged/.test(reason));
    expect(logged()).toEqual([false, true, false]);
    call.logMissingAudio(7001);
    expect(logged()).toEqual([true, true, false]);
  });

  it("is a conflict with spans that show audio, and changes no other ruling", () => {
    expect(only(confirmedCall().logMissingAudio(7000))).toMatchObject({
      reason: "The spans show audio sent, and the agent logged that there was none.",
      conflicts: ["The log and the spans disagree about its audio."],
    });
    expect(only(confirmedCall().bargeIn(6500).logMissingAudio(7000))?.reason).not.toMatch(/logged/);
  });

  it("is unbound when no one message fits", () => {
    expect(confirmedCall({ sent: 0 }).logMissingAudio(8001).judge().unbound_events).toMatchObject([
      {
        kind: "missing-audio",
        source: "logs",
        tool: null,
        reason: "No message ended when it was logged.",
      },
    ]);
    const twoSilent = confirmedCall({ sent: 0 }).say(5100, 5500, { sent: 0 }).logMissingAudio(null);
    expect(twoSilent.judge().unbound_events).toMatchObject([
      { reason: expect.stringMatching(/no time/) },
    ]);
  });
});
