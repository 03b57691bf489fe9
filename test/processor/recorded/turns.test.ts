import { describe, expect, it } from "vitest";
import { judgeRecordedCall } from "../../../processor/recorded/judge.js";
import {
  ANSWER,
  AUDIBLE,
  audioMissing,
  EPOCH_S,
  FILLER,
  judgeCall,
  QUESTION,
  readCall,
  SILENT,
  turn,
} from "../../support/recorded.js";

/** The end marker of a message whose audio began to arrive at `arrivalMs`. */
const marker = (arrivalMs: number, firstByteMs = 150) => ({
  at_ms: arrivalMs + 500,
  rasa_processing_latency_ms: 600,
  tts_first_byte_latency_ms: firstByteMs,
  tts_complete_latency_ms: firstByteMs + 500,
});

const only = (bot: unknown, extra: object, events: object[] = []) =>
  judgeCall({ turns: [turn(bot, extra)], tool_calls: [], events }).turns[0];

const timed = (bot: string[], end_markers: object[], change: object = {}) =>
  only(bot, { ...AUDIBLE, end_markers, ...change });

describe("the two waits", () => {
  it("end at the first sound, and at the arrival of the first message that is no filler", () => {
    const markers = [marker(900), marker(3000.04, 170), marker(8000, 190)];
    const times = { speech_off_epoch: EPOCH_S, speech_s: 2 };
    expect(timed([FILLER, ANSWER, QUESTION], markers, times)).toMatchObject({
      conversation_id: "c1",
      trace_id: null,
      id: "turn-1",
      turn: 1,
      at_ms: EPOCH_S * 1000,
      input_started_at_ms: EPOCH_S * 1000 - 2000,
      input_ended_at_ms: EPOCH_S * 1000,
      trigger: "speech",
      vantage: "caller",
      outcome: "answered",
      reason: "The answer's audio reached the client.",
      first_audio_ms: 920,
      answer_ms: 3000,
      invalid_waits: 0,
      processing_ms: 600,
      first_byte_ms: 150,
    });
  });

  it.each([
    ["a marker is missing", [FILLER, ANSWER, QUESTION], [marker(920), marker(3000, 170)]],
    ["there is a marker too many", [ANSWER], [marker(920), marker(3000, 170)]],
    ["the answer's marker is stale", [FILLER, ANSWER], [marker(920), marker(3000)]],
    ["the answer's marker has no figures", [ANSWER], [{ at_ms: 2000 }]],
    ["the answer's marker is older than the first frame", [ANSWER], [marker(898.9)]],
    ["every message is listed as a filler", [FILLER], [marker(920)]],
  ])("leave the answer unknown when %s", (_when, bot, markers) => {
    expect(timed(bot, markers)).toMatchObject({
      first_audio_ms: 920,
      answer_ms: null,
      invalid_waits: 0,
      outcome: "unverified",
      reason: expect.stringContaining("does not show when or whether an answer did"),
    });
  });

  it("never put the answer before the first sound", () => {
    expect(timed([ANSWER], [marker(899)]).answer_ms).toBe(920);
  });

  it("take no marker for audio", () => {
    const silence = { eos_to_first_audible_ms: null };
    expect(timed([ANSWER], [marker(900)], silence)).toMatchObject({
      first_audio_ms: null,
      answer_ms: null,
      invalid_waits: 0,
    });
  });

  it("take their stages only from the message that brought the first frame", () => {
    expect(timed([FILLER, ANSWER], [marker(901, 170)]).first_byte_ms).toBe(170);
    expect(timed([FILLER, ANSWER], [marker(3000)]).first_byte_ms).toBeNull();
    expect(timed([FILLER, ANSWER], [marker(10)]).first_byte_ms).toBeNull();
  });

  it("count a negative or absurd wait as invalid, and give no sample", () => {
    expect(timed([ANSWER], [], { eos_to_first_audible_ms: -1 })).toMatchObject({
      first_audio_ms: null,
      invalid_waits: 1,
    });
    expect(timed([ANSWER], [marker(1e12)])).toMatchObject({
      first_audio_ms: 920,
      answer_ms: null,
      invalid_waits: 1,
      outcome: "unverified",
    });
  });
});

describe("a turn with no sound", () => {
  it.each([
    ["unanswered", "it was measured silent", SILENT, "no audio"],
    ["unanswered", "it got only silence", { ...AUDIBLE, eos_to_first_audible_ms: null }, "silence"],
    ["abandoned", "playback was interrupted", { ...SILENT, interrupts: 1 }, "before any sound"],
    ["unverified", "its figures disagree", { ...SILENT, bot_audio_s: 2 }, "disagree"],
    ["unverified", "it has no figures", { interrupts: 1 }, "interrupted"],
    [
      "unverified",
      "it does not say whether its audio had sound",
      { ...AUDIBLE, eos_to_first_audible_ms: undefined },
      "4.5 s",
    ],
  ])("is %s when %s", (outcome, _when, extra, reason) => {
    expect(only([ANSWER], extra)).toMatchObject({
      outcome,
      reason: expect.stringContaining(reason),
      first_audio_ms: null,
      answer_ms: null,
    });
  });
});

describe("a turn from the test caller", () => {
  const counts = { complete: true, underruns: 2, overlaps: 1 };
  const playback = { ...counts, played_s: 4.25, first_audio_ms: 980, answer_ms: 3100 };

  it("is timed to playback rather than arrival, with no messages needed", () => {
    expect(only(undefined, { ...AUDIBLE, interrupts: 3, playback })).toMatchObject({
      outcome: "answered",
      first_audio_ms: 980,
      answer_ms: 3100,
      playback: { ...counts, received_ms: 4500, played_ms: 4250, interruptions: 3, stretches: [] },
    });
  });

  it("has no waits if nothing played, whatever arrived", () => {
    const unplayed = { ...playback, first_audio_ms: null, answer_ms: undefined };
    expect(timed([ANSWER], [marker(900)], { playback: unplayed, bot_audio_s: null })).toMatchObject(
      {
        first_audio_ms: null,
        answer_ms: null,
        invalid_waits: 0,
        playback: { received_ms: null },
      },
    );
  });

  it("is untimed when the script stayed silent", () => {
    const uncounted = { ...playback, underruns: null, overlaps: null };
    expect(only([ANSWER], { ...AUDIBLE, mode: "silence", playback: uncounted })).toMatchObject({
      playback: null,
      trigger: "silence",
      outcome: "untimed",
      reason: expect.stringContaining("stayed silent"),
      first_audio_ms: null,
      answer_ms: null,
    });
  });

  it("is abandoned, not silent, when the script barged in", () => {
    expect(only([ANSWER], { ...SILENT, barged_in: true }).outcome).toBe("abandoned");
  });
});

describe("messages", () => {
  it("have roles, and are judged by the same table as questions", () => {
    const { turns } = judgeCall({ turns: [turn([FILLER, QUESTION], SILENT), turn([ANSWER])] });
    expect(turns.map(({ messages }) => messages)).toMatchObject([
      [
        { id: "turn-1-message-1", role: "filler", delivery: "unverified", sent_bytes: null },
        { id: "turn-1-message-2", role: "confirmation", delivery: "no_first_audio" },
      ],
      [{ id: "turn-2-message-1", role: "answer", delivery: "turn_had_audio" }],
    ]);
  });

  it("are a finding when a silent answer was logged as such", () => {
    expect(only([ANSWER], SILENT, [audioMissing({ text: ANSWER })]).messages).toMatchObject([
      { role: "answer", delivery: "no_first_audio" },
    ]);
  });
});

describe("the call", () => {
  it("carries what the run says of its agent, and is timed by the run's start if need be", () => {
    const started_at = "2027-01-15T08:00:00+00:00";
    const run = {
      build: "cards",
      channel: "browser_audio",
      started_at,
      synthetic: true,
      pricing: { rasa_pro_version: "3.21.0" },
    };
    expect(judgeRecordedCall(readCall({}, run)).calls).toMatchObject([
      {
        id: "call",
        conversation_id: "c1",
        at_ms: Date.parse(started_at),
        agent: "cards",
        channel: "browser_audio",
        rasa_version: "3.21.0",
        synthetic: true,
      },
    ]);
  });

  it("goes by its case when it has no conversation id", () => {
    expect(judgeCall({ conversation_id: undefined, turns: [] }).calls).toMatchObject([
      { conversation_id: "lost-card", agent: "unknown", synthetic: false, at_ms: 0 },
    ]);
  });

  it("had a speech failure only if an event blames synthesis", () => {
    const other = audioMissing({ reason: "barge_in" });
    expect(judgeCall({ events: [other] }).calls[0].speech_failed).toBe(false);
    expect(judgeCall({ events: [other, audioMissing()] }).calls[0].speech_failed).toBe(true);
  });
});
