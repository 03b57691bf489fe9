import { describe, expect, it } from "vitest";
import { needsReview } from "../../../processor/model/finding.js";
import { judgeTrackerAlone } from "../../../processor/recorded/judge.js";
import {
  ANSWER,
  AUDIBLE,
  EPOCH_S,
  judgeCall,
  paused,
  QUESTION,
  resolved,
  SILENT,
  turn,
} from "../../support/recorded.js";

const at = (seconds: number) => (EPOCH_S + seconds) * 1000;

const asked = (seconds: number, fields: object = {}): any => ({
  kind: "question",
  source: "events",
  atMs: at(seconds),
  tool: "block_card",
  ...fields,
});
const replied = (seconds: number, fields: object = {}) =>
  asked(seconds, { kind: "reply", confirmed: true, toolOutcome: "succeeded", ...fields });

const spokenAt = (seconds: number, bot: string[], extra: object = AUDIBLE) =>
  turn(bot, { ...extra, speech_off_epoch: EPOCH_S + seconds + 1, speech_s: 1 });
const turns = [spokenAt(0, [QUESTION]), spokenAt(10, [ANSWER])];
const beside = (tracker: any[], fields: object = {}, options: object = {}) =>
  judgeCall({ turns, events: [], ...fields }, { tracker, ...options });

describe("a tracker beside its run", () => {
  it("adds a source to a confirmation that both have, and needs no review", () => {
    const { confirmations } = beside([replied(12), asked(2), asked(2.001)]);
    expect(confirmations).toMatchObject([{ sources: ["recording", "events"], conflicts: [] }]);
    expect(needsReview(confirmations[0])).toBe(false);
  });

  it.each([
    ["has no such confirmation", [], "The tracker does not have this confirmation."],
    ["has no reply", [asked(2)], "The run has a yes, and the tracker has no reply."],
    [
      "has the other reply",
      [asked(2), replied(12, { confirmed: false, toolOutcome: "not_run" })],
      "The run has a yes, and the tracker has a no.",
    ],
    [
      "names another tool",
      [asked(2, { tool: "order_card" }), replied(12, { tool: "order_card" })],
      "The run has the tool block_card, and the tracker has the tool order_card.",
    ],
    [
      "has another outcome",
      [asked(2), replied(12, { toolOutcome: "failed" })],
      "The run has a tool that succeeded, and the tracker has a tool that failed.",
    ],
  ])("requires review when it %s", (_when, tracker, conflict) => {
    const { confirmations } = beside(tracker);
    expect(confirmations).toMatchObject([{ delivery: "turn_had_audio", conflicts: [conflict] }]);
    expect(needsReview(confirmations[0])).toBe(true);
  });

  it("does not conflict over what one of them does not say", () => {
    const tracker = [asked(2), replied(12, { toolOutcome: "unknown" })];
    const tool_calls = [paused(1, { tool: undefined }), resolved(2, { tool: undefined })];
    expect(beside(tracker, { tool_calls }).confirmations[0].conflicts).toEqual([]);
  });

  it("is no source of a confirmation that it lacks", () => {
    expect(beside([]).confirmations[0].sources).toEqual(["recording"]);
  });

  it("adds a confirmation that the run lacks, in the turn that its time falls in", () => {
    expect(beside([asked(2), replied(12), asked(13)]).confirmations).toMatchObject([
      { confirmation_turn: 1, conflicts: [] },
      {
        confirmation_turn: 2,
        at_ms: at(13),
        sources: ["events"],
        conflicts: ["The tracker has this confirmation, and the run's tool calls do not."],
      },
    ]);
  });

  it("does not conflict with a question that only wording shows", () => {
    const fields = {
      turns: [...turns, spokenAt(20, [ANSWER])],
      tool_calls: [paused(1), resolved(3)],
    };
    const isQuestion = (text: string) => text === ANSWER;
    expect(beside([asked(2), replied(22)], fields, { isQuestion }).confirmations).toMatchObject([
      { resolution: "none", sources: ["recording", "events"], conflicts: [] },
      { resolution: "confirmed", sources: ["wording"], conflicts: [] },
      { resolution: "none", sources: ["wording"], conflicts: [] },
    ]);
  });
});

describe("a tracker beside a run that recorded no tool calls", () => {
  const untooled = { tool_calls: undefined };

  it("supplies the confirmations, each in the turn whose input had begun", () => {
    const turns = [spokenAt(0, [ANSWER]), spokenAt(10, [QUESTION], SILENT), spokenAt(20, [ANSWER])];
    const tracker = [asked(10), replied(22)];
    expect(judgeCall({ ...untooled, turns }, { tracker }).confirmations).toMatchObject([
      {
        confirmation_turn: 2,
        accepted_undelivered: true,
        resolved_at_ms: at(22),
        sources: ["events"],
        conflicts: [],
      },
    ]);
  });

  it("places nothing in turns that have no time", () => {
    const { confirmations } = beside([asked(2)], { ...untooled, turns: [turn([QUESTION])] });
    expect(confirmations).toMatchObject([{ confirmation_turn: null, delivery: "unverified" }]);
  });

  it("gives a reply to a question asked again only if the reply can have come after it", () => {
    const isQuestion = (text: string) => text === QUESTION;
    const resolutions = (tracker: any[], turns: object[]) =>
      beside(tracker, { ...untooled, turns }, { isQuestion }).confirmations.map(
        ({ resolution }) => resolution,
      );
    const tracker = [asked(2), replied(12)];
    expect(resolutions(tracker, [spokenAt(0, [QUESTION, QUESTION])])).toEqual([
      "none",
      "confirmed",
    ]);
    const twoTurns = [spokenAt(0, [QUESTION]), spokenAt(10, [QUESTION])];
    expect(resolutions(tracker, twoTurns)).toEqual(["confirmed", "none"]);
    expect(resolutions([replied(12)], twoTurns)).toEqual(["confirmed", "none"]);
  });
});

describe("a tracker alone", () => {
  it("lists its confirmations as unverified", () => {
    expect(judgeTrackerAlone("c9", [replied(12), asked(2)])).toMatchObject({
      calls: [{ conversation_id: "c9", at_ms: at(2), synthetic: false, speech_failed: false }],
      turns: [],
      confirmations: [
        {
          conversation_id: "c9",
          confirmation_turn: null,
          tool: "block_card",
          delivery: "unverified",
          resolution: "confirmed",
          tool_outcome: "succeeded",
          accepted_undelivered: false,
          claims: { audio_in_turn: "hold", delivered_before_yes: "hold" },
        },
      ],
      unbound_events: [],
    });
  });

  it.each([
    ["one request noted twice", [asked(2), asked(2.5)], 1],
    ["a request made again", [asked(2), asked(2.501)], 2],
    ["requests for two tools at once", [asked(2), asked(2, { tool: "order_card" })], 2],
    ["a request straight after a reply", [asked(2), replied(2.1), asked(2.2)], 2],
    ["another source's request", [asked(2, { source: "logs" })], 0],
    ["a request with no time", [asked(2, { atMs: null })], 0],
    ["a heartbeat", [asked(2, { kind: "heartbeat" })], 0],
  ])("counts %s", (_what, tracker, count) => {
    const { confirmations, unbound_events } = judgeTrackerAlone("c9", tracker);
    expect(confirmations).toHaveLength(count);
    expect(unbound_events).toEqual([]);
  });

  it("keeps a reply that answers nothing", () => {
    expect(
      judgeTrackerAlone("c9", [replied(12, { confirmed: false })]).unbound_events,
    ).toMatchObject([
      { kind: "reply", event: { tool: "block_card", confirmed: false, at_ms: at(12) } },
    ]);
    const yes = { delivery: "unverified", resolution: "confirmed", sources: ["events"] };
    expect(judgeTrackerAlone("c9", [replied(12)]).confirmations).toMatchObject([yes]);
    expect(beside([replied(12)], { tool_calls: [] }).confirmations).toMatchObject([yes]);
  });
});
