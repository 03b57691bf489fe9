import { seconds } from "../processor/model/reason.js";
import type { TurnResult } from "./call/results.js";
import type { Run } from "./run.js";

/** What `deadair call` prints. */
export function summaryOf({ conversation, savedGolden }: Run, out: string): string {
  const { id, conversation_id, passed, turns, failures, unchecked, golden } = conversation;
  const lines = [
    `${passed ? "PASS" : "FAIL"}  ${id}  (${conversation_id})`,
    ...turns.map(describeTurn),
    ...(conversation.agent_hung_up ? ["The agent closed the connection."] : []),
    ...(golden?.every(({ differences }) => differences.length === 0)
      ? ["Every turn matches the golden."]
      : []),
    ...section("Failed:", failures),
    ...section("Not checked, for want of a --tracker:", unchecked),
    `Results: ${out}`,
    ...(savedGolden ? [`Golden: ${savedGolden}`] : []),
  ];
  // Transcripts and tool names come from the agent, and must not drive the terminal.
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
