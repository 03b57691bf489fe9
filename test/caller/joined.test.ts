import { describe, expect, it } from "vitest";
import { ASK_AND_CONFIRM, simulate } from "./support/simulate.js";
import { confirmation, type Script, type Step } from "./support/stand-in.js";

// The test caller, the meter, the reader of its reports and the judge, together on a simulated clock.

const YES_REGARDLESS = `timeout: 3s\n${ASK_AND_CONFIRM}    even_if_silent: true\n`;
const FILLER: Step = { at: 400, say: 700, filler: true, pace: () => 0 };
const slow = (): Step[][] => confirmation({ at: 4600, say: 2500, pace: () => 0 }, [FILLER]);

function callerTurn(script: Script, yaml = ASK_AND_CONFIRM) {
  const { turns } = simulate(yaml, script).verdicts;
  return turns.find(({ vantage, turn }) => vantage === "caller" && turn === 2);
}

describe("a call's spans with its caller's reports", () => {
  it.each([8000, 16_000, 24_000, 48_000])(
    "makes a healthy question played, at %i Hz",
    (sampleRate) => {
      const replies = confirmation({ say: 2500 }, [{ say: 1000 }, { say: 700, filler: true }]);
      const { verdicts } = simulate(ASK_AND_CONFIRM, { sampleRate, replies });
      expect(verdicts.confirmations).toMatchObject([
        {
          delivery: "played",
          resolution: "confirmed",
          claims: { audio_in_turn: "accept", delivered_before_yes: "accept" },
        },
      ]);
      expect(
        new Set(verdicts.turns.flatMap((turn) => turn.messages.map((one) => one.delivery))),
      ).toEqual(new Set(["played"]));
      expect(verdicts.unbound_events).toEqual([]);
    },
  );

  it.each(["audio", "everything"] as const)(
    "makes a question zero_playback when %s is dropped after it was sent",
    (drop) => {
      for (const before of [[], [FILLER]]) {
        const { verdicts } = simulate(YES_REGARDLESS, { replies: confirmation({ drop }, before) });
        expect(verdicts.confirmations).toMatchObject([
          {
            delivery: "zero_playback",
            accepted_undelivered: true,
            claims: {
              audio_in_turn: before.length ? "accept" : "reject",
              delivered_before_yes: "reject",
            },
          },
        ]);
      }
    },
  );

  it("leaves a question with no audio as the spans found it, though its markers were acknowledged", () => {
    const { verdicts, agent } = simulate(YES_REGARDLESS, { replies: confirmation({ say: 0 }) });
    expect(agent.acknowledged).toEqual(agent.markers);
    expect(verdicts.confirmations).toMatchObject([
      { delivery: "no_first_audio", claims: { audio_in_turn: "reject" } },
    ]);
  });

  it("gives a filler at 0.4 s and an answer at 4.6 s, each within 50 ms", () => {
    // With a precision of -2, the difference must be under 50.
    expect(callerTurn({ replies: slow() })).toMatchObject({
      first_audio_ms: expect.closeTo(400, -2),
      answer_ms: expect.closeTo(4600, -2),
    });
  });

  it("includes the recogniser's delay, which the server's own figure leaves out", () => {
    const { turns } = simulate("turns:\n  - audio: line.wav\n", { replies: slow() }).verdicts;
    const waits = Object.fromEntries(
      turns.filter(({ turn }) => turn === 2).map((one) => [one.vantage, one.answer_ms]),
    );
    expect(waits).toEqual({ server: expect.closeTo(4600, -2), caller: expect.closeTo(4920, -2) });
  });

  it.each([300_000, -300_000])("changes nothing when the clocks are %i ms apart", (skewMs) => {
    const summary = (script: Script) =>
      simulate(ASK_AND_CONFIRM, script)
        .verdicts.turns.map((turn) =>
          [
            turn.turn,
            turn.vantage,
            turn.first_audio_ms,
            turn.answer_ms,
            ...turn.messages.map((one) => one.delivery),
          ].join(),
        )
        .sort();
    expect(summary({ replies: slow(), skewMs })).toEqual(summary({ replies: slow() }));
    expect(summary({ replies: slow() })).toHaveLength(6);
  });

  it.each([
    [true, "interrupted"],
    [false, "played"],
  ])("rejects a yes over the question, with interruptions %s", (interruptions, delivery) => {
    const yaml = `${ASK_AND_CONFIRM}    barge_in: 2s\n`;
    const { verdicts } = simulate(yaml, { interruptions, replies: confirmation({ say: 4000 }) });
    expect(verdicts.confirmations).toMatchObject([
      { delivery, claims: { delivered_before_yes: "reject" } },
    ]);
  });

  it("stays in step through a silence timeout", () => {
    const yaml = "turns:\n  - text: Dispute it.\n  - silence: 4s\n  - text: yes\n";
    const silence = { after: 3500, steps: [{ say: 650 }] };
    const { verdicts } = simulate(yaml, { silence, replies: confirmation() });
    const server = verdicts.turns.filter(({ vantage }) => vantage === "server");
    expect(server.map(({ trigger, messages }) => `${trigger} ${messages[0]?.delivery}`)).toEqual([
      "greeting played",
      "speech played",
      "silence played",
      "speech played",
    ]);
  });

  it("carries an underrun into the verdict", () => {
    const pace = (ms: number) => (ms >= 1500 ? ms + 1200 : ms);
    expect(callerTurn({ replies: confirmation({ say: 4500, pace }) })?.playback).toMatchObject({
      underruns: 1,
      client_build: "t1",
      stretches: [expect.anything(), expect.anything()],
    });
  });
});
