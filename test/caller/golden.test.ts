import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readWav } from "../../caller/audio/wav.js";
import {
  checkSameLines,
  compareTakes,
  type Summary,
  summarise,
} from "../../caller/golden/compare.js";
import { readGolden, readGoldenAudio, saveGolden } from "../../caller/golden/golden.js";
import { Replay } from "../../caller/golden/replay.js";
import { writeFrame } from "../../caller/protocol.js";
import { loadScenario } from "../../caller/scenario.js";
import { scratchDir } from "../support/cli.js";
import { ASK_AND_CONFIRM, runTake, scenarioFile, simulate } from "./support/simulate.js";
import { confirmation, type Script } from "./support/stand-in.js";

function keep(
  yaml = ASK_AND_CONFIRM,
  script: Script = { replies: confirmation() },
  dir = scratchDir(),
) {
  const take = simulate(yaml, script);
  expect(take.failures).toEqual([]);
  const path = saveGolden(dir, { ...take, turns: summarise(take, take.recording) });
  return { take, dir, path, golden: readGolden(path) };
}

describe("a golden", () => {
  it("keeps one take for each scenario, with its audio and settings, inside its folder", () => {
    const yaml = `name: ../Yes & no\n${ASK_AND_CONFIRM}`;
    const { dir } = keep(yaml);
    const { golden, take } = keep(yaml, { sampleRate: 8000, replies: confirmation() }, dir);
    expect(readdirSync(dir).sort()).toEqual(["yes-no.golden.json", "yes-no.golden.wav"]);
    expect(golden.settings).toMatchObject({ sample_rate: 8000, prebuffer_ms: 800, tracker: true });
    const seconds = take.turns.reduce((total, { extra }) => total + extra.bot_audio_s, 0.3);
    expect(readWav(readFileSync(join(dir, "yes-no.golden.wav"))).samples.length).toBeCloseTo(
      seconds * 8000,
    );
  });

  it("is replayed at its own pace, through speech, a barge-in, a silence and a hang-up", () => {
    const yaml = `turns:
      - audio: line.wav
      - text: Go on.
      - { text: Stop., barge_in: 1s }
      - silence: 7s
      - { text: Bye., expect: { hang_up: true } }\n`;
    const { path, golden, take } = keep(yaml, {
      interruptions: true,
      silence: { after: 6000, steps: [{ say: 400 }] },
      replies: [
        [
          { at: 400, say: 700, filler: true },
          { at: 3000, say: 1300 },
        ],
        [{ say: 20_000 }],
        [{ at: 300, say: 500 }],
        [{ say: 300 }, { hangUp: true }],
      ],
    });
    const audio = readGoldenAudio(path, golden);
    const again = runTake(
      yaml,
      ({ now, send, close }) =>
        new Replay({ golden, audio, now, send: (frame) => send(writeFrame(frame)), hangUp: close }),
      { tracked: false },
    );
    expect(again.failures).toEqual([]);
    const starts = ({ turns }: typeof take | typeof again) =>
      turns
        .slice(0, 3)
        .flatMap(({ extra }) => extra.playback.messages.map((one) => one.started_ms as number));
    expect(starts(again)).toEqual(starts(take).map((ms) => expect.closeTo(ms, -2)));
    expect(again.turns[2]?.extra.interrupts).toBe(1);
  });

  it("is refused when it is damaged, or not the scenario's", () => {
    const { dir, path, golden } = keep();
    const other = loadScenario(scenarioFile("turns:\n  - text: Dispute it.\n  - text: no\n"));
    expect(() => checkSameLines(other, golden.turns, "g")).toThrow(
      "another scenario: turn 2 differs",
    );
    writeFileSync(join(dir, "example.golden.wav"), "RIFF");
    expect(() => readGoldenAudio(path, golden)).toThrow("is not the audio");
    writeFileSync(path, JSON.stringify({ ...golden, responses: [{}] }));
    expect(() => readGolden(path)).toThrow("responses.0.speech_ms is missing");
    writeFileSync(path, "{");
    expect(() => readGolden(path)).toThrow("is not a golden");
  });
});

describe("comparing a take with a golden", () => {
  const before: Summary = {
    user: "yes",
    barged_in: false,
    messages: 2,
    speech_ms: 4000,
    first_audio_ms: 400,
    answer_ms: 4000,
    transcript: "Yes, please.",
    tools: ["pay:succeeded"],
  };
  const differences = (now: Partial<Summary>, golden = before) =>
    compareTakes([golden], [{ ...before, ...now }])[0]?.differences;

  it.each<[Partial<Summary>, Partial<Summary>, string]>([
    [{}, { messages: 1 }, "messages"],
    [{ speech_ms: 3000 }, { speech_ms: 2999 }, "speech"],
    [{ first_audio_ms: 900 }, { first_audio_ms: 901 }, "first audio"],
    [{ first_audio_ms: 0 }, { first_audio_ms: null }, "first audio"],
    [{ answer_ms: 5000 }, { answer_ms: 5001 }, "answer"],
    [{ transcript: "yes please" }, { transcript: "yes" }, "transcript"],
    [{ tools: null, transcript: null, answer_ms: null }, { tools: [] }, "tools"],
  ])("allows %j, and not %j", (allowed, refused, what) => {
    expect(differences(allowed)).toEqual([]);
    expect(differences(refused)).toEqual([expect.stringContaining(what)]);
  });

  it("ignores how much of an interrupted reply got out, and notes a turn never reached", () => {
    expect(differences({ messages: 0, speech_ms: 0 }, { ...before, barged_in: true })).toEqual([]);
    expect(compareTakes([before], [])).toEqual([{ turn: 1, differences: ["it was not reached"] }]);
  });
});
