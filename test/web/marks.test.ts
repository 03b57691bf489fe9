import { describe, expect, it } from "vitest";
import { judge } from "../../processor/judge.js";
import type { WorkCall } from "../../processor/model/verdict.js";
import { simulateCall } from "../../simulator/simulate.js";
import { marksOf } from "../../web/timeline/marks.js";
import { isWork } from "../../web/timeline/work-marks.js";
import { CallScript, confirmedCall, EPOCH_MS } from "../support/call.js";
import { meteredEvidenceOf } from "./site.js";

function drawn(call: CallScript, lane: string, turn?: number) {
  return marksOf(call.judge())
    .filter((mark) => mark.lane === lane && (turn === undefined || mark.turn === turn))
    .map(({ text, fromMs, toMs }) => [
      text.replace("\u00a0", " "),
      fromMs - EPOCH_MS,
      toMs - EPOCH_MS,
    ]);
}

const asked = () => new CallScript().greeting().input(5000);

describe("silence on the timeline", () => {
  it("runs from the silent question until the caller begins the yes", () => {
    const call = confirmedCall({ sent: 0 });
    expect(drawn(call, "silence")).toEqual([["No audio for 4.50 s", 6000, 10_500]]);
    expect(drawn(call, "caller", 3)).toEqual([["Speech, taken as a yes", 10_500, 11_000]]);
    expect(drawn(call, "agent", 2)).toEqual([["Question: no audio", 6000, 7000]]);
  });

  it("is not drawn in a sound call, or for a message that is only unverified", () => {
    expect(drawn(confirmedCall(), "silence")).toEqual([]);
    expect(drawn(confirmedCall({ sent: 0, synthesis: false }), "silence")).toEqual([]);
  });

  it("is one stretch across two silent messages, and ends at the next audio", () => {
    const call = asked().turn(5020, 9010).say(5500, 6000, { sent: 0 }).say(6100, 7000, { sent: 0 });
    expect(drawn(call.say(8000, 9000), "silence")).toEqual([["No audio for 2.70 s", 5500, 8200]]);
  });

  it("starts where a partial message stopped", () => {
    const call = confirmedCall({ generated: 8000, sent: 2000, transmission: { errorType: "E" } });
    expect(drawn(call, "silence")).toEqual([["No audio for 3.50 s", 7000, 10_500]]);
  });

  it("does not reach across a lost turn, or to the end of the root span", () => {
    const silent = () => asked().turn(5020, 7010).say(6000, 7000, { sent: 0 });
    const lost = silent().lostTurn().input(30_000).turn(30_020, 32_000).say(31_000, 31_900);
    expect(drawn(lost, "silence")).toEqual([["No audio for 1.00 s", 6000, 7000]]);
    expect(drawn(silent().root(40_000), "silence")).toEqual(drawn(lost, "silence"));
  });
});

describe("work on the timeline", () => {
  const answered = () => asked().turn(5020, 9010).say(8000, 9000);

  it("says how long each call took, how it ended, and where only part of it was waited for", () => {
    const call = answered()
      .work(5100, 6100, { operation: "model", name: null })
      .work(5600, 7000, { name: "look_up", outcome: "failed" })
      .work(7000, 7002, { name: null, outcome: "unknown" });
    const texts = marksOf(call.judge())
      .filter(isWork)
      .map(({ lane, text }) => `${lane}, ${text.replaceAll("\u00a0", " ")}`);
    expect(texts).toEqual([
      "model, Model call: 1.00 s; 0.50 s of it counts in the answer's wait",
      "tool, look_up: 1.40 s, failed",
      "tool, Tool call: <0.01 s, outcome unknown",
    ]);
  });

  it("leaves out a tool call that was stored with no start", () => {
    const call = answered().judge();
    const tools = [{ name: "look_up", ms: 300, outcome: "succeeded" } as WorkCall];
    const stored = { ...call, turns: call.turns.map((turn) => ({ ...turn, tools })) };
    expect(marksOf(stored)).toEqual(marksOf(call));
  });
});

describe("the other marks", () => {
  it("end first audio at the filler and the answer at the answer", () => {
    const call = asked().turn(5020, 9010, { fillers: [5400] });
    expect(drawn(call.say(5400, 6000).say(8000, 9000), "wait")).toEqual([
      ["First audio: 0.60 s", 5000, 5600],
      ["Answer: 3.20 s", 5000, 8200],
    ]);
  });

  it("tell a wait that had no audio from one that has no evidence", () => {
    expect(drawn(confirmedCall({ sent: 0 }), "wait", 2)[1]).toEqual(["Answer: none", 5000, 7010]);
    expect(drawn(asked().turn(5020, 7010), "wait")[1]?.[0]).toBe("Answer: unverified");
  });

  it("show barge-ins and suppressed input in the caller's lane", () => {
    const call = confirmedCall().bargeIn(6300, { decision: "ignored" }).suppressed(6500);
    expect(drawn(call.bargeIn(6900), "caller", 2).map(([text]) => text)).toEqual([
      "Speech",
      "Barge-in ignored",
      "Input suppressed while a question waited",
      "Barge-in accepted",
    ]);
  });

  it("show playback and both waits from the caller's side, apart from the server's", () => {
    const call = judge(
      meteredEvidenceOf(simulateCall({ question: "sent", turns: 3, faultShare: 0 })),
    );
    const turn = call.turns.find(({ turn, vantage }) => turn === 2 && vantage === "caller");
    const marks = marksOf(call).filter((mark) => mark.turn === 2);
    const played = marks.filter(({ lane }) => lane === "playback");
    expect(
      played.map(({ fromMs, toMs }) => ({ started_at_ms: fromMs, ended_at_ms: toMs })),
    ).toEqual(turn?.playback?.stretches);
    const waits = marks.filter(({ lane }) => lane === "wait");
    expect(waits.map(({ label }) => label.split(":")[0]).sort()).toEqual([
      "Answer",
      "Answer, caller's side",
      "First audio",
      "First audio, caller's side",
    ]);
    const firstAudio = waits.find(({ label }) => label.startsWith("First audio,"));
    expect(firstAudio?.toMs).toBeCloseTo(played[0]?.fromMs ?? Number.NaN, 0);
  });

  it("never show fallback silence as played, whether or not a filler came before it", () => {
    const fillers = new Set<boolean>();
    for (let seed = 1; seed <= 20; seed += 1) {
      const simulated = simulateCall({ question: "fallback", turns: 3, faultShare: 0, seed });
      const call = judge(meteredEvidenceOf(simulated));
      const [server, caller] = ["server", "caller"].map((side) =>
        call.turns.find(({ turn, vantage }) => turn === 2 && vantage === side),
      );
      const marks = marksOf(call).filter(({ turn }) => turn === 2);
      const playedMs = marks
        .filter(({ lane }) => lane === "playback")
        .reduce((sum, { fromMs, toMs }) => sum + toMs - fromMs, 0);
      // The simulated fallback is one second long.
      expect(playedMs).toBeCloseTo((caller?.playback?.played_ms ?? 0) - 1000, -1);
      fillers.add(server?.messages[0]?.role === "filler");
    }
    expect(fillers.size).toBe(2);
  });

  it("show nothing as played in a turn that made no speech, whatever its report holds", () => {
    const call = confirmedCall({ synthesis: { fallback: true } }).judge();
    const stretches = [{ started_at_ms: EPOCH_MS + 6200, ended_at_ms: EPOCH_MS + 7200 }];
    const reported = { ...call.turns[1], vantage: "caller", messages: [], playback: { stretches } };
    const marks = marksOf({ ...call, turns: [...call.turns, reported as any] });
    expect(marks.filter(({ lane }) => lane === "playback")).toEqual([]);
  });

  it("show a yes whose own turn was lost", () => {
    const call = asked().turn(5020, 7010).ask(5990).say(6000, 7000).lostTurn().reply(11_500);
    expect(drawn(call, "caller").at(-1)).toEqual(["Input taken as a yes", 11_500, 11_500]);
  });
});
