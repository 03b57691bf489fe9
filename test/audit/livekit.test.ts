import { expect, it } from "vitest";
import { deadair } from "../support/cli.js";
import {
  errorMs,
  evidenceOf,
  liveKitSamples,
  RECORDINGS,
  recording,
  SPOKEN_WORDS,
} from "../support/livekit/recordings.js";
import { describeNeeding, sampleLines, samplePath } from "../support/needs.js";
import { auditJson, jsonLines, saved } from "./run-audit.js";

const CONFIRM = ["--confirm-tool", "transfer_money"];

/** `scenarioOf` names a turn's call. Both sets of calls have the same two slow scenarios. */
function expectStages(turns: any[], scenarioOf: (turn: any) => string | undefined) {
  const answered = turns.filter(({ outcome }) => outcome === "answered");
  expect(answered.length).toBeGreaterThan(30);
  for (const turn of answered) {
    const { tools, model, speech, other } = turn.answer_stages_ms;
    for (const stageMs of [tools, model, speech, other]) expect(stageMs).toBeGreaterThanOrEqual(0);
    expect(tools + model + speech + other, scenarioOf(turn)).toBeCloseTo(turn.answer_ms, 6);
  }
  const secondsOf = (scenario: string) =>
    answered
      .filter((turn) => scenarioOf(turn) === scenario)
      .map(({ answer_stages_ms: { tools, model } }) => ({
        tools: tools / 1000,
        model: model / 1000,
      }));
  const about = (seconds: number) =>
    expect.toSatisfy((found) => Math.abs(found - seconds) < 0.15, `about ${seconds} s`);
  expect(secondsOf("slow_tool_4s")[0]).toEqual({ tools: about(4), model: about(0.5) });
  expect(secondsOf("slow_llm")).toEqual([
    { tools: about(0.3), model: about(4) },
    { tools: about(0.2), model: about(4) },
  ]);
}

it("splits each answer's wait in the recorded calls, and finds the slow tool and model", async () => {
  const { result } = await auditJson([
    saved(jsonLines(RECORDINGS.flatMap(({ batches }) => batches))),
  ]);
  const scenarios = new Map(
    RECORDINGS.flatMap(({ scenario, batches }) =>
      evidenceOf(batches).map(({ origin }) => [origin.traceId, scenario] as const),
    ),
  );
  expectStages(result.turns, ({ trace_id }) => scenarios.get(trace_id));
});

it.each([
  ["audit", []],
  ["report", ["--format", "markdown"]],
])("says in %s that LiveKit's waits include end-of-speech detection", async (command, flags) => {
  const file = saved(jsonLines(recording("tts_empty").batches));
  const { stdout } = await deadair([command, file, ...flags]);
  const text = stdout.replace(/\s+/g, " ");
  expect(text).toContain("include end-of-speech detection");
  expect(text).not.toContain("leave out end-of-speech");
  expect(text).not.toMatch(SPOKEN_WORDS);
});

describeNeeding([liveKitSamples], "audit, on LiveKit's sample calls", () => {
  it("splits each answer's wait, and finds the slow tool and model", async () => {
    const { result } = await auditJson([samplePath("frameworks/livekit/traces.jsonl")]);
    const truths = sampleLines("frameworks/livekit/truth.jsonl").map((line) => JSON.parse(line));
    expectStages(
      result.turns,
      ({ trace_id }) => truths.find((truth) => truth.trace_id === trace_id).scenario,
    );
  });

  it("pages for the seven undelivered questions, and times every turn to 50 ms", async () => {
    const file = samplePath("frameworks/livekit/traces.jsonl");
    const { stdout, result } = await auditJson([file, ...CONFIRM]);
    const truths = sampleLines("frameworks/livekit/truth.jsonl").map((line) => JSON.parse(line));
    const scenarios = (test: (confirmation: any) => boolean) =>
      result.confirmations
        .filter(test)
        .map(({ trace_id }) => truths.find((truth) => truth.trace_id === trace_id).scenario)
        .sort();
    expect(scenarios((one) => one.accepted_undelivered)).toEqual([
      "barge_before_audio",
      "last_sentence_empty",
      "last_sentence_error",
      "output_drops",
      "tts_empty",
      "tts_error",
      "tts_fails_halfway",
    ]);
    expect(scenarios((one) => one.delivery === "unverified")).toEqual(["output_off"]);
    expect(stdout).not.toMatch(SPOKEN_WORDS);

    for (const truth of truths.filter(({ scenario }) => scenario !== "output_lost")) {
      const turns = result.turns.filter(
        ({ trace_id, trigger }) => trace_id === truth.trace_id && trigger === "speech",
      );
      expect(turns).toHaveLength(truth.caller_turns.length);
      for (const wait of ["first_audio_ms", "answer_ms"]) {
        const errors = turns.map((turn, at) => errorMs(turn[wait], truth.caller_turns[at][wait]));
        expect(Math.max(...errors), truth.scenario).toBeLessThanOrEqual(50);
      }
    }
  });
});
