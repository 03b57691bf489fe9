import { describe, expect, it } from "vitest";
import { judge, rulesOf } from "../../../processor/judge.js";
import { judgeBlock } from "../../../processor/judge-block.js";
import { blockOf, FIRST_CARRY } from "../../../processor/model/block.js";
import type { Evidence } from "../../../processor/model/evidence.js";
import { needsReview } from "../../../processor/model/finding.js";
import type { TurnVerdict } from "../../../processor/model/verdict.js";
import { splitIntoCalls } from "../../../processor/routing.js";
import {
  CONFIRM,
  errorMs,
  evidenceOf,
  RECORDINGS,
  type Recording,
  recording,
  SPOKEN_WORDS,
} from "../../support/livekit/recordings.js";

const RULES = rulesOf(CONFIRM);

/** The question's delivery, and what follows. A scenario that is not listed was `sent`, and is clear. */
const EXPECTED: Record<string, string | null> = {
  tts_empty: "no_first_audio page",
  tts_error: "no_first_audio page",
  tts_fails_halfway: "partial page",
  barge_before_audio: "interrupted page",
  output_drops: "zero_playback page",
  last_sentence_error: "partial page",
  last_sentence_empty: "partial page",
  // No span shows an empty sentence in a stream.
  "last_sentence_empty streaming": "sent clear",
  prompt_after_silence: "no_first_audio page",
  tool_asks_fails: "partial page",
  slow_handoff_fails: "no_first_audio page",
  later_question_fails: "no_first_audio page",
  push_to_talk_fails: "no_first_audio page",
  tool_asks_fails_then_prompt: "no_first_audio page",
  // In these the message that is taken for the question is not the real one.
  apology_after_silence: "sent review",
  tool_dialogue_fails: "sent review",
  tool_asks_fails_then_hint: "sent review",
  typed_tool_dialogue_fails: "sent review",
  tool_dialogue_barge: "sent review",
  tool_dialogue_silent_greeting: "no_first_audio review",
  barge_halfway: "interrupted review",
  two_breaths: "interrupted review",
  output_off: "unverified review",
  barge_in_tool: "unverified review",
  says_no: null,
  hangs_up: null,
  hangs_up_in_tool: null,
};

const named = (recordings: Recording[]) =>
  recordings.map((one) => [`${one.scenario} ${one.mode}`, one] as const);

describe("LiveKit's recorded calls", () => {
  it.each(named(RECORDINGS))("judges the question of %s", (name, { scenario, batches }) => {
    const evidence = evidenceOf(batches);
    const { calls, confirmations, gaps } = judge(evidence, CONFIRM);
    const expected = [EXPECTED[name], EXPECTED[scenario], "sent clear"].find(
      (one) => one !== undefined,
    );
    expect(
      confirmations.map((one) => {
        const unpaged = needsReview(one) ? "review" : "clear";
        return `${one.delivery} ${one.accepted_undelivered ? "page" : unpaged}`;
      }),
    ).toEqual(expected === null ? [] : [expected]);
    expect(calls).toMatchObject([{ framework: "livekit", ended_at_ms: expect.any(Number) }]);
    expect(gaps).toEqual([]);
    expect(JSON.stringify(evidence)).not.toMatch(SPOKEN_WORDS);
  });

  const timed = RECORDINGS.filter(({ scenario }) => scenario !== "output_lost");
  it.each(named(timed))("times each caller turn of %s to 50 ms", (_, { scenario, ...call }) => {
    const { turns } = judge(evidenceOf(call.batches), CONFIRM);
    const spoken = turns.filter(({ trigger }) => trigger === "speech");
    expect(turns.map(({ turn }) => turn)).toEqual(turns.map((_, position) => position + 1));
    expect(spoken).toHaveLength(call.caller_turns.length);
    for (const [position, truth] of call.caller_turns.entries()) {
      const turn = spoken[position];
      // The speaker notes a line only when it first plays, and takes a silence prompt for an answer.
      if (truth.line === "chat" && position > 0) {
        expect(turn.outcome).toBe("answered");
        continue;
      }
      const isPromptNext = scenario === "prompt_after_silence" && position === 0;
      expect(errorMs(turn.first_audio_ms, truth.first_audio_ms)).toBeLessThanOrEqual(50);
      expect(errorMs(turn.answer_ms, isPromptNext ? null : truth.answer_ms)).toBeLessThanOrEqual(
        50,
      );
    }
  });

  it.each([
    ["healthy", "answered", "filler sent, confirmation sent"],
    ["slow_tool_llm_filler", "answered", "filler sent, confirmation sent"],
    ["late_fillers", "answered", "filler sent, filler sent, confirmation sent"],
    ["segments", "answered", "filler sent, confirmation sent"],
    ["false_interruption", "answered", "filler sent, confirmation sent"],
    ["handoff", "answered", "confirmation sent"],
    ["slow_handoff", "answered", "filler sent, confirmation sent"],
    ["tool_asks", "answered", "confirmation sent"],
    ["hangs_up", "answered", "filler sent, answer caller_left"],
    ["hangs_up_in_tool", "abandoned", "filler sent"],
    ["barge_in_tool", "abandoned", "filler sent"],
    ["tts_empty", "unanswered", "filler sent, confirmation no_first_audio"],
  ])("finds the messages of the request in %s", (scenario, outcome, messages) => {
    const { batches } = RECORDINGS.find((one) => one.scenario === scenario) as Recording;
    const turn = judge(evidenceOf(batches), CONFIRM).turns[1];
    expect(turn.outcome).toBe(outcome);
    expect(turn.messages.map(({ role, delivery }) => `${role} ${delivery}`).join(", ")).toBe(
      messages,
    );
  });

  it.each([
    ["tool_dialogue", "sent", false],
    ["tool_dialogue_silent_greeting", "sent", false],
    ["tool_dialogue_fails", "no_first_audio", true],
  ])(
    "finds the real question of %s, given the dialogue's own tool",
    (scenario, delivery, pages) => {
      const evidence = evidenceOf(recording(scenario).batches);
      expect(judge(evidence, { confirmTools: ["agree"] }).confirmations).toMatchObject([
        { confirmation_turn: 2, delivery, accepted_undelivered: pages },
      ]);
    },
  );

  it("lists each tool with its outcome, and counts no bytes but none", () => {
    const { turns } = judge(evidenceOf(RECORDINGS.flatMap(({ batches }) => batches)), CONFIRM);
    const tools = turns.map((turn) => turn.tools.map((one) => `${one.name} ${one.outcome}`).sort());
    expect(tools).toContainEqual(["check_balance succeeded", "lookup_payee succeeded"]);
    expect(tools.filter(([first]) => first === "transfer_money failed")).toHaveLength(1);
    const counts = turns.flatMap(({ messages }) =>
      messages.map((one) => `${one.generated_bytes} ${one.sent_bytes}`),
    );
    expect(new Set(counts)).toEqual(new Set(["null null", "null 0"]));
  });
});

describe("a LiveKit call that is still arriving", () => {
  function judgeSoFar(evidence: Evidence[]) {
    const [whole] = splitIntoCalls(evidence, RULES).calls;
    if (!whole) return { settled: [], running: [] };
    const block = blockOf(whole.call, FIRST_CARRY, whole.evidence);
    const { verdicts, running } = judgeBlock(block, undefined, [], RULES);
    return { settled: verdicts.turns.filter(({ id }) => !running.includes(id)), running };
  }

  const told = (turn: TurnVerdict | undefined) => [
    turn?.id,
    turn?.turn,
    turn?.outcome,
    turn?.first_audio_ms,
    turn?.answer_ms,
    turn?.messages.map(({ id, delivery }) => [id, delivery]),
  ];

  // These take a revision. Nothing shows that an app is about to add a line to a finished reply, or
  // that input was typed until the span of its reply ends.
  const foreseeable = RECORDINGS.filter(({ scenario }) => !/^(apology|typed_tool)_/.test(scenario));

  // A batch can end after any span, so every prefix of the pieces is tried.
  it.each(named(foreseeable))("tells no turn of %s until it is final", (_, { batches }) => {
    const evidence = evidenceOf(batches);
    const last = judgeSoFar(evidence);
    expect(last.running).toEqual([]);
    for (let count = 1; count < evidence.length; count++) {
      for (const turn of judgeSoFar(evidence.slice(0, count)).settled) {
        expect(told(turn)).toEqual(told(last.settled.find(({ id }) => id === turn.id)));
      }
    }
  });

  it.each(named(RECORDINGS))("holds at most the last turn of %s for its root", (_, { batches }) => {
    const evidence = evidenceOf(batches).filter(({ kind }) => kind !== "root");
    const { running, settled } = judgeSoFar(evidence);
    expect(running.length).toBeLessThanOrEqual(1);
    expect(settled.map(({ turn }) => turn)).toEqual(settled.map((_, position) => position + 1));
  });
});
