import { describe, expect, it } from "vitest";
import { judge } from "../../processor/judge.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";

const ERROR = { errorType: "TTSError" };
const prompted = () => new CallScript().greeting().input(5000);
const said = (call: CallScript) =>
  call
    .judge()
    .turns.slice(1)
    .map(({ messages }) => messages.map(({ role, delivery }) => `${role} ${delivery}`));
const second = (call: CallScript) => call.judge().turns[1];
const gaps = (call: CallScript) => call.judge().gaps.map(({ kind }) => kind);

describe("speech and its turn", () => {
  it("belongs to the latest turn that began before it, whatever its parent", () => {
    const call = prompted().turn(5020, 6000).say(5500, 5900);
    const parentId = call.evidence.findLast(({ kind }) => kind === "turn")?.id;
    call.input(8000).turn(8020, 9000).say(8500, 8900, { parentId, sent: 0 });
    expect(said(call)).toEqual([["answer sent"], ["answer no_first_audio"]]);
  });

  it("may outlast its turn, or begin after it, with a span between them", () => {
    expect(said(prompted().turn(5020, 6000).say(6500, 9000, { parentId: "langfuse" }))).toEqual([
      ["answer sent"],
    ]);
  });

  it("waits for its own turn once new input has come, and is an orphan without one", () => {
    const call = (inputAt: number) =>
      prompted().turn(5020, 6000).input(inputAt).lostTurn().say(8500, 8900).root(9000);
    expect([said(call(6001)), gaps(call(6001))]).toEqual([
      [[]],
      ["turn_without_speech", "orphaned_speech"],
    ]);
    expect([said(call(6000)), gaps(call(6000))]).toEqual([[["answer sent"]], []]);
  });

  it("is an orphan when it began after its turn, and the next turn is missing", () => {
    const call = (at: number) =>
      prompted().turn(5020, 6000).lostTurn().say(at, 8900).input(11_000).turn(11_020, 12_000);
    expect([said(call(6001)), said(call(6000))]).toEqual([
      [[], []],
      [["answer sent"], []],
    ]);
  });

  it("stays with its parent turn in spite of new input", () => {
    expect(said(prompted().turn(5020, 6000).input(7000).say(8500, 8900))).toEqual([
      ["answer sent"],
    ]);
  });

  it("is an orphan when no turn came before it", () => {
    expect(gaps(new CallScript().say(100, 900).root(1000))).toEqual(["orphaned_speech"]);
  });

  it("stays with a turn that had no input at all", () => {
    const [greeting] = new CallScript()
      .turn(100, 150)
      .say(200, 900, { parentId: null })
      .judge().turns;
    expect(greeting?.messages).toHaveLength(1);
  });
});

describe("messages", () => {
  const open = (end: number, bytes: number | null, synthesis = {}) =>
    prompted()
      .turn(5020, 9000)
      .say(6000, end, { generated: bytes, transmission: false, synthesis });
  const attempt = (sent: number, transmission = {}) => ({
    sent,
    synthesis: false as const,
    transmission,
  });

  it("pairs spans whose times differ by a millisecond, and no more", () => {
    const count = (at: number, end: number) =>
      second(open(7000, 0).say(at, end, attempt(0)))?.messages.length;
    expect([count(5999, 7001), count(5998, 7000), count(6000, 7002)]).toEqual([1, 2, 2]);
  });

  it("takes an empty attempt and its retry as one, timed from the first", () => {
    const call = open(8000, 5000, ERROR)
      .say(6001, 6050, attempt(0, ERROR))
      .say(7000, 8000, attempt(5000));
    expect(second(call)?.messages).toMatchObject([
      { delivery: "sent", started_at_ms: EPOCH_MS + 6000, first_audio_at_ms: EPOCH_MS + 7200 },
    ]);
  });

  it.each([
    [5000, 5000, "sent"],
    [8000, 5000, "sent"],
    [8500, 5000, "sent"],
    [5000, 0, "zero_playback"],
    [3000, 5000, "sent"],
    [null, 5000, "sent"],
    [null, 0, "unverified"],
    [3000, 0, "no_first_audio"],
  ])(
    "keeps a cut-off stream apart from the message that reuses its span (%s, %s)",
    (counted, sent, delivery) => {
      const call = open(8000, counted)
        .say(6001, 6500, attempt(3000, ERROR))
        .say(7000, 8000, attempt(sent));
      expect(second(call)?.messages).toMatchObject([
        { delivery: "partial", started_at_ms: EPOCH_MS + 6000, generated_bytes: null },
        { delivery, started_at_ms: EPOCH_MS + 7000 },
      ]);
    },
  );

  it("keeps the provider's error through an empty retry, and not for a later message", () => {
    const last = (first: number) =>
      second(
        open(8000, null, ERROR).say(6001, 6050, attempt(first)).say(7000, 8000, attempt(0)),
      )?.messages.at(-1)?.delivery;
    expect([last(0), last(3000)]).toEqual(["no_first_audio", "unverified"]);
  });

  it("does not let a reconnect or the next turn's audio clear a finding", () => {
    const call = prompted()
      .turn(5020, 7000)
      .ask(5990)
      .say(6000, 13_000, { generated: 5000, transmission: false })
      .say(6001, 6900, attempt(0, ERROR))
      .failure(7500, { stage: "synthesis" })
      .input(11_000)
      .turn(11_020, 13_010)
      .reply(11_500)
      .say(12_000, 13_000, attempt(5000));
    expect(said(call)).toEqual([["confirmation no_first_audio"], ["answer sent"]]);
    expect(call.judge().confirmations[0]?.accepted_undelivered).toBe(true);
  });

  it("are in time order, whichever of their spans were exported", () => {
    const call = prompted()
      .turn(5020, 9000)
      .say(6000, 6500)
      .say(7000, 7500, attempt(0, ERROR))
      .say(8000, 8500, { sent: 0, generated: 9000 });
    expect(said(call)).toEqual([["answer sent", "answer no_first_audio", "answer zero_playback"]]);
  });

  it("give no stage that is longer than the whole wait", () => {
    const stages = (ms: number) =>
      second(
        prompted()
          .turn(5020, 9000, { processingMs: ms })
          .say(6000, 7000, { synthesis: { firstByteMs: ms } }),
      );
    expect([stages(1200), stages(1201)]).toMatchObject([
      { first_audio_ms: 1200, processing_ms: 1200, first_byte_ms: 1200 },
      { first_audio_ms: 1200, processing_ms: null, first_byte_ms: null },
    ]);
  });

  it("have no first audio when their bytes are too few for a word", () => {
    expect(second(prompted().turn(5020, 9000).say(6000, 7000, { sent: 44 }))).toMatchObject({
      first_audio_ms: null,
      messages: [{ first_audio_at_ms: null, reason: expect.stringContaining("44 bytes, too few") }],
    });
  });

  it("names the provider from the latest synthesis, then the root", () => {
    const provider = (call: CallScript) => call.judge().turns.at(-1)?.messages[0]?.tts_provider;
    const failed = (call: CallScript) =>
      call.input(5000).turn(5020, 7000).say(6000, 6900, attempt(0, ERROR));
    const unnamed = () =>
      prompted()
        .turn(5020, 7000)
        .say(6000, 6900, { synthesis: { provider: null } });
    expect(provider(failed(new CallScript().greeting()).root(9000))).toBe("voice");
    expect(provider(failed(new CallScript()).root(9000))).toBe("root-voice");
    expect(provider(failed(new CallScript()))).toBeNull();
    expect([provider(unnamed().root(9000)), provider(unnamed())]).toEqual(["root-voice", null]);
  });

  it.each([
    [[6550], ["filler", "answer", "answer"]],
    [[6551], ["answer", "filler", "answer"]],
    [
      [6100, 6200],
      ["filler", "filler", "answer"],
    ],
    [
      [7400, 6100],
      ["filler", "filler", "answer"],
    ],
    [[8900], ["answer", "answer", "answer"]],
  ])("lets each filler event at %j claim one message", (fillers, roles) => {
    const call = prompted()
      .turn(5020, 9000, { fillers })
      .say(6000, 6500)
      .say(7000, 7500)
      .say(8000, 8500);
    expect(second(call)?.messages.map(({ role }) => role)).toEqual(roles);
  });
});

describe("turns", () => {
  const start = (call: CallScript) =>
    (call.judge().turns.at(-1)?.input_ended_at_ms ?? 0) - EPOCH_MS;

  it("are triggered by speech, the keypad, silence or nothing", () => {
    const call = new CallScript().greeting();
    for (const [at, via] of [
      [5000, "speech"],
      [9000, "dtmf"],
      [13_000, "silence"],
    ] as const) {
      call
        .input(at, { via })
        .turn(at + 20, at + 2000)
        .say(at + 1000, at + 1900);
    }
    expect(
      call
        .judge()
        .turns.map((turn) => [
          turn.trigger,
          turn.outcome,
          turn.first_audio_ms,
          turn.input_started_at_ms,
        ]),
    ).toEqual([
      ["greeting", "untimed", null, null],
      ["speech", "answered", 1200, EPOCH_MS + 4500],
      ["dtmf", "answered", 1200, EPOCH_MS + 8500],
      ["silence", "untimed", null, null],
    ]);
  });

  it("start from the last of several transcripts", () => {
    expect(start(prompted().input(5600).turn(5620, 7000).say(6000, 6900))).toBe(5600);
  });

  it("time typed input from the turn's start, not from an old backchannel", () => {
    expect(start(prompted().turn(7001, 9000).say(8000, 8900))).toBe(7001);
    expect(start(prompted().turn(7000, 9000).say(8000, 8900))).toBe(5000);
    expect(start(new CallScript().input(5000).turn(8000, 9000, { index: 2 }))).toBe(8000);
  });

  it("keep an input that was queued behind the turn before", () => {
    expect(
      start(prompted().turn(5020, 12_000).input(6000).turn(12_010, 14_000).say(13_000, 13_900)),
    ).toBe(6000);
  });

  it("keep an old input when the agent's own figure points at it", () => {
    const stalled = (reportedWaitMs) =>
      start(prompted().turn(9000, 11_000, { reportedWaitMs }).say(10_000, 10_900));
    expect([5450, 5451, 4950, 4949, null].map(stalled)).toEqual([5000, 9000, 5000, 9000, 9000]);
    expect(start(prompted().turn(9000, 11_000).say(10_000, 10_900, { transmission: false }))).toBe(
      9000,
    );
  });

  it("leave out the one that a hang-up adds, and only that", () => {
    const count = (call: CallScript) => call.judge().turns.length;
    const empty = { reportedWaitMs: null };
    expect(count(prompted().turn(7001, 7100, empty))).toBe(1);
    expect(count(prompted().turn(7000, 7100, empty))).toBe(2);
    expect(count(prompted().turn(7001, 7100))).toBe(2);
    expect(count(prompted().turn(7001, 7100, empty).say(7010, 7090))).toBe(2);
    expect(count(prompted().turn(5000, 5500).turn(5510, 5600, empty))).toBe(2);
  });

  it("are numbered by position where the index is missing", () => {
    const call = prompted()
      .turn(5020, 6000, { index: 4 })
      .input(8000)
      .turn(8020, 9000, { index: null });
    expect(call.judge().turns.map(({ turn }) => turn)).toEqual([1, 4, 5]);
  });
});

describe("the two waits", () => {
  const waits = (call: CallScript) => {
    const turn = second(call);
    return [turn?.first_audio_ms, turn?.answer_ms, turn?.invalid_waits];
  };
  const filled = () => prompted().turn(5020, 12_000, { fillers: [6500] });

  it("tell a quick filler from a slow answer, and describe the answer's speech", () => {
    const call = filled()
      .say(5200, 6500, { synthesis: { cache: "hit", firstByteMs: 3 } })
      .say(9400.04, 11_000, { synthesis: { cache: "streamed", provider: "other", model: "v2" } });
    expect(second(call)).toMatchObject({
      vantage: "server",
      first_audio_ms: 400,
      answer_ms: 4600,
      processing_ms: 400,
      first_byte_ms: 3,
      cache: "streamed",
      tts_provider: "other",
      tts_model: "v2",
      language: "en-GB",
      reason: "An answer was sent.",
      messages: [{ cache: "hit", sent_bytes: 8000, generated_bytes: 8000 }, { cache: "streamed" }],
    });
  });

  it("describe a silent answer, or failing that the filler", () => {
    const hit = { synthesis: { cache: "hit" as const } };
    expect(second(filled().say(5200, 6500, hit).say(8000, 9000, { sent: 0 }))?.cache).toBe("miss");
    expect(second(filled().say(5200, 6500, hit))?.cache).toBe("hit");
  });

  it("pass over silent messages, and stop at one that may have had audio", () => {
    const after = (first) =>
      waits(prompted().turn(5020, 12_000).say(6000, 7000, first).say(8000, 9000));
    expect(after({ sent: 0 })).toEqual([3200, 3200, 0]);
    expect(after({ synthesis: { fallback: true } })).toEqual([3200, 3200, 0]);
    expect(after({ sent: null, transmission: ERROR })).toEqual([3200, 3200, 0]);
    expect(after({ transmission: false })).toEqual([null, null, 0]);
    expect(after({ generated: 0 })).toEqual([null, null, 0]);
  });

  it("give a silent message no first audio time", () => {
    const firstAudio = (message) =>
      second(filled().say(6000, 7000, message))?.messages[0]?.first_audio_at_ms;
    expect(firstAudio({ generated: 9, sent: 0, firstSent: 6100 })).toBeNull();
    expect(firstAudio({ synthesis: { fallback: true } })).toBeNull();
  });

  it.each([
    [4999, [null, null, 2]],
    [5000, [0, 0, 0]],
    [605_000, [600_000, 600_000, 0]],
    [605_001, [null, null, 2]],
    [Number.NaN, [null, null, 2]],
  ])("count audio at %s as invalid rather than clamp it", (firstSent, expected) => {
    expect(waits(prompted().turn(5020, 8000).say(6000, 7000, { firstSent }))).toEqual(expected);
  });

  it.each([-1, Number.NaN])("take no stage sample from a latency of %s", (ms) => {
    const call = prompted()
      .turn(5020, 8000, { processingMs: ms })
      .say(6000, 7000, { synthesis: { firstByteMs: ms } });
    expect(second(call)).toMatchObject({
      first_audio_ms: 1200,
      processing_ms: null,
      first_byte_ms: null,
    });
  });

  it("have no stages without audio", () => {
    expect(second(confirmedCall({ sent: 0 }))).toMatchObject({
      processing_ms: null,
      first_byte_ms: null,
    });
  });
});

describe("a turn's outcome", () => {
  const turn = (rest = {}) => prompted().turn(5020, 9000, rest);
  const filler = (rest = {}) => turn({ fillers: [6000], ...rest }).say(5500, 6000);

  it.each([
    [
      "a silent answer and then a sent one",
      turn().say(6000, 7000, { sent: 0 }).say(7500, 8000),
      "answered",
      null,
    ],
    ["a silent answer", turn().say(6000, 7000, { sent: 0 }), "unanswered", null],
    [
      "a silent answer, then a cut one",
      turn().say(6000, 7000, { sent: 0 }).say(7500, 8000, { sent: 0 }).bargeIn(7600),
      "unanswered",
      null,
    ],
    ["only a filler", filler(), "unanswered", null],
    ["a barge-in after it ended", filler().bargeIn(9001), "unanswered", null],
    ["a barge-in during a slow tool", filler().bargeIn(8000), "abandoned", 3000],
    ["a hang-up during a slow tool", filler({ cancelled: true }), "abandoned", 4000],
    [
      "a barge-in as a late answer began",
      turn().say(9500, 9900, { sent: 0 }).bargeIn(9600),
      "abandoned",
      4600,
    ],
    ["output and no speech spans", turn(), "unverified", null],
    ["conflicting spans", turn().say(6000, 7000, { generated: 0 }), "unverified", null],
    [
      "a cut answer and a lost one",
      turn().say(6000, 7000, { sent: 0 }).bargeIn(6500).say(7500, 8000, { transmission: false }),
      "unverified",
      null,
    ],
  ])("with %s", (_name, call, outcome, abandonedAfterMs) => {
    expect(second(call)).toMatchObject({ outcome, abandoned_after_ms: abandonedAfterMs });
    expect(second(call)?.reason).toMatch(/^[A-Z].+\.$/);
  });

  it("makes no finding of a turn with nothing to say", () => {
    const verdicts = turn({ reportedWaitMs: null }).root(9500).judge();
    expect(verdicts.turns[1]).toMatchObject({ outcome: "unanswered", messages: [] });
    expect([verdicts.moments, verdicts.gaps]).toEqual([[], []]);
  });
});

describe("calls", () => {
  it("never mix when they are interleaved, under one conversation id or two", () => {
    for (const conversationId of ["c1", "c0"]) {
      const silent = confirmedCall({ sent: 0 });
      const healthy = confirmedCall({}, new CallScript({ conversationId }, EPOCH_MS + 300));
      const { confirmations } = judge([...silent.evidence, ...healthy.evidence]);
      const apart = [...silent.judge().confirmations, ...healthy.judge().confirmations];
      expect(confirmations).toEqual(conversationId === "c1" ? apart : apart.toReversed());
    }
  });

  it("take their description from the spans and the root", () => {
    const origin = {
      serviceVersion: "7",
      frameworkVersion: "3.21",
      voice: "alto",
      synthetic: true,
    };
    const call = new CallScript(origin).ask(50).greeting();
    expect(call.judge().calls).toEqual([
      {
        conversation_id: "c1",
        trace_id: call.origin.traceId,
        id: "call",
        at_ms: EPOCH_MS + 50,
        call_id: "channel-1",
        agent: "bank",
        synthetic: true,
        service_version: "7",
        framework: "rasa",
        rasa_version: "3.21",
        voice: "alto",
        ended_at_ms: null,
        channel: null,
        asr_provider: null,
        language: null,
        speech_failed: false,
      },
    ]);
    expect(new CallScript({ agent: null }).root(2000).judge().calls).toMatchObject([
      {
        agent: "unknown",
        synthetic: false,
        ended_at_ms: EPOCH_MS + 2000,
        channel: "browser_audio",
        asr_provider: "ears",
        language: "en",
      },
    ]);
  });

  it("take the tolerance as an option", () => {
    const call = confirmedCall({ sent: 0 }).bargeIn(6600);
    expect(call.judge({ toleranceMs: 500 }).confirmations[0]?.delivery).toBe("no_first_audio");
  });
});
