import { z } from "zod";
import { containsWords } from "../call/checks.js";
import type { CallResult } from "../call/results.js";
import type { Recording } from "../call/take.js";
import { eventsOf } from "../call/tracker.js";
import { describeLine, type Scenario } from "../scenario.js";

/** Agents word and time each take a little differently. A change must pass both of these. */
const TOLERANCE_MS = 500;
const TOLERANCE_SHARE = 0.25;

/** One turn, as far as two takes can be compared. Null is what only a tracker could have shown. */
export const SUMMARY = z.object({
  user: z.string(),
  barged_in: z.boolean(),
  messages: z.int(),
  speech_ms: z.number(),
  first_audio_ms: z.number().nullable(),
  answer_ms: z.number().nullable(),
  transcript: z.string().nullable(),
  tools: z.array(z.string()).nullable(),
});
export type Summary = z.infer<typeof SUMMARY>;

export interface Comparison {
  readonly turn: number;
  readonly differences: string[];
}

export function summarise({ turns }: CallResult, recording: Recording): Summary[] {
  return turns.map(({ user, extra }, position) => {
    const { messages, first_audio_ms, answer_ms } = extra.playback;
    const events = recording.events?.[position + 1];
    const calls = events && eventsOf(events, "tool").map(({ call }) => call);
    return {
      user,
      barged_in: extra.barged_in,
      messages: messages.length,
      speech_ms: Math.round(messages.reduce((total, { audio_s }) => total + audio_s * 1000, 0)),
      first_audio_ms,
      answer_ms,
      transcript: extra.heard?.join(" ") ?? null,
      tools: calls?.map((call) => `${call.tool}:${call.result_status ?? "done"}`) ?? null,
    };
  });
}

/** Throws unless the golden was made with the same lines. */
export function checkSameLines(scenario: Scenario, golden: readonly Summary[], path: string): void {
  const lines = scenario.turns.map(({ line }) => describeLine(line));
  // A hang-up can end a passing take before its last silences.
  const unsaid = scenario.turns.slice(golden.length).some(({ line }) => line.mode !== "silence");
  const differs = golden.findIndex(({ user }, position) => user !== lines[position]);
  if (differs < 0 && !unsaid) return;
  const turn = (differs < 0 ? golden.length : differs) + 1;
  throw new Error(`${path} is a golden of another scenario: turn ${turn} differs`);
}

export function compareTakes(golden: readonly Summary[], take: readonly Summary[]): Comparison[] {
  return golden.map((before, position) => {
    const now = take[position];
    return {
      turn: position + 1,
      differences: now ? compareTurn(before, now) : ["it was not reached"],
    };
  });
}

function compareTurn(before: Summary, now: Summary): string[] {
  const differences: string[] = [];
  const note = (what: string, is: unknown, was: unknown): void => {
    differences.push(`${what} ${JSON.stringify(is)}, and the golden has ${JSON.stringify(was)}`);
  };
  // How much of a reply gets out before a barge-in is a matter of luck.
  if (!before.barged_in) {
    if (now.messages !== before.messages) note("messages:", now.messages, before.messages);
    if (Math.abs(now.speech_ms - before.speech_ms) > toleranceMs(before.speech_ms)) {
      note("speech in ms:", now.speech_ms, before.speech_ms);
    }
    if (isSlower(now.first_audio_ms, before.first_audio_ms)) {
      note("first audio in ms:", now.first_audio_ms, before.first_audio_ms);
    }
    if (now.tools && isSlower(now.answer_ms, before.answer_ms)) {
      note("answer in ms:", now.answer_ms, before.answer_ms);
    }
  }
  if (now.tools && before.tools && now.tools.join() !== before.tools.join()) {
    note("tools:", now.tools, before.tools);
  }
  if (now.transcript !== null && before.transcript !== null) {
    const same =
      containsWords(now.transcript, before.transcript) &&
      containsWords(before.transcript, now.transcript);
    if (!same) note("transcript:", now.transcript, before.transcript);
  }
  return differences;
}

function isSlower(nowMs: number | null, beforeMs: number | null): boolean {
  return beforeMs !== null && (nowMs === null || nowMs - beforeMs > toleranceMs(beforeMs));
}

function toleranceMs(beforeMs: number): number {
  return Math.max(TOLERANCE_MS, beforeMs * TOLERANCE_SHARE);
}
