import { describe, expect, it } from "vitest";
import { needsReview } from "../../../processor/model/finding.js";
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

const asking = (extra: object, fields: object = {}) =>
  judgeCall({ turns: [turn([QUESTION], extra), turn([ANSWER])], ...fields });

const row = (finding: string, delivery: string, inTurn: string, beforeYes: string) => ({
  finding,
  delivery,
  claims: { audio_in_turn: inTurn, delivered_before_yes: beforeYes },
});
const conflicting = (inTurn: string) =>
  row("conflicting_or_incomplete_evidence", "unverified", inTurn, "hold");
const unverified = (inTurn: string) => row("delivery_unverified", "unverified", inTurn, "hold");

// Each condition has a control here, in which it alone decides. The positive controls are the default
// call, which is corroborated, and the same call with audio and no event.
//
// Observed in a real run: audio that is all silence, and a failed delivery in the log beside audio.
// Reachable, by the documented behaviour of Rasa or its test client: a silent turn with no event (a
// streamed message logs none), an event beside audio (a filler played), an event with an answer's text,
// a question that is said twice, and an interruption.
// Constructed, as they need an edited file: all the others.

describe("the findings table", () => {
  it("corroborates missing audio from one bound event and a turn measured silent", () => {
    const { confirmations, unbound_events } = judgeCall();
    expect(unbound_events).toEqual([]);
    expect(confirmations).toEqual([
      {
        ...row("missing_audio_corroborated", "no_first_audio", "reject", "reject"),
        conversation_id: "c1",
        trace_id: null,
        id: "confirmation-1",
        at_ms: 0,
        call_id: null,
        confirmation_turn: 1,
        turn_id: "turn-1",
        message_id: "turn-1-message-1",
        tool: "block_card",
        reason:
          "The agent logged that this message had no audio. The client received no audio in this turn, and nothing interrupted it.",
        resolution: "confirmed",
        resolved_at_ms: null,
        accepted_undelivered: true,
        tool_outcome: "succeeded",
        claim_reasons: {
          audio_in_turn: "The client received no audio in this turn, and nothing interrupted it.",
          delivered_before_yes: "The question's audio was missing, in whole or in part.",
        },
        tts_provider: null,
        sources: ["recording"],
        conflicts: [],
        case: "lost-card",
        original_checks_passed: true,
        bot_audio_s: 0,
        first_audio_ms: null,
        missing_audio_utterance_ids: ["u1"],
      },
    ]);
  });

  it("calls an event conflicting when the turn has audio", () => {
    expect(asking(AUDIBLE).confirmations).toMatchObject([
      {
        ...conflicting("accept"),
        accepted_undelivered: false,
        missing_audio_utterance_ids: ["u1"],
      },
    ]);
  });

  it("calls two events with the question's text conflicting, though each binds", () => {
    const { confirmations, unbound_events } = judgeCall({
      events: [audioMissing(), audioMissing({ utterance_id: "u2" })],
    });
    expect(confirmations).toMatchObject([
      { ...conflicting("reject"), missing_audio_utterance_ids: ["u1", "u2"] },
    ]);
    expect(confirmations[0].reason).toContain("but more than one event has its text");
    expect(unbound_events).toEqual([]);
  });

  it("reports audio in the turn, and no more than that, when there is no event", () => {
    const [confirmation] = asking(AUDIBLE, { events: [] }).confirmations;
    expect(confirmation).toMatchObject({
      ...row("audio_recorded_in_turn", "turn_had_audio", "accept", "hold"),
      reason:
        "The client received 4.5 s of audio in this turn, which may have been another message.",
      claim_reasons: { delivered_before_yes: expect.stringContaining("Nothing shows") },
      bot_audio_s: 4.5,
      first_audio_ms: 900,
    });
    expect(needsReview(confirmation)).toBe(false);
  });

  it("keeps that finding when the audio was all silence, and says so", () => {
    const silence = { ...AUDIBLE, eos_to_first_audible_ms: null };
    expect(asking(silence, { events: [] }).confirmations).toMatchObject([
      { finding: "audio_recorded_in_turn", reason: expect.stringContaining("no audible sample") },
    ]);
  });

  it("leaves a silent turn unverified when no event corroborates it", () => {
    expect(judgeCall({ events: [] }).confirmations).toMatchObject([
      {
        ...unverified("reject"),
        accepted_undelivered: false,
        reason: expect.stringContaining("No logged event corroborates"),
      },
    ]);
  });

  it("holds both claims with no event and no audio figures", () => {
    expect(asking({}, { events: [] }).confirmations).toMatchObject([
      { ...unverified("hold"), bot_audio_s: null, first_audio_ms: null },
    ]);
  });

  it("does not count a no after a silent question as accepted", () => {
    const tool_calls = [paused(1), resolved(2, { result_status: "declined" })];
    expect(judgeCall({ tool_calls }).confirmations).toMatchObject([
      { delivery: "no_first_audio", resolution: "declined", accepted_undelivered: false },
    ]);
  });
});

describe("a turn is not measured silent", () => {
  it.each([
    ["some audio was received", { bot_audio_s: 0.1 }, "absent or disagree"],
    ["the amount of audio is absent", { bot_audio_s: undefined }, "absent or disagree"],
    ["playback was interrupted", { interrupts: 1 }, "Playback was interrupted"],
    ["the count of interruptions is absent", { interrupts: undefined }, "absent or disagree"],
    ["there is a first frame, even at 0 ms", { eos_to_first_audio_ms: 0 }, "absent or disagree"],
    ["the first frame is absent", { eos_to_first_audio_ms: undefined }, "absent or disagree"],
    ["there is a first sound, even at 0 ms", { eos_to_first_audible_ms: 0 }, "absent or disagree"],
    ["the first sound is absent", { eos_to_first_audible_ms: undefined }, "absent or disagree"],
  ])("when %s", (_when, change, reason) => {
    expect(asking({ ...SILENT, ...change }).confirmations).toMatchObject([
      { ...conflicting("hold"), reason: expect.stringContaining(reason) },
    ]);
  });
});

describe("a turn does not have audio", () => {
  it.each([
    ["its length is 0", { bot_audio_s: 0 }],
    ["its length is absent", { bot_audio_s: undefined }],
    ["no first frame came", { eos_to_first_audio_ms: null }],
    ["the first frame is absent", { eos_to_first_audio_ms: undefined }],
  ])("when %s", (_when, change) => {
    expect(asking({ ...AUDIBLE, ...change }, { events: [] }).confirmations).toMatchObject([
      unverified("hold"),
    ]);
  });
});

describe("an event does not bind", () => {
  const again = [turn([QUESTION], SILENT), turn([QUESTION, ANSWER])];
  it.each([
    ["the question occurs again in another turn", { turns: again }, {}, "occurs 2 times"],
    [
      "the question occurs twice in its turn",
      { turns: [turn([QUESTION, QUESTION], SILENT), turn([ANSWER])] },
      {},
      "occurs 2 times",
    ],
    ["it names another conversation", {}, { conversation_id: "c2" }, "another conversation"],
    ["it names no conversation", {}, { conversation_id: undefined }, "another conversation"],
    [
      "neither has a conversation id",
      { conversation_id: undefined },
      { conversation_id: undefined },
      "the call has no conversation id",
    ],
    [
      "both conversation ids are empty",
      { conversation_id: "" },
      { conversation_id: "" },
      "the call has no conversation id",
    ],
    ["it gives another reason", {}, { reason: "barge_in" }, "its reason is not"],
  ])("when %s", (_when, fields, change, obstacle) => {
    const event = audioMissing(change);
    const { confirmations, unbound_events } = judgeCall({ ...fields, events: [event] });
    const reason = expect.stringContaining(obstacle);
    expect(confirmations).toMatchObject([
      { ...conflicting("reject"), reason, missing_audio_utterance_ids: [] },
    ]);
    expect(unbound_events).toMatchObject([{ reason }]);
    expect(unbound_events[0].event).toEqual(event);
  });

  it("when its text is another message's, which leaves the question with no event", () => {
    const event = audioMissing({ text: ANSWER });
    const { confirmations, unbound_events } = judgeCall({ events: [event] });
    expect(confirmations).toMatchObject([unverified("reject")]);
    expect(unbound_events).toEqual([
      {
        conversation_id: "c1",
        trace_id: null,
        id: "unbound-1",
        at_ms: 0,
        kind: "missing-audio",
        source: "logs",
        tool: null,
        reason:
          "The agent logged that a message had no audio, but its text is not that of a confirmation.",
        case: "lost-card",
        event,
        finding: "event_cannot_be_bound_to_one_confirmation",
      },
    ]);
  });

  it("when it has no text and the question's text is unknown too", () => {
    const { confirmations, unbound_events } = judgeCall({
      turns: [turn([FILLER], SILENT), turn([ANSWER])],
      events: [audioMissing({ text: undefined })],
    });
    expect(confirmations).toMatchObject([unverified("reject")]);
    expect(unbound_events).toHaveLength(1);
  });
});

it("binds an event to its own question while another question is in the call", () => {
  const { confirmations, unbound_events } = judgeCall({
    turns: [turn([QUESTION], SILENT), turn(["Neue Karte bestellen?"])],
    tool_calls: [paused(1), resolved(2), paused(2)],
  });
  expect(confirmations.map(({ finding }) => finding)).toEqual([
    "missing_audio_corroborated",
    "audio_recorded_in_turn",
  ]);
  expect(unbound_events).toEqual([]);
});

it("takes a failed delivery in the log as no evidence about a question", () => {
  const log_event_details = { "output_channel.response_delivery_failed": [audioMissing()] };
  expect(asking(AUDIBLE, { log_event_details })).toMatchObject({
    confirmations: [{ finding: "audio_recorded_in_turn" }],
    unbound_events: [],
  });
});
