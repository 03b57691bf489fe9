import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isRecordedRun, readRecordedRun } from "../../../../collector/sources/recorded/run.js";
import { judgeRecordedCall } from "../../../../processor/recorded/judge.js";
import {
  ANSWER,
  audioMissing,
  conversation,
  FILLER,
  paused,
  readCall,
  resolved,
  turn,
} from "../../../support/recorded.js";

it("knows a run by its conversations", () => {
  expect(isRecordedRun({ conversations: [] })).toBe(true);
  expect([null, "conversations", [], { events: [] }].filter(isRecordedRun)).toEqual([]);
});

it("reads what is absent as not recorded, never as zero", () => {
  expect(readRecordedRun({ conversations: [{ turns: [{}] }] }).calls).toEqual([
    {
      name: "conversation 1",
      conversationId: null,
      agent: null,
      channel: null,
      frameworkVersion: null,
      synthetic: false,
      runStartedAtMs: null,
      passed: null,
      steps: null,
      missingAudio: [],
      turns: [
        {
          trigger: "speech",
          inputStartedAtMs: null,
          inputEndedAtMs: null,
          messages: [],
          audioSeconds: null,
          interruptions: null,
          firstFrame: null,
          firstSound: null,
          arrivals: [],
          played: null,
        },
      ],
    },
  ]);
});

it.each(["NaN", "Infinity", "-Infinity"])("reads %s as not recorded", (value) => {
  const turns = [turn([], { eos_to_first_audible_ms: value, bot_audio_s: value })];
  expect(readCall({ turns }).turns).toMatchObject([{ firstSound: null, audioSeconds: null }]);
});

it("counts a scripted barge-in as an interruption, even if the agent sent none", () => {
  const turns = [0, 2].map((interrupts) => turn([], { barged_in: true, interrupts }));
  expect(readCall({ turns }).turns.map(({ interruptions }) => interruptions)).toEqual([1, 2]);
});

it("names a case by its conversation id when it has no id of its own", () => {
  expect(readCall({ id: undefined }).name).toBe("c1");
});

it("keeps a failed check as failed", () => {
  expect(readCall({ passed: false }).passed).toBe(false);
});

it("leaves out messages that have no text, and marks fillers", () => {
  expect(readCall({ turns: [turn([FILLER, null, "", ANSWER])] }).turns[0].messages).toEqual([
    { text: FILLER, filler: true },
    { text: ANSWER, filler: false },
  ]);
});

it("takes typed input as speech, and keypad input as dtmf", () => {
  const turns = ["audio", "text", "dtmf"].map((mode) => turn([], { mode }));
  expect(readCall({ turns }).turns.map(({ trigger }) => trigger)).toEqual([
    "speech",
    "speech",
    "dtmf",
  ]);
});

it("takes nothing from an end marker that repeats the figures of the one before", () => {
  const figures = { tts_first_byte_latency_ms: 150, tts_complete_latency_ms: 400 };
  const end_markers = [1000, 2000].map((at_ms) => ({ at_ms, ...figures }));
  expect(readCall({ turns: [turn([], { end_markers })] }).turns[0].arrivals).toEqual([
    { afterMs: 750, processingMs: null, firstByteMs: 150 },
    { afterMs: null, processingMs: null, firstByteMs: null },
  ]);
});

it("reads an event's fields only where they are text", () => {
  const events = [audioMissing({ text: 7, conversation_id: {}, utterance_id: [] })];
  expect(readCall({ events }).missingAudio).toMatchObject([
    { text: null, conversationId: null, utteranceId: null },
  ]);
});

describe("after_user_turn", () => {
  const placed = (turns: object[], inputs: unknown[], run = {}) =>
    readCall({ turns, tool_calls: inputs.map((input) => resolved(input)) }, run).steps?.map(
      (step: any) => [step.turn, step.opensTurn],
    );

  it("counts transcripts, not turns", () => {
    const turns = [2, 0, 1].map((count) => turn([], { heard: Array(count).fill("…") }));
    expect(placed(turns, [1, 2, 3])).toEqual([
      [1, true],
      [1, false],
      [3, true],
    ]);
  });

  it("counts one input for a turn that lists no transcripts", () => {
    expect(placed([{}, {}], [2])).toEqual([[2, true]]);
  });

  it("counts from 0 on the REST channel, where no input starts the session", () => {
    expect(placed([{}, {}], [0, 1, undefined], { channel: "rest" })).toEqual([
      [1, true],
      [2, true],
      [null, true],
    ]);
  });

  it.each([[0], [3], [-1], [1.5], [undefined]])("places %s in no turn", (input) => {
    expect(placed([{}, {}], [input])).toEqual([[null, true]]);
  });
});

describe("tool calls", () => {
  it("are no steps unless they pause or resolve a confirmation", () => {
    const tool_calls = [
      paused(1, { result_status: "declined" }),
      paused(1, { result_status: 200 }),
    ];
    expect(readCall({ tool_calls }).steps).toEqual([]);
  });

  it.each([
    [{}, true, "succeeded"],
    [{ is_error: true }, true, "failed"],
    [{ is_error: undefined }, true, "unknown"],
    [{ result_status: "declined" }, false, "not_run"],
  ])("resolve with %j", (fields, confirmed, toolOutcome) => {
    expect(readCall({ tool_calls: [resolved(2, fields)] }).steps).toMatchObject([
      { kind: "reply", tool: "block_card", confirmed, toolOutcome },
    ]);
  });
});

describe("a bad run", () => {
  it("is refused by the name of the field, without quoting it", () => {
    expect(() => readCall({ turns: [turn([], { bot_audio_s: "SECRET" })] })).toThrow(
      /^not a valid recorded run, at conversations\[0\]\.turns\[0\]\.extra\.bot_audio_s: Invalid input: expected number, received string$/,
    );
  });

  it("is either refused in one line or judged, whatever one field holds", () => {
    const spoil = (value: any, path: number[], junk: unknown): unknown => {
      const keys = value && typeof value === "object" ? Object.keys(value) : [];
      if (path.length === 0 || keys.length === 0) return junk;
      const key = keys[path[0] % keys.length];
      return Object.assign(value, { [key]: spoil(value[key], path.slice(1), junk) });
    };
    const property = fc.property(
      fc.array(fc.nat(), { maxLength: 5 }),
      fc.jsonValue(),
      (path, junk) => {
        const conversations = [spoil(conversation(), path, junk)];
        try {
          const [call] = readRecordedRun({ conversations }).calls;
          return judgeRecordedCall(call).turns.length === call.turns.length;
        } catch (error) {
          return /^not a valid recorded run, at [^\n]+$/.test((error as Error).message);
        }
      },
    );
    fc.assert(property, { seed: 3, numRuns: 300 });
  });
});
