import { expect } from "vitest";
import { sampleLines } from "./needs.js";

/** The sample calls' times are promised to within this. */
const TOLERANCE_MS = 1;

export interface ExpectedCall {
  conversation_id: string;
  turns: any[];
  confirmations: any[];
}

/** The right verdicts for each of the sample calls. */
export const expectedCalls = (): ExpectedCall[] =>
  sampleLines("calls/expected.jsonl").map((line) => JSON.parse(line));

const near = (ms: number | null) =>
  ms === null
    ? null
    : expect.toSatisfy(
        (actual) => typeof actual === "number" && Math.abs(actual - ms) <= TOLERANCE_MS,
        `within ${TOLERANCE_MS} ms of ${ms}`,
      );

/** Checks one call's turns and confirmations, within verdicts that may hold other calls too. */
export function expectCallToMatch(
  actual: { turns: readonly any[]; confirmations: readonly any[] },
  expected: ExpectedCall,
) {
  const ofCall = (verdict: any) => verdict.conversation_id === expected.conversation_id;
  expect(
    { turns: actual.turns.filter(ofCall), confirmations: actual.confirmations.filter(ofCall) },
    expected.conversation_id,
  ).toMatchObject({
    turns: expected.turns.map((turn) => ({
      ...turn,
      first_audio_ms: near(turn.first_audio_ms),
      answer_ms: near(turn.answer_ms),
    })),
    confirmations: expected.confirmations,
  });
}
