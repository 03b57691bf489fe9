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
  second,
  turn,
  unplayed,
  zeros,
} from "./support.js";

const filler = played(5800, 700);
const question = played(9600, 1500);
const alone = { messages: [QUESTION] };
const HELD = undefined;

describe("finding messages in the audio", () => {
  it("times the filler and the answer from the end of the caller's voice", () => {
    expect(second([filler, question])).toMatchObject({
      deliveries: ["played", "played"],
      waits: [800, 4600],
      gotAudio: true,
      question: { reason: expect.stringContaining("played all") },
    });
  });

  it("reads through intermediate markers, and takes no pacing silence for a message", () => {
    const segments = [filler, zeros(6500, 500), played(9600, 1000), played(10_600, 500)];
    expect(second(segments)).toMatchObject({
      deliveries: ["played", "played"],
      waits: [800, 4600],
    });
  });

  it("keeps a message's own leading and trailing silence", () => {
    const segments = [zeros(9000, 300), zeros(9300, 200), played(9600, 1000), zeros(10_600, 300)];
    expect(second(segments, alone)).toMatchObject({ deliveries: ["played"], waits: [4600, 4600] });
  });

  it.each([
    [8, "played"],
    [9, HELD],
  ])("looks through %i silent segments for the ends of a message: %s", (count, delivery) => {
    const lead = Array.from({ length: count }, () => zeros(9600, 5));
    expect(second([...lead, played(9700, 1500 - count * 10), ...lead], alone).deliveries).toEqual([
      delivery,
    ]);
  });

  it("does not take silence of the right length for the message", () => {
    expect(second([zeros(8000, 1500), unplayed(1600)], alone).deliveries).toEqual([
      "zero_playback",
    ]);
    expect(second([zeros(8000, 1500), played(9600, 1600)], alone).deliveries).toEqual([HELD]);
    const messages = [FILLER, QUESTION, message("more", 9900, 400)];
    expect(second([filler, zeros(6500, 1500), played(9900, 400)], { messages }).deliveries).toEqual(
      ["played", "zero_playback", "played"],
    );
  });

  it("counts bytes at the report's rate", () => {
    const messages = [{ ...QUESTION, sent_bytes: 48_000 }];
    expect(second([question], { messages, bytesPerSecond: 32_000 }).deliveries).toEqual(["played"]);
  });

  it.each([
    [1399, "partial"],
    [1400, HELD],
    [1498, HELD],
    [1499, "played"],
    [1501, "played"],
    [1502, HELD],
  ])("rules on %i ms of a 1500 ms question: %s", (ms, delivery) => {
    expect(second([played(9600, ms)], alone).deliveries).toEqual([delivery]);
    expect(second([played(9600, ms), played(12_000, 3000)], alone).deliveries).toEqual([
      delivery === "played" ? delivery : HELD,
    ]);
  });

  it("skips the tail of an earlier turn that was still arriving", () => {
    const segments = [unplayed(130, { cut: true }), filler, played(9600, 900), played(10_500, 600)];
    expect(second(segments)).toMatchObject({
      deliveries: ["played", "played"],
      waits: [800, 4600],
    });
  });

  it("calls a dropped question zero_playback, though its filler and pacing played", () => {
    expect(second([filler, zeros(6500, 800)])).toMatchObject({
      deliveries: ["played", "zero_playback"],
      waits: [800, null],
      gotAudio: true,
      question: {
        reason: expect.stringContaining("none of its speech reached"),
        endedBeforeReply: null,
      },
      verdict: { outcome: "unanswered", reason: expect.stringContaining("none of it played") },
    });
  });

  it("times the first audio to the answer when the filler was dropped", () => {
    expect(second([question])).toMatchObject({
      deliveries: ["zero_playback", "played"],
      waits: [4600, 4600],
    });
  });

  it("calls a question partial when some of it never arrived, whatever silence is around it", () => {
    expect(second([filler, zeros(6500, 800), played(9600, 600), zeros(10_200, 50)])).toMatchObject({
      deliveries: ["played", "partial"],
      waits: [800, 4600],
      question: { reason: expect.stringContaining("and 0.9 s never played") },
    });
    expect(second([played(5800, 300), question]).deliveries).toEqual(["partial", "played"]);
  });

  it("holds when the audio could be either of two messages", () => {
    const messages = [{ ...FILLER, sent_bytes: QUESTION.sent_bytes }, QUESTION];
    expect(second([question], { messages })).toMatchObject({
      deliveries: [HELD, HELD],
      waits: [null, null],
      gotAudio: null,
      verdict: { outcome: "unverified", reason: expect.stringContaining("does not show") },
    });
    const three = [
      FILLER,
      message("middle", 7000, 333),
      { ...QUESTION, sent_bytes: FILLER.sent_bytes },
    ];
    expect(second([played(9600, 700)], { messages: three }).deliveries).toEqual([HELD, HELD, HELD]);
  });

  it.each([
    [8599, ["played", "zero_playback"]],
    [8600, [HELD, HELD]],
  ])(
    "tells two equal messages apart by audio at %i, if the second was not yet sent",
    (at, expected) => {
      const messages = [{ ...FILLER, sent_bytes: QUESTION.sent_bytes }, QUESTION];
      expect(second([played(at, 1000), played(at + 1000, 500)], { messages }).deliveries).toEqual(
        expected,
      );
    },
  );

  it("holds when there is sound between messages that the spans do not explain", () => {
    expect(second([filler, played(7000, 90), question]).deliveries).toEqual([HELD, HELD]);
  });

  it("without markers, shows that both messages played but not when the second began", () => {
    expect(second([played(5800, 2200)])).toMatchObject({
      deliveries: ["played", "played"],
      waits: [800, null],
      gotAudio: true,
      verdict: { outcome: "answered" },
    });
    expect(second([played(5800, 2200, { playedMs: 900 })]).deliveries).toEqual([HELD, HELD]);
    expect(second([played(5800, 2200, { playedMs: 900, cut: true })]).deliveries).toEqual([
      HELD,
      HELD,
    ]);
  });

  it("holds a message whose bytes the spans do not give", () => {
    const messages = [{ ...QUESTION, sent_bytes: null }];
    expect(second([question], { messages })).toMatchObject({
      deliveries: [HELD],
      waits: [null, null],
    });
  });

  it("does not call audio short while the report's rate is unproven", () => {
    const opening = report(1, [0, 5000], [played(200, 450)]);
    const halved = report(2, [5000, 15_000], [played(9600, 750)]);
    expect(join([opening, halved], [GREETING, turn(2, 5400, [QUESTION])]).deliveries).toEqual({});
  });
});

describe("what played", () => {
  it("takes no marker for audio", () => {
    expect(second([], { firstMarkerMs: 5700 })).toMatchObject({
      deliveries: ["zero_playback", "zero_playback"],
      waits: [null, null],
      gotAudio: false,
    });
  });

  it("calls audio that arrived and never played zero_playback, however short", () => {
    expect(second([unplayed(700), unplayed(1500)], { endedMs: 9800 })).toMatchObject({
      deliveries: ["zero_playback", "zero_playback"],
      gotAudio: true,
      question: { reason: expect.stringContaining("It reached") },
    });
    const messages = [message("blip", 6000, 80)];
    expect(second([unplayed(80)], { messages }).deliveries).toEqual(["zero_playback"]);
    expect(second([unplayed(2200)], { endedMs: 9800 }).verdict.outcome).toBe("unanswered");
  });

  it.each([
    [1400, "played"],
    [1399, "partial"],
  ])("rules on a question of which %i ms played: %s", (playedMs, delivery) => {
    expect(second([{ ...question, playedMs }], alone).deliveries).toEqual([delivery]);
  });

  it("does not miss a message's own silence, if all of its speech played", () => {
    const segments = [played(9600, 1000), unplayed(500, { audible: false, cut: true })];
    expect(second(segments, alone).deliveries).toEqual(["played"]);
  });

  it("times a message from its first sound that played", () => {
    expect(second([unplayed(1000), played(10_600, 500)], alone)).toMatchObject({
      waits: [5600, 5600],
      question: { delivery: "partial", reason: expect.stringContaining("1.0 s never") },
    });
  });

  it.each([
    [1, "interrupted", "interruption"],
    [0, "caller_left", "call ended"],
  ])("excuses a cut, with %i interruptions, as %s", (interruptions, delivery, reason) => {
    const segments = [played(9600, 1000), unplayed(500, { cut: true })];
    expect(second(segments, { ...alone, interruptions }).question).toMatchObject({
      delivery,
      reason: expect.stringContaining(reason),
    });
  });

  it("calls a turn abandoned when its answer was cut before it began", () => {
    expect(second([filler, unplayed(1500, { cut: true })]).verdict).toMatchObject({
      outcome: "abandoned",
      reason: expect.stringContaining("cut in"),
    });
  });

  it.each([
    [10_699, HELD, null],
    [10_700, "zero_playback", false],
  ])("with the client gone at %i, rules on missing audio: %s", (endedMs, delivery, gotAudio) => {
    expect(second([], { ...alone, endedMs })).toMatchObject({
      deliveries: [delivery],
      gotAudio,
      verdict: { outcome: delivery ? "unanswered" : "unverified" },
    });
    expect(second([], { endedMs }).deliveries).toEqual([delivery, delivery]);
    expect(second([played(9600, 500)], { ...alone, endedMs }).deliveries).toEqual([
      delivery && "partial",
    ]);
  });

  it.each([
    [4899, HELD],
    [4900, "zero_playback"],
  ])("with audio sent at %i, as the caller finished, rules: %s", (at, delivery) => {
    expect(second([], { messages: [message("early", at, 900)] }).deliveries).toEqual([delivery]);
  });

  it("holds everything on an incomplete report, and keeps only the waits that it measured", () => {
    expect(second([filler, question], { complete: false })).toMatchObject({
      deliveries: [HELD, HELD],
      gotAudio: null,
      waits: [800, 4600],
    });
    expect(second([], { complete: false })).toMatchObject({
      deliveries: [HELD, HELD],
      verdict: { outcome: "unverified" },
    });
  });
});

describe("what the spans had already found", () => {
  const ruled = (delivery: any, segments: any[]) =>
    second(segments, { messages: [{ ...QUESTION, delivery }] }).deliveries[0];

  it.each([
    "no_first_audio",
    "zero_playback",
    "partial",
    "interrupted",
    "caller_left",
    "unverified",
  ])("no report turns %s into played", (delivery) =>
    expect(ruled(delivery, [question])).toBe(HELD),
  );

  it("keeps the spans' own finding, and takes the excuse from a cut-in after nothing played", () => {
    expect(ruled("partial", [unplayed(1500)])).toBe(HELD);
    expect(ruled("interrupted", [unplayed(1500)])).toBe("zero_playback");
  });

  it("looks for no audio of a message that sent none, and does not time an answer from it", () => {
    const messages = [FILLER, { ...QUESTION, delivery: "no_first_audio" as const, sent_bytes: 0 }];
    expect(second([filler], { messages, spans: { outcome: "unanswered" } })).toMatchObject({
      deliveries: ["played", HELD],
      waits: [800, null],
      verdict: { invalid_waits: 0, outcome: "unanswered", reason: "by the spans" },
    });
  });

  it("leaves a message that the caller cut before any speech as it was", () => {
    const messages = [{ ...QUESTION, delivery: "interrupted" as const, sent_bytes: 0 }];
    expect(second([], { messages }).deliveries).toEqual([HELD]);
  });

  it("credits a turn that sent no speech with none of another's", () => {
    expect(second([], { messages: [] }).gotAudio).toBe(false);
    expect(second([question], { messages: [] }).gotAudio).toBe(null);
  });
});

describe("whether the question ended before the reply", () => {
  const order = (nextInputStartedMs: number | null, reports = [CLOSED]) => {
    const asked = report(2, [5000, 15_000], [filler, played(9600, 1000), played(10_600, 500)], {
      nextInputStartedMs,
    });
    return join([OPENING, asked, ...reports], [GREETING, ASKING, CLOSING]).rulings.get("question")
      ?.endedBeforeReply;
  };

  it("is true when the caller began as it ended, and false a moment sooner", () => {
    expect(order(11_100)).toBe(true);
    expect(order(11_099)).toBe(false);
  });

  it("is unknown when the caller never spoke again", () => expect(order(null)).toBe(null));

  it("is unknown when the sound over it is not known to have been the reply", () => {
    expect(order(11_099, [])).toBe(null);
    expect(order(11_099, [{ ...CLOSED, sequence: 4 }])).toBe(null);
  });
});

describe("the caller's verdict", () => {
  it("has its own id and vantage, and none of the server's stages", () => {
    expect(second([filler, question]).verdict).toMatchObject({
      id: "t2.caller",
      turn: 2,
      vantage: "caller",
      outcome: "answered",
      reason: expect.stringContaining("played"),
      input_started_at_ms: AGENT_MS + 4500,
      input_ended_at_ms: AGENT_MS + 5000,
      processing_ms: null,
      first_byte_ms: null,
      abandoned_after_ms: null,
      messages: [],
    });
  });

  it("adds up playback over its reports, and moves it onto the agent's clock", () => {
    const counts = { underruns: 1, overlaps: 2, interruptions: 3 };
    const before = report(2, [5000, 8000], [filler], {
      ...counts,
      stretches: [{ startedMs: 5800, endedMs: 6500 }],
    });
    const after = report(3, [8000, 15_000], [{ ...question, playedMs: 300, cut: true }], {
      underruns: 1,
    });
    const { views, deliveries } = join([OPENING, before, after], [GREETING, ASKING]);
    expect(deliveries.question).toBe("interrupted");
    expect(views.get(ASKING)?.verdict.playback).toEqual({
      ...counts,
      underruns: 2,
      complete: true,
      received_ms: 2200,
      played_ms: 1000,
      client_build: "web-7",
      stretches: [{ started_at_ms: AGENT_MS + 5800, ended_at_ms: AGENT_MS + 6500 }],
    });
  });

  it("is answered if any answer played, and unanswered if one was lost and the rest cut", () => {
    const messages = [{ ...FILLER, role: "answer" as const }, QUESTION];
    expect(second([filler], { messages }).verdict.outcome).toBe("answered");
    expect(
      second([unplayed(700), unplayed(1500, { cut: true })], { messages }).verdict.outcome,
    ).toBe("unanswered");
    expect(second([unplayed(700)], { messages, endedMs: 9800 }).verdict.outcome).toBe("unverified");
  });

  it("counts a negative wait as invalid, and gives the greeting none", () => {
    const messages = [message("early", 5000, 1500)];
    expect(second([played(4900, 1500)], { messages }).verdict).toMatchObject({
      first_audio_ms: null,
      invalid_waits: 2,
    });
    const greeting = join([OPENING], [GREETING]).views.get(GREETING)?.verdict;
    expect(greeting).toMatchObject({ first_audio_ms: null, input_ended_at_ms: null });
  });

  it.each([
    [true, true, true],
    [true, false, false],
    [false, true, false],
  ])("trusted %s and labelled %s is synthetic: %s", (trusted, synthetic, expected) => {
    const reports = [OPENING, ASKED].map((one) => ({
      ...one,
      trusted,
      origin: { ...one.origin, synthetic },
    }));
    expect(join(reports, [GREETING, ASKING]).connections[0]?.isSynthetic).toBe(expected);
  });
});
