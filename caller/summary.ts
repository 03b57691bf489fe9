import { seconds } from "../processor/model/reason.js";
import { TEST_RESULTS, type TestResult } from "../processor/model/test-call.js";
import type { TurnResult } from "./call/results.js";
import type { Run } from "./run.js";
import type { Attempt } from "./suite.js";

const HEADINGS: Record<TestResult, string> = {
  passed: "PASS",
  failed: "FAIL",
  could_not_run: "COULD NOT RUN",
};

/** What `deadair call` prints of one take. */
export function summaryOf({ conversation, savedGolden }: Run, out: string): string {
  const { id, conversation_id, result, turns, failures, skipped, unchecked, golden } = conversation;
  const matchesGolden = golden?.every(({ differences }) => differences.length === 0);
  return text([
    `${HEADINGS[result]}  ${id}  (${conversation_id})`,
    ...turns.map(describeTurn),
    ...(conversation.agent_hung_up ? ["The agent closed the connection."] : []),
    ...(matchesGolden && skipped.length === 0 ? ["Every turn matches the golden."] : []),
    ...section("Failed:", failures),
    ...section("Could not be checked:", skipped),
    ...section("Not checked, for want of a --tracker:", unchecked),
    `Results: ${out}`,
    ...(savedGolden ? [`Golden: ${savedGolden}`] : []),
  ]);
}

/** What it prints after several, with each that did not pass. */
export function totalOf(attempts: readonly Attempt[]): string {
  const counts = TEST_RESULTS.map((wanted) => {
    const count = attempts.filter(({ result }) => result === wanted).length;
    return `${count} ${wanted.replaceAll("_", " ")}`;
  });
  const notPassed = attempts
    .filter(({ result }) => result !== "passed")
    .map(({ result, name, path, run, problems }) => {
      const cause = run?.conversation.failures[0] ?? problems[0];
      return `  ${HEADINGS[result]}  ${name ?? path}: ${cause}`;
    });
  return text([`${attempts.length} scenarios: ${counts.join(", ")}.`, ...notPassed]);
}

/** Transcripts and tool names come from the agent, and must not drive the terminal. */
function text(lines: readonly string[]): string {
  return lines.map((line) => `${line.replace(/\p{Cc}/gu, "\uFFFD")}\n`).join("");
}

function describeTurn({ user, extra }: TurnResult, position: number): string {
  const { first_audio_ms, answer_ms, played_s } = extra.playback;
  const figures = [
    first_audio_ms === null ? "no sound" : `first audio ${seconds(first_audio_ms)}`,
    ...(answer_ms === null ? [] : [`answer ${seconds(answer_ms)}`]),
    `played ${played_s.toFixed(1)} s of ${extra.bot_audio_s.toFixed(1)} s`,
  ];
  return `  turn ${position + 1}  ${JSON.stringify(user)}: ${figures.join(", ")}`;
}

function section(title: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [title, ...items.map((item) => `  - ${item}`)];
}
