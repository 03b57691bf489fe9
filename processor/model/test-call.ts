import type { CoverageCount } from "../coverage.js";
import type { Piece } from "./evidence.js";

export const TEST_RESULTS = ["passed", "failed", "could_not_run"] as const;
export type TestResult = (typeof TEST_RESULTS)[number];

/** A scenario that is no longer run. This is kept, or a row in another partition would stand again. */
export const RETIRED = "retired";

/** How a scheduled scenario last went, and how often it is due. */
export interface Standing {
  readonly result: TestResult;
  readonly everyMs: number;
}

/**
 * The test caller's word on a scenario. It is of no call, since there may have been none, and is
 * dated by its arrival, since a caller's clock that ran ahead would outrank every later result.
 */
export interface TestCall extends Piece<"test-call", null> {
  readonly scenario: string;
  readonly standing: Standing | typeof RETIRED;
}

// A scenario is stored as one coverage count. Its standing takes the place of the example
// conversation, as the one field in which the latest wins. The text is a stored format.

export function testCallCount(piece: TestCall, arrivedAtMs: number): CoverageCount {
  const { origin, scenario, standing } = piece;
  return {
    agent: origin.agent as string,
    kind: "test_call",
    name: scenario,
    count: 1,
    lastSeenAtMs: arrivedAtMs,
    conversationId: standing === RETIRED ? RETIRED : `${standing.result} ${standing.everyMs}`,
  };
}

/** Null for a retired scenario, and for any other kind of count. */
export function standingIn({ kind, conversationId }: CoverageCount): Standing | null {
  if (kind !== "test_call" || conversationId === RETIRED) return null;
  const [result, everyMs] = conversationId.split(" ");
  return { result: result as TestResult, everyMs: Number(everyMs) };
}
