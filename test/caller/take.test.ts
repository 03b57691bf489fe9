import { describe, expect, it } from "vitest";
import { ASK_AND_CONFIRM, runTake, simulate } from "./support/simulate.js";
import { confirmation, type Step, tone, type Wire } from "./support/stand-in.js";

const ONE_LINE = "timeout: 8s\nturns:\n  - text: Hello.\n";
const FILLER: Step = { at: 400, say: 900, filler: true };
const SLOW_TOOL: Step[] = [
  FILLER,
  { at: 4400, tool: "look_up", status: "found" },
  { at: 4600, say: 2500 },
];

describe.each([true, false])("a take, with a tracker: %s", (tracked) => {
  it("passes a healthy call, and acknowledges every marker in order", () => {
    const { failures, agent, turns } = simulate(
      ASK_AND_CONFIRM,
      { replies: confirmation() },
      { tracked },
    );
    expect(failures).toEqual([]);
    expect(agent.acknowledged).toEqual(agent.markers);
    expect(turns.map(({ user }) => user)).toEqual(["Dispute it.", "yes"]);
    expect(turns[0]?.extra).toMatchObject({
      bot_audio_s: 0.65,
      playback: { played_s: 0.65, complete: true },
    });
  });

  it("does not talk over a ten-second greeting that arrives in one second", () => {
    const script = { greeting: [{ say: 10_000 }], replies: [[{ say: 500 }]] };
    const { agent, greeting, failures, recording } = simulate(ONE_LINE, script, { tracked });
    const startedAt = recording.replies[0]?.inputEndedAtMs as number;
    expect((recording.replies[0]?.frames.at(-1)?.atMs as number) - startedAt).toBeLessThan(1050);
    expect(greeting?.playback.played_s).toBe(10);
    expect((agent.inputs[0]?.atMs as number) - startedAt).toBeGreaterThan(11_000);
    expect(agent.inputs[0]?.overPlayback).toBe(false);
    expect(failures).toEqual([]);
  });

  it("waits through a slow tool after a filler", () => {
    const { turns, failures } = simulate(
      ASK_AND_CONFIRM,
      { replies: [SLOW_TOOL, [{ say: 500 }]] },
      { tracked },
    );
    expect(failures).toEqual([]);
    expect(turns[0]?.extra.playback.messages.map(({ played_s }) => played_s)).toEqual([0.9, 2.5]);
    expect(turns[0]?.extra.playback.answer_ms).toEqual(tracked ? expect.closeTo(4680, -2) : null);
  });

  it.each([
    ["alone", []],
    ["after a filler", [FILLER]],
    ["straight after another message", [{ say: 700 }]],
  ])("fails on markers with no audio %s, and does not say yes", (_, before) => {
    const replies = confirmation({ say: 0 }, before);
    const { failures, agent } = simulate(ASK_AND_CONFIRM, { replies }, { tracked });
    expect(failures).toEqual([
      expect.stringContaining("turn 2 was not spoken"),
      `turn 1: silent reply: message ${before.length + 1} had markers and no sound`,
    ]);
    expect(agent.inputs).toHaveLength(1);
  });

  it("says yes to silence when the scenario says to, and still fails", () => {
    const yaml = `${ASK_AND_CONFIRM}    even_if_silent: true\n`;
    const { failures, agent, turns } = simulate(
      yaml,
      { replies: confirmation({ say: 0 }) },
      { tracked },
    );
    expect(agent.inputs).toHaveLength(2);
    expect(failures).toEqual([expect.stringContaining("turn 1: silent reply")]);
    expect(turns[0]?.extra).toMatchObject({
      eos_to_first_marker_ms: expect.closeTo(200, -2),
      eos_to_first_audio_ms: null,
      eos_to_first_audible_ms: null,
      bot_audio_s: 0,
    });
  });

  it("does not count an interrupted message as silent", () => {
    const yaml = "turns:\n  - text: Go on.\n  - text: Stop that now.\n    barge_in: 1500ms\n";
    const script = { interruptions: true, replies: [[{ say: 30_000 }], [{ at: 300, say: 800 }]] };
    const { failures, turns, agent } = simulate(yaml, script, { tracked });
    expect(failures).toEqual([]);
    expect((agent.inputs[1]?.atMs as number) - (agent.inputs[0]?.atMs as number)).toBe(1500);
    expect(turns[0]?.extra).toMatchObject({
      barged_in: true,
      playback: { played_s: expect.closeTo(1.4, 0) },
    });
    expect(turns[1]?.extra).toMatchObject({
      interrupts: 1,
      playback: { messages: [{ played_s: 0.8 }] },
    });
  });

  it("barges in on the greeting, whether or not the agent lets it", () => {
    const yaml = "turns:\n  - text: Agent please.\n    barge_in: 1s\n";
    for (const interruptions of [true, false]) {
      const script = { interruptions, greeting: [{ say: 4300 }], replies: [[{ say: 800 }]] };
      const { failures, turns } = simulate(yaml, script, { tracked });
      expect(failures).toEqual([]);
      expect(turns[0]?.extra.playback.messages).toMatchObject([{ played_s: 0.8 }]);
    }
  });

  it("sits through a silence, its prompt and the agent's goodbye", () => {
    const yaml = "turns:\n  - silence: 4s\n  - text: Bye.\n    expect: { hang_up: true }\n";
    const script = {
      silence: { after: 3000, steps: [{ say: 3500 }] },
      replies: [[{ say: 500 }, { hangUp: true }] as Step[]],
    };
    const { failures, turns, agent } = simulate(yaml, script, { tracked });
    expect(failures).toEqual([]);
    expect(turns[0]?.extra).toMatchObject({ mode: "silence", playback: { played_s: 3.5 } });
    expect(agent.inputs[0]?.overPlayback).toBe(false);
  });
});

describe("a jittery link", () => {
  // Real time, but for two stalls of 500 ms from which it catches up.
  const pace = (ms: number) =>
    ms % 2000 >= 1200 && ms % 2000 < 1700 ? ms - (ms % 2000) + 1700 : ms;
  const replies = [[{ say: 4500, pace }]];

  it("runs a short fixed lead dry, and not the prebuffer", () => {
    expect(simulate(ONE_LINE, { replies }, { prebufferMs: 100 }).failures).toEqual([
      expect.stringContaining("turn 1: playback ran dry"),
    ]);
    expect(simulate(ONE_LINE, { replies }).failures).toEqual([]);
  });

  it("takes 1.6 s of prebuffer once it has run dry", () => {
    const stalls = (ms: number) => (ms >= 1500 ? ms + 1200 : ms);
    const script = { replies: [[{ say: 4500, pace: stalls }], [{ say: 4500, pace: stalls }]] };
    const [first, second] = simulate(ASK_AND_CONFIRM, script).turns.map(
      ({ extra }) => extra.playback,
    );
    expect(first).toMatchObject({ underruns: 1, first_audio_ms: expect.closeTo(780, -2) });
    expect(second).toMatchObject({ underruns: 0, first_audio_ms: expect.closeTo(1560, -2) });
  });
});

describe("a recorded line", () => {
  it.each([8000, 48_000])(
    "is streamed in real time at %i Hz, and timed from the end of its voice",
    (sampleRate) => {
      const script = { sampleRate, replies: [[{ at: 500, say: 700 }]] };
      const { turns, failures } = simulate("turns:\n  - audio: line.wav\n", script);
      expect(failures).toEqual([]);
      // The stand-in takes 300 ms to call the speech over.
      expect(turns[0]?.extra).toMatchObject({
        mode: "audio",
        speech_s: expect.closeTo(0.6),
        eos_to_first_audible_ms: expect.closeTo(820, -2),
        heard: ["spoken words"],
      });
    },
  );
});

describe("expectations", () => {
  const expecting = (yaml: string, tracked = true, steps = SLOW_TOOL) =>
    simulate(
      `turns:\n  - text: Pay 1,850 now.\n    expect: { ${yaml} }\n`,
      { replies: [steps] },
      { tracked },
    );

  it.each([
    ["transcript: PAY 1850", "transcript: pay 850", "lacks"],
    ["tools: { look_up: once }", "tools: { look_up: never }", "ran once"],
    ["tools: { other: never }", "tools: { other: once }", "ran 0 times"],
    ["first_audio: 600ms", "first_audio: 300ms", "first audio took"],
    ["answer: 5s", "answer: 4s", "the answer took"],
    ["hang_up: false", "hang_up: true", "did not hang up"],
  ])("meets %s, and fails %s", (met, unmet, failure) => {
    expect(expecting(met).failures).toEqual([]);
    expect(expecting(unmet).failures).toEqual([expect.stringContaining(failure)]);
  });

  it("counts neither a question nor a refusal as a run, and two runs as not once", () => {
    const run = (status: string) => ({ tool: "pay", status });
    const refused = [run("awaiting_confirmation"), run("declined"), { say: 300 }];
    expect(expecting("tools: { pay: never }", true, refused).failures).toEqual([]);
    expect(
      expecting("tools: { pay: once }", true, [run("ok"), run("ok"), { say: 300 }]).failures,
    ).toEqual([expect.stringContaining("ran 2 times")]);
  });

  it.each([
    ["tools: { a: never }", true, []],
    ["first_audio: 1s", false, []],
    ["tools: { a: never }", false, ["needs a --tracker"]],
    ["tools: { activate: never }", true, ["one of Rasa's own tools"]],
  ])("skips of %s, with a tracker %s: %j", (expectation, tracked, causes) => {
    expect(expecting(expectation, tracked).skipped).toEqual(
      causes.map((cause) => expect.stringContaining(cause)),
    );
  });

  it("says what it could not check without a tracker", () => {
    const { failures, unchecked, tool_calls } = expecting(
      "transcript: x, tools: { a: once }, answer: 1s",
      false,
    );
    expect(failures).toEqual([]);
    expect(unchecked).toEqual(
      expect.arrayContaining([
        "turn 1: the transcript",
        'turn 1: whether "a" ran',
        "turn 1: the limit on the answer",
        "whether every line was recognised",
      ]),
    );
    expect(tool_calls).toBeUndefined();
  });
});

describe("an agent that goes wrong", () => {
  it("fails a line that was never recognised, when its timeout is up", () => {
    const { failures, tookMs } = simulate(ONE_LINE, { deaf: true });
    expect(failures).toEqual([
      "turn 1: no reply came within 8000 ms",
      "turn 1: silent reply: no sound played",
      "only 0 of 1 lines were recognised",
    ]);
    expect(tookMs).toBeLessThan(11_000);
  });

  it.each([
    ["never speaks after its tool", [[FILLER, { at: 600, tool: "pay", status: "ok" }]]],
    ["loses its question whole, after a filler", confirmation({ drop: "everything" }, [FILLER])],
    [
      "loses its question whole, after an answer",
      confirmation({ drop: "everything" }, [{ tool: "a", status: "ok" }, { say: 300 }]),
    ],
  ])("does not go on when it %s", (_, replies) => {
    const { failures, agent } = simulate(ASK_AND_CONFIRM, { replies });
    expect(failures).toEqual([expect.stringContaining("since the agent's last tool event")]);
    expect(agent.inputs).toHaveLength(1);
  });

  it("still fails a timeout that the scenario speaks through", () => {
    const replies = confirmation({ drop: "everything" }, [FILLER]);
    const { failures, agent } = simulate(`${ASK_AND_CONFIRM}    even_if_silent: true\n`, {
      replies,
    });
    expect(failures).toEqual([expect.stringContaining("since the agent's last tool event")]);
    expect(agent.inputs).toHaveLength(2);
  });

  it("fails a silent greeting, and goes on with the call", () => {
    const { failures, turns } = simulate(ONE_LINE, {
      greeting: [{ say: 0 }],
      replies: [[{ say: 500 }]],
    });
    expect(failures).toEqual([expect.stringContaining("the greeting: silent reply")]);
    expect(turns).toHaveLength(1);
  });

  it("fails when it hangs up with lines unsaid", () => {
    const { failures } = simulate(ASK_AND_CONFIRM, { replies: [[{ say: 500 }, { hangUp: true }]] });
    expect(failures).toEqual(["the agent hung up after turn 1"]);
  });

  const raw = (frames: unknown[], tick: (wire: Wire) => void = () => {}) =>
    runTake(
      ONE_LINE,
      (wire) => {
        for (const frame of frames)
          wire.send(typeof frame === "string" ? frame : JSON.stringify(frame));
        return { receive: () => {}, tick: () => tick(wire) };
      },
      { tracked: false },
    );
  const HANDSHAKE = { type: "handshake", sample_rate: 8000 };
  const audio = { audio: Buffer.from(tone(800, 8000).buffer).toString("base64") };

  it.each([
    [[], "no handshake came within 8000 ms"],
    [[audio], "did not begin with a handshake"],
    [[{ ...HANDSHAKE, sample_rate: 0 }], "a sample rate other than"],
    [[HANDSHAKE, "{"], "not a JSON object"],
    [[HANDSHAKE, { audio: "*" }], "not base64"],
    [[HANDSHAKE, { marker: 7 }], "a marker with no id"],
    [[HANDSHAKE, { novel: true }], "the greeting: no reply came"],
    [[HANDSHAKE, { marker: "a" }, audio], "a message began and did not end"],
  ])("ends on the frames %j", (frames, error) => {
    expect(raw(frames).recording.error).toContain(error);
  });

  it("ends a reply that never does", () => {
    const { recording } = raw(
      [HANDSHAKE],
      (wire) => wire.now() % 100 === 0 && wire.send(JSON.stringify(audio)),
    );
    expect(recording.error).toContain("still going");
  });

  it("keeps what arrived before a close in mid-message, as incomplete", () => {
    const { recording, greeting } = raw([HANDSHAKE, { marker: "a" }, audio], (wire) =>
      wire.close(),
    );
    expect(recording.error).toBe("the connection was closed during the greeting");
    expect(greeting).toMatchObject({ bot_audio_s: 0.1, playback: { complete: false } });
  });
});
