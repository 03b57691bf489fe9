import { describe, expect, it } from "vitest";
import { needsReview } from "../../../processor/model/finding.js";
import { mayHaveBeenRepeated, orderOfReply } from "../../../processor/recorded/order.js";
import type { AskedQuestion } from "../../../processor/recorded/questions.js";
import type { RecordedCall } from "../../../processor/recorded/run.js";
import {
  ANSWER,
  AUDIBLE,
  EPOCH_S,
  FILLER,
  judgeCall,
  paused,
  QUESTION,
  resolved,
  SILENT,
  turn,
} from "../../support/recorded.js";

/** The end marker of a message whose audio began to arrive at `arrivalMs`. */
const marker = (arrivalMs: number, processingMs = 600) => ({
  at_ms: arrivalMs + 500,
  rasa_processing_latency_ms: processingMs,
  tts_first_byte_latency_ms: Math.abs(arrivalMs) / 100,
  tts_complete_latency_ms: Math.abs(arrivalMs) / 100 + 500,
});

function result(fields: object, options = {}) {
  const [confirmation] = judgeCall(fields, options).confirmations;
  if (confirmation.accepted_undelivered) return "page";
  return needsReview(confirmation) ? "review" : "clear";
}

describe("a turn that holds a question and its yes", () => {
  const both = (bot: string[], arrivalsMs: number[], reply = resolved(2)) => ({
    turns: [
      turn(bot, { ...AUDIBLE, heard: ["…", "…"], end_markers: arrivalsMs.map((ms) => marker(ms)) }),
    ],
    tool_calls: [paused(1), reply],
    events: [],
  });

  it("pages, says why, and keeps its finding", () => {
    expect(judgeCall(both([QUESTION, ANSWER], [900, 3000])).confirmations).toMatchObject([
      {
        accepted_undelivered: true,
        finding: "audio_recorded_in_turn",
        claims: { delivered_before_yes: "reject" },
        reason: expect.stringMatching(
          /message\. The run does not .* The reply is in the same turn/,
        ),
      },
    ]);
  });

  it.each([
    ["the question's audio came first", [QUESTION, ANSWER], [-900, 3000], "clear"],
    ["it came as the caller stopped", [QUESTION, ANSWER], [0, 3000], "page"],
    ["only the answer's marker is missing", [QUESTION, ANSWER], [-900], "clear"],
    ["the question was all that was said", [QUESTION], [-900], "clear"],
    ["there are no markers", [QUESTION, ANSWER], [], "page"],
    ["only a filler came first", [FILLER, QUESTION, ANSWER], [-900, 900, 3000], "page"],
    ["a filler and the question did", [FILLER, QUESTION, ANSWER], [-1900, -900, 3000], "clear"],
    ["only a marker to spare did", [QUESTION, ANSWER], [-900, 900, 3000], "page"],
    ["one of two that could be it did", ["Gut.", QUESTION, ANSWER], [-900, 900, 3000], "review"],
  ])("where %s", (_, bot, arrivalsMs, expected) => {
    expect(result(both(bot, arrivalsMs))).toBe(expected);
  });

  it("goes by the message that has the wording", () => {
    const fields = both(["Gut.", QUESTION, ANSWER], [-900, 900, 3000]);
    expect(judgeCall(fields).confirmations[0].reason).toMatch(/may have come before the question/);
    expect(result(fields, { isQuestion: (text: string) => text === QUESTION })).toBe("page");
  });

  it("is clear if the reply was a no", () => {
    const no = resolved(2, { result_status: "declined" });
    expect(result(both([QUESTION, ANSWER], [900, 3000], no))).toBe("clear");
    expect(result(both(["Gut.", QUESTION, ANSWER], [-900, 900, 3000], no))).toBe("clear");
  });

  it("is not made of a tracker's reply and a next turn that has no time", () => {
    const entry = { source: "events", tool: "block_card", atMs: (EPOCH_S + 2) * 1000 };
    const tracker = [
      { ...entry, kind: "question" },
      { ...entry, kind: "reply", confirmed: true, atMs: entry.atMs + 9000 },
    ];
    const first = turn([QUESTION], { ...AUDIBLE, speech_off_epoch: EPOCH_S });
    const tracked = (turns: object[]) =>
      result({ turns, tool_calls: null, events: [] }, { tracker });
    expect([tracked([first, turn([ANSWER])]), tracked([first])]).toEqual(["clear", "page"]);
  });
});

describe("the order of a reply", () => {
  const message = { filler: false };
  const asking = (afterMs: number) => ({ messages: [message], arrivals: [{ afterMs }] });
  const UNTIMED = { inputStartedAtMs: null, messages: [message] };
  const order = (reply: object, ...turns: object[]) =>
    orderOfReply(
      { turn: 1, message, reply } as AskedQuestion,
      { turns } as unknown as RecordedCall,
    );

  it.each([
    ["it is in a later turn", { turn: 2 }, asking(900), "after"],
    ["the question's own audio came first", { turn: 1 }, asking(-900), "after"],
    ["a tracker's time cannot place it", { turn: 1, atMs: 1 }, asking(900), "after"],
    ["the run itself places it", { turn: 1 }, asking(900), "first"],
  ])("where %s", (_, reply, turn, expected) => {
    expect(order(reply, turn, UNTIMED)).toBe(expected);
  });

  it("leaves all later turns between a question and a reply that never came", () => {
    const call = { turns: [asking(900), UNTIMED] } as unknown as RecordedCall;
    expect(mayHaveBeenRepeated({ turn: 1 } as AskedQuestion, call)).toBe(true);
  });
});

describe("a yes to a silent question, a turn later", () => {
  const after = (between: object, question: object = SILENT) => ({
    turns: [turn([QUESTION], question), between, turn([ANSWER])],
    tool_calls: [paused(1), resolved(3)],
  });

  it("needs review, and says why, if the caller got a reply in between", () => {
    const fields = after(turn([FILLER, "Wie bitte?"]));
    expect(result(fields)).toBe("review");
    expect(judgeCall(fields).confirmations[0].reason).toMatch(/may have repeated the question/);
    expect(result({ ...after(turn(["Wie bitte?"]), AUDIBLE), events: [] })).toBe("clear");
  });

  it.each([
    ["silent", turn(["Wie bitte?"], SILENT)],
    ["only a filler", turn([FILLER])],
    ["a silence prompt", turn(["Hallo?"], { ...AUDIBLE, mode: "silence" })],
  ])("pages if that turn was %s", (_, between) => {
    expect(result(after(between))).toBe("page");
  });
});

it("keeps the finding of an asking turn with no audible sample, and requires review", () => {
  const turns = [turn([QUESTION], { ...AUDIBLE, eos_to_first_audible_ms: null }), turn([ANSWER])];
  expect(result({ turns, events: [] })).toBe("review");
  expect(judgeCall({ turns, events: [] }).confirmations).toMatchObject([
    { finding: "audio_recorded_in_turn", delivery: "turn_had_audio" },
  ]);
});

it("gives no wait for audio that came before the agent had processed the input", () => {
  const timed = (soundMs: number, bot: string[], end_markers: object[]) => {
    const extra = { ...AUDIBLE, eos_to_first_audio_ms: soundMs, eos_to_first_audible_ms: soundMs };
    return judgeCall({ turns: [turn(bot, { ...extra, end_markers })] }).turns[0];
  };
  const markers = (firstMs: number) => [marker(firstMs, 2000), marker(4000, 3000)];
  expect([
    timed(1998, [FILLER, ANSWER], markers(1998)),
    timed(1999, [FILLER, ANSWER], markers(1999)),
    timed(0, [ANSWER], [marker(0)]),
    timed(-5, [ANSWER], [marker(900)]),
  ]).toMatchObject([
    { first_audio_ms: null, first_byte_ms: null, answer_ms: 4000, invalid_waits: 0 },
    { first_audio_ms: 1999 },
    { first_audio_ms: null, answer_ms: null },
    { first_audio_ms: null, invalid_waits: 1 },
  ]);
});

it("takes a blocked tool not to have run", () => {
  const tool_calls = [paused(1), resolved(2, { result_status: "blocked" })];
  expect(judgeCall({ tool_calls }).confirmations).toMatchObject([
    { resolution: "confirmed", tool_outcome: "not_run" },
  ]);
});

describe("a run in the tutorials' shape", () => {
  const line = (text: string, ms: number) => ({
    bot: [text],
    heard: ["…"],
    latency: { eos_to_first_audible_ms: ms },
    end_markers: [marker(ms)],
  });
  const run = (entry: object) =>
    judgeCall({
      turns: [line(QUESTION, 4100), line(ANSWER, 3300), line(QUESTION, 900)],
      tool_calls: undefined,
      events: [],
      audit: [
        { kind: "lookup", tool: "find_card" },
        { kind: "confirmation", tool: "note_reply", after_user_turn: 1, ...entry },
      ],
    });

  it("has its waits, and confirmations that its figures cannot verify", () => {
    expect(run({ state: { question: QUESTION }, arguments: { confirmed: false } })).toMatchObject({
      turns: [{ first_audio_ms: 4100, answer_ms: 4100 }, { first_audio_ms: 3300 }, {}],
      confirmations: [
        {
          confirmation_turn: 1,
          tool: "note_reply",
          resolution: "declined",
          delivery: "unverified",
        },
      ],
    });
  });

  it("is not assumed where the same names hold other things", () => {
    const turns = [{ bot: [ANSWER], latency: 1.2, heard: "…" }];
    expect(judgeCall({ turns, tool_calls: [], audit: "passed" })).toMatchObject({
      turns: [{ first_audio_ms: null }],
      confirmations: [],
    });
  });

  it("keeps a yes whose question it does not show", () => {
    expect(run({}).confirmations).toMatchObject([
      { confirmation_turn: null, resolution: "confirmed", tool_outcome: "unknown" },
    ]);
  });
});
