import { expect, it } from "vitest";
import { deadair } from "../support/cli.js";
import { errorMs, liveKitSamples, recording, SPOKEN_WORDS } from "../support/livekit/recordings.js";
import { describeNeeding, sampleLines, samplePath } from "../support/needs.js";
import { auditJson, jsonLines, saved } from "./run-audit.js";

const CONFIRM = ["--confirm-tool", "transfer_money"];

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
