import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { writeWav } from "../../caller/audio/wav.js";
import { containsWords } from "../../caller/call/checks.js";
import { loadScenario } from "../../caller/scenario.js";
import { STARTER_SCENARIOS } from "../../caller/starter-scenarios.js";
import { scenarioFile } from "./support/simulate.js";

const load = (yaml: string) => loadScenario(scenarioFile(yaml));

describe("a scenario", () => {
  it("says what was written, though YAML would make it a boolean or a number", () => {
    const { turns, name, timeoutMs } = load(
      "turns:\n- text: no\n- text: true\n- text: 0042\n- text: 1.50\n",
    );
    expect(turns.map(({ line }) => line)).toEqual(
      ["no", "true", "0042", "1.50"].map((text) => ({ mode: "text", text })),
    );
    expect({ name, timeoutMs }).toEqual({ name: "example", timeoutMs: 20_000 });
  });

  it("is read from UTF-16 with Windows line ends and no-break spaces, and refused in a legacy encoding", () => {
    const path = scenarioFile("");
    writeFileSync(path, Buffer.from("\uFEFFturns:\r\n  - text:\u00A0Sí\r\n", "utf16le"));
    expect(loadScenario(path).turns[0]?.line).toMatchObject({ text: "Sí" });
    writeFileSync(path, Buffer.from("turns:\n  - text: Sí\n", "latin1"));
    expect(() => loadScenario(path)).toThrow("is not UTF-8");
  });

  it.each([
    ["", "line 1: expected keys among name, timeout, turns"],
    ["```yaml\nturns: []\n```\n", "line 1: remove the Markdown fence"],
    ["name: a\n", 'line 1: "turns": expected a list'],
    ["name: a\nturns: []\n", 'line 2: "turns": expected at least one'],
    ["turns:\n  - text: a\n  - hello\n", "line 3: expected keys among text"],
    ["turns:\n  - text: a\n  - text: b\n    silence: 1s\n", "line 3: a turn needs exactly one"],
    ["turns:\n  - barge_in: 1s\n", "line 2: a turn needs exactly one"],
    ["turns:\n  - text:\n", 'line 2: "text": expected some text'],
    ["turns:\n  - text: a\ntimeout: 5\n", 'line 3: "timeout": expected a duration with its unit'],
    ["turns:\n  - silence: 0s\n", 'line 2: "silence": expected a duration above 0'],
    ["turns:\n  - silence: 1s\n    barge_in: 0s\n", 'line 3: "barge_in": silence cannot'],
    ["turns:\n  - silence: 1s\n    expect: { answer: 1s }\n", 'line 3: "expect": silence has no'],
    ["turns:\n  - text: a\n    expect:\n      tool: b\n", 'line 4: "tool": unknown key'],
    [
      "turns:\n  - text: a\n    expect:\n      tools:\n        b: twice\n",
      'line 5: "b": expected once or never',
    ],
    ["turns:\n  - text: a\n    text: b\n", "line 3: Map keys must be unique"],
    ["turns:\n  - text: a\n---\nturns: []\n", "line 3: expected one scenario a file"],
    ["turns:\n  - text: *nothing\n", "Unresolved alias"],
    ["turns:\n  - text: a\n  - audio: gone.wav\n", 'line 3: "gone.wav" does not exist'],
    ["turns:\n  - audio: example.yaml\n", 'line 2: "example.yaml" is not a WAV file'],
  ])("refuses %j", (yaml, message) => {
    expect(() => load(yaml)).toThrow(message);
  });

  it("refuses a recording with no voice in it", () => {
    const path = scenarioFile("turns:\n  - audio: line.wav\n");
    writeFileSync(
      join(dirname(path), "line.wav"),
      writeWav({ sampleRate: 8000, samples: new Int16Array(800).fill(9) }),
    );
    expect(() => loadScenario(path)).toThrow('"line.wav" has no voice');
  });

  it("has seven starters, each valid and named as its file is", () => {
    const names = Object.values(STARTER_SCENARIOS).map((yaml) => `${load(yaml).name}.yaml`);
    expect(names).toEqual(Object.keys(STARTER_SCENARIOS));
    expect(names).toHaveLength(7);
  });
});

it.each([
  ["That's it. Yes!", "thats it yes", true],
  ["I know", "no", false],
  ["a charge of ₹1,850 .", "1850", true],
  ["pay 12.50", "50", false],
  ["はい、お願いします", "お願い", true],
])("finds in the transcript %j the words %j: %s", (text, words, expected) => {
  expect(containsWords(text, words)).toBe(expected);
});
