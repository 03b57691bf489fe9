import { describe, expect, it } from "vitest";
import { inWords } from "../../processor/model/reason.js";
import { DELIVERIES } from "../../processor/model/verdict.js";
import { withWords } from "../../processor/model/words.js";
import { audioInTurn, deliveredBeforeYes, evidenceToChange } from "../../processor/rules/claims.js";
import { CallScript, confirmedCall } from "../support/call.js";

const ERROR = { errorType: "TTSError" };
const slow = (sent: number, generated = sent) =>
  new CallScript()
    .greeting()
    .input(5000)
    .turn(5020, 16_000)
    .ask(5990)
    .say(6000, 15_500, { sent, generated });

describe("a verdict gives its reason", () => {
  it.each([
    [confirmedCall(), "All of it was sent."],
    [
      confirmedCall({ sent: 0 }),
      "The provider returned 0 bytes in 1.0 s, and no barge-in came first.",
    ],
    [
      slow(0).bargeIn(15_000),
      "The provider returned 0 bytes in 9.5 s, and the caller waited 9.0 s before the barge-in.",
    ],
    [
      slow(0, 6400).root(17_000, { disconnect: 10_000 }),
      "The provider returned 6400 bytes, none was sent, and the caller waited 4.0 s before the hang-up.",
    ],
    [
      confirmedCall({ sent: 0, synthesis: false, transmission: ERROR }),
      "The provider failed (TTSError) after 1.0 s with nothing sent, and no barge-in came first.",
    ],
    [
      confirmedCall({ synthesis: { fallback: true } }),
      "Synthesis failed, and fallback silence was sent in place of speech.",
    ],
    [
      confirmedCall({ transmission: ERROR }),
      "It failed (TTSError) after 8000 bytes, and the caller did not cut in.",
    ],
    [
      confirmedCall({ generated: 9000 }),
      "It stopped short after 8000 bytes, and the caller did not cut in.",
    ],
    [
      confirmedCall({ sent: 0 }).bargeIn(6000),
      "The caller barged in 0.0 s into it, before any of its speech was sent.",
    ],
    [confirmedCall().bargeIn(6400), "The caller barged in 0.4 s into it, with 8000 bytes sent."],
    [
      confirmedCall().bargeIn(8000),
      "All of it was sent, and the caller barged in while its audio was still active.",
    ],
    [slow(0, 6400).root(17_000, { disconnect: 5500 }), "The caller hung up before it began."],
    [
      confirmedCall({ sent: null, transmission: ERROR }),
      "It failed (TTSError) before its first chunk.",
    ],
    [
      confirmedCall({ sent: null, firstSent: 6200, transmission: ERROR }),
      "It failed (TTSError) after its first chunk.",
    ],
    [confirmedCall({ transmission: false }), "No span says how much of its audio was sent."],
    [
      confirmedCall({ sent: 0, synthesis: false }),
      "Nothing was sent, but no span says whether there was any speech to send.",
    ],
    [
      confirmedCall({ generated: 0 }),
      "The spans conflict: 8000 bytes were sent, and the provider returned none.",
    ],
    [
      confirmedCall({ synthesis: false, transmission: false }),
      "No speech span in its turn can be the question.",
    ],
    [
      new CallScript().greeting().input(5000).lostTurn().ask(6000),
      "The turn that asked it never arrived.",
    ],
  ])("reason %#", (call, reason) => {
    expect(call.judge().confirmations[0]?.reason).toBe(reason);
  });

  it("gives the evidence for each claim", () => {
    const silent = confirmedCall({ sent: 0 }).judge();
    expect(silent.confirmations[0]?.claim_reasons).toEqual({
      audio_in_turn: "None of the turn's messages sent any speech.",
      delivered_before_yes: "The question's audio was missing, in whole or in part.",
    });
    expect([true, false, null].map((got) => inWords(audioInTurn([], got).reason))).toEqual([
      "The caller's side recorded audio in this turn.",
      "The caller's side recorded no audio in this turn.",
      "Nothing from the caller's side shows what it received.",
    ]);
    expect(
      [
        deliveredBeforeYes("interrupted", true),
        deliveredBeforeYes("played", false),
        deliveredBeforeYes("turn_had_audio", null),
        deliveredBeforeYes("played", true),
        deliveredBeforeYes("played", null),
      ].map(withWords),
    ).toEqual([
      { claim: "reject", reason: "The caller cut in before the question ended." },
      { claim: "reject", reason: "The caller began to reply before the question ended." },
      { claim: "hold", reason: "Nothing shows that the whole question played." },
      { claim: "accept", reason: "The whole question played before the caller began to reply." },
      { claim: "hold", reason: "The whole question played, and no reply is known to follow it." },
    ]);
  });

  it("says what would change a claim, in words of its own for each delivery and claim", () => {
    const advice = (delivery, claim) =>
      evidenceToChange({ delivery, claims: { audio_in_turn: claim, delivered_before_yes: claim } });
    const sentences = [
      ...DELIVERIES.map((delivery) => advice(delivery, "hold").delivered_before_yes),
      ...["accept", "reject", "hold"].map((claim) => advice("sent", claim).audio_in_turn),
    ];
    expect(new Set(sentences).size).toBe(sentences.length);
    for (const sentence of sentences) expect(sentence).toMatch(/^[A-Z].{20,}\.$/);

    const measured = "Nothing: the order of the question and the reply was measured.";
    expect(advice("played", "accept").delivered_before_yes).toBe(measured);
    expect(advice("sent", "reject").delivered_before_yes).toBe(measured);
    expect(advice("partial", "reject").delivered_before_yes).toMatch(/caller cut in/);
  });
});
