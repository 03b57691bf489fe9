import { describe, expect, it } from "vitest";
import type { RecordedVerdicts } from "../../../processor/recorded/verdict.js";
import {
  ANSWER,
  AUDIBLE,
  audioMissing,
  FILLER,
  judgeCall,
  paused,
  QUESTION,
  resolved,
  SILENT,
  turn,
} from "../../support/recorded.js";

const OTHER = "Neue Karte bestellen?";
const AGAIN = "Noch einmal: die Karte sperren?";
const ORDER = { tool: "order_card" };
const blocking = { isQuestion: (text: string) => text.includes("sperren?") };
const twoInputs = (bot: string[]) => turn(bot, { ...AUDIBLE, heard: ["…", "…"] });

/** Each confirmation as: turn, the question's text, tool, resolution. */
function dialogue(fields: Record<string, any>, options = {}) {
  const verdicts: RecordedVerdicts = judgeCall({ events: [], ...fields }, options);
  return verdicts.confirmations.map(({ confirmation_turn, message_id, tool, resolution }) => {
    const [, position, nth] = message_id?.match(/^turn-(\d+)-message-(\d+)$/) ?? [];
    const text = message_id && fields.turns[Number(position) - 1].bot[Number(nth) - 1];
    return [confirmation_turn, text, tool, resolution];
  });
}

describe("the question", () => {
  it("is the asking turn's last message that is not a filler", () => {
    const turns = [turn([FILLER, ANSWER, OTHER, QUESTION, FILLER]), turn([ANSWER])];
    expect(dialogue({ turns })).toEqual([[1, QUESTION, "block_card", "confirmed"]]);
  });

  it("is unknown in a turn of fillers, and the turn's audio decides", () => {
    const { confirmations } = judgeCall({ turns: [turn([FILLER]), turn([ANSWER])], events: [] });
    expect(confirmations).toMatchObject([
      {
        message_id: null,
        finding: "audio_recorded_in_turn",
        reason: expect.stringContaining("does not show which message was the question"),
      },
    ]);
  });

  it("is unknown when its reply came in the same turn", () => {
    for (const bot of [[QUESTION, ANSWER], [ANSWER]]) {
      expect(dialogue({ turns: [twoInputs(bot)] })).toEqual([[1, null, "block_card", "confirmed"]]);
    }
  });

  it("is known by its wording when its reply came in the same turn", () => {
    expect(dialogue({ turns: [twoInputs([QUESTION, ANSWER])] }, blocking)).toEqual([
      [1, QUESTION, "block_card", "confirmed"],
    ]);
  });

  it("is the message with its wording, even when another follows it", () => {
    const turns = [turn([QUESTION, ANSWER]), turn([ANSWER])];
    expect(dialogue({ turns }, blocking)).toEqual([[1, QUESTION, "block_card", "confirmed"]]);
  });

  it("can follow the reply to an earlier question in the same turn", () => {
    const turns = [turn([QUESTION]), turn([FILLER, ANSWER, OTHER]), turn([ANSWER])];
    const tool_calls = [paused(1), resolved(2), paused(2, ORDER), resolved(3, ORDER)];
    expect(dialogue({ turns, tool_calls })).toEqual([
      [1, QUESTION, "block_card", "confirmed"],
      [2, OTHER, "order_card", "confirmed"],
    ]);
  });
});

describe("two different questions in one turn", () => {
  const tool_calls = [paused(1), paused(1, ORDER), resolved(2, ORDER)];

  it("are two confirmations, each judged by its own text, and the yes goes to the later", () => {
    const turns = [turn([FILLER, QUESTION, OTHER], SILENT), turn([ANSWER])];
    expect(judgeCall({ turns, tool_calls })).toMatchObject({
      confirmations: [
        { id: "confirmation-1", finding: "missing_audio_corroborated", resolution: "none" },
        { id: "confirmation-2", finding: "delivery_unverified", resolution: "confirmed" },
      ],
      unbound_events: [],
    });
  });

  it("are both corroborated when each has its own event", () => {
    const turns = [turn([QUESTION, OTHER], SILENT), turn([ANSWER])];
    const events = [audioMissing(), audioMissing({ text: OTHER, utterance_id: "u2" })];
    expect(judgeCall({ turns, tool_calls, events }).confirmations).toMatchObject([
      {
        delivery: "no_first_audio",
        accepted_undelivered: false,
        missing_audio_utterance_ids: ["u1"],
      },
      {
        delivery: "no_first_audio",
        accepted_undelivered: true,
        missing_audio_utterance_ids: ["u2"],
      },
    ]);
  });

  it("have wording as a source only where it matched", () => {
    const turns = [turn([QUESTION, OTHER]), turn([ANSWER])];
    const { confirmations } = judgeCall({ turns, tool_calls }, blocking);
    expect(confirmations.map(({ sources }) => sources)).toEqual([
      ["recording", "wording"],
      ["recording"],
    ]);
  });

  it("leave the earlier one's text unknown among other messages, unless wording shows it", () => {
    const turns = [turn([ANSWER, QUESTION, OTHER]), turn([ANSWER])];
    const later = [1, OTHER, "order_card", "confirmed"];
    expect(dialogue({ turns, tool_calls })).toEqual([[1, null, "block_card", "none"], later]);
    expect(dialogue({ turns, tool_calls }, blocking)).toEqual([
      [1, QUESTION, "block_card", "none"],
      later,
    ]);
    expect(
      dialogue({ turns, tool_calls }, { isQuestion: (text: string) => text === OTHER }),
    ).toEqual([[1, null, "block_card", "none"], later]);
  });
});

describe("a question that is asked again", () => {
  const turns = [turn([QUESTION]), turn([AGAIN], SILENT), turn([ANSWER])];
  const tool_calls = [paused(1), resolved(3)];

  it("leaves no tool call, so without its wording it is not seen", () => {
    expect(dialogue({ turns, tool_calls })).toEqual([[1, QUESTION, "block_card", "confirmed"]]);
  });

  it("is found by wording, and takes the yes from the first asking", () => {
    const events = [audioMissing({ text: AGAIN })];
    expect(judgeCall({ turns, tool_calls, events }, blocking).confirmations).toMatchObject([
      { resolution: "none", tool_outcome: "unknown", sources: ["recording", "wording"] },
      {
        confirmation_turn: 2,
        tool: "block_card",
        accepted_undelivered: true,
        sources: ["wording"],
      },
    ]);
  });

  it("is about the tool that is still paused, even if nobody replies", () => {
    const { confirmations } = judgeCall({ turns, tool_calls: [paused(1)] }, blocking);
    expect(confirmations[1]).toMatchObject({ tool: "block_card", tool_outcome: "unknown" });
  });

  it("is a second confirmation within one turn too", () => {
    expect(dialogue({ turns: [turn([QUESTION, AGAIN]), turn([ANSWER])] }, blocking)).toEqual([
      [1, QUESTION, "block_card", "none"],
      [1, AGAIN, "block_card", "confirmed"],
    ]);
  });

  it("takes a yes from a later input of its own turn", () => {
    expect(
      dialogue({ turns: [turn([QUESTION]), twoInputs([AGAIN, ANSWER])], tool_calls }, blocking),
    ).toEqual([
      [1, QUESTION, "block_card", "none"],
      [2, AGAIN, "block_card", "confirmed"],
    ]);
    expect(dialogue({ turns: [twoInputs([QUESTION, AGAIN, ANSWER])] }, blocking)).toEqual([
      [1, QUESTION, "block_card", "none"],
      [1, AGAIN, "block_card", "confirmed"],
    ]);
  });

  it("does not take the yes that opened its turn", () => {
    expect(dialogue({ turns: [turn([QUESTION]), turn([AGAIN])] }, blocking)).toEqual([
      [1, QUESTION, "block_card", "confirmed"],
      [2, AGAIN, null, "none"],
    ]);
  });
});

describe("a reply", () => {
  it("names the tool of a question that only wording shows", () => {
    const turns = [turn([QUESTION]), turn([ANSWER])];
    expect(dialogue({ turns, tool_calls: [resolved(2)] }, blocking)).toEqual([
      [1, QUESTION, "block_card", "confirmed"],
    ]);
  });

  it("is an unverified confirmation if it is a yes that no question was waiting for", () => {
    expect(judgeCall({ tool_calls: [paused(1), resolved(2), resolved(2, ORDER)] })).toMatchObject({
      confirmations: [
        { tool: "block_card" },
        {
          tool: "order_card",
          delivery: "unverified",
          resolution: "confirmed",
          sources: ["recording"],
          conflicts: [],
          reason: "The agent took a yes, and no report of its question arrived.",
        },
      ],
      unbound_events: [],
    });
  });

  it("is unbound if it is such a no", () => {
    const extra = resolved(2, { ...ORDER, result_status: "declined" });
    expect(judgeCall({ tool_calls: [paused(1), resolved(2), extra] })).toMatchObject({
      confirmations: [{ tool: "block_card", conflicts: [] }],
      unbound_events: [
        {
          kind: "reply",
          source: "events",
          tool: "order_card",
          resolution: "declined",
          event: extra,
          reason: expect.stringContaining("no question was waiting"),
        },
      ],
    });
  });

  it("conflicts with a question about another tool, and not when it names none", () => {
    const conflictsWith = (fields: object) =>
      judgeCall({ tool_calls: [paused(1), resolved(2, fields)] }).confirmations[0].conflicts;
    expect(conflictsWith(ORDER)).toEqual([
      "The question was about block_card, and the reply was taken for order_card.",
    ]);
    expect(conflictsWith({ tool: undefined })).toEqual([]);
  });
});

describe("a step outside the recorded turns", () => {
  const turns = [turn([QUESTION]), turn([ANSWER])];

  it("is a question with no turn when it came with the greeting", () => {
    const tool_calls = [paused(0), resolved(1)];
    expect(judgeCall({ turns, tool_calls, events: [] }).confirmations).toMatchObject([
      {
        confirmation_turn: null,
        turn_id: null,
        finding: "delivery_unverified",
        resolution: "confirmed",
        claims: { audio_in_turn: "hold" },
        reason: expect.stringMatching(/^No span or recorded turn.*fault\.$/),
      },
    ]);
  });

  it("comes after the turns when it came with the hang-up", () => {
    expect(dialogue({ turns, tool_calls: [paused(1), resolved(3), paused(3, ORDER)] })).toEqual([
      [1, QUESTION, "block_card", "confirmed"],
      [null, null, "order_card", "none"],
    ]);
  });
});

it("finds questions by wording alone in a run with no tool calls", () => {
  const fields = { turns: [turn([QUESTION])], tool_calls: undefined };
  expect(dialogue(fields)).toEqual([]);
  expect(dialogue(fields, blocking)).toEqual([[1, QUESTION, null, "none"]]);
});
